"""`monitor` needs nothing that glassnet 0.1.0 did not store."""

import json
from contextlib import chdir

import pytest
from typer.testing import CliRunner

from glassnet.cli import app


@pytest.mark.parametrize("name", ["price", "garden"])
def test_monitor_runs_without_the_raw_table(project, name):
    (project / "data" / "raw" / "lots.csv").rename(project / "new.csv")
    with chdir(project):
        arguments = ["monitor", name, "new.csv", "-o", "output"]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    metrics = json.loads((project / "output" / "metrics.json").read_bytes())
    assert (result.exit_code, metrics["rows"]["scored"]) == (0, 64)
    stored = json.loads((project / "reports" / name / "evaluate.json").read_bytes())["test"]
    for metric in {"price": ("rmse", "coverage"), "garden": ("log_loss", "accuracy")}[name]:
        assert metrics["performance"][metric]["reference"] == pytest.approx(stored[metric], 1e-4)
