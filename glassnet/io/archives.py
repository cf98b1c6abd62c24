"""Size checks on a zipped workbook before Calamine opens it.

Calamine allocates every cell in a sheet's bounding box, and copies a shared string into each cell
that references it. A file of a few kilobytes can therefore exhaust the memory.
"""

import re
import zipfile
from collections.abc import Iterator
from copy import copy
from io import BytesIO
from xml.parsers import expat

from glassnet.io.context import ReadContext
from glassnet.io.limits import MAX_BYTES, MAX_SHEET_CELLS, check_shape, check_unpacked_size

# A non-empty xlsx cell beyond column Z or row 999. Other cells cannot exceed the limit.
_DISTANT_CELL = re.compile(rb"""r=["'](?=[A-Z]{2}|[A-Z]\d{4})([A-Z]{1,7})(\d{1,10})["'][^<>/]*>""")
_SHARED_STRING = re.compile(rb"<(?:\w+:)?si[ >/]")
_SHARED_STRING_REFERENCE = re.compile(rb"""t=["']s["'][^<>]*>\s*<(?:\w+:)?v>\s*(\d{1,10})""")
# A shared-string reference takes about 20 bytes, so shorter strings expand the size little.
LONG_STRING_SIZE = 100


# The first and the last cell, each as a zero-based row and column.
CellRange = tuple[tuple[int, int], tuple[int, int]]


def check_archive(context: ReadContext, data: bytes) -> dict[str, list[CellRange]]:
    """Enforce the limits. Returns the merged ranges by ODS sheet, which Calamine does not read."""
    merged_ranges: dict[str, list[CellRange]] = {}
    with zipfile.ZipFile(BytesIO(data)) as archive:
        members, unpacked_size = archive.infolist(), 0
        check_unpacked_size(context, len(data), sum(member.file_size for member in members))
        shared_strings = (archive.read(m) for m in members if "sharedstrings" in m.filename.lower())
        sizes = [len(text) for part in shared_strings for text in _SHARED_STRING.split(part)[1:]]
        has_long_strings = max(sizes, default=0) > LONG_STRING_SIZE
        for member in members:
            sheet = _OdsScanner() if member.filename == "content.xml" else None
            row_count, column_count, tail = 1, 26, b""
            for block in _iter_blocks(archive, member):
                unpacked_size += len(block)
                if sheet:
                    unpacked_size += sheet.parse_block(block)
                    row_count, column_count, merged_ranges = (
                        sheet.row_count,
                        sheet.column_count,
                        sheet.merged_ranges,
                    )
                else:
                    distant_cells = _DISTANT_CELL.findall(tail + block)
                    row_count = max([row_count, *(int(row) for _, row in distant_cells)])
                    column_count = max(
                        [
                            column_count,
                            *map(parse_column_letters, {name for name, _ in distant_cells}),
                        ]
                    )
                    tail = block[-200:]
                if has_long_strings:
                    references = map(int, _SHARED_STRING_REFERENCE.findall(block))
                    unpacked_size += sum(sizes[index] for index in references if index < len(sizes))
                check_shape(context, row_count, column_count, MAX_SHEET_CELLS)
                check_unpacked_size(context, len(data), unpacked_size)
    return merged_ranges


def _iter_blocks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    member = copy(member)
    member.file_size = MAX_BYTES + 1  # the size in the zip header may be wrong
    with archive.open(member) as stream:
        while block := stream.read(1 << 22):
            yield block


def parse_column_letters(letters: bytes) -> int:
    return sum((letter - 64) * 26**index for index, letter in enumerate(letters[::-1]))


class _OdsScanner:
    """Measures the extent of an ODS file's non-empty cells, which are run-length encoded."""

    def __init__(self) -> None:
        self.row_count = self.column_count = 0
        self.merged_ranges: dict[str, list[CellRange]] = {}
        self._sheet_ranges: list[CellRange] = []
        self._row = self._column = self._character_count = 0
        self._row_repeats = self._column_repeats = 0
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler = self._handle_element
        self._parser.CharacterDataHandler = lambda text: self._count_characters(len(text))

    def parse_block(self, block: bytes) -> int:
        """Parse `block`, and return the character count of its cells with repeats expanded."""
        self._character_count = 0
        self._parser.Parse(block)
        return self._character_count

    def _handle_element(self, name: str, attributes: dict[str, str]) -> None:
        if name == "table:table":
            self._row = 0
            self._sheet_ranges = self.merged_ranges.setdefault(attributes.get("table:name", ""), [])
        elif name == "table:table-row":
            self._row_repeats = max(1, int(attributes.get("table:number-rows-repeated", 1)))
            self._row, self._column, self._column_repeats = self._row + self._row_repeats, 0, 0
        elif name.endswith("table-cell"):
            self._column_repeats = max(1, int(attributes.get("table:number-columns-repeated", 1)))
            if (height := int(attributes.get("table:number-rows-spanned", 1))) > 1:
                width = int(attributes.get("table:number-columns-spanned", 1))
                top, left = self._row - 1, self._column
                self._sheet_ranges.append(((top, left), (top + height - 1, left + width - 1)))
            self._column += self._column_repeats
            if any("value" in key for key in attributes):
                self.row_count, self.column_count = (
                    max(self.row_count, self._row),
                    max(self.column_count, self._column),
                )
                self._count_characters(len(attributes.get("office:string-value", "")))
            else:
                self._column_repeats = 0
        elif name == "text:s":
            self._count_characters(max(1, int(attributes.get("text:c", 1))))

    def _count_characters(self, character_count: int) -> None:
        self._character_count += character_count * self._row_repeats * self._column_repeats
