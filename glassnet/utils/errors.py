"""The user-facing error type, and helpers for its messages."""

from collections.abc import Iterable
from difflib import get_close_matches


class GlassnetError(ValueError):
    """Bad input. The message names the cause and the remedy, and is shown without a traceback."""


def quote_names(names: Iterable[object], max_count: int = 12) -> str:
    """List names for a message, truncated after `max_count`."""
    texts = [f'"{name}"' for name in names]
    remainder = f" and {len(texts) - max_count:,} more" if len(texts) > max_count else ""
    return ", ".join(texts[:max_count]) + remainder


def suggest_name(name: str, known_names: Iterable[str]) -> str:
    """A sentence that suggests the closest known name; empty if none is close."""
    close_matches = get_close_matches(name, list(known_names), n=1)
    return f' Did you mean "{close_matches[0]}"?' if close_matches else ""


def find_column(name: str, columns: Iterable[str], setting: str) -> str:
    """The column that a setting names, ignoring case and surrounding whitespace."""
    known_names = list(columns)
    if name in known_names:
        return name
    matches = [column for column in known_names if column.casefold() == name.strip().casefold()]
    if len(matches) == 1:
        return matches[0]
    raise GlassnetError(
        f'{setting}: there is no column "{name}".{suggest_name(name, known_names)} '
        f"Choose from {quote_names(known_names)}."
    )
