"""Number parsing: decimal and thousands separators, signs, currencies and units."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glassnet.config.reading import DecimalSeparator
from glassnet.io.raw_table import get_first_bytes, match_pattern, to_bool_array
from glassnet.io.text_column import extract_groups
from glassnet.utils.arrays import BoolArray, FloatArray

DECIMAL_SEPARATORS: tuple[DecimalSeparator, ...] = (".", ",")
CURRENCY = (
    r"[A-Z]{0,3}\p{Sc}|(?i:d?kr\.?|zł|kč|ft\.|fr\.|rs\.?|руб\.?|円|元|원|euros?)"
    r"|USD|EUR|GBP|DKK|SEK|NOK|ISK|CHF|PLN|CZK|HUF|RON|JPY|CNY|INR|KRW|CAD|AUD|NZD|BRL|MXN|ZAR"
)
MEASURE = (
    r"[%‰]|°[CF]?|[℃㎡]|[kcmµμn]?m[23²³]?|[kmµμ]?g|[mcd]?l|lbs?|oz|mi|ft[23²]?|sq\.? ?(?:ft|m)|kvm"
    r"|ha|km/[htl]|m/s|mph|mpg|[kM]?Wh?|hp|hk|m?s|sec|min|h|hrs?|[kMGT]B|[kMG]?Hz|k?cal|pcs|stk\.?"
)
_NUMBER = (
    rf"(?P<open>\(?)(?P<sign>[-+]?) ?(?P<before>(?:{CURRENCY}|%)?) ?(?P<inner>[-+]?)"
    r"(?P<digits>\d(?:[\d.,' ]*\d)?\.?|[.,]\d+)(?:[eE](?P<exponent>[-+]?\d{1,3}))?(?:[.,]-)?"
    rf"(?P<minus>-?) ?(?P<after>(?:{CURRENCY}|{MEASURE}|\pL[\pL/.²³]{{0,11}})?)(?P<close>\)?)"
)
_WITH_POINT = r"(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?"
_WITH_COMMA = r"(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+|\.)?"
# One typo among thousands of cells like 412.000 is not evidence of a decimal point.
MAX_AMBIGUOUS_PER_EVIDENCE = 20
SAMPLE_SIZE = 1_000


@dataclass(frozen=True)
class ParsedNumbers:
    """Each text's value under either decimal separator (NaN if invalid), and its unit."""

    with_point: FloatArray
    with_comma: FloatArray
    units: pa.Array

    @property
    def is_number(self) -> BoolArray:
        return ~(np.isnan(self.with_point) & np.isnan(self.with_comma))

    @property
    def is_ambiguous(self) -> BoolArray:
        """Texts such as 1.234, whose value depends on the decimal separator."""
        return (self.with_point < self.with_comma) | (self.with_point > self.with_comma)

    def find_separator_evidence(self, decimal_separator: DecimalSeparator) -> BoolArray:
        return self.is_number & np.isnan(
            self.with_comma if decimal_separator == "." else self.with_point
        )

    def get_values(self, decimal_separator: DecimalSeparator) -> FloatArray:
        """Return the values. `decimal_separator` affects only the ambiguous texts."""
        first, other = (self.with_point, self.with_comma)[:: 1 if decimal_separator == "." else -1]
        return np.where(np.isnan(first), other, first)


def parse_numbers(texts: pa.Array) -> ParsedNumbers:
    is_match = match_pattern(texts, _NUMBER)
    groups = extract_groups(texts.filter(is_match), _NUMBER)
    has_group = {name: to_bool_array(pc.not_equal(values, "")) for name, values in groups.items()}
    sign_count = sum(has_group[name].astype(int) for name in ("open", "sign", "inner", "minus"))
    is_well_formed = (
        (has_group["open"] == has_group["close"])
        & (sign_count <= 1)
        & ~(has_group["before"] & has_group["after"])
    )
    is_negative = (
        has_group["open"]
        | has_group["minus"]
        | match_pattern(_concatenate(groups["sign"], groups["inner"]), "-")
    )
    unit = _concatenate(groups["before"], groups["after"])
    # Shifting the exponent gives exactly the number that a spreadsheet stores for 12.3%.
    exponent = (
        _parse_integers(groups["exponent"])
        - 2 * match_pattern(unit, "%")
        - 3 * match_pattern(unit, "‰")
    )

    def parse_values(pattern: str, thousands: str) -> FloatArray:
        is_valid = is_well_formed & match_pattern(groups["digits"], pattern)
        is_valid &= ~(
            has_group["exponent"] & match_pattern(groups["digits"], rf".*{thousands}\d.*")
        )
        digits = pc.replace_substring_regex(groups["digits"].filter(is_valid), rf"{thousands}", "")
        powers = pa.array(exponent[is_valid]).cast(pa.string())
        normalized = _concatenate(pc.replace_substring(digits, ",", "."), "e", powers)
        result = np.full(len(texts), np.nan)
        multipliers = np.where(is_negative[is_valid], -1.0, 1.0)
        result[np.flatnonzero(is_match)[is_valid]] = (
            multipliers * normalized.cast(pa.float64()).to_numpy()
        )
        return result

    units = pc.replace_with_mask(pa.repeat("", len(texts)), pa.array(is_match), unit)
    return ParsedNumbers(
        parse_values(_WITH_POINT, "[,' ]"), parse_values(_WITH_COMMA, "[.' ]"), units
    )


def _concatenate(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _parse_integers(texts: pa.Array) -> FloatArray:
    normalized = pc.if_else(pc.equal(texts, ""), "0", pc.utf8_ltrim(texts, "+"))
    values: FloatArray = normalized.cast(pa.int64()).to_numpy()
    return values


@dataclass(frozen=True)
class PlainNumbers:
    values: pa.ChunkedArray
    decimal_separator: DecimalSeparator | None = None
    is_unambiguous: bool = True  # false if the cells are all like 1.234


def parse_plain_numbers(column: pa.ChunkedArray) -> PlainNumbers | None:
    """Fast path for a column of digits with at most one kind of decimal separator.

    Returns the same values as `parse_numbers`, or None if the column needs the full parser.
    """
    sample = column.slice(0, SAMPLE_SIZE).drop_null()
    try:
        if match_pattern(sample, r"-?\d+").all():
            return None if _has_leading_zero(column) else PlainNumbers(column.cast(pa.int64()))
        if not match_pattern(sample, r"-?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?").all():
            return None
        separator_count = match_pattern(sample, ".*[.,].*").sum()
        ambiguous_count = match_pattern(sample, r"-?[1-9]\d{0,2}[.,]\d{3}").sum()
        is_unambiguous = bool(
            (separator_count - ambiguous_count) * MAX_AMBIGUOUS_PER_EVIDENCE
            >= max(1, int(ambiguous_count))
        )
        if separator_count and not match_pattern(sample, ".*,.*").any():
            return PlainNumbers(column.cast(pa.float64()), ".", is_unambiguous)
        if separator_count and not pc.any(pc.match_substring(column, ".")).as_py():
            values = pc.replace_substring(column, ",", ".").cast(pa.float64())
            return PlainNumbers(values, ",", is_unambiguous)
    except pa.ArrowInvalid:
        pass
    return None


def _has_leading_zero(column: pa.ChunkedArray) -> bool:
    """As in the postcode 0800, or in 0x1F, which Arrow would take for 31."""
    starts = map(get_first_bytes, column.chunks)
    return any(((first == ord("0")) & (length > 1)).any() for first, length in starts)
