"""`hidden: auto`, through the estimators. Tables share shapes where they can, to compile once."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LassoCV, LogisticRegression
from sklearn.metrics import log_loss, root_mean_squared_error

from glassnet import GlassnetError, NetworkClassifier, NetworkRegressor, garson, olden, shapley
from glassnet.models.storage import load_model, save_model


def make_mixed_table(row_count=1500):
    rng = np.random.default_rng(0)
    shop, effects = rng.integers(0, 60, row_count), rng.normal(size=60)
    X = pd.DataFrame(
        {
            "size": rng.lognormal(size=row_count),
            "noise": rng.normal(size=row_count),
            "is_new": rng.integers(0, 2, row_count),
            "shop": [f"s{code}" for code in shop],
        }
    )
    signal = 2 * (X["size"] > 1) * X["is_new"] + effects[shop]
    X.loc[::17, "noise"] = np.nan
    return X, signal.to_numpy(), signal.to_numpy() + rng.normal(0, 0.5, row_count)


@pytest.fixture(scope="module")
def fitted():
    X, _, y = make_mixed_table()
    return NetworkRegressor(effort="low").fit(X[:1000], y[:1000])


def test_learns_a_threshold_an_interaction_and_many_categories(fitted):
    X, signal, _ = make_mixed_table()
    assert fitted.model_.activation == "silu"
    assert root_mean_squared_error(signal[1000:], fitted.predict(X[1000:])) < 0.3


def test_result_depends_on_neither_workers_nor_column_order(fitted):
    X, _, y = make_mixed_table()
    other = clone(fitted).set_params(n_jobs=1).fit(X.iloc[:1000, ::-1], y[:1000])
    np.testing.assert_array_equal(other.predict(X), fitted.predict(X))


@pytest.mark.slow
def test_another_keras_backend_gives_the_same_model(fitted, tmp_path):
    X, _, y = make_mixed_table()
    X.assign(y=y).to_parquet(tmp_path / "rows.parquet")
    script = (
        "import keras, numpy, pandas, glassnet;"
        "X = pandas.read_parquet('rows.parquet'); y = X.pop('y');"
        "model = glassnet.NetworkRegressor(effort='low').fit(X[:1000], y[:1000]);"
        "assert keras.backend.backend() == 'numpy';"
        "numpy.save('predictions.npy', model.predict(X))"
    )
    environment = os.environ | {"KERAS_BACKEND": "numpy"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True)
    np.testing.assert_array_equal(np.load(tmp_path / "predictions.npy"), fitted.predict(X))


@pytest.mark.slow
@pytest.mark.parametrize("params", ["effort='low'", "hidden=[3], trainer='adam', max_steps=2"])
def test_jax_is_imported_before_threads_start(params):
    """SciPy fails on one thread while another is importing JAX."""
    script = f"""
import os, sys, threading, numpy, glassnet
class Finder:
    def find_spec(self, name, *_):
        if name == "jax":
            os._exit(10 + threading.active_count())
regressor = glassnet.NetworkRegressor({params})
sys.meta_path.insert(0, Finder())
X = numpy.random.default_rng(0).normal(size=(200, 2))
regressor.fit(X, X[:, 0])
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 11


def test_is_one_model_that_can_be_stored_and_explained(fitted, tmp_path):
    X = make_mixed_table()[0]
    save_model(fitted.model_, tmp_path, "auto", {})
    np.testing.assert_array_equal(load_model(tmp_path, "auto")[0].predict(X), fitted.predict(X))
    result = shapley(fitted, background=X[:20], rows=X[1000:1005])
    totals = result.baseline + result.values.sum(axis=1)
    np.testing.assert_allclose(totals, fitted.predict(X[1000:1005]), atol=1e-4)
    assert result.to_frame().abs().mean().idxmin() == "noise"
    assert garson(fitted).idxmin() == "noise"
    assert olden(fitted)["is_new"] > 0


def test_few_relevant_columns_among_many_match_the_lasso():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(1200, 300))
    y = X[:, :3] @ [2, -1.5, 1] + rng.normal(size=1200)
    error, lasso_error = (
        root_mean_squared_error(y[200:], model.fit(X[:200], y[:200]).predict(X[200:]))
        for model in (NetworkRegressor(), LassoCV())
    )
    assert error < 1.15 * lasso_error


def test_linear_classes_match_logistic_regression():
    rng = np.random.default_rng(2)
    X = rng.normal(size=(3000, 10))
    y = (X @ rng.normal(size=(10, 4))).argmax(axis=1)
    error, linear_error = (
        log_loss(y[1000:], model.fit(X[:1000], y[:1000]).predict_proba(X[1000:]))
        for model in (NetworkClassifier(), LogisticRegression())
    )
    assert error < 1.15 * linear_error


@pytest.mark.parametrize("params", [{}, {"trainer": "lm"}, {"hidden": [6], "trainer": "rprop"}])
def test_noise_that_is_constant_within_groups_is_not_learned(params):
    rng, groups = np.random.default_rng(3), np.arange(400).repeat(6)
    X, y = rng.normal(size=(400, 5))[groups], rng.normal(size=400)[groups]
    y += rng.normal(0, 0.1, len(y))
    model = NetworkRegressor(**params).fit(X[:360], y[:360], groups=groups[:360])
    assert root_mean_squared_error(y[360:], model.predict(X[360:])) < 1.1 * y[360:].std()


def test_target_encoding_of_a_one_hot_category_does_not_reveal_the_target():
    """Fitting each category's unshrunken mean, as that leak rewards, would cost 2.5%."""
    rng = np.random.default_rng(6)
    X = pd.DataFrame({"x": rng.normal(size=12_000), "code": rng.integers(0, 100, 12_000)})
    X["code"], noise = X["code"].astype("category"), rng.normal(size=len(X))
    y = X["x"] / 2 + noise
    predictions = NetworkRegressor().fit(X[:2000], y[:2000]).predict(X[2000:])
    assert root_mean_squared_error(y[2000:], predictions) < 1.012 * noise[2000:].std()


def test_poisson_rates_with_exposure():
    X, signal, _ = make_mixed_table()
    rng, rate = np.random.default_rng(4), np.exp(signal / 2)
    exposure = rng.uniform(0.5, 8, len(X))
    y = rng.poisson(rate * exposure)
    model = NetworkRegressor(effort="low", loss="poisson")
    model.fit(X[:1000], y[:1000], exposure=exposure[:1000])
    assert np.log(model.predict(X[1000:]) / rate[1000:]).std() < 0.25
    assert model.predict(X[:1000], exposure[:1000]).sum() == pytest.approx(y[:1000].sum())


def test_narrow_networks_are_chosen_for_a_smooth_noiseless_target():
    X = np.random.default_rng(5).uniform(-1, 1, (600, 2))
    y = np.sin(2 * X[:, 0]) * X[:, 1]
    model = NetworkRegressor(effort="low").fit(X[:300], y[:300])
    assert model.model_.histories[0].trainer == "lm"
    assert model.score(X[300:], y[300:]) > 0.999


def test_high_effort_has_twice_the_members_on_a_small_table():
    X, signal, y = make_mixed_table()
    model = NetworkRegressor(effort="high").fit(X[:1000], y[:1000])
    assert len(model.networks_) == 16
    assert root_mean_squared_error(signal[1000:], model.predict(X[1000:])) < 0.3


def test_unknown_effort_is_rejected():
    X, _, y = make_mixed_table(200)
    with pytest.raises(GlassnetError, match="effort"):
        NetworkRegressor(effort="maximum").fit(X, y)
