"""Reading one sheet of an Excel or OpenDocument workbook into a `RawTable`."""

import re
import zipfile
import zlib
from datetime import datetime, time, timedelta
from io import BytesIO
from itertools import islice
from typing import Any
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from glassnet.io.archives import CellRange, check_archive
from glassnet.io.context import ReadContext
from glassnet.io.header import HEAD_ROWS, find_header
from glassnet.io.limits import MAX_SHEET_CELLS, check_shape, check_unpacked_size
from glassnet.io.raw_table import InvalidCells, RawTable
from glassnet.io.text import normalize_text
from glassnet.io.xlsx import CellIndex, read_cell_properties
from glassnet.utils.errors import GlassnetError, quote_names
from glassnet.utils.formatting import format_count

_CORRUPTION_ERRORS = (
    CalamineError,
    ExpatError,
    ParseError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    ValueError,
    OSError,
)


def read_workbook(context: ReadContext, data: bytes) -> RawTable:
    try:
        ods_ranges = check_archive(context, data) if data.startswith(b"PK") else {}
        with CalamineWorkbook.from_filelike(BytesIO(data)) as workbook:
            sheet = _choose_sheet(context, workbook)
            rows = sheet.to_python(preserve_errors=True, empty_as_none=True)
            properties = read_cell_properties(data, sheet.name)
            merged_ranges = ods_ranges.get(sheet.name, properties.merged_ranges)
            if merged_ranges is None:
                merged_ranges = _load_merged_ranges(workbook, sheet.name)
    except PasswordError:
        raise context.build_error("the workbook has a password. Save a copy without one.") from None
    except GlassnetError:
        raise
    except _CORRUPTION_ERRORS as error:
        raise context.build_error(
            f"the file cannot be read as a workbook ({str(error)[:200]}). Save it again as xlsx "
            "or CSV; if it is a zip archive, unpack it."
        ) from None
    origin = sheet.start or (0, 0)
    for row, column in _to_relative_indices(properties.durations, origin, rows):
        if isinstance(cell := rows[row][column], time):
            rows[row][column] = datetime.combine(datetime.min, cell) - datetime.min
    _fill_merged_cells(context, rows, merged_ranges, origin, len(data))
    line_numbers = np.arange(len(rows)) + origin[0] + 1
    head = rows[: HEAD_ROWS + (context.settings.header_line or 0)]
    texts = [[_format_cell(cell) or "" for cell in row] for row in head]
    header_index = find_header(context, texts, line_numbers[: len(head)].tolist())
    columns = [
        _build_column([row[index] for row in rows[header_index + 1 :]])
        for index in range(sheet.width)
    ]
    names = texts[header_index] if header_index >= 0 else [""] * sheet.width
    formula_lines: dict[str, list[int]] = {}
    for row, column in _to_relative_indices(properties.uncached_formulas, origin, rows):
        formula_lines.setdefault(names[column], []).append(int(line_numbers[row]))
    message = (
        "the column holds formulas with no cached values. Open the workbook in a spreadsheet "
        "program and save it again."
    )
    invalid = {
        normalize_text(name): InvalidCells(np.array(v), message)
        for name, v in formula_lines.items()
    }
    return RawTable(names, columns, line_numbers[header_index + 1 :], invalid_cells=invalid)


def _load_merged_ranges(workbook: CalamineWorkbook, name: str) -> list[CellRange]:
    """For xls and xlsb. Calamine parses the sheet again, which costs too much for xlsx."""
    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True).merged_cell_ranges
    except MergedCellsNotSupported:
        return []


def _to_relative_indices(
    cells: list[CellIndex], origin: CellIndex, rows: list[list[Any]]
) -> list[CellIndex]:
    """Sheet indices as indices into `rows`, which starts at `origin`. Others are omitted."""
    shifted = ((row - origin[0], column - origin[1]) for row, column in cells)
    return [(r, c) for r, c in shifted if 0 <= r < len(rows) and 0 <= c < len(rows[r])]


def _fill_merged_cells(
    context: ReadContext,
    rows: list[list[Any]],
    merged_ranges: list[CellRange],
    origin: CellIndex,
    file_size: int,
) -> None:
    """Repeat each vertically merged value in its rows. Wider ranges are titles or group names."""
    filled_count = unpacked_size = 0
    for first, last in merged_ranges:
        if first[1] != last[1] or not (start := _to_relative_indices([first], origin, rows)):
            continue
        ((top, column),) = start
        value, covered = rows[top][column], rows[top + 1 : last[0] - origin[0] + 1]
        unpacked_size += len(covered) * len(str(value))
        check_unpacked_size(context, file_size, unpacked_size)
        for row in covered:
            if value is not None and row[column] is None and row.count(None) < len(row):
                row[column] = value
                filled_count += 1
    if filled_count:
        context.notes.append(
            f"Merged cells repeat their value in each row ({format_count(filled_count, 'cell')} "
            "filled)."
        )


def _choose_sheet(context: ReadContext, workbook: CalamineWorkbook) -> CalamineSheet:
    worksheets = [
        sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet
    ]
    names = [sheet.name for sheet in worksheets]
    if (configured := context.settings.sheet) is not None:
        matching_names = [
            name for name in names if name.strip().casefold() == str(configured).casefold()
        ]
        matching_names += [
            name for number, name in enumerate(names, 1) if str(number) == str(configured)
        ]
        if not matching_names:
            raise context.build_error(
                f'{context.format_setting("sheet")}: there is no sheet "{configured}". Choose from '
                f"{quote_names(names)}."
            )
        return _load_sheet(context, workbook, matching_names[0])

    expected_columns = {name.casefold() for name in context.expected_columns}
    best: tuple[int, int, CalamineSheet] | None = None
    for name in (sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible):
        sheet = _load_sheet(context, workbook, name)
        if sheet.height:
            rows = islice(sheet.iter_rows(), HEAD_ROWS)
            match_count = max(
                len(expected_columns & {str(cell).strip().casefold() for cell in r}) for r in rows
            )
            size = (sheet.height - 0.9) * (sheet.width - 0.9)
            # The first sheet that holds the table. A cover or a page of notes is far smaller.
            if best is None or (match_count, size) > (best[0], 5 * best[1]):
                best = match_count, int(size), sheet
    if best is None:
        raise context.build_error("the workbook is empty. Export the table again.")
    if len(names) > 1:
        context.notes.append(
            f'The sheet "{best[2].name}" is read, of {quote_names(names)}. To change that, set '
            f"{context.format_setting('sheet')}."
        )
    return best[2]


def _load_sheet(context: ReadContext, workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    check_shape(context, sheet.height, sheet.width, MAX_SHEET_CELLS)
    return sheet


def _build_column(cells: list[Any]) -> pa.ChunkedArray:
    if set(map(type, cells)) <= {float, int, type(None)}:
        return pa.chunked_array([pa.array(np.array(cells, dtype=float), from_pandas=True)])
    return pa.chunked_array([[_format_cell(cell) for cell in cells]], pa.string())


def _format_cell(cell: Any) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell or None
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, timedelta):
        return f"{_format_cell(cell.total_seconds())} s"
    if isinstance(cell, float):
        text = str(int(cell)) if cell.is_integer() and abs(cell) < 2**53 else repr(cell)
        # Pad a stored 1.234 to 1.2340, so that its point is never parsed as a thousands separator.
        return text + "0" * bool(re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text))
    return str(getattr(cell, "value", cell))
