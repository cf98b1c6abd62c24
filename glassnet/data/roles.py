"""Inferring a column's role: feature, identifier, class label or regression target."""

import re

import numpy as np
import pandas as pd

from glassnet.data.columns import as_numbers, get_column_type, is_constant
from glassnet.utils.arrays import IntArray

MAX_NUMBERED_CLASSES = 10
MIN_IDENTIFIER_ROWS = 10
IDENTIFIER = "it looks like an identifier: nearly every row has a value of its own"
REPEATED_IDENTIFIER = (
    "it is a repeated identifier, so it groups the rows (to use it as an input, give it a type "
    "under data.types)"
)
ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|rownames|index)$|^id[\W_])|[a-z](Id|ID)$")


def is_class_column(column: pd.Series) -> bool:
    """Whether `column` is categorical, or holds a few repeating small integers."""
    if get_column_type(column) != "number":
        return get_column_type(column) == "category"
    values = column.dropna().unique()
    has_few_values = 2 <= len(values) <= min(MAX_NUMBERED_CLASSES, column.count() / 3)
    # Labels count up from a small start; three prices that happen to repeat do not.
    return bool(
        has_few_values and (values % 1 == 0).all() and np.abs(values).max() <= MAX_NUMBERED_CLASSES
    )


def is_identifier(column: pd.Series) -> bool:
    """Whether `column` is nearly unique, and is either text or integers named like an id."""
    present_count, kind = column.count(), get_column_type(column)
    if kind == "category":
        return bool(present_count >= MIN_IDENTIFIER_ROWS and column.nunique() > 0.9 * present_count)
    if kind == "date" or not ID_NAME.search(str(column.name)):
        return False
    return bool(column.nunique() > 0.9 * present_count and not np.nansum(as_numbers(column) % 1))


def _is_row_counter(column: pd.Series, line_numbers: IntArray) -> bool:
    """Whether `column` is 1, 2, 3, ..., which leaks the target if the file is sorted by it."""
    if get_column_type(column) != "number" or len(column) < MIN_IDENTIFIER_ROWS:
        return False
    offsets = line_numbers - as_numbers(column)
    return bool(offsets[0] > 0 and (offsets == offsets[0]).all())


def _has_one_value(column: pd.Series) -> bool:
    if column.dtype.kind == "f":
        return is_constant(as_numbers(column), column.dtype)
    return bool((column == column.iloc[0]).all())


def find_exclusion_reason(column: pd.Series, line_numbers: IntArray) -> str | None:
    """Return why `column` (training rows only) is unusable as a feature, or None."""
    if not column.count():
        return "it is empty"
    if column.count() == len(column) and _has_one_value(column):
        return "it has only one value"
    return IDENTIFIER if is_identifier(column) or _is_row_counter(column, line_numbers) else None
