"""Inferring one column's type, and parsing its cells as that type."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glassnet.config.reading import ColumnType, DateOrder, DecimalSeparator
from glassnet.io.categories import (
    as_categorical,
    as_free_text,
    as_known_categories,
    is_case_sensitive,
    is_na_category,
)
from glassnet.io.codes import detect_code_column, is_range_column, suggest_column_type
from glassnet.io.context import ReadContext
from glassnet.io.dates import NAT, ParsedDates, parse_dates, parse_iso_dates
from glassnet.io.file_format import ColumnFormat
from glassnet.io.invalid_values import (
    build_invalid_value_error,
    find_flagged_numbers,
    has_mixed_units,
    infer_unit,
    is_text_only,
    should_reject_invalid_values,
)
from glassnet.io.numbers import (
    DECIMAL_SEPARATORS,
    MAX_AMBIGUOUS_PER_EVIDENCE,
    ParsedNumbers,
    parse_numbers,
    parse_plain_numbers,
)
from glassnet.io.raw_table import RawTable, get_first_bytes, is_text, match_pattern, to_bool_array
from glassnet.io.text import (
    MISSING_FIRST_BYTES,
    MISSING_NUMBER_PATTERN,
    MISSING_PATTERN,
    normalize_text,
)
from glassnet.io.text_column import EncodedTextColumn
from glassnet.utils.arrays import BoolArray, FloatArray
from glassnet.utils.errors import GlassnetError
from glassnet.utils.formatting import format_count


@dataclass(frozen=True)
class ColumnOptions:
    """A column's options, from the settings or from training."""

    kind: ColumnType | None = None
    missing: list[str] = field(default_factory=list)
    match_case: bool = False
    is_unused: bool = False  # an id or a dropped column: parse errors are ignored
    training_format: ColumnFormat | None = None
    categories: list[str] | None = None


@dataclass(frozen=True)
class ParsedColumn:
    values: Any
    column_format: ColumnFormat
    notes: list[str] = field(default_factory=list)
    detected_separators: frozenset[DecimalSeparator] = frozenset()  # those that its cells determine
    # Set if the values depend on a decimal separator that the column alone does not determine.
    ambiguity_error: GlassnetError | None = None
    assumed_separator: DecimalSeparator | None = None  # likewise, on the fast path


@dataclass(frozen=True)
class ColumnReader:
    context: ReadContext
    raw_table: RawTable
    index: int
    options: ColumnOptions

    @property
    def name(self) -> str:
        return self.raw_table.names[self.index]

    @cached_property
    def cells(self) -> EncodedTextColumn:
        return EncodedTextColumn.from_column(
            self.context, self.name, self.raw_table.columns[self.index], self.raw_table.line_numbers
        )

    def read(
        self, decimal_separator: DecimalSeparator | None = None, skip_fast_path: bool = False
    ) -> ParsedColumn:
        """Parse the column. `decimal_separator` resolves cells such as 1.234 if others do not."""
        try:
            if self.options.kind == "category":
                return self._as_category()
            return (None if skip_fast_path else self._parse_fast()) or self._parse_full(
                decimal_separator
            )
        except GlassnetError:
            if self.options.is_unused:
                return self._as_category()
            raise

    def _parse_fast(self) -> ParsedColumn | None:
        column, kind = self.raw_table.columns[self.index], self.options.kind
        if self.options.missing and is_text(column):
            return None
        if pa.types.is_dictionary(column.type):
            return None if kind else self._as_category()
        plain = parse_plain_numbers(column) if is_text(column) else None
        values = plain.values if plain else parse_iso_dates(column) if is_text(column) else column
        if values is None or kind == ("number" if pa.types.is_timestamp(values.type) else "date"):
            return None
        if pa.types.is_timestamp(values.type):
            return (
                None
                if self.options.missing
                else ParsedColumn(_to_writable_array(values), self._build_format("date"))
            )
        numbers = _to_writable_array(values)
        if numbers.dtype.kind == "f" and np.isinf(numbers).any():
            return None
        decimal_separator = plain.decimal_separator if plain else None
        if (
            plain
            and decimal_separator
            and (not plain.is_unambiguous or self.context.settings.decimal)
        ):
            return replace(
                self._as_numbers(numbers, decimal_separator, frozenset()),
                assumed_separator=decimal_separator,
            )
        return self._as_numbers(
            numbers, decimal_separator, frozenset([decimal_separator] if decimal_separator else [])
        )

    def _parse_full(self, decimal_separator: DecimalSeparator | None) -> ParsedColumn:
        cells, kind = self.cells, self.options.kind
        if not kind and is_text_only(cells):
            return self._as_category()
        is_present = ~(
            match_pattern(cells.texts, MISSING_NUMBER_PATTERN)
            | self._flag_listed(self.options.missing)
        )
        if not is_present.any() and not kind and not self._flag_missing_categories().all():
            return self._as_category()
        if kind == "date":
            pivot_year = (
                self.options.training_format.pivot_year if self.options.training_format else None
            )
            return self._parse_dates(parse_dates(cells.ascii_texts, True, pivot_year), is_present)
        if (
            not kind
            and (has_leading_zero := match_pattern(cells.ascii_texts, r"0\d+") & is_present).any()
        ):
            is_decimal = match_pattern(cells.ascii_texts, r"-?\d+[.,]\d+")
            if not is_decimal.any():
                return self._as_category(
                    f"{cells.format_example(has_leading_zero)} starts with a zero"
                )

        if not kind and is_range_column(cells.ascii_texts.filter(is_present)):
            return self._as_category()

        numbers = parse_numbers(cells.ascii_texts)
        unit, is_valid = infer_unit(
            cells, numbers, is_present, self.options.training_format, bool(kind)
        )
        is_invalid = is_present & ~is_valid
        if not is_invalid.any():
            return self._parse_numbers(numbers, is_present, unit, decimal_separator)
        if (is_flagged := find_flagged_numbers(cells, is_present, bool(kind))).any():
            unflagged = parse_numbers(pc.utf8_rtrim(cells.ascii_texts, " bdepu"))
            if unflagged.is_number[is_present].all():
                parsed = self._parse_numbers(unflagged, is_present, "", decimal_separator)
                note = (
                    f'"{self.name}": status flags, as in {cells.format_example(is_flagged)}, '
                    "are ignored "
                    f"({format_count(cells.count_rows(is_flagged), 'cell')}). If the column holds "
                    "codes, give "
                    "it the type category under data.types."
                )
                return replace(parsed, notes=[*parsed.notes, note])
        if not kind:
            dates = parse_dates(cells.ascii_texts)
            is_date = is_present & dates.is_match
            if is_date.sum() > is_valid.sum():
                is_date &= ~np.isnat(dates.by_order[dates.orders[0]])
                if should_reject_invalid_values(cells, is_date, is_present & ~is_date):
                    return self._parse_dates(dates, is_present)
        if (
            kind
            or has_mixed_units(cells, numbers, is_present)
            or should_reject_invalid_values(cells, is_valid, is_invalid, numbers)
        ):
            expected = f"a number in {unit}" if unit else "a number"
            raise build_invalid_value_error(cells, is_valid, is_invalid, expected, bool(kind))
        has_many_numbers = 3 * cells.count_rows(is_valid) > cells.count_rows(is_present)
        return self._as_category(
            f"{cells.format_example(is_invalid)} is no number" * has_many_numbers
        )

    def _parse_numbers(
        self,
        numbers: ParsedNumbers,
        is_present: BoolArray,
        unit: str,
        decimal_separator: DecimalSeparator | None,
    ) -> ParsedColumn:
        cells, is_ambiguous = self.cells, numbers.is_ambiguous & is_present
        evidence_counts = {
            candidate: cells.count_rows(numbers.find_separator_evidence(candidate) & is_present)
            for candidate in DECIMAL_SEPARATORS
        }
        decimal_separators = frozenset(
            candidate for candidate in DECIMAL_SEPARATORS if evidence_counts[candidate]
        )
        if configured := self.context.settings.decimal:
            decimal_separator = configured
        elif len(decimal_separators) == 1 and sum(
            evidence_counts.values()
        ) * MAX_AMBIGUOUS_PER_EVIDENCE >= cells.count_rows(is_ambiguous):
            (decimal_separator,) = decimal_separators
        values = np.where(is_present, numbers.get_values(decimal_separator or "."), np.nan)
        if np.isinf(values).any():
            raise cells.build_error(np.isinf(values), "is too large a number. Correct the cell.")
        parsed = self._as_numbers(values[cells.codes], decimal_separator, decimal_separators, unit)
        notes = parsed.notes + self._describe_missing(~is_present)
        if unit:
            description = "as fractions: 12% is 0.12" if unit == "%" else f"as numbers in {unit}"
            notes.append(
                f'"{self.name}": cells such as {cells.format_example(is_present)} are read '
                f"{description}."
            )
        ambiguity_error = None
        if is_ambiguous.any() and not decimal_separator:
            ambiguity_error = cells.build_error(
                is_ambiguous,
                "can have a decimal or a thousands separator, and no other cell determines "
                f'which. Set {self.context.format_setting("decimal")} to "." or ",".',
            )
        return replace(parsed, notes=notes, ambiguity_error=ambiguity_error)

    def _as_numbers(
        self,
        values: FloatArray,
        decimal_separator: DecimalSeparator | None,
        decimal_separators: frozenset[Any],
        unit: str = "",
    ) -> ParsedColumn:
        for marker in self.options.missing:
            with suppress(ValueError):
                values = np.where(values == float(marker), np.nan, values)
        integers, notes = _select_if_integers(values), []
        if len(integers):
            is_exact = max(-float(integers.min()), float(integers.max())) < 2**53
            if not self.options.kind and not unit and (is_exact or not decimal_separators):
                if reason := detect_code_column(self.name, integers):
                    return self._as_category(reason)
                if not self.options.is_unused and (
                    hint := suggest_column_type(self.name, integers)
                ):
                    notes.append(f'"{self.name}" is read as a number. {hint} under data.types.')
            if is_exact and len(integers) == len(values):
                values = values.astype(np.int64, copy=False)
        return ParsedColumn(
            values,
            self._build_format("number", decimal=decimal_separator, unit=unit),
            notes,
            decimal_separators,
        )

    def _parse_dates(self, dates: ParsedDates, is_present: BoolArray) -> ParsedColumn:
        cells, training_format = self.cells, self.options.training_format
        orders: list[DateOrder] = dates.orders
        if configured := self.context.settings.date_order:
            orders = [configured]
        elif training_format and (order := training_format.date_order):
            orders = orders if np.isnat(dates.by_order[order][is_present]).any() else [order]
        datetimes = np.where(is_present, dates.by_order[orders[0]], NAT)
        if (is_invalid := is_present & np.isnat(datetimes)).any():
            expected = f"a date ({orders[0].replace('_', ' ')})" if len(orders) == 1 else "a date"
            raise build_invalid_value_error(
                cells, is_present & ~is_invalid, is_invalid, expected, bool(self.options.kind)
            )
        for other in orders[1:]:
            if (differs := is_present & (dates.by_order[other] != datetimes)).any():
                raise cells.build_error(
                    differs,
                    "can be read as two different dates, and no other cell determines which. Set "
                    f"{self.context.format_setting('date_order')} to {' or '.join(orders)}.",
                )
        notes, order = self._describe_missing(~is_present), orders[0] if len(orders) == 1 else None
        if order and not configured:
            notes.append(f'"{self.name}": dates are read {order.replace("_", " ")}.')
        if pivot_year := dates.pivot_year:
            notes.append(
                f'"{self.name}": years of two digits are read as {1900 + pivot_year} to '
                f"{1999 + pivot_year}. "
                "For others, write four digits."
            )
        column_format = self._build_format("date", date_order=order, pivot_year=pivot_year)
        return ParsedColumn(datetimes[cells.codes], column_format, notes)

    def _as_category(self, reason: str = "") -> ParsedColumn:
        cells, options, column_format = self.cells, self.options, self._build_format("category")
        is_missing, notes = self._flag_missing_categories(), []
        is_na = to_bool_array(pc.equal(cells.texts, "NA")) & ~is_missing
        is_na &= "NA" not in self.context.settings.not_missing
        if options.categories is not None:
            is_missing = (is_missing | is_na) & ~self._flag_listed(options.categories)
            return ParsedColumn(
                as_known_categories(
                    cells, is_missing, options.categories, column_format.match_case
                ),
                column_format,
            )
        if reason and not options.is_unused:
            notes.append(
                f'"{self.name}" is read as a category, because {reason}. To change that, give it '
                "the type number under data.types."
            )
        if is_na.any() and not self.raw_table.na_is_missing and is_na_category(cells, is_missing):
            notes.append(f'"{self.name}": NA is a level. If not, list it under data.missing.')
        else:
            is_missing |= is_na
        notes += self._describe_missing(
            is_missing, " If it is a level, list it under data.not_missing."
        )
        if cells.is_free_text:
            return ParsedColumn(as_free_text(cells, is_missing), column_format, notes)
        if not column_format.match_case and is_case_sensitive(cells.texts):
            column_format = replace(column_format, match_case=True)
        values, merge_notes = as_categorical(cells, is_missing, column_format.match_case)
        return ParsedColumn(values, column_format, notes + merge_notes)

    def _flag_missing_categories(self) -> BoolArray:
        first_bytes, lengths = get_first_bytes(self.cells.texts)
        is_marker: BoolArray = np.isin(first_bytes, list(MISSING_FIRST_BYTES), kind="table") | (
            lengths == 0
        )
        is_marker[is_marker] = match_pattern(self.cells.texts.filter(is_marker), MISSING_PATTERN)
        is_marker &= ~self._flag_listed(
            [marker for marker in self.context.settings.not_missing if marker]
        )
        return is_marker | self._flag_listed(self.options.missing)

    def _flag_listed(self, markers: list[str]) -> BoolArray:
        if not markers:
            return np.zeros(len(self.cells.texts), dtype=bool)
        return to_bool_array(
            pc.is_in(self.cells.texts, pa.array(map(normalize_text, markers), pa.string()))
        )

    def _describe_missing(self, is_missing: BoolArray, remedy: str = "") -> list[str]:
        if not is_missing.any():
            return []
        is_marker = is_missing & ~self._flag_listed(["", *self.options.missing])
        if not is_marker.any():
            return []
        count, example = (
            format_count(self.cells.count_rows(is_marker), "cell"),
            self.cells.format_example(is_marker),
        )
        return [f'"{self.name}": {example} is read as missing ({count}).{remedy}']

    def _build_format(self, kind: ColumnType, **fields: Any) -> ColumnFormat:
        options = self.options
        return ColumnFormat(kind, missing=options.missing, match_case=options.match_case, **fields)


def _to_writable_array(values: pa.ChunkedArray) -> FloatArray:
    """Arrow's zero-copy arrays are read-only, and the returned frame must be editable."""
    return np.concatenate([chunk.to_numpy(zero_copy_only=False) for chunk in values.chunks])


def _select_if_integers(values: FloatArray) -> FloatArray:
    """Return the non-missing values if all are integers, and otherwise an empty array."""
    if values.dtype.kind == "i":
        return values
    for part in (values[:100], values):
        if (part > np.floor(part)).any():
            return values[:0]
    return values[~np.isnan(values)]
