"""The three column types, and their conversion to NumPy arrays."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from glassnet.config.reading import ColumnType
from glassnet.utils.arrays import DatetimeArray, FloatArray, IntArray
from glassnet.utils.errors import GlassnetError

MISSING, UNSEEN = -1, -2
# The relative error that a few float64 operations, or a spreadsheet's 15 digits, leave.
ROUNDING_TOLERANCE = 2e-14
FLOAT32_TOLERANCE = 2.4e-7  # 2 ULP
BOOLEAN_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


def get_column_type(column: pd.Series) -> ColumnType:
    if column.dtype.kind == "M":
        return "date"
    return "number" if column.dtype.kind in "iufm" else "category"


def sort_naturally(names: Iterable[str]) -> list[str]:
    """Sort with runs of digits as numbers: x2 before x10."""

    def get_sort_key(name: str) -> tuple[list[Any], str]:
        parts = re.split(r"([0-9]{1,18})", name)
        return [int(part) if index % 2 else part for index, part in enumerate(parts)], name

    return sorted(names, key=get_sort_key)


def as_numbers(column: pd.Series) -> FloatArray:
    """A column of numbers, or of dates as decimal years, with NaN for missing cells."""
    if get_column_type(column) == "date":
        return to_decimal_years(column)
    if column.dtype.kind == "m":
        column = column / pd.Timedelta(days=1)
    try:
        values: FloatArray = column.to_numpy(dtype=np.float64, na_value=np.nan)
    except ValueError as error:
        raise GlassnetError(
            f'Column "{column.name}" should hold numbers or dates, but {error}. Correct the cell.'
        ) from None
    if np.isinf(values).any():
        raise GlassnetError(
            f'Column "{column.name}" holds an infinite value (inf). Correct the cell or empty it.'
        )
    return values


def get_rounding_tolerance(dtype: Any) -> float:
    return FLOAT32_TOLERANCE if dtype in (np.float32, pd.Float32Dtype()) else ROUNDING_TOLERANCE


def is_constant(values: ArrayLike, dtype: Any = None) -> bool:
    """Whether `values` differ by rounding error at most, as 0.3 and 0.1 + 0.2 do.

    NaN is ignored. `dtype` is the storage dtype of the values, by default float64.
    """
    numbers = np.asarray(values, dtype=np.float64)
    minimum = float(np.fmin.reduce(numbers, axis=None, initial=np.inf))
    maximum = float(np.fmax.reduce(numbers, axis=None, initial=-np.inf))
    if maximum <= minimum:
        return True
    magnitude = max(abs(minimum), abs(maximum))
    # Integers below 2**53 are exact, so any difference between them is real.
    if magnitude == np.inf or (magnitude < 2**53 and minimum.is_integer() and maximum.is_integer()):
        return False
    return maximum - minimum <= get_rounding_tolerance(dtype) * magnitude


def to_decimal_years(dates: pd.Series) -> FloatArray:
    """Dates with a time zone count in UTC, as in `read_table`."""
    naive = dates if dates.dt.tz is None else dates.dt.tz_convert(None)
    datetimes = naive.to_numpy("datetime64[s]")
    year = datetimes.astype("datetime64[Y]")
    start, end = _get_year_bounds(year)
    with np.errstate(invalid="ignore"):
        years: FloatArray = 1970 + year.astype(np.int64) + (datetimes - start) / (end - start)
    return years


def from_decimal_years(decimal_years: FloatArray) -> DatetimeArray:
    start, end = _get_year_bounds((np.floor(decimal_years) - 1970).astype("datetime64[Y]"))
    seconds = np.rint((decimal_years % 1) * (end - start).astype(np.float64))
    datetimes: DatetimeArray = start + seconds.astype("timedelta64[s]")
    return datetimes


def _get_year_bounds(years: DatetimeArray) -> tuple[DatetimeArray, DatetimeArray]:
    return years.astype("datetime64[s]"), (years + np.timedelta64(1, "Y")).astype("datetime64[s]")


def format_category(value: object) -> str:
    """Return a value's category name: 4, 4.0 and "4" are one category."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def count_categories(column: pd.Series) -> dict[str, int]:
    """Count each observed category, in natural order."""
    counts: dict[str, int] = {}
    for value, count in column.value_counts(sort=False).items():
        counts[format_category(value)] = counts.get(format_category(value), 0) + count
    return {category: counts[category] for category in sort_naturally(counts) if counts[category]}


def encode_categories(column: pd.Series, categories: Sequence[str]) -> IntArray:
    """Return each value's index in `categories`, or MISSING, or UNSEEN."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = column.array.codes, column.array.categories
    else:
        codes, values = pd.factorize(column)
    index_by_category = {category: index for index, category in enumerate(categories)}
    distinct = values.tolist()
    distinct_codes = [index_by_category.get(format_category(value), UNSEEN) for value in distinct]
    if UNSEEN in distinct_codes:
        distinct_codes = _match_by_value(distinct, distinct_codes, categories)
    row_codes: IntArray = np.array([*distinct_codes, MISSING])[codes]
    return row_codes


def _match_by_value(values: list[Any], codes: list[int], categories: Sequence[str]) -> list[int]:
    """Match unseen values to the one numerically equal category.

    True matches "TRUE" or "1", and 800 matches "0800". Other text matches only exactly, since "800"
    and "0800" are two codes.
    """
    numbers = {
        index: _parse_number(value)
        for index, value in enumerate(values)
        if codes[index] == UNSEEN
        and (not isinstance(value, str) or value.casefold() in {*BOOLEAN_WORDS, "0", "1"})
    }
    if not numbers:
        return codes
    index_by_number: dict[float | None, int] = {}
    for index, category in enumerate(categories):
        number = _parse_number(category)
        index_by_number[number] = UNSEEN if number in index_by_number else index
    is_boolean = index_by_number.keys() <= {0.0, 1.0}
    index_by_number[None] = UNSEEN
    matched = list(codes)
    for index, number in numbers.items():
        if is_boolean or not isinstance(values[index], str):
            matched[index] = index_by_number.get(number, UNSEEN)
    return matched


def _parse_number(value: object) -> float | None:
    text = str(value).casefold()
    if text in BOOLEAN_WORDS:
        return BOOLEAN_WORDS[text]
    # Longer digit strings are identifiers, which a float would merge.
    return float(text) if re.fullmatch(r"-?\d{1,15}(\.\d+)?", text) else None
