"""Formatting users' text for a terminal."""

import re

from rich.cells import cell_len

MAX_PADDED_WIDTH = 44


def align_columns(table: list[list[str]]) -> list[str]:
    """One indented line per row. A cell wider than `MAX_PADDED_WIDTH` does not widen its column."""
    columns = zip(*table, strict=True)
    widths = [min(MAX_PADDED_WIDTH, max(map(cell_len, column))) for column in columns]

    def format_row(row: list[str]) -> str:
        padded = (
            text + " " * (width - cell_len(text)) for text, width in zip(row, widths, strict=True)
        )
        return f"  {'  '.join(padded)}".rstrip()

    return list(map(format_row, table))


def escape_control_characters(text: str) -> str:
    """Keep a value from being interpreted as a terminal escape sequence."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)
