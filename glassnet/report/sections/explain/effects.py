"""The direction of each leading input's effect, categories, calendar cycles and interactions."""

import numpy as np
import pandas as pd

from glassnet.data.columns import format_category
from glassnet.report.sections.explain.shapley import to_axis_columns
from glassnet.report.sections.explain.wording import format_outcome, get_player_labels
from glassnet.report.sections.section import Section
from glassnet.report.sections.tables import format_cell
from glassnet.studies.explain.context import ExplanationContext
from glassnet.studies.explain.effects import MIN_STRENGTH, Axis, Effect, Effects
from glassnet.utils.formatting import format_rounded

WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
MONTHS = "January February March April May June July August September October November December"
MAX_CATEGORY_BARS = 14


def describe_effects(section: Section, context: ExplanationContext, effects: Effects) -> None:
    outcome = format_outcome(section, context, context.profile_class)
    leading = [effect for effect in effects.leading if effect.directions]
    if sentences := [_format_direction(section, context, each, outcome) for each in leading]:
        section.findings.append(sentences[0])
        section.add_heading("Which way each input moves the prediction")
        section.add_text(
            f"{' '.join(sentences)} These are means over training rows, with the other inputs "
            "left as they are."
        )
    if effects.categories:
        tables = [_build_category_table(section, effect) for effect in effects.categories]
        section.add_figure(
            "category_effects",
            "category_bars",
            pd.concat(tables, ignore_index=True),
            "A blue level raises the mean prediction above that of the column's average level, "
            f"and an orange one lowers it. Of many levels, the {MAX_CATEGORY_BARS} frequent ones "
            "with the largest effects are shown.",
            outcome=outcome,
        )
    if effects.cycles:
        tables = [
            pd.DataFrame(
                {
                    "input": section.get_label(effect.axis.column),
                    "cycle": effect.axis.cycle,
                    "phase": effect.axis.values.to_numpy(),
                    "prediction": effect.predictions,
                }
            )
            for effect in effects.cycles
        ]
        section.add_figure(
            "calendar_cycles",
            "cycle_curves",
            pd.concat(tables, ignore_index=True),
            "The mean prediction as one cycle of a date changes, while its trend and its other "
            "cycles stay as they are.",
            outcome=outcome,
        )


def describe_interactions(section: Section, context: ExplanationContext, effects: Effects) -> None:
    if effects.interactions.empty:
        return
    labels = dict(zip(context.player_names, get_player_labels(section, context), strict=True))
    table = pd.DataFrame(
        {
            "first input": effects.interactions["feature_1"].map(labels),
            "second input": effects.interactions["feature_2"].map(labels),
            "strength": effects.interactions["strength"],
        }
    )
    outcome, (first, second, strength) = _format_link_outcome(section, context), table.iloc[0]
    section.add_heading("Which inputs interact", folded=True)
    summary = (
        f"{first} and {second} interact most: the effect of one on {outcome} depends on the other."
        if strength >= MIN_STRENGTH
        else f"No two inputs interact notably: their effects on {outcome} add up."
    )
    section.add_text(summary)
    section.add_table(
        "interactions",
        table.round({"strength": 3}),
        "Friedman's H: the standard deviation of what a pair does beyond the sum of its two "
        f"inputs, divided by that of {outcome}. Of many inputs, only those that interact most "
        "with all the others are paired.",
        shown=8,
    )
    tables = []
    for pair in effects.pairs:
        curves = [_format_point(pair.second, index) for index in range(len(pair.second.values))]
        grid = pair.first.values
        if pair.first.cycle == "weekday":
            grid = pd.Series([WEEKDAYS[int(phase)] for phase in grid])
        names = {
            "input": _format_axis(section, pair.first),
            "second input": _format_axis(section, pair.second),
        }
        values = {"curve": np.tile(curves, len(grid)), "prediction": pair.predictions.ravel()}
        tables.append(pd.DataFrame(names | to_axis_columns(grid.repeat(len(curves))) | values))
    if tables:
        section.add_figure(
            "pair_dependence",
            "pair_curves",
            pd.concat(tables, ignore_index=True),
            "The mean prediction as one input changes, with a curve for each value of a second. "
            "Without an interaction the curves would be parallel.",
            outcome=outcome,
        )


def _format_link_outcome(section: Section, context: ExplanationContext) -> str:
    target, outcome = context.model.target, format_outcome(section, context, context.profile_class)
    if target.classes:
        quantity = "log-odds" if len(target.classes) == 2 else "centred log-probability"
        return outcome.replace("chance", quantity, 1)
    return f"the logarithm of {outcome}" if target.has_log_link else outcome


def _format_direction(
    section: Section, context: ExplanationContext, effect: Effect, outcome: str
) -> str:
    axis, means = effect.axis, effect.predictions
    name, (lowest, highest) = section.get_label(axis.column), (means.argmin(), means.argmax())

    def format_mean(index: int | np.integer) -> str:
        is_probability = bool(context.model.target.classes)
        value = float(means[index])
        return f"{format_rounded(100 * value, 2)}%" if is_probability else format_rounded(value)

    if axis.cycle or axis.counts is not None:
        relation = {None: "is", "weekday": "is a", "hour": "is at", "season": "is in"}[axis.cycle]
        return (
            f"Where {name} {relation} {_format_point(axis, highest)}, {outcome} is highest "
            f"({format_mean(highest)}), and where it {relation} {_format_point(axis, lowest)}, "
            f"lowest ({format_mean(lowest)})."
        )
    start, end = format_mean(0), format_mean(-1)
    match effect.directions:
        case [sign]:
            course = f"{'rises' if sign > 0 else 'falls'} from {start} to {end}"
        case [1, -1]:
            peak = f"{format_mean(highest)} at {_format_point(axis, highest)}"
            course = f"rises from {start} to {peak}, then falls to {end}"
        case [-1, 1]:
            trough = f"{format_mean(lowest)} at {_format_point(axis, lowest)}"
            course = f"falls from {start} to {trough}, then rises to {end}"
        case _:
            course = f"rises and falls between {format_mean(lowest)} and {format_mean(highest)}"
    return (
        f"As {name} goes from {_format_point(axis, 0)} to {_format_point(axis, -1)}, "
        f"{outcome} {course}."
    )


def _format_axis(section: Section, axis: Axis) -> str:
    return section.get_label(axis.column) + (f" ({axis.cycle})" if axis.cycle else "")


def _format_point(axis: Axis, index: int | np.integer) -> str:
    value = axis.values.tolist()[index]
    if axis.cycle == "weekday":
        return WEEKDAYS[int(value)]
    if axis.cycle == "hour":
        return f"{int(value):02}:{int(value % 1 * 60):02}"
    if axis.cycle == "season":
        return MONTHS.split()[int(value * 12)]
    if isinstance(value, pd.Timestamp):
        return str(value.date())
    return format_cell(value) if axis.counts is None else format_category(value)


def _build_category_table(section: Section, effect: Effect) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "input": section.get_label(effect.axis.column),
            "level": [format_category(value) for value in effect.axis.values.tolist()],
            "effect": effect.deviations,
        }
    )
    table = table.loc[table["effect"].abs().nlargest(MAX_CATEGORY_BARS).index]
    return table.sort_values("effect", ascending=False, kind="stable")
