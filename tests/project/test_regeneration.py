"""`glassnet check`, which is what `make regenerate` runs, in fresh clones."""

import json
from hashlib import md5

import pytest

from glassnet.config.params import load_params
from glassnet.config.paths import STAGES, StudyPaths
from glassnet.project.tolerance import find_mismatches, flatten_dict, get_tolerance


@pytest.mark.slow
def test_a_current_commit_passes_and_reproduces_the_same_bytes(built, tmp_path):
    clone = built.clone(tmp_path / "clone")
    output = clone.glassnet("check", "--tolerance", "0")
    assert output.count("Running stage") == 8
    assert "The commit is current" in output
    assert clone.run("git", "status", "--porcelain") == ""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "old", "new", "stage"),
    [
        ("params.yaml", "coverage: 0.9", "coverage: 0.8", "evaluate@tiny"),
        (
            "glassnet/models/mlp/solvers/lm.py",
            "import numpy as np",
            "import numpy as np  # new",
            "train@tiny",
        ),
        ("reports/tiny/train.json", '"rmse": ', '"rmse": 1', "train@tiny"),
    ],
)
def test_a_stale_commit_fails_before_anything_runs(checkout, tmp_path, file, old, new, stage):
    checkout.edit(file, old, new)
    checkout.commit()
    clone = checkout.clone(tmp_path / "clone")
    message = clone.glassnet("check", fails=True).splitlines()[-1]
    assert "stale" in message
    assert stage in message
    assert not (clone.root / "models").exists()


@pytest.mark.slow
def test_a_metric_edited_along_with_its_hash_fails(checkout, tmp_path):
    file = "reports/tiny/evaluate.json"
    original, metrics = checkout.read(file), checkout.read_json(file)
    metrics["test"]["rmse"] *= 0.95
    checkout.write(file, json.dumps(metrics))
    hashes = (md5(text.encode()).hexdigest() for text in (original, checkout.read(file)))
    checkout.edit("dvc.lock", *hashes)
    checkout.commit()
    message = checkout.clone(tmp_path / "clone").glassnet("check", fails=True)
    assert f"{file}: test.rmse was {metrics['test']['rmse']}, and is now" in message


def test_metrics_agree_within_the_tolerance_and_no_further():
    committed = flatten_dict({"best": "deep", "rows": 1000, "test": {"rmse": 200.0}})
    assert find_mismatches(committed, committed | {"test.rmse": 200.1}, 0.001) == []
    for change in ({"test.rmse": 200.3}, {"best": "wide"}, {"rows": 1001}, {"new": 1.0}):
        [line] = find_mismatches(committed, committed | change, 0.001)
        assert line.startswith(next(iter(change)))
    assert find_mismatches(committed, {"best": "deep", "rows": 1000}, 0.001) == [
        "test.rmse was 200.0, and is now absent"
    ]


def test_r2_near_zero_has_an_absolute_tolerance():
    assert find_mismatches({"test.r2": 0.002}, {"test.r2": -0.003}, 0.03) == []
    assert find_mismatches({"test.r2": 0.9}, {"test.r2": 0.86}, 0.03)


@pytest.mark.slow
def test_each_stage_gets_the_tolerance_of_what_computes_its_metrics(built):
    settings = load_params(built.root / "params.yaml").studies["tiny"]
    tolerances = [
        get_tolerance(StudyPaths("tiny", built.root), settings, stage) for stage in STAGES
    ]
    assert tolerances == pytest.approx([0.001, 0.03, 0.03, 0.03, 0.001, 0.05 * (1000 / 45) ** 0.5])
