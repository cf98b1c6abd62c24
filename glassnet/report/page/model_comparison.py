"""Formatting the comparison of naive Bayes with the best network."""

from pathlib import Path

from glassnet.report.page.stored_sections import StoredSection
from glassnet.report.sections.tables import format_cells, write_csv
from glassnet.studies.model_comparison import BayesComparison


def add_bayes_comparison(
    section: StoredSection, comparison: BayesComparison, report_directory: Path
) -> None:
    """Extend the bayes `section` in memory, and write its longer table to `report_directory`."""
    (block,) = (block for block in section["blocks"] if block.get("name") == "sets")
    block |= {"name": "bayes_sets", "stage": "report"}
    block |= format_cells(comparison.scores, len(comparison.scores))
    block["caption"] += " The last line is the best network, on the same folds and test rows."
    write_csv(report_directory / "bayes_sets.csv", comparison.scores)
    if comparison.is_bayes_better:
        section["findings"].append(
            "In validation it is ahead of the best network: "
            f"{comparison.bayes_accuracy:.1%} against {comparison.network_accuracy:.1%}."
        )
