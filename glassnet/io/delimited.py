"""Parsing CSV and other delimited text into a `RawTable`."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from bs4.dammit import UnicodeDammit
from pyarrow import csv as arrow_csv

from glassnet.io.context import ReadContext
from glassnet.io.header import HEAD_ROWS, find_header, is_word
from glassnet.io.limits import check_shape
from glassnet.io.raw_table import RawTable
from glassnet.io.records import Record, count_lines, iter_lines, iter_records
from glassnet.io.separators import SEPARATORS, find_separator
from glassnet.utils.arrays import IntArray
from glassnet.utils.formatting import format_count

BATCH_CELLS = 500_000
HEAD_BYTES = 1_000_000


def read_delimited(context: ReadContext, data: bytes) -> RawTable:
    settings = context.settings
    utf8, is_plain_utf8 = _as_utf8(context, data)
    # Excel's sep= directive. Its line is kept, empty, to preserve the line numbers.
    if directive := re.match(rb'"?sep=([!-~\t ])"?[;,]*(?=[\r\n])', utf8):
        utf8 = utf8[directive.end() :]
    first_lines = [line[:HEAD_BYTES] for line in islice(iter_lines(utf8), HEAD_ROWS)]
    separator = settings.separator or (
        directive[1].decode() if directive else find_separator(first_lines)
    )
    if separator == " ":
        utf8 = utf8.replace(b"\t", b" ")
    check_shape(context, 1, max((line.count(separator) + 1 for line in first_lines[:2]), default=1))

    head_row_count = HEAD_ROWS + (settings.header_line or 0)
    head = list(islice(iter_records(context, utf8, separator), head_row_count))
    header_index = find_header(context, [row for _, row in head], [line for line, _ in head])
    body = [row for _, row in head[header_index + 1 :] if any(cell.strip() for cell in row)]
    if not body and len(head) < HEAD_ROWS:
        raise context.build_error(
            "there are column names but no rows of data. Export the table again."
        )
    first_line = (
        head[header_index + 1][0] if header_index + 1 < len(head) else head[header_index][0] + 1
    )
    preamble = "".join(islice(iter_lines(utf8), first_line - 1)).encode()
    body_sample = utf8[len(preamble) : len(preamble) + HEAD_BYTES]
    quotes_text = preamble.rstrip().endswith(b'"') and b'"' in body_sample
    names = _align_header(
        head[header_index][1] if header_index >= 0 else [], body, separator != "," or quotes_text
    )
    line_count = count_lines(utf8, len(preamble))
    check_shape(context, line_count, len(names))

    line_numbers: IntArray = np.arange(line_count) + first_line
    # Arrow supports neither ragged rows nor a quote after a space.
    has_loose_quotes = b'"' in body_sample and f'{separator} "'.encode() in body_sample
    body_buffer = pa.py_buffer(utf8).slice(len(preamble))
    columns = None if has_loose_quotes else _parse_uniform_rows(body_buffer, separator, len(names))
    if columns is None or len(columns[0]) != line_count:
        records = (r for r in iter_records(context, utf8, separator) if r[0] >= first_line)
        columns, line_numbers = _parse_ragged_rows(context, records, separator, len(names))
    na_is_missing = quotes_text and b'"NA"' not in utf8
    return RawTable(names, columns, line_numbers, separator, is_plain_utf8, na_is_missing)


def _as_utf8(context: ReadContext, data: bytes) -> tuple[bytes, bool]:
    """Return `data` as UTF-8, and whether it already was UTF-8 without a byte-order mark."""
    configured = context.settings.encoding
    decoded = UnicodeDammit(
        data,
        known_definite_encodings=[configured] if configured else [],
        user_encodings=["utf-8", context.fallback_encoding],
    )
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding
    _reject_other_formats(context, text[:2000])
    if re.match(r"(?i)(?:%.*|\s)*+@relation\s", text):
        raise context.build_error(
            "the file is in Weka's ARFF format. Save the table as CSV or xlsx."
        )
    remedy = f" If letters look wrong, set {context.format_setting('encoding')}."
    context.notes.append(f"The text is read as {encoding}." + remedy * ("utf" not in str(encoding)))
    if encoding == "utf-8" and not decoded.contains_replacement_characters:
        return decoded.markup, not decoded.detector.sniffed_encoding
    return text.encode(errors="replace"), False


def _reject_other_formats(context: ReadContext, prefix: str) -> None:
    if len(re.findall(r"[\x00-\x08\x0e-\x1a]", prefix)) > 2 + len(prefix) / 25:
        raise context.build_error(
            "the file is neither text nor a workbook nor Parquet. Save the table as CSV or xlsx; "
            f"if it is text, set {context.format_setting('encoding')}."
        )
    if re.match(r'(?i)\s*(%PDF|<!doctype|<html|<\?xml|<table[ >]|\[?\s*\{\s*")', prefix):
        raise context.build_error(
            "the file is PDF, HTML, XML or JSON. Save the table as CSV or xlsx."
        )


def _align_header(header: list[str], body: list[list[str]], may_be_from_r: bool) -> list[str]:
    """Return `header`, padded to the width of the rows in `body`."""
    widths = [len(row) for row in body]
    modal_width = max(set(widths), key=widths.count, default=len(header))
    # R's write.table gives the row names no cell in the header.
    is_one_short = set(widths) == {len(header) + 1} and any(row[-1].strip() for row in body)
    if header and is_one_short and may_be_from_r:
        first_cells = [row[0] for row in body]
        are_names = first_cells[0] == "1" or all(map(is_word, first_cells))
        if are_names and len(set(first_cells)) == len(first_cells):
            return ["", *header]
    has_trailing_separator = not any(cell.strip() for row in body for cell in row[len(header) :])
    return header + [""] * (modal_width - len(header)) * (has_trailing_separator or not header)


def _parse_uniform_rows(
    data: pa.Buffer, separator: str, width: int
) -> list[pa.ChunkedArray] | None:
    names = [str(index) for index in range(width)]
    try:
        table = arrow_csv.read_csv(
            data,
            # Wide tables need large blocks, or each column is split into thousands of chunks.
            arrow_csv.ReadOptions(column_names=names, block_size=max(1 << 21, width << 14)),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return list(table.columns)


def _parse_ragged_rows(
    context: ReadContext, records: Iterator[Record], separator: str, width: int
) -> tuple[list[pa.ChunkedArray], IntArray]:
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    line_numbers, short_lines = [], []
    while batch := list(islice(records, max(1, BATCH_CELLS // width))):
        for line, row in batch:
            if any(cell.strip() for cell in row[width:]):
                remedy = (
                    f"set {context.format_setting('separator')}"
                    if separator in SEPARATORS
                    else "remove it"
                )
                raise context.build_error(
                    f"the row has {len(row):,} cells, but the header names {width:,}. Put quotes "
                    f"around a cell that holds {separator!r}, name every column, or {remedy}.",
                    line,
                )
            if 1 < len(row) < width and any(row):
                short_lines.append(line)
            row[width:] = []
            row += [""] * (width - len(row))
            line_numbers.append(line)
        for chunk, cells in zip(chunks, zip(*(row for _, row in batch), strict=True), strict=True):
            texts = pa.array(cells, pa.string())
            chunk.append(pc.if_else(pc.equal(texts, ""), None, texts))
    if short_lines:
        context.notes.append(
            f"Shorter than the header: {format_count(len(short_lines), 'row')}, the first on line "
            f"{short_lines[0]}. "
            "The cells at the end are read as missing."
        )
    return [pa.chunked_array(chunk, pa.string()) for chunk in chunks], np.array(
        line_numbers, dtype=int
    )
