"""Validation of the arguments that the public explanation functions share."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glassnet.utils.errors import GlassnetError, quote_names

if TYPE_CHECKING:
    import pandas as pd

type TableLike = pd.DataFrame | ArrayLike  # polars and Arrow frames are array-like


def validate_table(table: Any, argument_name: str) -> Any:
    """Return a non-empty DataFrame or 2-D array. Arrays and lists do not import pandas."""
    if not isinstance(table, np.ndarray | list | tuple):
        from glassnet.data.validation import convert_foreign_frame

        table = convert_foreign_frame(table)
    if hasattr(table, "iloc") and table.ndim == 1:  # one row of a DataFrame
        table = table.to_frame().T.infer_objects()
    if not hasattr(table, "iloc"):
        array: NDArray[Any] = np.asarray(table)
        # NumPy converts a list that mixes numbers and strings to all strings.
        table = np.atleast_2d(np.array(table, object) if array.dtype.kind == "U" else array)
    if table.ndim != 2 or not table.size:
        raise GlassnetError(
            f"{argument_name} has shape {table.shape}. "
            "Give a table of at least one row and one column."
        )
    if hasattr(table, "columns") and len(set(map(str, table.columns))) < table.shape[1]:
        raise GlassnetError(f"{argument_name} has two columns of one name. Rename one.")
    return table


def take_rows(table: Any, indices: NDArray[Any]) -> Any:
    """Select rows of a table that `validate_table` returned."""
    return table.iloc[indices] if hasattr(table, "iloc") else table[indices]


def require_no_dates(table: Any) -> None:
    """NumPy would turn dates and durations into tick counts, whose unit depends on the dtype."""
    dtypes = table.dtypes.items() if hasattr(table, "columns") else [("x0", table.dtype)]
    if names := [name for name, dtype in dtypes if dtype.kind in "Mm"]:
        raise GlassnetError(
            f"A Network reads only numbers, but {quote_names(names)} holds dates or durations. "
            "Convert them to numbers."
        )


def validate_class_index(of_class: int, class_count: int) -> int:
    """Return `of_class` as a non-negative index."""
    if not -class_count <= of_class < class_count:
        raise GlassnetError(
            f"of_class is {of_class!r}, but it should be an index from 0 to {class_count - 1}."
        )
    return of_class % class_count


def get_shared_column_names(background: Any, rows: Any) -> list[str]:
    """Return the column names, after checking that both tables have the same columns."""
    if hasattr(background, "columns") and hasattr(rows, "columns"):
        if unmatched := background.columns.symmetric_difference(rows.columns, sort=False).tolist():
            raise GlassnetError(
                f"Only one of rows and background has the columns {quote_names(unmatched)}. "
                "Give both the same columns."
            )
        if not background.columns.equals(rows.columns):
            raise GlassnetError(
                "rows and background have their columns in different orders, and the model may "
                "depend on the order. Use rows[background.columns]."
            )
    elif background.shape[1] != rows.shape[1]:
        raise GlassnetError(
            f"rows has {rows.shape[1]} columns and background has {background.shape[1]}. "
            "Give both the same columns."
        )
    default_names = [f"x{index}" for index in range(rows.shape[1])]
    names = getattr(rows, "columns", getattr(background, "columns", default_names))
    return [str(name) for name in names]
