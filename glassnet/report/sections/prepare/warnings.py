"""Warnings from the data diagnostics, each with its remedy."""

import pandas as pd

from glassnet.data.roles import IDENTIFIER
from glassnet.preprocessing.dataset import Dataset
from glassnet.report.sections.section import Section
from glassnet.studies.diagnostics import STRONG_CORRELATION, DataDiagnostics
from glassnet.utils.arrays import IntArray
from glassnet.utils.formatting import format_count, format_number, join_names


def add_data_warnings(
    section: Section,
    dataset: Dataset,
    diagnostics: DataDiagnostics,
    excluded_columns: dict[str, str],
) -> None:
    label, warn = section.get_label, section.warnings.append
    target = label(dataset.target.column)
    for name, fraction in list(diagnostics.leakage_suspects.items())[:5]:
        warn(
            f"{label(name)} alone accounts for {fraction:.0%} of {target}. If it is derived from "
            "the "
            "target, or known only afterwards, list it under data.drop."
        )
    if len(indices := diagnostics.target_outliers):
        locations = [
            f"{format_number(dataset.y[index])} on line {dataset.line_numbers[index]}"
            for index in indices
        ]
        warn(
            f"{target} is far from all usual values in {format_count(len(indices), 'row')}: "
            f"{join_names(locations, 3)}. If these are errors, correct them or set a range under "
            "data.keep."
        )
        _add_row_table(section, dataset, "unusual_targets", indices, "Rows with an unusual target.")
    if identifiers := [
        label(name) for name, reason in excluded_columns.items() if reason == IDENTIFIER
    ]:
        warn(
            "Not used, because nearly every row has a value of its own: "
            f"{join_names(identifiers)}. "
            "To confirm that, list it under data.id or data.drop; to use it, under data.types."
        )
    if diagnostics.correlated_pairs:
        pairs = [
            (label(first), label(second), correlation)
            for first, second, correlation in diagnostics.correlated_pairs
        ]
        pair_list = join_names(
            [f"{first} with {second} ({correlation:.2f})" for first, second, correlation in pairs],
            3,
        )
        warn(
            f"Some inputs are strongly correlated: {pair_list}. Predictions do not suffer, but how "
            "importance is divided within a pair is uncertain."
        )
        table = pd.DataFrame(pairs, columns=["column", "other column", "correlation"])
        caption = f"Inputs whose correlation is beyond ±{STRONG_CORRELATION}."
        section.add_table("correlated_inputs", table, caption, folded=True)
    if diagnostics.has_excess_duplicates:
        indices = diagnostics.duplicate_rows
        warn(
            f"In {format_count(len(indices), 'test row')}, the first on line "
            f"{dataset.line_numbers[indices[0]]}, every "
            "input and the target equal those of a training row, which inflates the scores. Remove "
            "the duplicates, or set prepare.split to random, which keeps them on one side."
        )
        _add_row_table(
            section, dataset, "repeated_rows", indices, "Rows that repeat a training row."
        )


def _add_row_table(
    section: Section, dataset: Dataset, name: str, indices: IntArray, caption: str
) -> None:
    table = dataset.get_row_identifiers(indices).assign(
        actual=dataset.frame[dataset.target.column].iloc[indices].to_numpy()
    )
    section.add_table(name, table, caption, folded=True)
