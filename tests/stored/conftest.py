"""Files that released versions wrote. Never regenerate them: a new format gets a new directory.

format_1/project is a user's project as glassnet 0.1.0 ran it on synthetic data, without .git, the
DVC cache, PNG and HTML files. So that git, DVC and ruff treat it as plain data, a leading "." is
stored as "dot_", and scripts and DVC files end in ".frozen". format_1/expected holds that version's
outputs for it.
"""

import re
import shutil
from pathlib import Path

import pytest

from tests.shell import create_shell

FROZEN_PROJECT = Path(__file__).parent / "format_1" / "project"


@pytest.fixture(scope="session")
def config_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("config")


@pytest.fixture
def project(tmp_path, config_directory):
    """A committed copy of the frozen project, with the original file names."""
    root = tmp_path / "project"
    for source in FROZEN_PROJECT.rglob("*"):
        if source.is_file():
            stored_name = source.relative_to(FROZEN_PROJECT).as_posix()
            destination = root / re.sub(r"(^|/)dot_", r"\1.", stored_name).removesuffix(".frozen")
            destination.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, destination)
    shell = create_shell(root, config_directory)
    shell.run("git", "init", "--quiet")
    shell.commit()
    return root


@pytest.fixture
def shell(project, config_directory):
    return create_shell(project, config_directory)
