"""Deciding whether unparsable values among numbers or dates are errors or imply a category."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glassnet.io.codes import has_identifier_name
from glassnet.io.dates import DATE_HINT, parse_dates
from glassnet.io.file_format import ColumnFormat
from glassnet.io.numbers import CURRENCY, MEASURE, ParsedNumbers, parse_numbers
from glassnet.io.raw_table import match_pattern, to_bool_array
from glassnet.io.text import MISSING_NUMBER_PATTERN, normalize_digits
from glassnet.io.text_column import EncodedTextColumn, sample_texts
from glassnet.utils.arrays import BoolArray
from glassnet.utils.errors import GlassnetError
from glassnet.utils.formatting import format_count

MAX_CATEGORY_COUNT = 12
MAX_TYPO_COUNT = 3
_BARE_NUMBER = r"-?\d[\d.,]*"
_HOUSE_NUMBER = r"\d{1,4}(?: ?\pL|[-/]\d{1,4}\pL?|\pL?,? (?:\d\d?\.|st|kl|bis|ter).{0,8})"
# A text with a digit may be a number or a date only if this matches. "Zone 3" is neither.
VALUE_HINT = rf"^(?:[^A-Za-z]|{CURRENCY})|{DATE_HINT}"


def is_text_only(cells: EncodedTextColumn) -> bool:
    """Fast check on a sample: some texts are present, and none is a number or a date."""
    texts = sample_texts(cells.texts)
    if match_pattern(texts, MISSING_NUMBER_PATTERN).all():
        return False
    texts = texts.filter(pc.match_substring_regex(texts, r"\pN"))
    if len(texts):
        texts = texts.filter(pc.match_substring_regex(texts, rf"{VALUE_HINT}|[^\PN0-9]"))
    if not len(texts) or not cells.is_free_text:
        return not len(texts)
    ascii_texts = pa.array(map(normalize_digits, texts.to_pylist()), pa.string())
    return not (
        parse_numbers(ascii_texts).is_number.any() or parse_dates(ascii_texts).is_match.any()
    )


def find_flagged_numbers(
    cells: EncodedTextColumn, is_present: BoolArray, is_declared: bool
) -> BoolArray:
    """Numbers with a statistical status flag, as in "231 b", if all others are bare numbers."""
    is_flagged = is_present & match_pattern(cells.ascii_texts, rf"{_BARE_NUMBER} b?d?e?p?u?")
    if not is_flagged.any():
        return is_flagged
    is_bare = is_present & match_pattern(cells.ascii_texts, _BARE_NUMBER)
    is_quantity = is_present.sum() > MAX_CATEGORY_COUNT and not has_identifier_name(cells.name)
    is_numeric = (is_flagged | is_bare)[is_present].all() and (
        is_declared or (is_quantity and is_bare.any())
    )
    return is_flagged & bool(is_numeric)


def infer_unit(
    cells: EncodedTextColumn,
    numbers: ParsedNumbers,
    is_present: BoolArray,
    training_format: ColumnFormat | None,
    is_declared: bool,
) -> tuple[str, BoolArray]:
    """Return the column's unit, and a mask of the texts that are numbers in that unit."""
    is_number = numbers.is_number & is_present
    units = pc.utf8_rtrim(numbers.units, ".")
    if not (has_unit := is_number & ~match_pattern(units, "")).any():
        return "", is_number
    encoded = units.filter(has_unit).dictionary_encode()
    counts = np.bincount(encoded.indices.to_numpy(), cells.counts[has_unit])
    unit: str = encoded.dictionary[int(counts.argmax())].as_py()
    unit = training_format.unit if training_format and training_format.unit else unit
    has_main_unit, is_bare = is_number & to_bool_array(pc.equal(units, unit)), is_number & ~has_unit
    if match_pattern(numbers.units.filter(has_main_unit), CURRENCY).all() and has_main_unit.any():
        return unit, has_main_unit | is_bare
    if training_format:
        return training_format.unit, is_bare | has_main_unit & bool(training_format.unit)
    # 120 kg is a number, 4WD and 2 stars are categories, and 120k among bare numbers is invalid.
    is_known = match_pattern(numbers.units.filter(has_main_unit), MEASURE).all()
    is_spaced = (
        has_main_unit.sum() > MAX_CATEGORY_COUNT
        and match_pattern(cells.ascii_texts.filter(has_main_unit), r".* \S+").all()
    )
    if (is_known or is_spaced or is_declared) and cells.count_rows(
        has_main_unit
    ) >= cells.count_rows(is_bare):
        return unit, has_main_unit | is_bare & (numbers.with_point == 0)
    return "", is_bare


def has_mixed_units(
    cells: EncodedTextColumn, numbers: ParsedNumbers, is_present: BoolArray
) -> bool:
    """Whether the values are quantities in different units, as in 5 kg and 300 g."""
    is_measured = numbers.is_number & match_pattern(numbers.units, f"|{CURRENCY}|{MEASURE}")
    return bool(is_present.sum() > MAX_CATEGORY_COUNT and is_measured[is_present].all())


def should_reject_invalid_values(
    cells: EncodedTextColumn,
    is_valid: BoolArray,
    is_invalid: BoolArray,
    numbers: ParsedNumbers | None = None,
) -> bool:
    """Whether the column holds numbers or dates, so that the `is_invalid` texts are errors."""
    valid_fraction = cells.count_rows(is_valid) / cells.count_rows(is_valid | is_invalid)
    if numbers is not None and is_valid.any():
        # Categories such as 1, 2, 3, 4+ or 4, 6, 8, rotary have low cardinality and repeat.
        has_few_categories = (
            is_valid.sum() <= MAX_CATEGORY_COUNT and is_invalid.sum() <= MAX_CATEGORY_COUNT
        )
        is_word = ~match_pattern(cells.ascii_texts.filter(is_invalid), r".*\d.*")
        if (
            has_few_categories
            and is_word.all()
            and cells.count_rows(is_valid) >= MAX_CATEGORY_COUNT * is_valid.sum()
        ):
            return False
        if (numbers.get_values(".")[is_valid] % 1).any():
            return valid_fraction > 0.5 or (
                valid_fraction > 0.1
                and int(is_invalid.sum()) <= min(MAX_TYPO_COUNT, int(is_valid.sum()))
            )
        is_house_number = match_pattern(cells.ascii_texts.filter(is_invalid), _HOUSE_NUMBER).all()
        endings = pc.utf8_slice_codeunits(pc.utf8_lower(cells.ascii_texts.filter(is_invalid)), -1)
        suffix_count = match_pattern(pc.unique(endings), "[a-f]").sum()
        has_letter_suffixes = suffix_count >= 2 or (
            suffix_count and cells.count_rows(is_invalid) > MAX_TYPO_COUNT
        )
        if is_house_number and (has_letter_suffixes or has_identifier_name(cells.name)):
            return False
        if (
            is_valid.sum() <= MAX_CATEGORY_COUNT
            and cells.count_rows(is_invalid) >= 2 * is_invalid.sum()
        ):
            return False
    return bool(
        valid_fraction >= 0.9
        or (is_invalid.sum() <= MAX_TYPO_COUNT and is_valid.sum() > is_invalid.sum())
    )


def build_invalid_value_error(
    cells: EncodedTextColumn,
    is_valid: BoolArray,
    is_invalid: BoolArray,
    expected: str,
    is_declared: bool,
) -> GlassnetError:
    context, valid_count, other_invalid_count = (
        cells.context,
        cells.count_rows(is_valid),
        cells.count_rows(is_invalid) - 1,
    )
    message = f"is not {expected}"
    if context.has_new_rows:
        message += ", as the column's cells were in training"
    elif valid_count:
        verb = "is" if valid_count == 1 else "are"
        message += f", though {format_count(valid_count, 'other cell')} {verb}"
    message += f" ({other_invalid_count:,} more like it)" if other_invalid_count else ""
    message += f". Correct the cell, or list it under {context.format_setting('missing')}."
    if is_invalid[cells.codes[0]] and valid_count:
        setting = context.format_setting("header_line")
        message += f" If the column names are on a later line, set {setting}."
    if not context.has_new_rows:
        message += (
            " The column's type is set under data.types."
            if is_declared
            else " If the column holds codes, give it the type category under data.types."
        )
    return cells.build_error(is_invalid, message)
