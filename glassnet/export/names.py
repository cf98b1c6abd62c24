"""Unique names for the outputs and intermediate values of an export."""

from collections.abc import Iterable
from itertools import count


class NameRegistry:
    """Names are compared ignoring case, as SQLite and DuckDB compare them."""

    def __init__(self, reserved: Iterable[str], max_bytes: int | None = None) -> None:
        self._taken = {name.casefold() for name in reserved}
        self._max_bytes = max_bytes

    def register(self, name: str) -> str:
        """Return `name`, truncated to `max_bytes` and with a suffix from _2 up if it is taken."""
        candidates = (self._append_suffix(name, f"_{n}" if n > 1 else "") for n in count(1))
        unique = next(each for each in candidates if each.casefold() not in self._taken)
        self._taken.add(unique.casefold())
        return unique

    def _append_suffix(self, name: str, suffix: str) -> str:
        end = self._max_bytes and self._max_bytes - len(suffix)
        return name.encode()[:end].decode(errors="ignore") + suffix
