"""Parsing all columns of a `RawTable`, with one decimal separator decision per file."""

from collections.abc import Set
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa

from glassnet.config.reading import DecimalSeparator
from glassnet.io.context import ReadContext
from glassnet.io.file_format import FileFormat
from glassnet.io.numbers import DECIMAL_SEPARATORS, parse_numbers
from glassnet.io.raw_table import RawTable, is_text
from glassnet.io.type_inference import ColumnOptions, ColumnReader, ParsedColumn

MAX_SEPARATE_BLOCKS = 50
MIN_PARALLEL_ROWS = 50_001


def parse_columns(
    context: ReadContext,
    raw_table: RawTable,
    column_options: dict[str, ColumnOptions],
    training_format: FileFormat | None = None,
    other_separators: Set[DecimalSeparator] = frozenset(),
) -> dict[str, ParsedColumn]:
    """Parse the columns in `column_options`."""
    for name, invalid in raw_table.invalid_cells.items():
        is_used = name in column_options and not column_options[name].is_unused
        if is_used and len(
            line_numbers := np.intersect1d(invalid.line_numbers, raw_table.line_numbers)
        ):
            remedy = "" if context.has_new_rows else " To ignore it, list it under data.drop."
            raise context.build_error(invalid.message + remedy, int(line_numbers[0]), name)
    index_by_name = {name: index for index, name in enumerate(raw_table.names)}

    def create_reader(name: str) -> ColumnReader:
        return ColumnReader(context, raw_table, index_by_name[name], column_options[name])

    # Arrow's kernels release the GIL.
    thread_count = pa.cpu_count() if len(raw_table.line_numbers) >= MIN_PARALLEL_ROWS else 1
    with ThreadPoolExecutor(thread_count) as executor:
        columns = executor.map(ColumnReader.read, map(create_reader, column_options))
        parsed = dict(zip(column_options, columns, strict=True))

    detected = set(other_separators).union(*(c.detected_separators for c in parsed.values()))
    # The training file's decimal separator applies to a file in the same dialect.
    matches_training = (
        training_format
        and training_format.separator == raw_table.separator
        and detected <= set(training_format.decimals)
    )
    default: DecimalSeparator | None = "." if raw_table.separator == "," and not detected else None
    for name, column in parsed.items():
        if not column.ambiguity_error and not column.assumed_separator:
            continue
        decimal, options = context.settings.decimal, column_options[name]
        if matches_training and training_format and (column_format := options.training_format):
            decimal = decimal or column_format.decimal or _get_single(set(training_format.decimals))
        decimal = decimal or _get_single(detected) or default
        if not decimal or decimal != column.assumed_separator:
            parsed[name] = create_reader(name).read(decimal, skip_fast_path=True)
        if (error := parsed[name].ambiguity_error) and not options.is_unused:
            raise error
    return parsed


def _get_single(decimal_separators: Set[DecimalSeparator]) -> DecimalSeparator | None:
    return next(iter(decimal_separators)) if len(decimal_separators) == 1 else None


def detect_decimal_separators(columns: list[pa.ChunkedArray]) -> set[DecimalSeparator]:
    """Return the decimal separators that are unambiguous in the first rows of `columns`."""
    samples = [chunk for c in columns if is_text(c) for chunk in c.slice(0, 100).drop_null().chunks]
    numbers = parse_numbers(pa.chunked_array(samples, pa.string()).combine_chunks())
    return {
        decimal_separator
        for decimal_separator in DECIMAL_SEPARATORS
        if numbers.find_separator_evidence(decimal_separator).any()
    }


def get_decimal_separators(parsed: dict[str, ParsedColumn]) -> list[DecimalSeparator]:
    return sorted(
        {column.column_format.decimal for column in parsed.values() if column.column_format.decimal}
    )


def as_frame(values: dict[str, object]) -> pd.DataFrame:
    # Copying joins columns into blocks, without which pandas is slow on a wide table.
    return pd.DataFrame(values, copy=len(values) > MAX_SEPARATE_BLOCKS)
