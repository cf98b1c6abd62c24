"""The methods paragraph: what a study did, in sentences that a paper can quote."""

from importlib.metadata import version

from glassnet.config.params import StudySettings
from glassnet.models.additive.model import AdditiveModel
from glassnet.models.mlp.training_data import TRAINER_LABELS
from glassnet.models.model import Model
from glassnet.preprocessing.dataset import Dataset
from glassnet.report.page.stored_sections import StoredSections
from glassnet.studies.train.result import SelectionResult
from glassnet.utils.formatting import format_count, join_names

LOSS_NAMES = {"rmse": "squared error", "log_loss": "log loss (cross-entropy)"}
ACTIVATION_NAMES = {"relu": "ReLU", "silu": "SiLU"}


def describe_methods(
    dataset: Dataset,
    selection: SelectionResult,
    settings: StudySettings,
    sections: StoredSections,
    labels: dict[str, str],
    seed: int,
) -> str:
    model = selection.models[selection.best]
    sentences = [
        _describe_data(dataset, labels),
        _describe_split(dataset, settings, labels),
        _describe_loss(dataset, model, labels),
        _describe_selection(dataset, selection),
        _describe_network(selection.best, model),
        _describe_calibration(model, settings),
        _describe_explanation(settings, sections),
        f"The analysis used glassnet {version('glassnet')} with seed {seed}.",
    ]
    return " ".join(filter(None, sentences))


def _describe_data(dataset: Dataset, labels: dict[str, str]) -> str:
    target = dataset.target
    outcome = labels.get(target.column, target.column)
    if target.classes and target.binarize_threshold is not None:
        outcome = f"whether {outcome} is {target.classes[1]}"
    elif target.classes:
        outcome += f" ({len(target.classes)} classes)"
    inputs = format_count(len(dataset.schema.feature_names), "input")
    return f"We predicted {outcome} from {inputs}, using {format_count(len(dataset.frame), 'row')}."


def _describe_split(dataset: Dataset, settings: StudySettings, labels: dict[str, str]) -> str:
    kind, split = dataset.splitter.kind, settings.prepare.split
    manner = {
        "random": "at random",
        "stratified": "at random, stratified by class",
        "group": "at random, keeping related rows together",
        "time": "in time order",
    }[kind]
    if not len(dataset.test_indices):
        outer_splits = dataset.get_outer_splits()
        repeat_count = round(sum(len(test) for _, test in outer_splits) / len(dataset.frame))
        repeats = f", repeated {repeat_count} times" * (repeat_count > 1)
        return (
            "Performance was estimated by nested cross-validation, with "
            f"{len(outer_splits) // repeat_count} outer folds drawn {manner}{repeats}."
        )
    if not isinstance(split, str) and split.column:
        manner = f"as marked in the column {labels.get(split.column, split.column)}"
    return (
        f"The rows were split into {len(dataset.train_indices):,} for training and "
        f"{len(dataset.test_indices):,} for testing, {manner}."
    )


def _describe_loss(dataset: Dataset, model: Model, labels: dict[str, str]) -> str:
    target, loss = model.target, model.target.loss
    text = f"Networks minimized the {LOSS_NAMES.get(loss.metric_name, loss.metric_label)}"
    text += " of the target's logarithm" * target.log + " with a log link" * (loss.link == "log")
    if name := target.exposure_column:
        text += f", with {labels.get(name, name)} as the exposure"
    if name := dataset.schema.weight_column:
        text += f", with rows weighted by {labels.get(name, name)}"
    return f"{text}."


def _describe_selection(dataset: Dataset, selection: SelectionResult) -> str:
    if len(selection.models) == 1:
        return ""
    folds = dataset.get_folds()
    method = f"{len(folds)}-fold cross-validation"
    if len(folds) == 1:
        method = f"one validation split of {format_count(len(folds[0][1]), 'row')}"
    elif dataset.splitter.kind == "time":
        method = f"forward-chaining cross-validation with {len(folds)} folds"
    rows = " within the training rows" * bool(len(dataset.test_indices))
    return (
        f"Of {len(selection.models)} networks ({join_names(list(selection.models))}), one was "
        f"selected by {method}{rows}."
    )


def _describe_network(name: str, model: Model) -> str:
    if isinstance(model, AdditiveModel):
        terms = model.terms
        structure = (
            f"an additive network of {format_count(len(terms.bases), 'main effect')} and "
            f"{format_count(len(terms.pairs), 'pairwise interaction')}"
        ) + " under monotonic constraints" * model.is_constrained
    else:
        count, layers = len(model.members), "no hidden layer"
        structure = f"an average of {count} networks (members)" if count > 1 else "a network"
        if model.hidden:
            sizes = join_names(list(map(str, model.hidden)))
            activation = ACTIVATION_NAMES.get(model.activation, model.activation)
            layers = "hidden layers" if len(model.hidden) > 1 else "one hidden layer"
            layers += f" of {sizes} {activation} unit" + "s" * (model.hidden != [1])
        structure += f" with {layers}"
    trainers = dict.fromkeys(history.trainer for history in model.histories)
    solvers = join_names([TRAINER_LABELS[trainer] for trainer in trainers])
    return f'The final model, "{name}", is {structure}, fitted by {solvers}.'


def _describe_calibration(model: Model, settings: StudySettings) -> str:
    target = model.target
    if not target.classes:
        return (
            f"{100 * settings.evaluate.coverage:g}% conformal prediction intervals were "
            "calibrated on out-of-fold predictions."
        )
    if target.positive is None:
        return ""
    return (
        f'"{target.classes[target.positive]}" was predicted from a probability of '
        f"{model.calibration.threshold:.3g} up."
    )


def _describe_explanation(settings: StudySettings, sections: StoredSections) -> str:
    if settings.explain is False:
        return ""
    approaches = list(dict.fromkeys(settings.explain.approaches))
    return (
        f'Predictions of "{sections["explain"]["facts"]["network"]}" were explained with Shapley '
        f"values ({join_names(approaches)} approach{'es' * (len(approaches) > 1)})."
    )
