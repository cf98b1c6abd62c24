"""Small projects, built by the real stage scripts."""

import json
from importlib import import_module

import pytest

from glassnet import load_study
from glassnet.config.params import load_params
from glassnet.config.paths import StudyPaths
from glassnet.project.stage import Stage

QUICK = {
    "prepare": {},
    "train": {"networks": {"small": {"hidden": [3], "members": 1}}},
    "evaluate": {"baselines": {"boosted_trees": False}},
    "explain": False,
    "bayes": False,
    "reduce": False,
}


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """Run a study of the frame and load it: `build(frame, "y", prepare={"split": "none"})`."""

    def run(frame, target, data=None, stages=("prepare", "train", "evaluate"), **sections):
        root = tmp_path_factory.mktemp("project")
        frame.to_csv(root / "table.csv", index=False)
        source = {"path": str(root / "table.csv"), "target": target} | (data or {})
        params = {"seed": 1, "studies": {"study": {"data": source} | QUICK | sections}}
        (root / "params.yaml").write_text(json.dumps(params, ensure_ascii=False), "utf-8")
        settings = load_params(root / "params.yaml").studies["study"]
        for name in stages:
            import_module(f"stages.{name}").main(
                Stage(name, StudyPaths("study", root), settings, 1)
            )
        return load_study("study", root)

    return run


@pytest.fixture(scope="session")
def priced(run_study, sales):
    """A numeric study with missing values, plain networks and an ensemble."""
    frame = sales(600).assign(key=[f"{row:04}" for row in range(600)])
    frame.loc[::17, "area"], frame.loc[::23, "town"] = None, None
    networks = {
        "line": {"hidden": [], "plain": True, "decay": 0, "inputs": ["sold", "garden", "noise"]},
        "plain": {"hidden": [3, 2], "plain": True, "activation": "logistic"},
        "ensemble": {"hidden": [4], "members": 2},
    }
    return run_study(
        frame,
        "price",
        {"id": ["key"], "labels": {"price": "Price (€)", "area": "Floor area"}},
        prepare={"scaling": "range"},
        train={"networks": networks},
        evaluate={"by": ["town", "area"], "worked_network": "plain", "members_drawn": 2},
    )
