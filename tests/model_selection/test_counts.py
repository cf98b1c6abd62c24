"""Intervals, lift and standard errors for skewed and weighted rows."""

import numpy as np
import pytest

from glassnet.model_selection.calibration import calibrate
from glassnet.model_selection.lift import compute_lift
from glassnet.model_selection.significance import estimate_mean
from glassnet.preprocessing.target import Target

SAMPLERS = {
    "rare counts": lambda rng, mean: rng.poisson(mean / 10) * 10.0,
    "zero-inflated counts": lambda rng, mean: rng.poisson(mean * 2) * (rng.random(len(mean)) < 0.5),
    "large counts": lambda rng, mean: rng.poisson(mean * 50) / 50,
    "exponential amounts": lambda rng, mean: rng.exponential(mean),
}


@pytest.mark.parametrize("name", SAMPLERS)
@pytest.mark.parametrize("coverage", [0.8, 0.9])
def test_log_link_intervals_cover_low_and_high_predictions(name, coverage):
    rng = np.random.default_rng(0)
    means = np.exp(rng.normal(0.5, 0.8, 24_000))
    y = SAMPLERS[name](rng, means)
    calibration = calibrate(Target("y", loss_name="poisson"), y[:4000], means[:4000])
    y, means = y[4000:], means[4000:]
    lower, upper = calibration.compute_interval(means, coverage)
    assert ((lower >= 0) & (lower <= means) & (means <= upper)).all()
    is_covered = (lower <= y) & (y <= upper)
    quintiles = np.array_split(np.argsort(means), 5)
    # An interval that holds 0 cannot cover fewer rows than are 0.
    expected = np.mean([max(coverage, np.mean(y[indices] == 0)) for indices in quintiles])
    assert is_covered.mean() == pytest.approx(expected, abs=0.025)
    for indices in quintiles:
        assert is_covered[indices].mean() > coverage - 0.05


def test_exponential_interval_has_the_exact_quantiles():
    y = np.random.default_rng(0).exponential(3, 50_000)
    calibration = calibrate(Target("y", loss_name="gamma"), y, np.full(len(y), 3.0))
    bounds = np.ravel(calibration.compute_interval(np.array([3.0]), 0.9))
    assert bounds == pytest.approx(-3 * np.log([0.95, 0.05]), rel=0.15)


def test_weighted_interval_covers_a_fraction_of_the_weight():
    y = np.arange(1.0, 101)
    calibration = calibrate(Target("y"), y, np.zeros(100), sample_weight=y)
    # The weight up to t is about t² / 100², so half of it lies below 71.
    assert calibration.compute_half_width(0.5) == pytest.approx(71, abs=1)


def test_gini_equals_the_pairwise_formula_with_ties_and_weights():
    rng = np.random.default_rng(0)
    predictions, weights = rng.integers(1, 8, 60) / 2, rng.uniform(0.1, 2, 60)
    y = rng.poisson(predictions).astype(float)
    signs = np.sign(predictions[:, None] - predictions)
    expected = (weights * y) @ signs @ weights / (weights @ y * weights.sum())
    assert compute_lift(y, predictions, weights).gini == pytest.approx(expected)


def test_integer_weights_equal_repeated_rows_of_one_cluster():
    rng = np.random.default_rng(0)
    values, weights, ids = rng.normal(size=30), rng.integers(1, 5, 30), np.arange(30)
    actual = estimate_mean(values, ids, weights)
    expected = estimate_mean(values.repeat(weights), ids.repeat(weights))
    assert actual.value == pytest.approx(expected.value)
    assert actual.standard_error == pytest.approx(expected.standard_error)
