"""The explanations of individual rows."""

import numpy as np
import pandas as pd

from glassnet.report.sections.explain.wording import (
    add_row_identifiers,
    format_outcome,
    get_player_labels,
)
from glassnet.report.sections.row_names import get_row_names
from glassnet.report.sections.section import Section
from glassnet.report.sections.tables import format_cell
from glassnet.studies.explain.approaches import ApproachResult
from glassnet.studies.explain.context import ExplanationContext
from glassnet.studies.explain.explanation import Explanation
from glassnet.utils.formatting import format_number, format_rounded

MAX_WATERFALL_BARS = 10


def describe_rows(section: Section, explanation: Explanation) -> None:
    context = explanation.context
    if not len(context.selected_indices):
        return
    section.add_heading("Single predictions")
    names = get_row_names(context.dataset, context.row_indices[context.selected_indices])
    if context.is_image:
        _describe_images(section, explanation, names)
    else:
        for figure_number, (foreground_index, name) in enumerate(
            zip(context.selected_indices, names, strict=True), 1
        ):
            if figure_number == 2:
                section.add_heading("More single predictions, and the sum check", folded=True)
            _describe_row(section, explanation, foreground_index, name, figure_number)
    section.add_table(
        "sum_check",
        pd.concat(
            [_build_sum_check(context, result) for result in explanation.approach_results],
            ignore_index=True,
        ),
        "The check: the baseline and a row's Shapley values add up to its prediction.",
        shown=60,
        folded=context.is_image or len(names) == 1,
        digits=7,
    )


def _describe_row(
    section: Section, explanation: Explanation, foreground_index: int, name: str, figure_number: int
) -> None:
    context, result = explanation.context, explanation.approach_results[0]
    index = int(result.indices.searchsorted(foreground_index))
    row = context.dataset.frame.iloc[[context.row_indices[foreground_index]]]
    table = pd.DataFrame(
        {
            "input": get_player_labels(section, context),
            "value": [
                ""
                if player in context.groups
                else format_cell(row[player].tolist()[0], 6) or "missing"
                for player in context.player_names
            ],
            "shapley": result.values[index],
            "standard error": result.errors[index],
        }
    ).sort_values("shapley", key=abs, ascending=False, kind="stable")
    if len(table) > MAX_WATERFALL_BARS + 1:
        remainder = table[MAX_WATERFALL_BARS:]
        others = {
            "input": f"{len(remainder):,} other inputs",
            "shapley": remainder["shapley"].sum(),
        }
        table = pd.concat([table[:MAX_WATERFALL_BARS], pd.DataFrame([others])], ignore_index=True)
    instructions = (
        "Read from the top: each bar adds one input's Shapley value, and the last ends at the "
        "prediction (dashed). Whiskers, if any, are standard errors."
    )
    top = table.iloc[0]
    summary = (
        f"{top['input']} moves this prediction most: {'down' if top['shapley'] < 0 else 'up'} by "
        f"{format_rounded(abs(top['shapley']))}."
    )
    worst_note = "One of the worst-predicted rows. " * (foreground_index in context.worst_indices)
    section.add_figure(
        f"waterfall_{figure_number}",
        "waterfall",
        table,
        f"{worst_note}{summary} {instructions * (figure_number == 1)}".strip(),
        baseline=float(result.baselines[index]),
        title=f"{name}: {', '.join(_format_prediction(explanation, foreground_index))}",
        outcome=format_outcome(section, context, int(context.class_indices[foreground_index])),
    )


def _describe_images(section: Section, explanation: Explanation, names: list[str]) -> None:
    context, result = explanation.context, explanation.approach_results[0]
    columns, titles = {}, []
    for figure_number, (foreground_index, name) in enumerate(
        zip(context.selected_indices, names, strict=True), 1
    ):
        columns[f"pixel {figure_number}"] = context.explainer_input.foreground.values[
            np.argsort(context.explainer_input.column_indices), foreground_index
        ]
        columns[f"shapley {figure_number}"] = result.values[
            result.indices.searchsorted(foreground_index)
        ]
        titles.append(f"{name}\n{', '.join(_format_prediction(explanation, foreground_index))}")
    worst_note = f" The last {len(context.worst_indices)} are the worst predicted." * (
        len(context.worst_indices) > 1
    )
    section.add_figure(
        "pixel_maps",
        "shapley_maps",
        pd.DataFrame(columns),
        "Blue pixels raise the prediction and orange ones lower it, whether they are inked or "
        f"blank. The black line is the picture's outline.{worst_note}",
        shape=context.dataset.schema.image_shape,
        titles=titles,
        outcome=format_outcome(section, context),
    )


def _format_prediction(explanation: Explanation, foreground_index: int) -> tuple[str, str]:
    context, result = explanation.context, explanation.approach_results[0]
    index = result.indices.searchsorted(foreground_index)
    actual, classes = (
        context.get_targets(context.row_indices[[foreground_index]])[0][0],
        context.model.target.classes,
    )
    if not classes:
        return (
            f"predicted {format_number(result.predictions[index])}",
            f"actual {format_number(actual)}",
        )
    return f"predicted {classes[explanation.predicted_classes[index]]}", f"actual {classes[actual]}"


def _build_sum_check(context: ExplanationContext, result: ApproachResult) -> pd.DataFrame:
    index = result.indices.searchsorted(context.selected_indices)
    total, predicted = result.value_sums[index], result.predictions[index]
    columns = {
        "approach": result.approach,
        "baseline": result.baselines[index],
        "sum of values": total,
        "baseline + sum": result.baselines[index] + total,
        "predicted": predicted,
    }
    return add_row_identifiers(context, context.selected_indices, pd.DataFrame(columns))
