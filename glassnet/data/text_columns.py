"""Parsing a DataFrame's text column with the rules that `read_table` applies to a file."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from glassnet.config.reading import ColumnType, ReadSettings
from glassnet.io.context import ReadContext
from glassnet.io.file_format import ColumnFormat
from glassnet.io.invalid_values import VALUE_HINT
from glassnet.io.raw_table import RawTable
from glassnet.io.table_inference import parse_columns
from glassnet.io.type_inference import ColumnOptions
from glassnet.utils.errors import GlassnetError

# Arrow would compile the pattern in each call. `re` has no Unicode classes.
_ASCII_VALUE_HINT = re.compile(VALUE_HINT.replace(r"\p{Sc}", r"\$"))


class UnreadableValueError(GlassnetError):
    row_index = 0


class _ColumnContext(ReadContext):
    """Reports the row alone, since the reader's remedies name settings that only files have."""

    def build_error(
        self, message: str, line: int | None = None, column: str | None = None
    ) -> GlassnetError:
        error = UnreadableValueError(message)
        error.row_index = line or 0
        return error


def may_hold_values(texts: list[str]) -> bool:
    """Whether any of `texts` may be a number or a date. Far faster than parsing them."""
    return any(not text.isascii() or _ASCII_VALUE_HINT.search(text) for text in texts)


def parse_text_column(
    column: pd.Series, kind: ColumnType | None, column_format: ColumnFormat | None
) -> tuple[pd.Series, ColumnFormat]:
    """Return the parsed column and its format.

    `kind` is inferred if None. `column_format` is the format from training, if any.
    """
    name = str(column.name)
    texts = pa.table({name: column.astype("str").array})[name].cast(pa.string())
    # Without any comma, 1.234 is read as in a comma-separated file: with a decimal point.
    separator = None if pc.any(pc.match_substring(texts, ",")).as_py() else ","
    context = _ColumnContext(
        Path(), ReadSettings(decimal=column_format.decimal if column_format else None)
    )
    options = ColumnOptions(
        kind, training_format=column_format or (ColumnFormat(kind) if kind else None)
    )
    raw_table = RawTable([name], [texts], np.arange(len(column)), separator)
    parsed = parse_columns(context, raw_table, {name: options})[name]
    return pd.Series(parsed.values, column.index, name=column.name), parsed.column_format
