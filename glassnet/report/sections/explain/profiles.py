"""How the prediction depends on one feature: partial dependence, Lek's profiles and gradients."""

import numpy as np
import pandas as pd

from glassnet.config.explain import ProfileSettings
from glassnet.explain.agreement import GRADIENT
from glassnet.report.sections.explain.shapley import to_axis_columns
from glassnet.report.sections.explain.wording import (
    add_row_identifiers,
    format_outcome,
    get_player_labels,
)
from glassnet.report.sections.section import Section
from glassnet.studies.explain.explanation import Explanation
from glassnet.utils.formatting import format_count

MAX_PLOTTED_CURVES = 25


def describe_profiles(
    section: Section, explanation: Explanation, settings: ProfileSettings
) -> None:
    if not explanation.profiles:
        return
    outcome_label = format_outcome(section, explanation.context, explanation.context.profile_class)
    labels = dict(
        zip(
            explanation.context.player_names,
            get_player_labels(section, explanation.context),
            strict=True,
        )
    )
    individual, lek = [], []
    for profile in explanation.profiles:
        name, curves = (
            labels.get(profile.column, section.get_label(profile.column)),
            profile.individual,
        )
        plotted = curves.iloc[:, :: -(-curves.shape[1] // MAX_PLOTTED_CURVES)]
        plotted = plotted.rename(
            columns=lambda row: f"line {explanation.context.dataset.line_numbers[row]}"
        )
        individual.append(
            _to_long_format(name, plotted.assign(**{"mean": profile.partial_dependence}))
        )
        label_format = "{:g}" if settings.clusters else "{:.0%}"
        lek.append(_to_long_format(name, profile.lek.rename(columns=label_format.format)))
    context, target = explanation.context, explanation.context.model.target
    spread_note = " Curves that are not parallel show an interaction."
    if target.classes or target.has_log_link:
        cause = "conversion to a probability" if target.classes else "logarithmic scale of the fit"
        spread_note = f" The {cause} spreads the curves even if no inputs interact."
    elif target.is_non_negative:
        spread_note = " Above zero, curves that are not parallel show an interaction."
    has_cycles = any(context.get_cycle_features(each.column) for each in explanation.profiles)
    trend_note = " A date shows its trend, without its calendar cycles." * has_cycles
    section.add_heading("One input at a time", folded=True)
    section.add_figure(
        "partial_dependence",
        "profile_curves",
        pd.concat(individual, ignore_index=True),
        "A grey curve is one training row's prediction as that input alone changes. The blue one "
        f"is the mean of {format_count(curves.shape[1], 'such curve')}.{spread_note} "
        f"The ends of a range may rest on few rows.{trend_note}",
        outcome=outcome_label,
        title="Partial dependence, with individual curves",
    )
    reference_description = (
        "at the centres of clusters of training rows, the largest cluster first"
        if settings.clusters
        else "together at a quantile of their training values, which may be a row like no real one"
    )
    section.add_figure(
        "lek_profiles",
        "profile_curves",
        pd.concat(lek, ignore_index=True),
        "The prediction as one input changes, with the other numbers held "
        f"{reference_description}. Other "
        "categories stay at their commonest level.",
        outcome=outcome_label,
        title="Lek profiles",
        legend="Cluster" if settings.clusters else "Quantile of the other inputs",
    )


def describe_gradients(section: Section, explanation: Explanation) -> None:
    context, gradients = explanation.context, explanation.gradients.by_row
    if gradients.empty or context.is_image:
        return
    outcome_label = format_outcome(section, context)
    if context.model.target.classes:
        outcome_label = f"{outcome_label}, as log-odds (neuralnet's generalized weights),"
    if not explanation.profiles:
        section.add_heading("Input gradients", folded=True)
    low, median, high = explanation.gradients.percentiles
    magnitudes = pd.Series(explanation.importances[GRADIENT].values, context.player_names)
    table = pd.DataFrame(
        {
            "input": [section.get_label(name) for name in gradients.columns],
            "median slope": median,
            "10th percentile": low,
            "90th percentile": high,
            "mean size per standard deviation": magnitudes.reindex(gradients.columns).to_numpy(),
        }
    )
    section.add_table(
        "gradients",
        table.sort_values(table.columns[-1], ascending=False, kind="stable"),
        f"Input gradients on {format_count(len(gradients), 'row')}: the change in "
        f"{outcome_label} per "
        "unit of each number, or per year of a date. A wide range means a curved effect.",
        digits=3,
    )
    by_row = add_row_identifiers(context, np.arange(len(gradients)), gradients.add_prefix("slope_"))
    section.add_table("gradients_by_row", by_row, "Each of those rows' gradients.", 0)


def _to_long_format(name: str, curves: pd.DataFrame) -> pd.DataFrame:
    grid = pd.Series(curves.index).repeat(curves.shape[1])
    columns = {
        "curve": np.tile(curves.columns, len(curves)),
        "prediction": curves.to_numpy().ravel(),
    }
    return pd.DataFrame({"input": name} | to_axis_columns(grid) | columns)
