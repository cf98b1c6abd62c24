"""The evaluate section: the best network's test results, and its comparison with baselines."""

import pandas as pd

from glassnet.report.sections.evaluate.classification import describe_classification
from glassnet.report.sections.evaluate.findings import add_findings
from glassnet.report.sections.evaluate.group_rates import describe_group_rates
from glassnet.report.sections.evaluate.inspection import describe_inspection
from glassnet.report.sections.evaluate.leaderboard import describe_leaderboard
from glassnet.report.sections.evaluate.predictions import list_predictions, list_worst_rows
from glassnet.report.sections.evaluate.regression import describe_regression
from glassnet.report.sections.evaluate.warnings import collect_warnings
from glassnet.report.sections.evaluate.worked_examples import describe_worked_examples
from glassnet.report.sections.section import Section
from glassnet.studies.evaluate.diagnostics import RegressionDiagnostics
from glassnet.studies.evaluate.study import Evaluation


def describe_evaluation(section: Section, evaluation: Evaluation) -> None:
    dataset, diagnostics = evaluation.dataset, evaluation.diagnostics
    details, coverage = diagnostics.details, diagnostics.nominal_coverage
    _record_results(section, evaluation)
    describe_leaderboard(section, dataset, evaluation.leaderboard)
    section.add_heading("The best network on rows it never saw")
    list_predictions(section, dataset, diagnostics)
    if isinstance(details, RegressionDiagnostics):
        describe_regression(section, dataset.target, diagnostics.first_repeat, details, coverage)
    else:
        describe_classification(section, dataset.target, details)
    for number, (column, table) in enumerate(diagnostics.slices, 1):
        _describe_slices(section, f"by_column_{number}", column, table, coverage)
    describe_group_rates(section, dataset.target, diagnostics.group_rates)
    list_worst_rows(section, dataset, diagnostics.worst)
    describe_inspection(section, dataset, evaluation.selection, evaluation.inspection)
    describe_worked_examples(
        section, dataset, evaluation.selection.models, evaluation.worked_examples
    )


def _record_results(section: Section, evaluation: Evaluation) -> None:
    """Add the metrics, facts, findings and warnings."""
    dataset, diagnostics = evaluation.dataset, evaluation.diagnostics
    leaderboard, details = evaluation.leaderboard, diagnostics.details
    best = leaderboard.best
    section.metrics = {"best": best.name}
    section.facts |= {
        "best": best.name,
        "cv": best.cv.scores,
        "test": dict(best.test.scores),
        "nested": leaderboard.is_nested,
        "scored_rows": leaderboard.validation_row_count,
        "test_rows": len(diagnostics.first_repeat),
        "classes": dataset.target.classes,
    }
    scores, metric_name = section.facts["test"], dataset.target.loss.metric_name
    if isinstance(details, RegressionDiagnostics):
        scores["coverage"] = details.coverage.value
        keys = [metric_name, "r2", "coverage", "total_ratio", "gini"]
        if details.lift:
            scores["gini"] = details.lift.gini
        section.metrics["test"] = {key: scores[key] for key in keys if key in scores}
    else:
        section.facts["threshold"] = details.threshold
        section.metrics["test"] = {key: scores[key] for key in ("accuracy", metric_name)}
        section.metrics["test"] |= details.detection_scores
        if details.costs:
            section.metrics["test"]["mean_cost"] = details.costs.mean_cost
    if gap := evaluation.additive_gap:
        section.metrics["additive_gap"] = {
            "cv": gap.cv_gap,
            "test": gap.test_gap,
            "significant": gap.is_significant,
        }
    section.facts["coverage"] = diagnostics.nominal_coverage
    add_findings(section, dataset.target, leaderboard, diagnostics, gap)
    section.warnings += collect_warnings(dataset, leaderboard, diagnostics)


def _describe_slices(
    section: Section, name: str, column: str, table: pd.DataFrame, coverage: float
) -> None:
    label = section.get_label(column)
    coverage_note = " The dashed line is the coverage aimed for." * ("coverage" in table)
    section.add_figure(
        name,
        "error_by_column",
        table,
        f"The test rows by {label}, with the number of rows in brackets. Parts with few rows "
        f"scatter by chance.{coverage_note}",
        column=label,
        coverage=coverage,
    )
