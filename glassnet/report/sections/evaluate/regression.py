"""Diagnostics for a numeric target."""

import numpy as np
import pandas as pd

from glassnet.model_selection.lift import Lift
from glassnet.preprocessing.target import Target
from glassnet.report.sections.section import Section
from glassnet.studies.evaluate.diagnostics import (
    RegressionDiagnostics,
)
from glassnet.studies.evaluate.holdout import HoldoutPredictions
from glassnet.utils.formatting import format_rounded
from glassnet.utils.seeds import sample_rows

MAX_POINTS, MAX_DVC_POINTS = 2_500, 300


def describe_regression(
    section: Section,
    target: Target,
    holdout: HoldoutPredictions,
    diagnostics: RegressionDiagnostics,
    coverage: float,
) -> None:
    points, row_count = _sample_points(holdout, MAX_POINTS), len(holdout)
    section.plots["predictions"] = _sample_points(holdout, MAX_DVC_POINTS)
    label = section.get_label(target.column)
    sample_note = f" A sample of {len(points):,} of the {row_count:,} rows is drawn."
    sample_note *= len(points) < row_count
    section.add_figure(
        "actual_against_predicted",
        "actual_against_predicted",
        points,
        "Each dot is a test row; a perfect prediction lies on the diagonal. Orange dots fall "
        f"outside their {format_percent(coverage)} prediction interval.{sample_note}"
        + " Each prediction is a median, not a mean."
        * target.log,
        target=label,
        log=target.log,
    )
    if diagnostics.lift:
        _describe_lift(section, target, diagnostics.lift)
    scores = diagnostics.scores
    if "mape" in scores:
        section.add_text(
            f"Half the predictions are within {format_rounded(scores['median_ape'], 2)}% of the "
            "actual "
            f"value, and the average miss is {format_rounded(scores['mape'], 2)}%."
        )
    section.add_figure(
        "residuals",
        "residuals",
        points[["actual", "predicted"]],
        "Left: a funnel means that errors grow with the prediction, and a curve that the network "
        f"missed a pattern. Right: how often errors of each size occur.{sample_note}",
        target=label,
    )
    if (table := diagnostics.by_prediction) is not None:
        section.add_table(
            "by_prediction",
            table.rename(columns={"part": "predicted"}),
            "Error and coverage by size of prediction. Intervals aim at "
            f"{format_percent(coverage)} over "
            "all rows, not within each part. A positive mean error is a prediction too high.",
            folded=True,
        )


def _describe_lift(section: Section, target: Target, lift: Lift) -> None:
    label, unit = section.get_label(target.column), "rows"
    if target.exposure_column:
        unit = section.get_label(target.exposure_column)
    rate = f" per unit of {unit}" * bool(target.exposure_column)
    section.add_figure(
        "decile_totals",
        "decile_totals",
        lift.deciles,
        f"The test rows are sorted by predicted {label}{rate}, and cut into tenths of the {unit}. "
        "Two bars of equal height mean that the predictions add up; a steep rise, that they "
        "separate high from low.",
        target=label,
    )
    section.add_figure(
        "lorenz_curve",
        "lorenz_curve",
        lift.lorenz_curve,
        "The further the curve falls below the diagonal, the better the network orders the rows. "
        f"The Gini coefficient, {lift.gini:z.3f}, is twice the area between them: 0 for a random "
        "order. Noise in the target keeps it well below 1, so compare it only on the same rows.",
        target=label,
        gini=lift.gini,
        unit=unit,
    )


def format_percent(fraction: float) -> str:
    return f"{100 * fraction:g}%"


def _sample_points(holdout: HoldoutPredictions, max_count: int) -> pd.DataFrame:
    subset = holdout.select_rows(sample_rows(np.arange(len(holdout)), max_count, 0, "points"))
    columns = {"actual": subset.y_true, "predicted": subset.predictions}
    return pd.DataFrame(columns | {"lower": subset.lower, "upper": subset.upper})
