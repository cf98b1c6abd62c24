"""Writing the input rows and added columns as CSV, in the input file's dialect."""

import codecs
from functools import partial
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from glassnet.io.new_rows import NewRows
from glassnet.io.raw_table import as_text
from glassnet.utils.parallel import run_on_threads
from glassnet.utils.spreadsheet import can_contain, escape_formulas

BLOCK_CELLS = 1_000_000
BLOCKS_IN_MEMORY = 8


def write_rows(file: BinaryIO, new_rows: NewRows, added: pd.DataFrame) -> None:
    added_columns = [
        pa.chunked_array(pa.array(added[name]).cast(_get_arrow_type(added[name]))) for name in added
    ]
    columns = [*(new_rows.raw_table.originals or new_rows.raw_table.columns), *added_columns]
    names = pa.array([*new_rows.raw_table.names, *added.columns], pa.string())
    texts = [names, *(as_text(c) for c in columns if not pa.types.is_floating(c.type))]
    # Excel decodes a file as UTF-8 only if it starts with a byte-order mark.
    if not new_rows.raw_table.is_plain_utf8 and not all(map(_is_ascii, texts)):
        file.write(codecs.BOM_UTF8)
    file.write(f"{new_rows.separator.join(_format_cells(names, new_rows).to_pylist())}\n".encode())
    block_row_count = max(1, BLOCK_CELLS // len(columns))
    tasks = [
        partial(_format_block, columns, start, block_row_count, new_rows)
        for start in range(0, len(added), block_row_count)
    ]
    for first in range(0, len(tasks), BLOCKS_IN_MEMORY):
        for block in run_on_threads(tasks[first : first + BLOCKS_IN_MEMORY]):
            file.writelines([block, b"\n"])


def _format_block(
    columns: list[pa.ChunkedArray], start: int, row_count: int, new_rows: NewRows
) -> pa.Buffer:
    cells = [
        _format_cells(column.slice(start, row_count).combine_chunks(), new_rows)
        for column in columns
    ]
    lines = pc.binary_join_element_wise(*cells, new_rows.separator)
    return pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_buffer()


def _get_arrow_type(column: pd.Series) -> pa.DataType:
    return pa.float64() if column.dtype.kind == "f" else pa.string()


def _is_ascii(texts: pa.Array | pa.ChunkedArray) -> bool:
    return pc.all(pc.string_is_ascii(texts)).as_py() is not False


def _format_cells(column: pa.Array, new_rows: NewRows) -> pa.Array:
    texts = as_text(column).fill_null("")
    if pa.types.is_floating(column.type):
        texts = texts if new_rows.decimal == "." else pc.replace_substring(texts, ".", ",")
    else:
        texts = escape_formulas(texts)
    if not can_contain(texts, f'"\r\n{new_rows.separator}'):
        return texts
    needs_quotes = pc.match_substring_regex(texts, rf'["\r\n\x{ord(new_rows.separator):02x}]')
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(needs_quotes, quoted, texts)
