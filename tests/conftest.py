"""Fixtures that are available to every test."""

import json
from contextlib import chdir
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from glassnet import load_study
from glassnet.config.data import DataSettings
from glassnet.config.params import load_params
from glassnet.config.paths import StudyPaths
from glassnet.config.prepare import PrepareSettings
from glassnet.io.reader import Table
from glassnet.project.stage import Stage
from glassnet.studies.prepare import prepare_dataset
from glassnet.utils.progress import log

REFERENCE = Path(__file__).parent / "reference"
MINIMAL_SECTIONS = {
    "prepare": {},
    "train": {"networks": {"small": {"hidden": [3], "members": 1}}},
    "evaluate": {"baselines": {"boosted_trees": False}},
    "explain": False,
    "bayes": False,
    "reduce": False,
}


@pytest.fixture(autouse=True)
def restore_logger():
    """A command that runs in this process turns the log on, with a stream that it then closes."""
    handlers, level, propagate = list(log.handlers), log.level, log.propagate
    yield
    log.handlers, log.propagate = handlers, propagate
    log.setLevel(level)


@pytest.fixture(scope="session")
def run_study(tmp_path_factory):
    """Run the stage scripts in this process, in a temporary project, and return the `Study`.

    `run_study(frame, "y", {"id": ["key"]}, prepare={"split": "none"})`. `table` is a DataFrame or
    the text or bytes of a CSV file, `data` extends the study's `data` section, and each of
    `sections` replaces its entry in MINIMAL_SECTIONS. The study is named "study", and the project
    is at `.paths.root`. Returns None unless `stages` includes "train", which `Study` requires.
    """

    def run(table, target, data=None, stages=("prepare", "train", "evaluate"), **sections):
        root = tmp_path_factory.mktemp("project")
        text = table.to_csv(index=False) if isinstance(table, pd.DataFrame) else table
        (root / "table.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        source = {"path": "table.csv", "target": target} | (data or {})
        params = {"seed": 1, "studies": {"study": {"data": source} | MINIMAL_SECTIONS | sections}}
        (root / "params.yaml").write_text(json.dumps(params, ensure_ascii=False), "utf-8")
        run_stages(root, *stages)
        return load_study("study", root) if "train" in stages else None

    return run


def run_stages(root, *stages):
    with chdir(root):
        params = load_params(Path("params.yaml"))
        for name in stages:
            main = import_module(f"stages.{name}").main
            if name == "index":
                main(params)
                continue
            for study, settings in params.studies.items():
                main(Stage(name, StudyPaths(study), settings, params.seed))


@pytest.fixture(scope="session")
def rerun_stages():
    """`rerun_stages(root, "report", "index")` runs stages for every study in its params.yaml."""
    return run_stages


@pytest.fixture(scope="session")
def reference():
    """R's values, by file name."""
    return lambda name: json.loads((REFERENCE / f"{name}.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def prepared():
    """Prepare a typed DataFrame as the stage would: `prepared(frame, "y", split="none")`."""

    def run(frame, target, data=None, seed=1, **settings):
        table = Table(frame.reset_index(drop=True), np.arange(len(frame)) + 2, [], [], {})
        source = DataSettings(path="table.csv", target=target, **(data or {}))
        return prepare_dataset(table, source, PrepareSettings(**settings), seed)[0]

    return run


@pytest.fixture(scope="session")
def sales():
    """A seeded mixed table whose positive `price` depends on all inputs but `noise`."""

    def make_frame(rows=200, seed=0):
        rng = np.random.default_rng(seed)
        area, days = rng.uniform(40, 200, rows), rng.integers(0, 1500, rows)
        town, garden = rng.integers(0, 3, rows), rng.integers(0, 2, rows)
        price = area * (1 + 0.5 * town) + 20 * garden + days / 50 + rng.normal(0, 5, rows)
        return pd.DataFrame(
            {
                "area": area,
                "town": pd.Categorical.from_codes(town, ["Aby", "Bro", "Cap"]),
                "garden": pd.Categorical.from_codes(garden, ["no", "yes"]),
                "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, unit="D"),
                "noise": rng.normal(size=rows),
                "price": price,
            }
        )

    return make_frame


@pytest.fixture(params=[False, True], ids=["through tanh", "through exp"])
def either_processor(request, monkeypatch):
    """Both ways to compute the activations, whichever this machine would take."""
    monkeypatch.setattr("glassnet.kernels.activations.IS_TANH_SLOW", request.param)
