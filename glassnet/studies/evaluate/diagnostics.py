"""Diagnostics of the best network's test predictions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassnet.model_selection.curves import compute_class_curves
from glassnet.model_selection.lift import Lift, compute_lift
from glassnet.model_selection.metrics import (
    Scores,
    compute_class_report,
    compute_confusion_matrix,
    compute_mean_cost,
    compute_regression_scores,
)
from glassnet.model_selection.significance import Estimate, estimate_mean, get_cluster_ids
from glassnet.model_selection.threshold import RARE_CLASS_FRACTION
from glassnet.models.calibration import DEFAULT_THRESHOLD, Calibration
from glassnet.preprocessing.dataset import Dataset
from glassnet.studies.evaluate.group_rates import GroupRates, compute_rates_by_column
from glassnet.studies.evaluate.holdout import HoldoutPredictions
from glassnet.studies.evaluate.slices import compute_slice_scores
from glassnet.utils.arrays import IntArray

WORST_ROW_COUNT = 10
MIN_ROWS_FOR_QUINTILES = 100
# Coverage this far below the nominal value is reported, if it is also significant.
COVERAGE_TOLERANCE = 0.03


@dataclass(frozen=True)
class CostSummary:
    """`train.costs`, and the mean cost per row over all repeats."""

    false_positive: float
    false_negative: float
    mean_cost: float
    default_threshold_cost: float
    constant_cost: float  # of the cheaper of predicting either class for every row


@dataclass(frozen=True)
class ClassificationDiagnostics:
    classes: list[str]
    positive: int | None
    threshold: float
    confusion: IntArray  # [true][predicted]
    class_report: pd.DataFrame
    curves: pd.DataFrame
    # Recall, precision and AUC of the positive class over all repeats, where defined. Empty at the
    # default threshold, the only one that maximizes accuracy.
    detection_scores: Scores
    is_positive_rare: bool
    costs: CostSummary | None

    @property
    def class_sizes(self) -> list[int]:
        return [int(size) for size in self.confusion.sum(axis=1)]


@dataclass(frozen=True)
class RegressionDiagnostics:
    scores: Scores
    by_prediction: pd.DataFrame | None  # None below MIN_ROWS_FOR_QUINTILES
    coverage: Estimate  # over all repeats
    is_undercovered: bool
    undercovered_quintile: tuple[float, str] | None  # its coverage, and "lowest" or "highest"
    # The interval at the median prediction: a half-width or, under a log link, the lower and upper
    # bounds as multiples of the prediction.
    typical_interval: float | tuple[float, float]
    is_width_variable: bool
    residual_count: int
    max_coverage: float  # that `residual_count` supports
    lift: Lift | None  # under a log-link loss


@dataclass(frozen=True)
class HoldoutDiagnostics:
    """Unless noted, of the first repeat."""

    all_repeats: HoldoutPredictions
    first_repeat: HoldoutPredictions
    worst: HoldoutPredictions
    nominal_coverage: float
    details: ClassificationDiagnostics | RegressionDiagnostics
    slices: list[tuple[str, pd.DataFrame]]  # for each column of `evaluate.by`
    group_rates: list[GroupRates]


def compute_diagnostics(
    dataset: Dataset,
    holdout: HoldoutPredictions,
    calibration: Calibration,
    coverage: float,
    slice_columns: list[str],
    costs: tuple[float, float] | None = None,
) -> HoldoutDiagnostics:
    first = holdout.select_first_repeat()
    details = (
        _compute_classification_diagnostics(dataset, holdout, first, calibration.threshold, costs)
        if holdout.loss.is_classification
        else _compute_regression_diagnostics(dataset, holdout, first, calibration, coverage)
    )
    slices = [
        (column, compute_slice_scores(dataset.frame[column].iloc[first.row_indices], first))
        for column in slice_columns
    ]
    worst = first.select_worst(WORST_ROW_COUNT)
    group_rates = compute_rates_by_column(dataset, first, slice_columns)
    return HoldoutDiagnostics(holdout, first, worst, coverage, details, slices, group_rates)


def _compute_classification_diagnostics(
    dataset: Dataset,
    holdout: HoldoutPredictions,
    first: HoldoutPredictions,
    threshold: float,
    costs: tuple[float, float] | None,
) -> ClassificationDiagnostics:
    classes, positive = dataset.target.classes, dataset.target.positive
    assert classes is not None
    report = pooled = compute_class_report(
        classes, first.y_true, first.predictions, first.y_pred, first.sample_weight
    )
    detection_scores = {}
    if positive is not None and threshold != DEFAULT_THRESHOLD:
        if holdout.repeat_count > 1:
            pooled = compute_class_report(
                classes, holdout.y_true, holdout.predictions, holdout.y_pred, holdout.sample_weight
            )
        scores = pooled.iloc[positive][["recall", "precision", "AUC"]].dropna()
        detection_scores = {str(name).lower(): float(value) for name, value in scores.items()}
    prevalence = 0.0 if positive is None else first.compute_mean(first.y_true == positive)
    return ClassificationDiagnostics(
        classes=classes,
        positive=positive,
        threshold=threshold,
        confusion=compute_confusion_matrix(first.y_true, first.y_pred, len(classes)),
        class_report=report,
        curves=compute_class_curves(
            dataset.target, first.y_true, first.predictions, first.sample_weight
        ),
        detection_scores=detection_scores,
        is_positive_rare=0 < prevalence < RARE_CLASS_FRACTION,
        costs=_summarize_costs(holdout, positive, costs)
        if costs and positive is not None
        else None,
    )


def _summarize_costs(
    holdout: HoldoutPredictions, positive: int, costs: tuple[float, float]
) -> CostSummary:
    is_positive = holdout.y_true == positive
    chosen, default, never, always = (
        compute_mean_cost(is_positive, decisions, costs, holdout.sample_weight)
        for decisions in (
            holdout.y_pred == positive,
            holdout.predictions[:, positive] >= DEFAULT_THRESHOLD,
            np.zeros_like(is_positive),
            np.ones_like(is_positive),
        )
    )
    return CostSummary(*costs, chosen, default, min(never, always))


def _compute_regression_diagnostics(
    dataset: Dataset,
    holdout: HoldoutPredictions,
    first: HoldoutPredictions,
    calibration: Calibration,
    coverage: float,
) -> RegressionDiagnostics:
    cluster_ids = get_cluster_ids(dataset, holdout.row_indices)
    observed = estimate_mean(
        holdout.is_covered.astype(np.float64), cluster_ids, holdout.sample_weight
    )
    upper_bound = np.inf if observed.half_width is None else observed.value + observed.half_width
    by_prediction, quintile, residual_count = None, None, calibration.residuals.shape[-1]
    if len(first) >= MIN_ROWS_FOR_QUINTILES:
        by_prediction = compute_slice_scores(pd.Series(first.predictions), first)
        quintile = _find_undercovered_quintile(first, coverage)
    rates, lift = first.divide_by_exposure(), None
    if first.loss.link == "log":
        lift = compute_lift(*rates, first.loss_weight)
    return RegressionDiagnostics(
        lift=lift,
        scores=compute_regression_scores(*rates, weights=first.loss_weight),
        by_prediction=by_prediction,
        coverage=observed,
        is_undercovered=upper_bound < coverage - COVERAGE_TOLERANCE,
        undercovered_quintile=quintile,
        typical_interval=_compute_typical_interval(calibration, coverage),
        is_width_variable=calibration.residual_scale.shape[1] > 1,
        residual_count=residual_count,
        max_coverage=residual_count / (residual_count + 1),
    )


def _compute_typical_interval(
    calibration: Calibration, coverage: float
) -> float | tuple[float, float]:
    if calibration.target.loss.link == "log":
        knots, *factors = calibration.compute_interval_factors(coverage)
        lower, upper = (float(np.interp(np.median(knots), knots, each)) for each in factors)
        return lower, upper
    width = calibration.compute_half_width(coverage)
    return (float(np.exp(-width)), float(np.exp(width))) if calibration.target.log else width


def _find_undercovered_quintile(
    holdout: HoldoutPredictions, coverage: float
) -> tuple[float, str] | None:
    """Conformal coverage is marginal, so it can fail for the lowest or highest predictions."""
    quintiles = np.array_split(np.argsort(holdout.predictions, kind="stable"), 5)
    ends = {
        "lowest": holdout.select_rows(quintiles[0]),
        "highest": holdout.select_rows(quintiles[-1]),
    }
    fraction, end = min((rows.compute_mean(rows.is_covered), end) for end, rows in ends.items())
    weights = ends[end].sample_weight
    standard_error = (coverage * (1 - coverage) * (weights @ weights)) ** 0.5 / weights.sum()
    margin = max(3 * standard_error, 2 * COVERAGE_TOLERANCE)
    reference = min(coverage, holdout.compute_mean(holdout.is_covered))
    return (fraction, end) if fraction < reference - margin else None
