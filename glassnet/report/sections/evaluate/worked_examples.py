"""The tables from which a reader can recompute a prediction."""

import pandas as pd

from glassnet.models.model import DenseModel, Model
from glassnet.preprocessing.dataset import Dataset
from glassnet.report.sections.evaluate.inspection import describe_output
from glassnet.report.sections.section import Section
from glassnet.studies.evaluate.least_squares import LeastSquaresComparison
from glassnet.studies.evaluate.unit_names import get_feature_labels
from glassnet.studies.evaluate.worked_examples import WorkedExamples
from glassnet.utils.formatting import format_count, format_number

DIGITS = 7  # enough for a date's offset, such as 2008.274


def describe_worked_examples(
    section: Section, dataset: Dataset, models: dict[str, Model], examples: WorkedExamples
) -> None:
    models = {name: model for name, model in models.items() if isinstance(model, DenseModel)}
    section.add_heading("Checking by hand", folded=True)
    _describe_forward_pass(section, dataset, models, examples)
    for name, comparison in examples.least_squares.items():
        _describe_least_squares(section, name, models[name], comparison)
    if any(model.encoding.is_plain for model in models.values()):
        section.add_text(
            "To recompute a prediction, turn the row into inputs with the scaling table: a scaled "
            "input is (value − offset) / scale, and the others are 1 or 0. Each unit's sum is its "
            "bias plus each weight times the value it comes from; hidden units apply the "
            "activation. Average the members' outputs, if there are several, and apply the "
            "scaling table's last line: unscaled is output × scale + offset."
        )
    for name, model in models.items():
        _list_weights(section, name, model, examples)


def _describe_forward_pass(
    section: Section, dataset: Dataset, models: dict[str, Model], examples: WorkedExamples
) -> None:
    if examples.network_name is None or examples.forward_pass is None:
        return
    name, model = examples.network_name, models[examples.network_name]
    table = _apply_labels(section, model, examples.forward_pass)
    subject = f'"{name}"' if len(model.members) == 1 else f'the first member of "{name}"'
    caption = f"The first training rows on their way through {subject}."
    caption += describe_output(model.target)
    if examples.scaled_half_sse is not None:
        caption += (
            f" Summed over all {len(dataset.train_indices):,} training rows, the last line gives "
            "SSE/2 = "
            f"{format_number(examples.scaled_half_sse, 7)}, "
            "on the scale of the output."
        )
    section.add_table(
        "forward_pass", table, caption, 120 if len(table) <= 120 else 0, len(table) > 16, DIGITS
    )


def _describe_least_squares(
    section: Section, name: str, model: Model, comparison: LeastSquaresComparison
) -> None:
    table, difference = comparison.coefficients, comparison.relative_rms_difference
    if difference < 1e-6:
        conclusion = "Their predictions agree to a millionth of the target's standard deviation."
    else:
        cause = "weight decay" if model.histories[0].decay else "where the fit stopped"
        conclusion = (
            f"Their predictions differ by {format_number(100 * difference, 2)}% of the target's "
            "standard "
            f"deviation, because of {cause}."
        )
    if not comparison.is_full_rank:
        conclusion += (
            " Some inputs repeat others, so many coefficients fit alike; these are the smallest."
        )
    if model.target.log:
        conclusion += " Both predict the target's logarithm."
    section.add_table(
        f"least_squares_{name}",
        _apply_labels(section, model, table),
        f'With no hidden layer, "{name}" is a linear regression. {conclusion}',
        shown=60,
        folded=len(table) > 8,
        digits=DIGITS,
    )


def _list_weights(section: Section, name: str, model: Model, examples: WorkedExamples) -> None:
    preview_row_count = 60 if name == examples.network_name else 0
    if name not in examples.weights:
        count = model.member_weight_count * len(model.members)
        section.add_text(
            f'The {count:,} weights of "{name}" are too many to list; load_study has them.'
        )
        return
    details = [format_count(len(model.members), "member")]
    details += [f"activation {model.activation}"] * bool(model.hidden)
    caption = f'The weights of "{name}" ({", ".join(details)}).'
    caption += describe_output(model.target)
    if not model.encoding.is_plain:
        caption += " Its inputs are transformed or target-encoded; "
        caption += "plain: true gives a network to redo by hand."
    weights = _apply_labels(section, model, examples.weights[name])
    section.add_table(f"weights_{name}", weights, caption, preview_row_count, True, DIGITS)
    if name in examples.scalings:
        scaling = _apply_labels(section, model, examples.scalings[name])
        caption = f'The scaling of "{name}".{describe_output(model.target)}'
        section.add_table(f"scaling_{name}", scaling, caption, preview_row_count, True, DIGITS)


def _apply_labels(section: Section, model: Model, table: pd.DataFrame) -> pd.DataFrame:
    """Replace feature and target names with the user's labels, as in the diagrams."""
    labels = dict(
        zip(model.encoding.names, get_feature_labels(model, section.get_label), strict=True)
    )
    labels[model.target.column] = section.get_label(model.target.column)
    name_columns = (
        table.columns.intersection(["unit", "input", "from", "to"]) if section.labels else []
    )
    return table.assign(
        **{column: [labels.get(name, name) for name in table[column]] for column in name_columns}
    )
