"""Locating the current project, and looking up a study by name."""

from collections.abc import Mapping
from pathlib import Path

from glassnet.utils.errors import GlassnetError, quote_names, suggest_name


def find_project() -> Path:
    """Return the working directory, or its nearest ancestor, that contains params.yaml."""
    working_directory = Path.cwd()
    for directory in (working_directory, *working_directory.parents):
        if (directory / "params.yaml").is_file():
            return directory
    raise GlassnetError(
        f"There is no params.yaml in {working_directory} or above it. Go to a project's directory, "
        "or start one "
        "with `glassnet init DIRECTORY`."
    )


def find_study[Study](studies: Mapping[str, Study], name: str) -> Study:
    if name not in studies:
        remedy = (
            f"Choose from {quote_names(studies)}." if studies else "Add one with `glassnet add`."
        )
        raise GlassnetError(f'There is no study "{name}".{suggest_name(name, studies)} {remedy}')
    return studies[name]
