import os
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
from ruamel.yaml import YAML
from typer.testing import CliRunner

from glassnet.cli import app


@dataclass(frozen=True)
class Project:
    """A directory in which the stages prepare and train have been run on one table."""

    root: Path

    def run_command(self, *arguments):
        with chdir(self.root):
            result = CliRunner().invoke(
                app, list(map(os.fspath, arguments)), catch_exceptions=False
            )
        assert result.exit_code == 0, result.output
        return result.stdout

    def predict(self, table, *options, **read_options):
        """The output as pandas reads it, with the command's stdout and its bytes in `attrs`."""
        table = table.to_csv(index=False) if isinstance(table, pd.DataFrame) else table
        (self.root / "new.csv").write_bytes(table.encode() if isinstance(table, str) else table)
        stdout = self.run_command(
            "predict", "study", "new.csv", "-o", "out.csv", "--force", *options
        )
        output = pd.read_csv(self.root / "out.csv", keep_default_na=False, **read_options)
        output.attrs |= {"stdout": stdout, "bytes": (self.root / "out.csv").read_bytes()}
        return output


@pytest.fixture(scope="session")
def project(run_study):
    def create(table, target, prepare="{}", network="{hidden: [3], members: 2}"):
        prepare, network = map(YAML(typ="safe").load, (prepare, network))
        sections = {"prepare": prepare, "train": {"networks": {"net": network}}}
        return Project(run_study(table, target, stages=("prepare", "train"), **sections).paths.root)

    return create


@pytest.fixture(scope="session")
def prices(project, sales):
    return project(sales(), "price")


@pytest.fixture(scope="session")
def grades(project, sales):
    table = sales()
    return project(table.assign(price=pd.qcut(table["price"], 3, labels=[1, 2, 3])), "price")
