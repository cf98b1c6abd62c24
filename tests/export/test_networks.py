"""Networks with given weights, which reach sizes and activations that take long to train."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from glassnet import GlassnetError
from glassnet.data.columns import to_decimal_years
from glassnet.export.calendar import compute_date_values, count_epoch_days
from glassnet.export.keras import to_keras
from glassnet.models.mlp.network import Network
from glassnet.studies.predict.study import load_trained_study


@pytest.fixture(scope="module")
def trained(run_study, sales):
    table = sales()[["area", "noise", "price"]]
    return load_trained_study(
        run_study(table, "price", stages=("prepare", "train")).paths.root, "study"
    )


@pytest.fixture
def set_networks(trained, monkeypatch):
    """Make `glassnet export` load random networks, and return their model."""

    def apply(hidden, activation, member_count=2, weight_scale=0.3):
        rng, sizes = np.random.default_rng(0), [len(trained.model.encoding.names), *hidden, 1]
        networks = [
            Network(
                [(rng.normal(0, weight_scale, s), rng.normal(size=s[1])) for s in pairwise(sizes)],
                activation,
            )
            for _ in range(member_count)
        ]
        study = replace(trained, model=replace(trained.model, networks=networks))
        monkeypatch.setattr("glassnet.studies.predict.study.load_trained_study", lambda *_: study)
        return study.model

    return apply


@pytest.mark.parametrize(("hidden", "weight_scale"), [([4, 3], 0.3), ([60, 2], 100)])
def test_silu_network(trained, set_networks, run_export, sales, hidden, weight_scale):
    model, rows = set_networks(hidden, "silu", 2, weight_scale), sales(20)[trained.columns]
    actual = run_export(trained.paths.root, rows)["predicted"]
    np.testing.assert_allclose(actual, model.predict(rows), rtol=1e-7)


def test_silu_network_in_keras(trained, set_networks, sales):
    model, rows = set_networks([4, 3], "silu"), sales(20)[trained.columns]
    actual = to_keras(model, trained.columns)(rows.to_numpy("float32"))
    np.testing.assert_allclose(np.ravel(actual), model.predict(rows), rtol=1e-5)


@pytest.mark.parametrize("engine", ["onnx"])
def test_wide_ensemble_needs_onnx(trained, set_networks, run_export, run_command, sales):
    model, rows = set_networks([256, 256], "silu", 8), sales(20)[trained.columns]
    root = trained.paths.root
    with pytest.raises(GlassnetError, match=r"too large for SQL.*ONNX"):
        run_command(root, "export", "study", "-o", "wide.sql", "--dialect", "sqlite")
    assert not (root / "wide.sql").exists()
    np.testing.assert_allclose(run_export(root, rows)["predicted"], model.predict(rows), rtol=1e-7)


def test_calendar_arithmetic_equals_pandas():
    days = pd.date_range("1600-01-01", "2401-01-01", unit="s")
    dates = pd.Series(days.append(days - pd.Timedelta(seconds=1))).astype("datetime64[s]")
    seconds = dates.to_numpy().astype(np.int64)
    values = compute_date_values(np, seconds.astype(float))
    np.testing.assert_allclose(values[None], to_decimal_years(dates), rtol=0, atol=1e-12)
    np.testing.assert_array_equal(values["weekday"], dates.dt.day_of_week)
    parts = (part.to_numpy(float) for part in (dates.dt.year, dates.dt.month, dates.dt.day))
    np.testing.assert_array_equal(count_epoch_days(np, *parts), seconds // 86_400)
