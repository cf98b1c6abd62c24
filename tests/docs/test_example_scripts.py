"""The example scripts run, and what they print holds."""

import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def run_example(tmp_path, monkeypatch):
    """Run a script in a temporary directory; return its variables and the names of its figures."""
    shutil.copytree(ROOT / "data" / "raw", tmp_path / "data" / "raw")
    monkeypatch.chdir(tmp_path)

    def run(name):
        variables = runpy.run_path(str(ROOT / "examples" / f"{name}.py"))
        return variables, {path.stem for path in Path("figures", name).iterdir()}

    return run


def test_houses(run_example):
    variables, figures = run_example("houses")
    assert variables["max_difference"] < 0.01
    assert variables["manual_sse"] == pytest.approx(variables["library_sse"], rel=1e-10)
    assert (variables["rmse"]["test"] < 0.5 * variables["test_prices"].std()).all()
    assert "Sale_Price" not in variables["explained"].names
    np.testing.assert_allclose(
        variables["totals"], variables["best"].predict(variables["examples"]), rtol=1e-6
    )
    assert len(figures) == 8


def test_boston(run_example):
    variables, figures = run_example("boston")
    importance = variables["importance"].set_index("input")
    assert variables["rmse"] < 0.5 * variables["test_values"].std()
    np.testing.assert_allclose(importance[["garson", "weighted"]].sum(), 1)
    assert importance["signed"].abs().max() == 1
    assert importance["signed"]["lstat"] < 0
    assert figures == {"network", "predictions", "garson", "signed"}


def test_cars(run_example):
    variables, figures = run_example("cars")
    for posterior in (variables["manual_posterior"], variables["library_posterior"]):
        np.testing.assert_allclose(posterior, [0.6341463, 0.3658537], atol=1e-7)
    counts = {name: table.to_numpy().tolist() for name, table in variables["confusions"].items()}
    assert counts == {
        "am_vs": [["no", "no", 2], ["no", "yes", 1], ["yes", "no", 2]],
        "am_cyl": [["no", "no", 3], ["yes", "no", 1], ["yes", "yes", 1]],
    }
    assert figures == set(counts)


@pytest.mark.slow
def test_digits(run_example):
    variables, figures = run_example("digits")
    assert list(variables["scores"]["dimensions"]) == [784, 200, 200, 200]
    assert (variables["scores"]["accuracy"] > 0.93).all()
    assert figures == {"reconstructions"}
