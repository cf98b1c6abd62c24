"""Which networks were fitted, how each fit ended, and which network was chosen."""

import pandas as pd

from glassnet.models.additive.model import AdditiveModel
from glassnet.models.mlp.training_data import STOP_REASONS, TRAINER_LABELS
from glassnet.models.model import Model
from glassnet.report.sections.section import Section
from glassnet.studies.train.selection import TIE_TOLERANCE
from glassnet.studies.train.summary import TrainingSummary
from glassnet.utils.formatting import format_count, format_number, join_names


def describe_training(section: Section, summary: TrainingSummary) -> None:
    metric, metric_label = summary.loss.metric_name, summary.loss.metric_label
    best, errors, fold_count = summary.best, summary.cv_errors, summary.fold_count
    section.metrics = {"cv": {metric: errors[best]}}
    error_label = f"{'cross-validated' if fold_count > 1 else 'validation'} {metric_label}"
    section.result = f"best is {best}, with {error_label} {format_number(errors[best])}"
    section.add_text(_describe_selection(summary))
    networks = pd.DataFrame(
        {"network": name}
        | _describe_architecture(model)
        | {
            "trainer": TRAINER_LABELS[model.histories[0].trainer],
            "steps": "" if isinstance(model, AdditiveModel) else summary.mean_step_counts[name],
            error_label: errors[name],
        }
        for name, model in summary.models.items()
    )
    if summary.ineligible:
        networks["monotonic"] = [
            "not guaranteed" if name in summary.ineligible else "guaranteed" for name in errors
        ]
    caption = (
        "A network's members are copies of it, fitted from different random starts, whose outputs "
        "are averaged. Weights and steps are per member."
    )
    section.add_table("networks", networks, caption, 50)
    for name, model in summary.models.items():
        if isinstance(model, AdditiveModel):
            section.add_text(_describe_additive_network(name, model))
    _describe_fits(section, summary)


def _describe_selection(summary: TrainingSummary) -> str:
    fold_count = summary.fold_count
    method = f"{fold_count}-fold cross-validation" if fold_count > 1 else "one validation split"
    text = (
        f'The best network is "{summary.best}". It was chosen by {method} of the training rows, '
        f"and then fitted on all of them. Ties within {TIE_TOLERANCE:.1%} go to the most readable "
        "network: linear, then additive, then the smallest."
    )
    if names := [f'"{name}"' for name in summary.ineligible]:
        text += f" {join_names(names)} cannot guarantee train.monotonic, so could not be chosen."
    return text


def _describe_architecture(model: Model) -> dict[str, object]:
    if isinstance(model, AdditiveModel):
        layers, activation = format_count(len(model.term_names), "term"), "piecewise linear"
    else:
        layers = ", ".join(map(str, model.hidden)) or "none"
        activation = model.activation if model.hidden else ""
    return {
        "hidden layers": layers,
        "activation": activation,
        "columns": len(model.columns),
        "weights": model.member_weight_count,
        "members": 1 if isinstance(model, AdditiveModel) else len(model.members),
    }


def _describe_additive_network(name: str, model: AdditiveModel) -> str:
    pair_count = sum(len(term.columns) == 2 for term in model.terms.terms)
    pairs = format_count(pair_count, "pairwise term") if pair_count else "no pairwise term"
    scale = "the target's logarithm" if model.target.has_log_link else "the target"
    if model.target.classes:
        scale = "the log-odds"
    return (
        f'"{name}" is additive: it predicts {scale} as the sum of '
        f"an intercept, {format_count(len(model.term_names) - pair_count, 'main effect')} and "
        f"{pairs}. Each term is a small network that reads one input, or two, and its smoothness "
        "is estimated from the training rows."
        + " The monotonic constraints hold in every row."
        * model.is_constrained
    )


def _describe_fits(section: Section, summary: TrainingSummary) -> None:
    fits = [
        (name, member, history.steps, history.decay, STOP_REASONS[history.stop_reason])
        for name, model in summary.models.items()
        for member, history in enumerate(model.histories, 1)
    ]
    table = pd.DataFrame(fits, columns=["network", "member", "steps", "decay", "stopped because"])
    section.add_table("fits", table, "How each member's fit ended.", shown=100, folded=True)
    for name, model in summary.models.items():
        if unconverged_count := sum(
            history.stop_reason == "max_steps" for history in model.histories
        ):
            section.warnings.append(
                f'Network "{name}" did not converge in '
                f"{format_count(unconverged_count, 'member')} of "
                f"{len(model.histories)}. The best weights found are used; raise "
                f"train.networks.{name}.max_steps to go on."
            )
