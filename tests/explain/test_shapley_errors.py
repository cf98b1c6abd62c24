"""Standard errors mean what they say, and memory stays bounded."""

import logging
import tracemalloc

import numpy as np
import pytest

from glassnet import Network, shapley
from glassnet.explain.shapley import engine


def compute_z_scores(expected, runs):
    return np.array([(result.values - expected) / result.errors for result in runs])


def assert_calibrated(z):
    assert 0.58 < (np.abs(z) < 1).mean() < 0.8
    assert 0.89 < (np.abs(z) < 2).mean() < 0.99


@pytest.mark.parametrize(
    ("approach", "options"),
    [
        ("marginal", {"coalitions": 80}),
        ("marginal", {"coalitions": 600, "tolerance": 0}),
        ("marginal", {"coalitions": 600, "tolerance": 0.006}),
        ("empirical", {"coalitions": 200}),
    ],
)
def test_sampled_coalitions_have_calibrated_errors(random_network, correlated, approach, options):
    arguments = random_network([10, 6, 1]), correlated(30, 10), correlated(6, 10, 1), approach
    expected = shapley(*arguments, sigma=0.5).values
    assert_calibrated(
        compute_z_scores(
            expected, [shapley(*arguments, sigma=0.5, seed=s, **options) for s in range(15)]
        )
    )


def test_permutation_sampling_errors_are_calibrated(random_network, correlated):
    """Above 200 players permutations are sampled. Ten inputs matter, so exact values exist."""
    small = random_network([10, 6, 1])
    (kernel, bias), last = small.layers
    network = Network([(np.vstack([kernel, np.full((200, 6), 1e-12)]), bias), last])
    background, rows = correlated(60, 210), correlated(6, 210, 1)
    expected = shapley(small, background[:, :10], rows[:, :10]).values
    runs = [
        shapley(network, background, rows, coalitions=6000, tolerance=0.005, seed=seed)
        for seed in range(15)
    ]
    z = [(run.values[:, :10] - expected) / run.errors[:, :10] for run in runs]
    assert_calibrated(np.array(z))


def test_among_hundreds_of_inputs_weak_ones_get_weak_values(random_network, correlated):
    network, background, rows = (
        random_network([250, 6, 1]),
        correlated(20, 250),
        correlated(2, 250, 1),
    )
    network.layers[0][0][:100] *= 1e-4
    result = shapley(network, background, rows, coalitions=1000)
    assert np.abs(result.values[:, :100]).max() < 1e-3 * np.abs(result.values).max()
    assert result.baseline + result.values.sum(axis=1) == pytest.approx(network.predict(rows))


@pytest.mark.parametrize("approach", ["gaussian", "copula"])
@pytest.mark.parametrize("coalitions", [None, 100])
def test_draws_have_calibrated_errors(random_network, correlated, approach, coalitions):
    arguments = random_network([8, 6, 1]), correlated(300, 8), correlated(4, 8, 1), approach
    expected = shapley(*arguments, samples=2**15, seed=99).values
    runs = [shapley(*arguments, samples=128, coalitions=coalitions, seed=s) for s in range(15)]
    assert_calibrated(compute_z_scores(expected, runs))


def test_a_background_subsample_beats_a_random_one_and_states_its_error(random_network, correlated):
    z, balanced_errors, random_errors = [], [], []
    for seed in range(12):
        network, rows = random_network([6, 6, 1], seed), correlated(5, 6, 99)
        background = correlated(1500, 6, seed)
        expected, result = (shapley(network, background, rows, samples=n) for n in (None, 100))
        z.append(compute_z_scores(expected.values, [result]))
        balanced_errors.append(result.values - expected.values)
        random_errors.append(shapley(network, background[:100], rows).values - expected.values)
    assert (np.abs(z) < 2).mean() > 0.89
    assert (np.abs(z) < 1).mean() < 0.9
    assert np.std(balanced_errors) < 0.5 * np.std(random_errors)


def test_sampling_goes_on_until_the_tolerance_is_met(random_network, correlated):
    arguments = random_network([20, 6, 1]), correlated(20, 20), correlated(4, 20, 1)
    rough, fine = (shapley(*arguments, tolerance=t, coalitions=50_000) for t in (0.05, 0.004))
    assert (fine.errors.max(axis=1) <= 0.004 * np.abs(fine.values).max(axis=1)).all()
    assert (rough.coalitions < fine.coalitions).all()


def test_a_large_workload_logs_its_expected_duration_first(correlated, monkeypatch, caplog):
    def predict(x):
        if len(x) > 2000:  # the first block of masked rows
            raise InterruptedError
        return x.sum(axis=1)

    monkeypatch.setattr(engine.log, "propagate", True)
    with caplog.at_level(logging.INFO, "glassnet"), pytest.raises(InterruptedError):
        shapley(predict, correlated(2000, 12), correlated(3, 12))
    assert "for 3 rows should take about 8 s" in caplog.text


@pytest.mark.parametrize("approach", ["marginal", "empirical", "gaussian"])
@pytest.mark.parametrize("shape", [(200, 300, 6), (20, 3000, 6), (20, 300, 60)])
def test_memory_does_not_follow_the_number_of_mixed_rows(
    random_network, correlated, approach, shape
):
    """All the mixed rows of any of these would take 180 MB or more."""
    rows, background, inputs = shape
    arguments = (
        random_network([inputs, 5, 1]),
        correlated(background, inputs),
        correlated(rows, inputs),
    )
    assert measure_peak_bytes(*arguments, approach, coalitions=200) < 20e6 * min(
        engine.get_core_count(), 8
    )


def test_few_inputs_and_many_units_take_little_memory(random_network, correlated):
    """With few coalitions, each row's contribution is tiled hundreds of times."""
    arguments = random_network([2, 50, 1]), correlated(2000, 2), correlated(2000, 2)
    assert measure_peak_bytes(*arguments) < 20e6 * min(engine.get_core_count(), 8)


def measure_peak_bytes(*arguments, **options):
    tracemalloc.start()
    try:
        shapley(*arguments, **options)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
