"""Date parsing. The order of day and month is inferred from the column's values, never guessed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glassnet.config.reading import DateOrder
from glassnet.io.raw_table import match_pattern, to_bool_array
from glassnet.io.text_column import extract_groups
from glassnet.utils.arrays import BoolArray, DatetimeArray, FloatArray, IntArray

ORDERS: tuple[DateOrder, ...] = ("day_first", "month_first", "year_first")
NAT = np.datetime64("NaT", "us")
MIN_PIVOT_YEAR, MAX_PIVOT_YEAR = 35, 69

# English, German, the Scandinavian languages, Dutch, French, Spanish, Italian and Portuguese.
_MONTH_NAMES = (
    "january januar januari jänner janvier enero gennaio janeiro",
    "february februar februari février fevrier febrero febbraio fevereiro",
    "march märz mrz marts mars maart mrt marzo março",
    "april avril abril aprile",
    "may mai maj mei mayo maggio maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august augusti augustus août aout agosto",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember desember décembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"
}
_NAME = rf"(?P<name>{'|'.join(_MONTHS)})\.?"
# A prefilter that every date matches, and that is much faster than parsing.
DATE_HINT = rf"(?i:{'|'.join(name for name in _MONTHS if len(name) <= 4)})|\d\D+\d|\d{{8}}"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_WEEKDAY = r"(?:\pL{2,12}\.?,? (?:den )?)??"
_TIME = (
    r"(?:(?:t|,? (?:kl\. |at )?)(?P<hour>\d\d?)[:.]?(?P<minute>\d\d)"
    r"(?:[:.]?(?P<second>\d\d(?:[.,]\d+)?))? ?(?P<half>[ap]m)? ?(?:z|utc|gmt)?"
    r"(?:(?P<zone>[-+]\d\d):?(?P<zone_minute>\d\d)?)?)?"
)
_PATTERNS = (
    r"(?P<year>\d{4})[-/.年년] ?(?P<month>\d\d?)[-/.月월] ?(?P<day>\d\d?)[.日일]?" + _TIME,
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)" + _TIME.removesuffix("?"),
    r"(?P<year>(?:19|20)\d\d)[-/年](?P<month>0[1-9]|1[0-2])月?",
    r"(?P<month>0?[1-9]|1[0-2])/(?P<year>(?:19|20)\d\d)",
    rf"{_WEEKDAY}{_DAY}[-/ ]?(?:de |of )?{_NAME},?[-/ ]?(?:de )?(?P<year>\d{{4}}|\d\d){_TIME}",
    rf"{_WEEKDAY}{_NAME}[-/ ]{_DAY}(?:, ?|[-/ ])(?P<year>\d{{4}}|\d\d){_TIME}",
    rf"(?P<year>\d{{4}})[-/ ]{_NAME}[-/ ]{_DAY}{_TIME}",
    rf"{_NAME}[-/ ](?P<year>\d{{4}})",
)
_ANY_ORDER = r"(?P<a>\d\d?)(?:[-/]|\. ?)(?P<b>\d\d?)(?:[-/]|\. ?)(?P<c>\d{4}|\d\d)" + _TIME
# Only in a column that is declared to hold dates: elsewhere these are numbers.
_DIGIT_PATTERNS = (r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)", r"(?P<year>\d{4})")
_SERIAL = r"\d{5}(?:[.,]\d+)?"


@dataclass(frozen=True)
class ParsedDates:
    by_order: dict[DateOrder, DatetimeArray]  # each text's value, or NaT
    is_match: BoolArray  # matches a date pattern, even if invalid like February 31
    orders: list[DateOrder]  # those that give the most valid dates
    pivot_year: int | None  # set if some year has two digits


def parse_dates(
    texts: pa.Array, is_declared: bool = False, pivot_year: int | None = None
) -> ParsedDates:
    dates = _parse(texts, is_declared, pivot_year or MIN_PIVOT_YEAR)
    if pivot_year or not dates.pivot_year:
        return dates
    datetimes = dates.by_order[dates.orders[0]]
    pivot_year = _choose_pivot_year(
        datetimes[~np.isnat(datetimes)].astype("datetime64[Y]").astype(int) + 1970
    )
    return dates if pivot_year == MIN_PIVOT_YEAR else _parse(texts, is_declared, pivot_year)


def _choose_pivot_year(years: IntArray) -> int:
    """Return the lowest two-digit year in the 1900s: 63 is 1963, but 20, 30, 40 share a century."""
    short_years, candidates = np.unique(years % 100), range(MIN_PIVOT_YEAR, MAX_PIVOT_YEAR + 1)
    spans = {
        pivot_year: np.ptp((short_years - pivot_year) % 100) if len(short_years) else 0
        for pivot_year in candidates
    }
    return next(
        pivot_year for pivot_year in candidates if spans[pivot_year] <= 2 * min(spans.values())
    )


def _parse(texts: pa.Array, is_declared: bool, pivot_year: int) -> ParsedDates:
    texts, has_short_year = pc.utf8_lower(texts), False
    datetimes, is_match = np.full(len(texts), NAT), np.zeros(len(texts), dtype=bool)
    for pattern in _PATTERNS + _DIGIT_PATTERNS * is_declared:
        if not is_match.all() and (is_selected := match_pattern(texts, pattern) & ~is_match).any():
            groups = extract_groups(texts.filter(is_selected), pattern)
            datetimes[is_selected] = _build_datetimes(groups, pivot_year)
            has_short_year |= bool(match_pattern(groups["year"], "..").any())
            is_match |= is_selected
    if is_declared and (is_selected := match_pattern(texts, _SERIAL)).any():
        # Serial dates, which appear when a spreadsheet cell loses its date format.
        seconds = np.round(_parse_floats(texts.filter(is_selected)) * 86_400).astype(
            "timedelta64[s]"
        )
        datetimes[is_selected] = np.datetime64("1899-12-30") + seconds
        is_match |= is_selected

    by_order: dict[DateOrder, DatetimeArray] = dict.fromkeys(ORDERS, datetimes)
    if not (is_selected := match_pattern(texts, _ANY_ORDER)).any():
        return ParsedDates(by_order, is_match, list(ORDERS), pivot_year if has_short_year else None)
    groups = extract_groups(texts.filter(is_selected), _ANY_ORDER)
    for order, group_names in zip(ORDERS, ("cba", "cab", "abc"), strict=True):
        components = dict(
            zip(
                ("year", "month", "day"),
                (groups[group_name] for group_name in group_names),
                strict=True,
            )
        )
        by_order[order] = datetimes.copy()
        by_order[order][is_selected] = _build_datetimes(groups | components, pivot_year)
    # 29.01.24 could be in 2029, but days vary more than years do.
    last_is_day = pc.count_distinct(groups["c"]).as_py() > pc.count_distinct(groups["a"]).as_py()
    valid_counts = {
        order: (~np.isnat(by_order[order])).sum() for order in ORDERS[: 2 + last_is_day]
    }
    best_orders = [
        order for order, count in valid_counts.items() if count == max(valid_counts.values())
    ]
    has_short_year |= bool(match_pattern(groups["c"], "..").any())
    return ParsedDates(
        by_order, is_match | is_selected, best_orders, pivot_year if has_short_year else None
    )


def _build_datetimes(groups: dict[str, pa.Array], pivot_year: int) -> DatetimeArray:
    def get_component(name: str, default: float = 0) -> Any:
        return (
            _parse_floats(groups[name]) if name in groups else np.full(len(groups["year"]), default)
        )

    year, month, day = get_component("year"), get_component("month", 1), get_component("day", 1)
    has_short_year = to_bool_array(pc.less_equal(pc.binary_length(groups["year"]), 2))
    year = year + has_short_year * np.where(year < pivot_year, 2000, 1900)
    if "name" in groups:
        name_indices = pc.index_in(groups["name"], pa.array(list(_MONTHS))).to_numpy()
        month = np.array(list(_MONTHS.values()))[name_indices]
    hour, minute, second = get_component("hour"), get_component("minute"), get_component("second")
    is_valid = (month >= 1) & (month <= 12) & (hour <= 24) & (minute < 60) & (second < 61)
    if "half" in groups:
        hour_24 = hour % 12 + 12 * match_pattern(groups["half"], "pm")
        hour = np.where(match_pattern(groups["half"], ""), hour, hour_24) - get_component("zone")
        minute = minute - np.copysign(get_component("zone_minute"), get_component("zone"))
    months = ((year - 1970) * 12 + month - 1).astype(np.int64).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    is_valid &= days.astype("datetime64[M]") == months
    time_of_day = np.round((hour * 3600 + minute * 60 + second) * 1e6).astype("timedelta64[us]")
    return np.where(is_valid, days + time_of_day, NAT)


def _parse_floats(texts: pa.Array) -> FloatArray:
    normalized = pc.if_else(pc.equal(texts, ""), "0", pc.replace_substring(texts, ",", "."))
    values: FloatArray = normalized.cast(pa.float64()).to_numpy()
    return values


def parse_iso_dates(column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """Fast path: parse a column of ISO dates, or return None."""
    if not match_pattern(column.slice(0, 100).drop_null(), r"\d{4}-\d\d-\d\d.*").all():
        return None
    try:
        return column.cast(pa.timestamp("us"))
    except pa.ArrowInvalid:
        return None
