"""`predict_interval` of the regressors."""

import pickle
from copy import deepcopy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from glassnet import AdditiveRegressor, GlassnetError, NetworkRegressor


def generate_rows(row_count, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (row_count, 2))
    return X, 3 * X[:, 0] + rng.normal(size=row_count) * (1.2 + X[:, 0])


def compute_coverage(bounds, y):
    return np.mean((bounds[:, 0] <= y) & (y <= bounds[:, 1]))


@pytest.mark.parametrize("regressor", [NetworkRegressor([2], members=1), AdditiveRegressor(0)])
def test_coverage_on_new_rows_is_nominal(regressor):
    X, y = generate_rows(5000, seed=1)
    regressor.fit(*generate_rows(1000))
    for coverage in (0.5, 0.9):
        bounds = regressor.predict_interval(X, coverage)
        assert bounds.shape == (5000, 2)
        assert compute_coverage(bounds, y) == pytest.approx(coverage, abs=0.04)


def test_coverage_holds_with_exposure():
    rng = np.random.default_rng(0)
    X, exposure = rng.normal(size=(5000, 1)), rng.uniform(0.2, 20, 5000)
    y = rng.poisson(exposure * np.exp(2 + 0.5 * X[:, 0]))
    regressor = NetworkRegressor([], loss="poisson")
    regressor.fit(X[:1000], y[:1000], exposure=exposure[:1000])
    bounds = regressor.predict_interval(X[1000:], exposure=exposure[1000:])
    assert bounds.min() >= 0
    assert compute_coverage(bounds, y[1000:]) == pytest.approx(0.9, abs=0.04)


def test_coverage_refers_to_the_weighted_population():
    rng = np.random.default_rng(0)
    X, is_noisy = rng.normal(size=(2000, 1)), np.arange(2000) % 2 == 0
    y = rng.normal(size=2000) * np.where(is_noisy, 10, 1)
    regressor = NetworkRegressor([]).fit(X, y, sample_weight=np.where(is_noisy, 1e-3, 1))
    assert np.ptp(regressor.predict_interval(X), axis=1).mean() == pytest.approx(2 * 1.645, rel=0.1)


def test_coverage_holds_for_new_groups():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2060, 25)), rng.normal(size=2060)
    groups = np.repeat(np.arange(60), 8)
    regressor = NetworkRegressor([], decay=0)
    coverages = [
        compute_coverage(
            regressor.fit(X[groups], y[groups], groups=labels).predict_interval(X[60:]), y[60:]
        )
        for labels in (None, groups)
    ]
    assert coverages[0] < 0.8 < 0.85 < coverages[1]


def test_intervals_ignore_later_changes_to_the_training_arrays():
    X, y = generate_rows(100)
    X, new_rows = np.asfortranarray(X), X.copy()
    expected = NetworkRegressor([]).fit(X, y).predict_interval(new_rows)
    regressor = NetworkRegressor([]).fit(X, y)
    X[:], y[:] = 0, 0
    assert_array_equal(deepcopy(regressor).predict_interval(new_rows), expected)
    assert_array_equal(regressor.predict_interval(new_rows), expected)


def test_a_pickle_holds_no_training_rows():
    X, y = generate_rows(100)
    regressor = NetworkRegressor([]).fit(X, y)
    content = pickle.dumps(regressor)
    assert y[:5].tobytes() not in content
    with pytest.raises(GlassnetError, match="predict_interval before pickling"):
        pickle.loads(content).predict_interval(X)
    expected = regressor.predict_interval(X)
    assert_allclose(pickle.loads(pickle.dumps(regressor)).predict_interval(X), expected)


@pytest.mark.parametrize("coverage", [0, 1, 90, np.nan, "0.9"])
def test_invalid_coverage_is_rejected(coverage):
    X, y = generate_rows(20)
    with pytest.raises(GlassnetError, match="between 0 and 1"):
        NetworkRegressor([]).fit(X, y).predict_interval(X, coverage)
