"""Cross-validation selects and calibrates; the final models are refitted on all training rows."""

from collections.abc import Iterator
from dataclasses import replace

from glassnet.config.train import TrainSettings
from glassnet.data.splits import Fold
from glassnet.model_selection.calibration import calibrate
from glassnet.model_selection.cross_validate import cross_validate
from glassnet.model_selection.threshold import compute_cost_threshold
from glassnet.models.additive.model import AdditiveModel
from glassnet.models.fitting import fit_models
from glassnet.models.model import Model
from glassnet.models.request import FitRequest
from glassnet.preprocessing.dataset import Dataset
from glassnet.studies.train.result import OuterSplitResult, SelectionResult
from glassnet.studies.train.validation import is_eligible, validate_train_settings
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.seeds import derive_seed

# Relative. Rounding on another processor must not decide between errors this close.
TIE_TOLERANCE = 0.005


def train_study(dataset: Dataset, settings: TrainSettings) -> SelectionResult:
    validate_train_settings(dataset, settings)
    dataset = dataset.with_loss(settings.loss)
    final = _select_model(dataset, dataset.train_indices, settings, "Fitting")
    results, splits = [], dataset.get_outer_splits()
    for number, (train_indices, test_indices) in enumerate(splits, 1):
        selection = final
        if len(train_indices) < len(dataset.train_indices):
            description = f"Outer fold {number} of {len(splits)}"
            outer_dataset = dataset.refit_target(train_indices)
            selection = _select_model(outer_dataset, train_indices, settings, description)
        X, best = dataset.get_features(test_indices), selection.best
        predictions = {name: model.predict(X) for name, model in selection.models.items()}
        calibration = selection.models[best].calibration
        results.append(
            OuterSplitResult(train_indices, test_indices, best, predictions, calibration)
        )
    return replace(final, outer_splits=results)


def choose_best(errors: dict[str, float], models: dict[str, Model]) -> str:
    """Return the most readable network among those that tie for the lowest error."""
    tied = [name for name in errors if errors[name] <= min(errors.values()) * (1 + TIE_TOLERANCE)]
    return min(tied, key=lambda name: (*_rank_readability(models[name]), name))


def _rank_readability(model: Model) -> tuple[int, int]:
    """Linear networks come first, then additive ones, then the rest, each kind by size."""
    if isinstance(model, AdditiveModel):
        return 1, model.member_weight_count
    return 2 if model.hidden else 0, model.member_weight_count * len(model.members)


def _select_model(
    dataset: Dataset, indices: IntArray, settings: TrainSettings, description: str
) -> SelectionResult:
    preprocessor, networks = dataset.get_preprocessor(indices), settings.resolve_networks()
    models: dict[str, Model] = {}

    def iter_requests(subsets: list[IntArray]) -> Iterator[FitRequest]:
        for part, subset in enumerate(subsets):
            data = dataset.get_fit_data(subset)
            for name, network in networks.items():
                seed = derive_seed(dataset.schema.seed, name, part)
                yield FitRequest(
                    data, dataset.target, preprocessor, network, seed, is_fold=part > 0
                )

    def fit_predict(folds: list[Fold]) -> Iterator[dict[str, FloatArray]]:
        # The final models join the folds' batch, which keeps all cores busy.
        subsets = [indices, *(train_indices for train_indices, _ in folds)]
        fitted = iter(fit_models(iter_requests(subsets), description))
        models.update({name: next(fitted) for name in networks})
        for _, validation_indices in folds:
            X = dataset.get_features(validation_indices)
            yield {name: next(fitted).predict(X) for name in networks}

    folds, loss = dataset.get_folds(indices), dataset.target.loss
    cv = cross_validate(fit_predict, folds, dataset.y_per_exposure, loss, dataset.loss_weight)
    costs, threshold = None, settings.decision_threshold
    if settings.costs:
        costs = (settings.costs.false_positive, settings.costs.false_negative)
        threshold = compute_cost_threshold(*costs)
    rows = dataset.get_fit_data(cv.row_indices)
    for name, model in models.items():
        totals = cv.predictions[name] * (1.0 if rows.exposure is None else rows.exposure)
        calibration = calibrate(model.target, rows.y, totals, threshold, rows.sample_weight)
        models[name] = replace(model, calibration=calibration)
    ineligible = [name for name in networks if not is_eligible(networks[name], settings)]
    errors = {name: cv.compute_error(name) for name in models if name not in ineligible}
    best = choose_best(errors, models)
    return SelectionResult(models, best, cv.predictions, [], ineligible, costs)
