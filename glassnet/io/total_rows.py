"""Detecting rows of totals and subtotals by their labels and sums."""

import re
from typing import Any

import numpy as np
import pandas as pd

from glassnet.io.header import HEAD_COLUMNS
from glassnet.utils.arrays import FloatArray

TOTAL = re.compile(
    r"(?i)\b(?:(?:grand|sub)[ -]?)?(?:total(?:s|e|t|es)?|totaal|sum(?:me|ma|a)?|i ?alt|yhteensä"
    r"|(?:ins)?gesamt(?:summe|ergebnis)?|hovedtotal|total général|razem|celkem|итого|всего|合計"
    r"|合计|总计|합계|average|mean|gennemsnit|mittelwert|moyenne)\b"
)
MAX_CATEGORIES_SEARCHED = 5_000
MAX_SUBTOTALS = 5_000
MIN_PREFILTER_ROWS = 100_000


def find_total_rows(columns: list[Any]) -> list[int]:
    """Return the indices of labelled subtotals, and of a last row that is the grand total."""
    columns = columns[:HEAD_COLUMNS]
    numbers = [column for column in columns if column.dtype.kind in "if"]
    total_indices, start, last_index = [], 0, len(columns[0]) - 1
    labelled_indices = _find_labelled_totals(columns)
    for row_index in labelled_indices:
        match_count, nonzero_count = _count_matching_sums(
            [n[start : row_index + 1] for n in numbers], 1
        )
        if match_count and 2 * match_count >= nonzero_count:
            total_indices.append(row_index)
        start = row_index + 1
    # Rows labelled Total are subtotals only if every one sums its group. Otherwise Total is a
    # category.
    if len(total_indices) < len(labelled_indices) - (last_index in labelled_indices) or not any(
        np.diff([-1, *total_indices]) > 2
    ):
        total_indices = []
    if last_index in total_indices:
        return total_indices

    match_count, nonzero_count = _count_matching_sums(
        [np.delete(n, total_indices) if total_indices else n for n in numbers], 3
    )
    cells = [column[-1] for column in columns]
    if any(isinstance(cell, str) and TOTAL.search(cell) for cell in cells):
        min_match_count = 1.0
    elif any(map(pd.isna, cells)):
        min_match_count = max(1, nonzero_count / 2)
    else:
        min_match_count = max(
            2, nonzero_count / 2 if len(numbers) < len(columns) else nonzero_count
        )
    return total_indices + [last_index] * (match_count >= min_match_count)


def _find_labelled_totals(columns: list[Any]) -> list[int]:
    row_indices: set[int] = set()
    for column in columns:
        if isinstance(column, pd.Categorical) and len(column.categories) <= MAX_CATEGORIES_SEARCHED:
            categories = column.categories.tolist()
            if total_codes := [
                code for code, category in enumerate(categories) if TOTAL.search(category)
            ]:
                row_indices.update(np.flatnonzero(np.isin(column.codes, total_codes)).tolist())
    return sorted(row_indices) if len(row_indices) <= MAX_SUBTOTALS else []


def _count_matching_sums(numbers: list[FloatArray], min_term_count: int) -> tuple[int, int]:
    """Count the columns whose last value is the sum of the others, and those where it is not 0."""
    nonzero = [(column[:-1], column[-1]) for column in numbers if abs(column[-1]) > 0]
    match_count = sum(
        _can_be_sum(terms, total)
        # Displayed values are rounded, and their total is not.
        and abs(_sum(terms) - total) <= 1e-3 * abs(total)
        and np.count_nonzero(np.nan_to_num(terms)) >= min_term_count
        for terms, total in nonzero
    )
    return int(match_count), len(nonzero)


def _can_be_sum(terms: FloatArray, total: float) -> bool:
    """Prefilter that avoids most summation: a long column's total exceeds its first values."""
    return len(terms) < MIN_PREFILTER_ROWS or not (np.abs(terms[:100]) > abs(total)).any()


def _sum(values: FloatArray) -> float:
    with np.errstate(over="ignore", invalid="ignore"):
        total = values.sum(dtype=float)
        return float(np.nansum(values) if np.isnan(total) else total)
