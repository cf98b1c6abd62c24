"""Real projects on disk, worked on through real git, DVC and glassnet commands."""

import shutil
from pathlib import Path

import pytest

from glassnet.project.create import create_project
from hatch_build import TEMPLATE
from tests.shell import create_shell

ROOT = Path(__file__).parents[2]
SOURCES = [
    "glassnet",
    "hatch_build.py",
    "pyproject.toml",
    "requirements.txt",
    "README.md",
    "LICENSE",
]
# Only the sections that a study must have, with the slow stages off.
TINY_PARAMS = """\
seed: 1
studies:
  tiny:
    data: {path: data/raw/tiny.csv, target: price}
    prepare: {test_size: 0.25, folds: 2}
    train:
      networks: {net: {hidden: [2], members: 1, max_steps: 20}}
    evaluate: {coverage: 0.9}
    explain: false
    bayes: false
    reduce: false
"""


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """A committed copy of glassnet's checkout, in an activated environment."""
    shell = create_shell(tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("config"))
    for name in SOURCES + TEMPLATE:
        (shell.root / name).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, shell.root / name)
    shell.run("git", "init", "--quiet", "--initial-branch", "main")
    shell.commit()
    return shell


@pytest.fixture(scope="session")
def built(source, sales, tmp_path_factory):
    """That checkout with one tiny study, run and committed. Read it, or use `checkout`."""
    shell = source.clone(tmp_path_factory.mktemp("built"))
    shell.write("params.yaml", TINY_PARAMS)
    table = sales(60)[["area", "garden", "price"]]
    table.to_csv(shell.root / "data/raw/tiny.csv", index=False, lineterminator="\n")
    assert len(shell.repro()) == 8
    shell.commit()
    return shell


@pytest.fixture
def checkout(built, tmp_path):
    return built.with_root(shutil.copytree(built.root, tmp_path / "checkout"))


@pytest.fixture
def project(tmp_path):
    """The root of a user's new, empty project."""
    create_project(tmp_path / "project", examples=False)
    return tmp_path / "project"
