"""Removing empty rows and columns, and rows of units, totals and footnotes."""

import re
from collections.abc import Set
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from glassnet.io.context import ReadContext, quote_cell
from glassnet.io.header import (
    HEAD_COLUMNS,
    find_value_columns,
    is_value,
    is_word,
    normalize_column_names,
)
from glassnet.io.raw_table import RawTable, as_text, is_text, to_bool_array
from glassnet.io.text import normalize_text
from glassnet.io.total_rows import TOTAL
from glassnet.utils.arrays import BoolArray
from glassnet.utils.formatting import format_count

ExcludedLines = list[tuple[int, str]]
MAX_FOOTER_ROWS = 20
MAX_SUBHEADER_ROWS = 4
_UNIT = re.compile(r"[\[(].*[\])]|(?:[^\d]|(?<=[^\W\d]|\^)[23]|1(?=/)|1,?000){1,24}")


def remove_non_data_rows(
    context: ReadContext, raw_table: RawTable, missing_markers: Set[str]
) -> tuple[RawTable, ExcludedLines]:
    """Return the data rows with normalized column names, and each excluded line with its reason.

    A row that holds one of `missing_markers` is data, never a row of units.
    """
    raw_table = _drop_empty(context, raw_table)
    repeated = _find_repeated_headers(raw_table)
    reasons = dict.fromkeys(repeated, "it repeats the column names")
    raw_table = replace(raw_table, names=normalize_column_names(context, raw_table.names))
    if raw_table.separator or any(map(is_text, raw_table.columns)):
        leading_columns = replace(raw_table, columns=raw_table.columns[:HEAD_COLUMNS])
        subheaders = _find_subheaders(leading_columns, missing_markers)
        reasons |= _find_footer(leading_columns) | subheaders
        if subheaders:
            raw_table = _rename_index_column(raw_table, max(subheaders))
    excluded_lines = sorted(
        (int(raw_table.line_numbers[row_index]), reason) for row_index, reason in reasons.items()
    )
    raw_table = raw_table.drop_rows(np.isin(np.arange(len(raw_table.line_numbers)), list(reasons)))
    if not len(raw_table.line_numbers):
        raise context.build_error(
            "there are column names but no rows of data. Export the table again."
        )
    return raw_table, excluded_lines


def _flag_blank_cells(
    raw_table: RawTable, index: int, row_mask: BoolArray | None = None
) -> BoolArray:
    column = (
        raw_table.columns[index] if row_mask is None else raw_table.columns[index].filter(row_mask)
    )
    return (
        to_bool_array(pc.utf8_is_space(column), True)
        if is_text(column)
        else to_bool_array(column.is_null())
    )


def _drop_empty(context: ReadContext, raw_table: RawTable) -> RawTable:
    kept_indices = [
        index
        for index, name in enumerate(raw_table.names)
        if normalize_text(name) or not _flag_blank_cells(raw_table, index).all()
    ]
    raw_table = raw_table.select_columns(kept_indices)
    is_empty = np.ones(len(raw_table.line_numbers), dtype=bool)
    for index in range(len(kept_indices)):
        if is_empty.any():
            is_empty[is_empty] = _flag_blank_cells(raw_table, index, is_empty if index else None)
    if (
        is_empty.any()
        and not is_empty.all()
        and (interior_count := is_empty[: np.flatnonzero(~is_empty)[-1]].sum())
    ):
        context.notes.append(f"Left out: {format_count(int(interior_count), 'empty row')}.")
    return raw_table.drop_rows(is_empty)


def _find_repeated_headers(raw_table: RawTable) -> list[int]:
    """Return the indices of rows that equal the header, as concatenated files have."""
    if len(raw_table.names) < 2 or not all(map(is_text, raw_table.columns)):
        return []
    is_header = np.ones(len(raw_table.line_numbers), dtype=bool)
    for name, column in zip(raw_table.names[::-1], raw_table.columns[::-1], strict=True):
        if is_header.any():
            is_header &= to_bool_array(pc.equal(column, name), if_null=not name)
    return [] if all(map(is_value, raw_table.names)) else np.flatnonzero(is_header).tolist()


def _get_rows(raw_table: RawTable, start: int, row_count: int) -> list[list[str]]:
    texts = [
        as_text(c.slice(start, row_count)).fill_null("").to_pylist() for c in raw_table.columns
    ]
    return [[cell.strip() for cell in row] for row in zip(*texts, strict=True)]


def _find_subheaders(raw_table: RawTable, missing_markers: Set[str]) -> dict[int, str]:
    """Find the rows that continue the header: units, question texts, MultiIndex levels."""
    rows, reasons = _get_rows(raw_table, 0, 21), {}
    for index, row in enumerate(rows[: min(MAX_SUBHEADER_ROWS, len(rows) - 1)]):
        if len(row) > 1 and re.fullmatch("[-–—]+", "".join(row)):
            reasons[index] = "it holds only dashes"
            continue
        value_columns = find_value_columns(rows[index + 1 :])
        labels = [row[column_index] for column_index in value_columns if is_word(row[column_index])]
        if (
            not labels
            or missing_markers & set(labels)
            or any(is_value(row[column_index]) for column_index in value_columns)
        ):
            break
        # A single label could be a typo in a data row, unless the row holds no other data.
        others = [
            cell
            for column_index, cell in enumerate(row)
            if column_index not in value_columns and is_word(cell)
        ]
        is_alone = len(row) > 1 and all(cell[0] in "[(" for cell in others)
        is_unit_row = all(map(_UNIT.fullmatch, labels)) and (len(labels) > 1 or is_alone)
        if not is_unit_row and not (len(labels) > 2 and all(map(is_word, row))):
            break
        reasons[index] = f"it holds units or labels, such as {quote_cell(labels[0])}"
    return reasons


def _rename_index_column(raw_table: RawTable, last_subheader: int) -> RawTable:
    """Under several levels of column names, pandas writes the index name on a row of its own."""
    name, *others = map(normalize_text, raw_table.get_row(last_subheader))
    if not last_subheader or any(others) or name in raw_table.names or not name[:1].isalpha():
        return raw_table
    return replace(raw_table, names=[name, *raw_table.names[1:]])


def _find_scattered_notes(raw_table: RawTable) -> dict[int, str]:
    """Trailing sparse rows of unique text, if one has text in a numeric column and no label."""
    start = max(0, len(raw_table.line_numbers) - 2 * MAX_FOOTER_ROWS)
    rows = _get_rows(raw_table, start, 2 * MAX_FOOTER_ROWS)
    notes: dict[int, dict[int, str]] = {}
    while len(rows) > 2 and len(notes) < MAX_FOOTER_ROWS:
        cells = {index: cell for index, cell in enumerate(rows[-1]) if cell}
        is_text_only = 0 < 2 * len(cells) <= len(rows[-1]) and all(map(is_word, cells.values()))
        is_repeated = any(row[index] == cells[index] for row in rows[:-1] for index in cells)
        if not is_text_only or is_repeated:
            break
        rows.pop()
        notes[start + len(rows)] = cells
    value_columns = set(find_value_columns(rows)) if notes else set()
    if not any(0 not in cells and value_columns & cells.keys() for cells in notes.values()):
        return {}
    return {
        index: f"it is a footnote ({quote_cell(' '.join(cells.values()))})"
        for index, cells in notes.items()
    }


def _find_footer(raw_table: RawTable) -> dict[int, str]:
    reasons = _find_scattered_notes(raw_table)
    row_count = len(raw_table.line_numbers) - len(reasons)
    for row_index in range(row_count - 1, max(1, row_count - 1 - MAX_FOOTER_ROWS), -1):
        cells = {
            index: cell.strip()
            for index, cell in enumerate(raw_table.get_row(row_index))
            if cell.strip()
        }
        if not cells:
            break
        index, label = next(iter(cells.items()))
        earlier = as_text(raw_table.columns[index].slice(0, row_index))
        if not is_word(label) or len(raw_table.columns) < 2:
            break
        rest = [cell for other_index, cell in cells.items() if other_index != index]
        is_total = TOTAL.fullmatch(label.rstrip(":. ")) and not any(map(is_word, rest))
        # A single name is a data row with missing values. A footnote follows an empty line, or is
        # prose.
        is_note = not rest and index == 0 and bool(re.search(r"^[^\w]|: |( \S+){4}", label))
        is_note |= (
            not rest
            and raw_table.line_numbers[row_index] > raw_table.line_numbers[row_index - 1] + 1
        )
        if not (is_total or is_note) or pc.any(pc.equal(earlier, label)).as_py():
            break
        reasons[row_index] = (
            f"it is a {'summary' if is_total else 'footnote'} ({quote_cell(label)})"
        )
    return reasons


def describe_excluded_lines(excluded_lines: ExcludedLines, max_count: int = 5) -> list[str]:
    notes = [
        f"Line {line} is left out, because {reason}." for line, reason in excluded_lines[:max_count]
    ]
    return notes + [f"So are {len(excluded_lines) - max_count:,} more lines."] * (
        len(excluded_lines) > max_count
    )
