"""The versioned files of a stored section: section.json and figures.json.

Imports only the standard library, so that a disabled stage does not load NumPy.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypedDict

from glassnet.utils.errors import GlassnetError
from glassnet.utils.files import read_json, write_json

type Document = dict[str, Any]

SECTION_FILE, FIGURES_FILE = "section.json", "figures.json"
FORMAT_VERSION = 2
# By file name; entry n converts format n to n + 1. Format 1 has no "format" key.
MIGRATIONS: dict[str, dict[int, Callable[[Document], Document]]] = {
    SECTION_FILE: {1: lambda document: document},
    FIGURES_FILE: {1: lambda document: {"figures": document}},
}


class FigureSpec(TypedDict):
    """The arguments of one call to a figure function, as JSON values."""

    draw: str  # the function's name in glassnet.figures
    table: dict[str, list[Any]]
    options: dict[str, Any]


def write_section(directory: Path, fields: Document, figure_specs: dict[str, FigureSpec]) -> None:
    write_json(directory / SECTION_FILE, {"format": FORMAT_VERSION, **fields}, None)
    if figure_specs:
        document = {"format": FORMAT_VERSION, "figures": figure_specs}
        write_json(directory / FIGURES_FILE, document, None)


def read_section(directory: Path) -> Document:
    return _read_document(directory / SECTION_FILE)


def read_figure_specs(directory: Path) -> dict[str, FigureSpec]:
    """Return the specs by figure name. A section without figures has no figures.json."""
    path = directory / FIGURES_FILE
    return dict(_read_document(path)["figures"]) if path.exists() else {}


def build_missing_file_error(error: FileNotFoundError) -> GlassnetError:
    return GlassnetError(
        f"{error.filename} does not exist. Run `glassnet run` to build it, or `dvc pull`."
    )


def _read_document(path: Path) -> Document:
    """Migrate in memory to FORMAT_VERSION; the file is not modified."""
    try:
        document: Document = read_json(path)
        version = document.pop("format", 1)
        if type(version) is not int or version < 1:
            raise ValueError(f"format must be a positive integer, got {version!r}")
    except FileNotFoundError as error:
        raise build_missing_file_error(error) from None
    except (ValueError, TypeError, AttributeError) as error:
        raise GlassnetError(
            f"{path} is damaged ({error}). Run `glassnet run` to rebuild it."
        ) from None
    if version > FORMAT_VERSION:
        raise GlassnetError(
            f"{path} has format {version}, and this glassnet reads section formats up to "
            f"{FORMAT_VERSION}. Install a newer glassnet."
        )
    for source_version in range(version, FORMAT_VERSION):
        document = MIGRATIONS[path.name][source_version](document)
    return document
