"""The input validation of estimators, models, reducers and explainers. A column is converted where
that is unambiguous, and refused otherwise. NumPy-backed numeric columns pass on a dtype check."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from glassnet.config.reading import ColumnType
from glassnet.data.columns import (
    BOOLEAN_WORDS,
    UNSEEN,
    as_numbers,
    encode_categories,
    format_category,
)
from glassnet.data.roles import is_identifier
from glassnet.io.text import is_missing_number
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.errors import GlassnetError, quote_names

if TYPE_CHECKING:
    from glassnet.io.file_format import ColumnFormat

SAMPLE_SIZE = 100
# Integers held as text are category codes if there are few of them, or if they repeat this often.
MAX_CODE_COUNT, MIN_ROWS_PER_CODE = 9, 3
_NUMBER_OR_DATE_HINT = re.compile(r"^\W*\d|\d{4}|\d[.,]\d|[ -]\d")
_NUMERIC_OBJECTS = ("empty", "floating", "integer", "integer-na", "mixed-integer-float", "decimal")


def convert_foreign_frame(table: Any) -> Any:
    """A polars or Arrow frame as a pandas DataFrame. Any other `table` is returned unchanged."""
    if isinstance(table, pd.DataFrame | pd.Series | np.ndarray | list):
        return table
    import narwhals as nw

    try:
        frame = nw.from_native(table, pass_through=True)
    except nw.exceptions.DuplicateError:
        raise GlassnetError("The table has two columns of one name. Rename one.") from None
    if isinstance(frame, nw.LazyFrame):
        raise GlassnetError(f"The table is a lazy {type(table).__name__}. Collect it first.")
    return frame.to_pandas() if isinstance(frame, nw.DataFrame) else table


def wrap_for_native_frames(function: Callable[[Any], Any], original: Any) -> Callable[[Any], Any]:
    """Wrap `function` so that it receives pandas DataFrames in the frame library of `original`."""
    if isinstance(original, pd.DataFrame | pd.Series | np.ndarray | list):
        return function
    import narwhals as nw
    import pyarrow as pa

    source = nw.from_native(original, pass_through=True)
    if not isinstance(source, nw.DataFrame):
        return function

    def call_with_native_frame(frame: pd.DataFrame) -> Any:
        table = pa.Table.from_pandas(frame, preserve_index=False)
        return function(nw.from_arrow(table, backend=source.implementation).to_native())

    return call_with_native_frame


def validate_frame(table: Any, required: Sequence[str]) -> pd.DataFrame:
    """`table` as a pandas DataFrame that has each of the `required` columns exactly once."""
    frame = convert_foreign_frame(table)
    if not isinstance(frame, pd.DataFrame):
        raise GlassnetError(
            f"The rows have the type {type(table).__name__}, but columns are matched by name. "
            f"Pass a pandas, polars or Arrow frame with the columns {quote_names(required)}."
        )
    labels = frame.columns
    if any(name not in labels for name in required):
        frame = frame.rename(columns=str)
        if missing_names := [name for name in required if name not in frame.columns]:
            raise GlassnetError(
                f"The rows lack the input columns {quote_names(missing_names)}. Add them."
            )
    if not frame.columns.is_unique:
        require_unique(frame.columns[frame.columns.isin(required)])
    return frame


def require_unique(labels: pd.Index) -> None:
    if not labels.is_unique:
        duplicates = quote_names(labels[labels.duplicated()].unique())
        raise GlassnetError(f"The table has two columns called {duplicates}. Rename one.")


def infer_types(
    frame: pd.DataFrame, categories: Collection[str] = ()
) -> tuple[pd.DataFrame, dict[str, ColumnFormat]]:
    """Training rows with every column as numbers, dates, durations or categories, and the format
    of each text column that was parsed. The columns in `categories` stay as they are."""
    converted, formats = {}, {}
    for name, dtype in frame.dtypes.items():
        if _is_native(dtype) or name in categories:
            continue
        original = frame[name]
        column = normalize_dtype(original)
        if _is_text(column) and (parsed := _infer_text(column)):
            column, formats[name] = parsed
        if column is not original:
            converted[name] = column
    return _replace_columns(frame, converted), formats


def apply_formats(frame: pd.DataFrame, formats: Mapping[str, ColumnFormat]) -> pd.DataFrame:
    """Parse text with the unit, decimal separator and date order from `infer_types`."""
    converted = {
        name: _convert(frame[name], column_format.kind, column_format)
        for name, column_format in formats.items()
    }
    return _replace_columns(frame, converted)


def coerce_types(frame: pd.DataFrame, kinds: Mapping[str, ColumnType]) -> pd.DataFrame:
    """`frame`, with each column in `kinds` converted to the kind that it had in training."""
    converted = {}
    for name, kind in kinds.items():
        original = frame[name]
        if kind != "category":
            column = _convert(original, kind)
        elif pd.api.types.infer_dtype(original) in ("string", "boolean", "categorical"):
            continue
        else:  # numeric category codes
            column = original.astype("category")
        if column is not original:
            converted[name] = column
    return _replace_columns(frame, converted)


def normalize_dtypes(frame: pd.DataFrame) -> pd.DataFrame:
    names = [name for name, dtype in frame.dtypes.items() if not _is_native(dtype)]
    return _replace_columns(frame, {name: normalize_dtype(frame[name]) for name in names})


def read_numbers(column: pd.Series, kind: ColumnType, is_duration: bool = False) -> FloatArray:
    """The values of a column that held `kind` in training. A duration counts as days, so it is
    refused unless training had durations too (`is_duration`): the unit would be a guess."""
    column = _convert(column, kind)
    if column.dtype.kind == "m" and not is_duration and column.count():
        raise _build_type_error(
            column, "numbers", "Convert it to numbers in the unit used in training."
        )
    return as_numbers(column)


def read_category_codes(column: pd.Series, categories: Sequence[str]) -> IntArray:
    """Like `encode_categories`, but numbers or dates for text categories are an error."""
    codes = encode_categories(column, categories)
    dtype = column.dtype
    kind = dtype.categories.dtype.kind if isinstance(dtype, pd.CategoricalDtype) else dtype.kind
    if kind in "OU" or codes.max(initial=UNSEEN) >= 0:
        return codes
    if len(categories) > 1 and column.count() and not any(re.match(r"-?\d", n) for n in categories):
        raise _build_type_error(column, "categories", f"Use the levels {quote_names(categories)}.")
    return codes


def normalize_dtype(column: pd.Series) -> pd.Series:
    """Arrow types, periods and Python objects in the pandas dtype that holds their values. Text
    stays text. A period becomes its start, and a time of day its duration since midnight."""
    if isinstance(column.dtype, pd.ArrowDtype):
        import pyarrow as pa

        values = pa.array(column.array).to_pandas()
        column = values.set_axis(column.index).rename(column.name)
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.start_time
    if column.dtype.kind == "c":
        raise _build_value_error(
            column, column.iloc[0], "Complex data not supported. Use real numbers."
        )
    if column.dtype != object:
        return column
    inferred = pd.api.types.infer_dtype(column)
    if inferred in ("string", "boolean"):
        return column
    present = column.dropna()
    inferred = pd.api.types.infer_dtype(present)  # NaT and NA hide the type of the other values
    if inferred in ("date", "datetime", "datetime64"):
        try:
            return pd.to_datetime(column)
        except ValueError:  # mixed UTC offsets
            return pd.to_datetime(column, utc=True)
    if inferred in ("timedelta", "timedelta64"):
        return pd.to_timedelta(column)
    if inferred == "time" and not any(value.tzinfo for value in present):
        return pd.to_timedelta(column.map(str, na_action="ignore"))
    if inferred == "period":
        return pd.to_datetime(column.map(lambda period: period.start_time, na_action="ignore"))
    if inferred not in _NUMERIC_OBJECTS:
        if any(isinstance(value, str) for value in present):
            return column
        for value in present:
            if not hasattr(value, "__float__") or not pd.api.types.is_scalar(value):
                remedy = "Convert the column to numbers, dates or text, or leave it out."
                raise _build_value_error(column, value, remedy)
    return column.where(column.notna(), np.nan).astype(float)


def _is_native(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "fiubMm"


def _is_text(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.StringDtype) or column.dtype == np.dtype(object)


def _replace_columns(frame: pd.DataFrame, columns: Mapping[Any, pd.Series]) -> pd.DataFrame:
    if columns:
        frame = frame.copy(deep=False)
        for name, column in columns.items():
            frame[name] = column
    return frame


def _convert(
    column: pd.Series, kind: ColumnType, column_format: ColumnFormat | None = None
) -> pd.Series:
    """A column as the numbers or dates that `kind` asks for."""
    dtype = column.dtype
    if not _is_native(dtype):
        is_categorical = isinstance(dtype, pd.CategoricalDtype)
        column = normalize_dtype(column.astype(object) if is_categorical else column)
        if column.dtype.kind == "O":
            booleans = column.astype(object).map(format_category, na_action="ignore")
            booleans = booleans.map(
                lambda text: BOOLEAN_WORDS.get(text.casefold()), na_action="ignore"
            )
            is_boolean = booleans.count() == column.count()
            column = (
                booleans.astype(float)
                if is_boolean
                else _parse_text(column, kind, column_format)[0]
            )
        dtype = column.dtype
    if (dtype.kind == "M") == (kind == "date"):
        return column
    if column.count():
        raise _build_type_error(column, f"{kind}s", f"Convert it to {kind}s.")
    return pd.Series(None, column.index, "M8[s]" if kind == "date" else float, column.name)


def _infer_text(column: pd.Series) -> tuple[pd.Series, ColumnFormat] | None:
    """The numbers or dates that a text column holds, or None if it is a category."""
    sample = column.iloc[:: len(column) // SAMPLE_SIZE + 1].tolist()
    texts = {value if isinstance(value, str) else str(value) for value in sample}
    if not _may_hold_values(texts) and not all(map(is_missing_number, texts)):
        return None
    distinct = column.dropna().unique()
    has_few_codes = len(distinct) <= max(MAX_CODE_COUNT, column.count() / MIN_ROWS_PER_CODE)
    if has_few_codes and all(format_category(value).isdecimal() for value in distinct):
        return None
    parsed, column_format = _parse_text(column)
    return (
        None
        if column_format.kind == "category" or is_identifier(parsed)
        else (parsed, column_format)
    )


def _may_hold_values(texts: set[str]) -> bool:
    """The first test spares most tables the import of the reader."""
    if not (hinted := list(filter(_NUMBER_OR_DATE_HINT.search, texts))):
        return False
    from glassnet.data.text_columns import may_hold_values

    return may_hold_values(hinted)


def _parse_text(
    column: pd.Series, kind: ColumnType | None = None, column_format: ColumnFormat | None = None
) -> tuple[pd.Series, ColumnFormat]:
    from glassnet.data.text_columns import UnreadableValueError, parse_text_column

    try:
        return parse_text_column(column, kind, column_format)
    except UnreadableValueError as error:
        remedy = (
            f"It held {kind}s in training, and this value is no {kind} or is ambiguous. Correct "
            "the value, or convert the column with pandas.to_numeric or pandas.to_datetime."
            if kind
            else "The column looks like numbers or dates, but this value is neither or is "
            "ambiguous. Correct the value, or convert the column with pandas.to_numeric, "
            'pandas.to_datetime or astype("category").'
        )
        raise _build_value_error(column, column.iloc[error.row_index], remedy) from None


def _build_value_error(column: pd.Series, value: object, remedy: str) -> GlassnetError:
    return GlassnetError(f'Column "{column.name}" holds {value!r:.60}. {remedy}')


def _build_type_error(column: pd.Series, expected: str, remedy: str) -> GlassnetError:
    return GlassnetError(
        f'Column "{column.name}" held {expected} in training, but now has the type {column.dtype}, '
        f"with values such as {column.dropna().iloc[0]}. {remedy}"
    )
