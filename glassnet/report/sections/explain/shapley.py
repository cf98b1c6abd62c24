"""Shapley values over the sample of rows."""

import numpy as np
import pandas as pd

from glassnet.config.explain import ExplainSettings
from glassnet.data.columns import as_numbers, format_category, get_column_type
from glassnet.explain.agreement import PERMUTATION, SHAPLEY
from glassnet.explain.shapley.values import MIN_EFFECTIVE_NEIGHBOURS
from glassnet.report.sections.explain.wording import (
    add_row_identifiers,
    format_outcome,
    get_player_labels,
    get_row_noun,
)
from glassnet.report.sections.section import Section
from glassnet.studies.explain.approaches import ApproachResult
from glassnet.studies.explain.context import ExplanationContext
from glassnet.studies.explain.explanation import Explanation
from glassnet.utils.formatting import format_count, format_number, join_names

MAX_BEESWARM_PLAYERS, MAX_PLOTTED_ROWS, MAX_SCATTER_PLOTS = 12, 1000, 3
MAX_VALUES_FOR_ALL_CLASSES = 100_000
NOISY_ROW_WARNING_FRACTION = 0.25


def describe_shapley(
    section: Section, network: str, explanation: Explanation, settings: ExplainSettings
) -> None:
    context, result = explanation.context, explanation.approach_results[0]
    baseline_description = {
        "mean_prediction": "the mean prediction for training rows",
        "mean_target": "the mean of the training target",
    }.get(str(settings.baseline), "the value set in params.yaml")
    section.add_heading("What drives the predictions")
    section.add_text(
        f'A Shapley value is how far one input moves a prediction of the network "{network}" away '
        f"from a baseline, here {baseline_description}. It is the change that knowing the "
        "input makes, averaged "
        "over the sets of other inputs that might be known already. The values describe the "
        "network, not cause and effect in the world."
    )
    section.add_text(describe_method(context, result))
    if context.is_image:
        maps = pd.DataFrame(
            {method: importance.values for method, importance in explanation.importances.items()}
        )
        section.add_figure(
            "importance",
            "importance_maps",
            maps.dropna(axis=1, how="all"),
            "Darker pixels matter more; each map has its own scale. The Shapley map is the mean "
            f"absolute value over {format_count(result.sample_size, 'picture')}, "
            "so it shows their strokes.",
            shape=context.dataset.schema.image_shape,
        )
    else:
        _describe_importance(section, explanation)
        _describe_distributions(section, explanation)
    add_value_tables(section, context, result)


def describe_method(context: ExplanationContext, result: ApproachResult) -> str:
    pool_size, shapley = (
        len(context.dataset.test_indices) or len(context.dataset.train_indices),
        result.shapley,
    )
    row_description = format_count(pool_size, get_row_noun(context))
    row_description = (
        f"a sample of {result.sample_size:,} of the {row_description}"
        if result.sample_size < pool_size
        else f"all {row_description}"
    )
    if result.sample_size > pool_size:
        extra_rows = format_count(result.sample_size - pool_size, "training row")
        row_description += f" and, as those are few, {extra_rows}"
    train_size = len(context.dataset.train_indices)
    weight_note = ", drawn by weight" * (context.dataset.sample_weight is not None)
    is_complete = result.background_size == train_size and not weight_note
    background = "all" if is_complete else f"{result.background_size:,} of the"
    details = "Every set of inputs was tried."
    if not shapley.is_exact:
        details = f"The sets of inputs were sampled, up to {shapley.coalitions.max():,} per row."
    if result.errors.any():
        causes = ["sampling sets"] * (not shapley.is_exact)
        causes += ["leaving out training rows"] * (result.background_size < train_size)
        causes += ["drawing numbers"] * result.draws_samples
        details += (
            f" The standard error from {join_names(causes)} is, in a typical row, at most "
            f"{format_number(100 * result.median_relative_error, 2)}% of the largest value."
        )
    if result.neighbour_median_and_min is not None:
        median, minimum = result.neighbour_median_and_min
        details += (
            f" A typical row's values rest on {median:,.0f} effective neighbours, and the most "
            f"isolated row's on {minimum:,.0f}; fewer than {MIN_EFFECTIVE_NEIGHBOURS} are too few."
        )
    return (
        f"The {result.approach} approach explains {row_description}, and fills in unknown "
        "inputs from "
        f"{background} {train_size:,} training rows{weight_note}. {details}"
    )


def add_value_tables(section: Section, context: ExplanationContext, result: ApproachResult) -> None:
    """With more than two classes, write a table row per row and class, unless that is too large."""
    shapley, classes = result.shapley, result.shapley.classes or []
    row_indices, outputs = np.arange(len(result.indices)), result.class_indices
    if len(classes) > 2 and shapley.values.size <= MAX_VALUES_FOR_ALL_CLASSES:
        row_indices, outputs = np.divmod(np.arange(len(row_indices) * len(classes)), len(classes))
    values, errors = (
        np.atleast_3d(array)[row_indices, :, outputs] for array in (shapley.values, shapley.errors)
    )
    class_column = {"class": np.array(classes, object)[outputs]} if classes else {}
    sums = {
        "baseline": np.atleast_1d(shapley.baseline)[outputs],
        "predicted": shapley.predictions.reshape(len(result.indices), -1)[row_indices, outputs],
    }
    if shapley.neighbours is not None:
        sums["effective_neighbours"] = shapley.neighbours[row_indices]
    tables = [("shapley", class_column | sums, values, "Shapley values")]
    tables += [("error", class_column, errors, "standard errors")] * bool(errors.any())
    for prefix, leading_columns, array, description in tables:
        named = pd.DataFrame(array, columns=[f"{prefix}_{name}" for name in context.player_names])
        table = pd.concat([pd.DataFrame(leading_columns), named], axis=1)
        section.add_table(
            f"{prefix}_{result.approach}",
            add_row_identifiers(context, result.indices[row_indices], table),
            f"Every explained row's {result.approach} {description}.",
            0,
        )


def warn_of_few_neighbours(section: Section, explanation: Explanation) -> None:
    """Warn if many rows are affected, or a row that has its own figure."""
    for result in explanation.approach_results:
        if result.shapley.warning:
            is_noisy = result.has_few_neighbours
            is_plotted = (
                result is explanation.approach_results[0]
                and np.isin(result.indices[is_noisy], explanation.context.selected_indices).any()
            )
            if is_plotted or is_noisy.mean() >= NOISY_ROW_WARNING_FRACTION:
                section.warnings.append(result.shapley.warning.replace("sigma", "explain.sigma"))


def to_axis_columns(column: pd.Series) -> dict[str, object]:
    """Convert a column for the figures: to numbers and decimal years, or to category names."""
    if get_column_type(column) != "category":
        return {"value": as_numbers(column), "level": None}
    categories = [
        "(missing)" if pd.isna(value) else format_category(value) for value in column.tolist()
    ]
    return {"value": np.nan, "level": categories}


def _describe_importance(section: Section, explanation: Explanation) -> None:
    context, table = (
        explanation.context,
        pd.DataFrame({"input": get_player_labels(section, explanation.context)}),
    )
    for method in (SHAPLEY, PERMUTATION):
        importance = explanation.importances[method]
        table[method], table[f"{method} spread"] = importance.values, importance.std
    metric_label = context.model.target.loss.metric_label
    whisker_note = (
        f" Whiskers are one standard deviation across the {explanation.member_count} members, each "
        "explained on its own: a long one means that retraining could change the answer."
    )
    section.add_figure(
        "importance",
        "importance_bars",
        table.sort_values(SHAPLEY, ascending=False, kind="stable"),
        f"Left: how far each input moves {format_outcome(section, context)}, on average and "
        "in either "
        f"direction. Right: how much the {metric_label} on "
        f"{format_count(context.scored_count, get_row_noun(context))} "
        "grows when that input is shuffled among them."
        + whisker_note
        * (explanation.member_count > 1),
        title="What drives the predictions",
        methods={
            SHAPLEY: "Mean absolute Shapley value",
            PERMUTATION: f"Rise in {metric_label} if shuffled",
        },
    )


def _describe_distributions(section: Section, explanation: Explanation) -> None:
    context, result, names = (
        explanation.context,
        explanation.approach_results[0],
        get_player_labels(section, explanation.context),
    )
    row_count, outcome_label = (
        min(result.sample_size, MAX_PLOTTED_ROWS),
        format_outcome(section, explanation.context),
    )
    frame, values = (
        context.dataset.get_features(context.row_indices[:row_count]),
        result.values[:row_count],
    )
    swarm, scatter = [], []
    for player in explanation.ranking.order[:MAX_BEESWARM_PLAYERS]:
        points, colour_value = {"input": names[player], "shapley": values[:, player]}, np.nan
        if context.player_names[player] not in context.groups:
            scatter.append(
                pd.DataFrame(points | to_axis_columns(frame[context.player_names[player]]))
            )
            ranks = scatter[-1]["value"].rank()
            colour_value = (ranks - ranks.min()) / (ranks.max() - ranks.min() or 1)
        swarm.append(pd.DataFrame(points | {"level": colour_value}))
    limit_note = f" The {MAX_BEESWARM_PLAYERS} leading inputs are shown." * (
        len(names) > MAX_BEESWARM_PLAYERS
    )
    section.add_figure(
        "beeswarm",
        "beeswarm",
        pd.concat(swarm, ignore_index=True),
        "Each dot is one row. To the right of zero the input raised that row's prediction; orange "
        f"dots on the right mean that high values raise it.{limit_note}",
        outcome=outcome_label,
    )
    if scatter:
        section.add_figure(
            "dependence",
            "dependence_scatter",
            pd.concat(scatter[:MAX_SCATTER_PLOTS], ignore_index=True),
            "The shape of each leading input's effect. Dots can spread out above one value "
            "because of an interaction, but also because the prediction is a probability or was "
            "fitted on a logarithmic scale.",
            outcome=outcome_label,
        )
