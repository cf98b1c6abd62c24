"""Formatting numbers and lists for sentences."""

from collections.abc import Sequence
from math import floor, log10


def format_number(value: float, digits: int = 4) -> str:
    """About `digits` significant digits, and no exponent from 1e-4 up to 1e12."""
    if value == 0:
        return "0"
    if not 1e-4 <= abs(value) < 1e12:
        return f"{value:.{max(digits - 2, 0)}e}"
    decimals = max(digits - 1 - floor(log10(abs(value))), 0)
    # No thousands separator on four digits, which are often a year.
    text = f"{value:,.{decimals}f}" if abs(value) >= 1e4 else f"{value:.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def format_rounded(value: float, digits: int = 3) -> str:
    """Like `format_number`, but also rounds the integer part: 19,000, not 19,039."""
    return format_number(float(f"{value:.{digits}g}"), max(digits, 4))


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def join_names(names: Sequence[str], max_count: int = 6) -> str:
    """ "a, b and c", truncated after `max_count`."""
    shown = (
        [*names[:max_count], f"{len(names) - max_count:,} more"]
        if len(names) > max_count
        else list(names)
    )
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
