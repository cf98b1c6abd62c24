"""Tables as CSV files and as cells for the page."""

from math import floor, log10
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from glassnet.utils.arrays import FloatArray
from glassnet.utils.formatting import format_number
from glassnet.utils.spreadsheet import escape_table_formulas

MAX_COLUMNS_SHOWN = 14
# Above this ratio of magnitudes, each value in a column gets its own number of decimals.
MAX_MAGNITUDE_RATIO = 1000


def write_csv(path: Path, table: pd.DataFrame, digits: int | None = None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    float_format = f"%.{digits}g" if digits else None
    escape_table_formulas(table).to_csv(
        path, index=False, lineterminator="\n", float_format=float_format
    )


def read_csv(path: Path, kinds: str) -> pd.DataFrame:
    """Read a file from `write_csv`. `kinds` holds each column's NumPy dtype kind."""
    return pd.read_csv(
        path,
        dtype={index: "str" for index, kind in enumerate(kinds) if kind == "O"},
        parse_dates=[index for index, kind in enumerate(kinds) if kind == "M"],
        keep_default_na=False,
        na_values=[""],
        skip_blank_lines=False,
    )


def format_cell(value: object, digits: int = 4) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return format_number(value, digits) if isinstance(value, float) else str(value)


def format_cells(table: pd.DataFrame, row_count: int, digits: int = 4) -> dict[str, Any]:
    visible = table.iloc[:row_count, :MAX_COLUMNS_SHOWN]
    header = [str(name) for name in visible.columns]
    # The columns up to source_line are identifiers, so they get no numeric formatting.
    id_count = header.index("source_line") + 1 if "source_line" in header else 0
    columns = [
        list(map(format_cell, column)) if index < id_count else _format_column(column, digits)
        for index, (_, column) in enumerate(visible.items())
    ]
    return {
        "shape": list(table.shape),
        "header": header,
        "is_number": [kind.kind in "iuf" for kind in visible.dtypes],
        "rows": [list(row) for row in zip(*columns, strict=True)],
    }


def _format_column(column: pd.Series, digits: int) -> list[str]:
    if column.dtype.kind not in "iuf":
        return [format_cell(value, digits) for value in column]
    values = column.to_numpy(float, na_value=np.nan)
    format_spec = _select_format_spec(values[~np.isnan(values)], str(column.name), digits)
    texts = (
        format(value, format_spec)
        if format_spec and not np.isnan(value)
        else format_cell(value, digits)
        for value in values.tolist()
    )
    return [text.replace("-", "−") for text in texts]


def _select_format_spec(values: FloatArray, name: str, digits: int) -> str | None:
    """Return one format spec that aligns the column's digits, or None if none fits all values."""
    magnitudes = np.abs(values[values != 0])
    if name.endswith(("accuracy", "coverage")) and (magnitudes <= 1).all():
        return ".1%"
    if not len(magnitudes) or magnitudes.min() < 1e-4 or magnitudes.max() >= 1e15:
        return None
    separator = "," * bool(magnitudes.max() >= 1e4)
    if not (magnitudes % 1).any():
        return f"z{separator}.0f"
    if magnitudes.max() > MAX_MAGNITUDE_RATIO * magnitudes.min():
        return None
    max_decimals = max(digits - 1 - floor(log10(np.median(magnitudes))), 0)
    decimals = next(
        n
        for n in range(max_decimals + 1)
        if (magnitudes.round(n) == magnitudes.round(max_decimals)).all()
    )
    return f"z{separator}.{decimals}f"
