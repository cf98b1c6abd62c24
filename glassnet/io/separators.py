"""Inferring the field separator of delimited text."""

import csv
import re
from collections import Counter
from contextlib import suppress
from itertools import islice

from glassnet.io.header import is_value

# In a tie the earlier wins: commas are common inside cells, and tabs are not.
SEPARATORS = "\t;|,"
_NUMBER = re.compile(r"\W{0,2}\d[\d. ]*,\d+[^,;|\t]{0,5}")


def find_separator(lines: list[str]) -> str:
    """Return the separator that gives uniform rows, and cells without other separators."""
    lines = [line for line in lines if line.strip()]
    if _is_space_separated(lines):
        return " "
    is_one_column = len(lines) > 1 and not set(lines[0]) & set(SEPARATORS)
    if is_one_column and all(_NUMBER.fullmatch(line.strip()) for line in lines[1:] if "," in line):
        has_comma = any("," in line for line in lines)
        if not set("".join(lines)) & set(SEPARATORS[:-1]):
            return ";" if has_comma else ","
    scores = {separator: _score_separator(lines, separator) for separator in SEPARATORS}
    return max(scores, key=scores.__getitem__) if any(scores.values()) else ","


def _is_space_separated(lines: list[str]) -> bool:
    """Whether rows have three or more space-separated cells, as from R's write.table."""
    if len(lines) < 2 or set(lines[0]) & set(SEPARATORS) or set(lines[1]) & set(SEPARATORS[1:]):
        return False
    spaced = (line.replace("\t", " ").strip() for line in lines)
    try:
        names, *rows = csv.reader(spaced, delimiter=" ", skipinitialspace=True)
    except csv.Error:
        return False
    if lines[1].count("\t") + 1 >= len(rows[0]):  # tab-separated, under a title
        return False
    has_uniform_width = {len(row) - len(names) for row in rows} in ({0}, {1})
    return has_uniform_width and len(rows[0]) > 2 and all(any(map(is_value, row)) for row in rows)


def _score_separator(lines: list[str], separator: str) -> float:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        if any(separator in line for line in lines):
            rows += islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), 60)
    split_rows = [row for row in rows if len(row) > 1]
    if 4 * len(split_rows) <= len(rows) and len(split_rows) < 2:
        return 0
    others = set(SEPARATORS) - {separator}
    cells = [cell for row in split_rows for cell in row[:50]]
    clean_cell_count = sum(
        others.isdisjoint(cell) or bool(_NUMBER.fullmatch(cell)) for cell in cells
    )
    modal_row_count = Counter(map(len, split_rows)).most_common(1)[0][1]
    return (
        clean_cell_count / len(cells)
        + (modal_row_count + len(split_rows)) / len(rows)
        + 0.5 * (len(rows[0]) > 1)
    )
