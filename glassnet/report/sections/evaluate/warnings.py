"""Warnings about the reliability of an evaluation."""

from glassnet.model_selection.significance import MIN_CLUSTERS
from glassnet.preprocessing.dataset import Dataset
from glassnet.report.sections.evaluate.regression import format_percent
from glassnet.studies.evaluate.baselines import MAJORITY, MEAN
from glassnet.studies.evaluate.diagnostics import (
    ClassificationDiagnostics,
    HoldoutDiagnostics,
    RegressionDiagnostics,
)
from glassnet.studies.evaluate.leaderboard import Leaderboard
from glassnet.utils.formatting import format_count, join_names

MIN_TEST_ROWS, MIN_PER_CLASS = 30, 5


def collect_warnings(
    dataset: Dataset, leaderboard: Leaderboard, diagnostics: HoldoutDiagnostics
) -> list[str]:
    messages = _check_sample_size(dataset, leaderboard, diagnostics) or _check_constant_baseline(
        leaderboard
    )
    if isinstance(diagnostics.details, RegressionDiagnostics):
        messages += _check_intervals(diagnostics.details, diagnostics.nominal_coverage)
    return messages


def _check_constant_baseline(leaderboard: Leaderboard) -> list[str]:
    return [
        f"The best network does not clearly beat the {row.name}, which ignores every input, so "
        "its explanations may describe noise. Add rows, or inputs that bear on the target."
        for row in leaderboard.baselines
        if row.name in (MEAN, MAJORITY) and row.significance != "worse"
    ]


def _check_intervals(details: RegressionDiagnostics, coverage: float) -> list[str]:
    residual_count, observed = details.residual_count, details.coverage
    if details.max_coverage < coverage - 1e-9:
        return [
            f"{format_percent(coverage)} intervals need more than the {residual_count:,} "
            "validation errors at "
            f"hand. They use the largest error, which supports {details.max_coverage:.1%}. Add "
            "rows, or lower evaluate.coverage."
        ]
    if details.is_undercovered:
        return [
            f"The {format_percent(coverage)} intervals held only {observed.value:.1%} of the test "
            "rows, so "
            "these differ from the training rows. Expect new rows to miss their intervals as often."
        ]
    return []


def _check_sample_size(
    dataset: Dataset, leaderboard: Leaderboard, diagnostics: HoldoutDiagnostics
) -> list[str]:
    row_count, details = len(diagnostics.first_repeat), diagnostics.details
    remedy = "Add rows" + ("." if leaderboard.is_nested else ", or set prepare.split to none.")
    if row_count < MIN_TEST_ROWS:
        return [
            f"Too few test rows to conclude anything: with {row_count}, the test scores are "
            f"mostly luck. {remedy}"
        ]
    if (cluster_count := leaderboard.best.test.error.cluster_count) < MIN_CLUSTERS:
        noun = "group" if dataset.schema.split == "group" else "moment"
        return [
            "Too few test rows to conclude much: they come from "
            f"{format_count(cluster_count, noun)}, and rows "
            f"of one {noun} tend to err alike. Add {noun}s, or raise prepare.test_size."
        ]
    if not isinstance(details, ClassificationDiagnostics):
        return []
    sizes = zip(details.classes, details.class_sizes, strict=True)
    if rare := [f'"{name}" ({size})' for name, size in sizes if size < MIN_PER_CLASS]:
        return [
            f"Too few test rows to conclude anything about the class {join_names(rare)}. {remedy}"
        ]
    return []
