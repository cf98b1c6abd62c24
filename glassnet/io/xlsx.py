"""Cell properties of an xlsx worksheet that Calamine does not expose, or reads only slowly."""

import re
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from io import BytesIO
from xml.etree import ElementTree

from glassnet.io.archives import CellRange, parse_column_letters

CellIndex = tuple[int, int]  # row and column, zero-based
_REFERENCE = re.compile(rb'\br="([A-Z]{1,3})(\d{1,7})"')
_MERGED_RANGE = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):([A-Z]{1,3})(\d{1,7})"')
_FORMULA_RESULT = re.compile(rb"</f>\s*(?:<v>([^<]*)|<v ?/>|</c>)")
_BUILTIN_DURATION_FORMATS = {"45", "47"}  # mm:ss and mm:ss.0


@dataclass(frozen=True)
class CellProperties:
    uncached_formulas: list[CellIndex] = field(default_factory=list)
    durations: list[CellIndex] = field(default_factory=list)
    merged_ranges: list[CellRange] | None = None  # None if the file is not xlsx


def read_cell_properties(data: bytes, sheet_name: str) -> CellProperties:
    """Empty for the other workbook formats. `check_archive` must have accepted `data`."""
    if not data.startswith(b"PK"):
        return CellProperties()
    with zipfile.ZipFile(BytesIO(data)) as archive:
        try:
            workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
            sheet = archive.read(_find_sheet_path(archive, workbook, sheet_name))
        except KeyError:
            return CellProperties()
        styles = _find_duration_styles(archive)
    recalculates = workbook.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
    pattern = rb'<c [^<>]*\bs="(?:%s)"[^<>]*>' % "|".join(styles).encode()
    return CellProperties(
        _find_uncached_formulas(sheet, recalculates),
        _parse_references(re.findall(pattern, sheet) if styles else []),
        [
            (_parse_index(left, top), _parse_index(right, bottom))
            for left, top, right, bottom in _MERGED_RANGE.findall(sheet)
        ],
    )


def _find_sheet_path(archive: zipfile.ZipFile, workbook: ElementTree.Element, name: str) -> str:
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {item.get("Id"): item.get("Target", "") for item in relationships}
    sheets = {sheet.get("name"): sheet for sheet in workbook.iterfind(".//{*}sheet")}
    attributes = {key.rpartition("}")[2]: value for key, value in sheets[name].items()}
    return "xl/" + targets[attributes["id"]].removeprefix("/xl/")


def _find_duration_styles(archive: zipfile.ZipFile) -> list[str]:
    """Indices of the cell styles that show minutes and seconds but no hour."""
    if "xl/styles.xml" not in archive.namelist():
        return []
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    format_ids = _BUILTIN_DURATION_FORMATS | {
        item.get("numFmtId", "")
        for item in styles.iterfind("{*}numFmts/{*}numFmt")
        if re.match(r"(?i)mm?\\?:ss?", item.get("formatCode", ""))
    }
    cell_styles = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return [str(index) for index, style in cell_styles if style.get("numFmtId") in format_ids]


def _find_uncached_formulas(sheet: bytes, recalculates: bool) -> list[CellIndex]:
    formulas = list(_FORMULA_RESULT.finditer(sheet))
    # XlsxWriter stores 0 for every formula and requests a recalculation on load.
    if not (recalculates and all(formula[1] == b"0" for formula in formulas)):
        formulas = [formula for formula in formulas if not formula[1]]
    tags = (sheet[sheet.rfind(b"<c ", 0, f.start()) : f.start()] for f in formulas)
    # With the type "str", an empty value is a cached empty string.
    return _parse_references(tag for tag in tags if b't="str"' not in tag)


def _parse_references(tags: Iterable[bytes]) -> list[CellIndex]:
    references = filter(None, map(_REFERENCE.search, tags))
    return [_parse_index(*match.groups()) for match in references]


def _parse_index(column_letters: bytes, row_number: bytes) -> CellIndex:
    return int(row_number) - 1, parse_column_letters(column_letters) - 1
