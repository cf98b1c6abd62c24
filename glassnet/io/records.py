"""Iterating over lines and CSV records: slower than Arrow, but it tracks line numbers."""

import csv
import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from glassnet.io.context import ReadContext

Record = tuple[int, list[str]]  # the line on which a row starts, and its cells
# Some Windows programs end lines with CR CR LF.
_LINE = re.compile(rb"[^\r\n]*(?:\r{0,2}\n|\r)|[^\r\n]+")
_SENTINEL_LINE = "\x00end"


def iter_lines(utf8: bytes) -> Iterator[str]:
    return (match[0].decode() for match in _LINE.finditer(utf8))


def count_lines(utf8: bytes, start: int) -> int:
    terminator = b"\n" if utf8.find(b"\n", start) >= 0 else b"\r"
    byte_values, block_size = np.frombuffer(utf8, np.uint8), 1 << 18
    blocks = (
        byte_values[offset : offset + block_size] for offset in range(start, len(utf8), block_size)
    )
    return sum(int(np.count_nonzero(b == ord(terminator))) for b in blocks) + (
        not utf8.endswith(terminator)
    )


def iter_records(context: ReadContext, utf8: bytes, separator: str) -> Iterator[Record]:
    record_lines: list[str] = []

    def iter_recorded_lines() -> Iterator[str]:
        # An unclosed quote consumes the sentinel line too, which makes it detectable.
        for text in chain(iter_lines(utf8), [_SENTINEL_LINE]):
            record_lines.append(text)
            yield text

    line = 1
    try:
        for row in csv.reader(iter_recorded_lines(), delimiter=separator, skipinitialspace=True):
            if record_lines == [_SENTINEL_LINE]:
                return
            if len(record_lines) > 1 and _has_unbalanced_quotes(record_lines, len(row), separator):
                break
            yield line, row
            line += len(record_lines)
            record_lines.clear()
    except csv.Error:
        pass
    raise context.build_error(
        'a quote (") opens here and is not closed where the cell ends, or a cell is longer than '
        f"{csv.field_size_limit():,} characters. Correct the line.",
        line,
    )


def _has_unbalanced_quotes(lines: list[str], cell_count: int, separator: str) -> bool:
    """Whether a multiline record is several rows enclosed by two unmatched quotes."""
    try:
        next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    counts = {line.count(separator) for line in lines}
    return len(counts) == 1 and counts.pop() >= max(cell_count - 1, 1)
