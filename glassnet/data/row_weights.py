"""Validation of the columns that weight the rows: `data.weight` and `data.exposure`."""

import numpy as np
import pandas as pd

from glassnet.data.columns import as_numbers, format_category, get_column_type
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.errors import GlassnetError


def read_row_weights(column: pd.Series, line_numbers: IntArray, setting: str) -> FloatArray:
    """Return the values of `column`, which `setting` names. Each must be a number of 0 or more."""
    is_numeric = get_column_type(column) == "number"
    values = as_numbers(column if is_numeric else pd.to_numeric(column.astype(str), "coerce"))
    is_invalid = ~(np.isfinite(values) & (values >= 0))
    if is_invalid.any():
        index = int(is_invalid.argmax())
        cell = column.iloc[index]
        description = "empty or not a number" if pd.isna(cell) else f'"{format_category(cell)}"'
        raise GlassnetError(
            f'{setting}: "{column.name}" must be a number of 0 or more, but is {description} '
            f"on line {line_numbers[index]}. Correct the value, or leave the row out."
        )
    if not is_numeric and len(column):
        raise GlassnetError(
            f'{setting}: "{column.name}" was read as a {get_column_type(column)}. Give it the '
            "type number under data.types."
        )
    return values
