"""The file being read, its settings, and the formatting of errors and notes about it."""

from dataclasses import dataclass, field
from pathlib import Path

from glassnet.config.reading import ReadSettings
from glassnet.utils.errors import GlassnetError


@dataclass(frozen=True)
class ReadContext:
    path: Path
    settings: ReadSettings
    expected_columns: list[str] = field(default_factory=list)  # used to select the sheet and header
    fallback_encoding: str = "cp1252"  # for a file that is not Unicode
    # True in `predict`, where messages name command options instead of params.yaml keys.
    has_new_rows: bool = False
    notes: list[str] = field(default_factory=list)

    def format_setting(self, setting: str) -> str:
        return "--" + setting.replace("_", "-") if self.has_new_rows else f"data.{setting}"

    def build_error(
        self, message: str, line: int | None = None, column: str | None = None
    ) -> GlassnetError:
        location = self.path.name
        location += "" if line is None else f", line {line}"
        location += "" if column is None else f', column "{column}"'
        return GlassnetError(f"{location}: {message}")


def quote_cell(cell: str) -> str:
    """Quote a cell for a message, truncated and without terminal control characters."""
    text = "".join(character if character.isprintable() else " " for character in cell[:60])
    return f'"{text}…"' if len(cell) > 60 else f'"{text}"'
