"""The reduce stage beside the train stage, on one large table with default settings.

Each stage is a new process. The 20 columns are noisy nonlinear mixtures of 6 factors.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Row, measure_time
from glassnet.project.add import add_table
from glassnet.project.create import create_project
from glassnet.utils.files import read_json

COLUMN_COUNT, FACTOR_COUNT = 20, 6


def run(data: Path | None, row_count: int = 100_000) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as directory:
        project, table = Path(directory, "project"), Path(directory, "table.parquet")
        make_factor_table(row_count).to_parquet(table)
        create_project(project, examples=False)
        add_table(project, table, ["y"], "study", {"reduce": {}})
        _, train_seconds, seconds = (
            _time_stage(project, stage) for stage in ("prepare", "train", "reduce")
        )
        metrics = read_json(project / "reports/study/reduce.json")
    quality = "test RMSE: " + ", ".join(f"{name} {m['rmse']:.3f}" for name, m in metrics.items())
    size = f"{row_count:,} rows, {COLUMN_COUNT} columns"
    yield Row("The reduce stage", size, "The train stage", seconds, train_seconds, 1, quality)


def make_factor_table(row_count: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(row_count, FACTOR_COUNT))
    x = np.tanh(factors @ rng.normal(size=(FACTOR_COUNT, COLUMN_COUNT)) / 2)
    x += 0.05 * rng.normal(size=x.shape)
    y = np.sin(factors[:, 0]) + factors[:, 1] * factors[:, 2] / 2 + factors[:, 3]
    return pd.DataFrame(x).add_prefix("x").assign(y=y + 0.3 * rng.normal(size=row_count))


def _time_stage(project: Path, stage: str) -> float:
    command = [sys.executable, "-m", f"stages.{stage}", "study"]
    return measure_time(lambda: subprocess.run(command, cwd=project, check=True), 1)[0]
