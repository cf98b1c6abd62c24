"""King County from the raw file to the report, beside mljar-supervised in Explain mode.

Each side is a new process that reads the file, fits log price on the marked training rows, writes
its report and predicts the test rows. Ours includes Shapley values; mljar gives its network none.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Row, measure_time
from glassnet.project.add import add_table
from glassnet.project.create import create_project
from glassnet.project.tools import use_project_environment

SETTINGS = {"prepare.split": {"column": "split"}, "prepare.log_target": True}
PEER = """
import sys
import numpy as np, pandas as pd
from supervised import AutoML

table = pd.read_csv(sys.argv[1], parse_dates=["date"])
train, test = (table[table["split"] == side] for side in ("train", "test"))
inputs = table.columns.drop(["id", "price", "split"])
automl = AutoML(mode="Explain", results_path="report").fit(train[inputs], np.log(train["price"]))
predicted = np.exp(automl.predict(test[inputs]))
pd.DataFrame({"actual": test["price"], "predicted": predicted}).to_csv("predictions.csv")
"""


def run(data: Path | None) -> Iterator[Row]:
    if data is None or not (data / "king_county.csv").exists():
        print("Skipped whole_study: it needs --data, a directory with king_county.csv.")
        return
    if not find_spec("supervised"):
        print("Skipped whole_study: mljar-supervised is not installed.")
        return
    table = (data / "king_county.csv").resolve()
    (seconds, error), (peer_seconds, peer_error) = run_glassnet(table), run_mljar(table)
    quality = f"test RMSE of log price {error:.4f} against {peer_error:.4f}"
    work, peer = "Raw file to report, cold `dvc repro`", "mljar-supervised, Explain mode"
    yield Row(work, "King County, 21,613 rows", peer, seconds, peer_seconds, 2, quality)


def run_glassnet(table: Path) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as directory:
        project = Path(directory)
        create_project(project, examples=False)
        add_table(project, table, ["price"], "houses", SETTINGS)
        with use_project_environment(project):
            seconds = _time_python(project, "-m", "dvc", "repro")
        return seconds, _compute_log_rmse(project / "reports/houses/evaluate/predictions.csv")


def run_mljar(table: Path) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as directory:
        seconds = _time_python(Path(directory), "-c", PEER, str(table))
        return seconds, _compute_log_rmse(Path(directory, "predictions.csv"))


def _time_python(directory: Path, *arguments: str) -> float:
    command = [sys.executable, *arguments]
    seconds, process = measure_time(
        lambda: subprocess.run(command, cwd=directory, capture_output=True), 1
    )
    if process.returncode:
        raise RuntimeError(process.stderr.decode(errors="replace"))
    return seconds


def _compute_log_rmse(predictions: Path) -> float:
    table = pd.read_csv(predictions)
    return float(np.sqrt(np.mean(np.log(table["predicted"] / table["actual"]) ** 2)))
