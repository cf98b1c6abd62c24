"""Friedman's H statistic."""

import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose

from glassnet import GlassnetError, NetworkRegressor, compute_interaction_strength


def compute_dependence(predict, X, columns):
    means = [predict(X.assign(**{name: row[name] for name in columns})).mean() for row in X.iloc]
    return means - np.mean(means)


@pytest.mark.parametrize("normalize", ["prediction", "pair"])
def test_strength_equals_brute_force(table, normalize):
    model = NetworkRegressor([4], members=2, max_steps=10).fit(table[0], table[1] - 200)
    X = table[0][:12]
    result = compute_interaction_strength(model, X, normalize=normalize)
    assert result.columns.tolist() == ["feature_1", "feature_2", "strength"]
    assert len(result) == 10
    assert result["strength"].is_monotonic_decreasing
    for first, second, strength in result[:3].itertuples(index=False):
        joint, *own = (
            compute_dependence(model.predict, X, columns)
            for columns in ([first, second], [first], [second])
        )
        denominator = joint if normalize == "pair" else model.predict(X)
        assert_allclose(strength, np.std(joint - sum(own)) / denominator.std())


def test_a_network_equals_its_prediction_function(random_network, correlated):
    network, X = random_network([4, 300, 300, 1], activation="silu"), correlated(20, 4)
    fast, plain = (compute_interaction_strength(model, X) for model in (network, network.predict))
    assert_allclose(fast["strength"], plain["strength"])


@pytest.mark.parametrize("output_count", [1, 3])
def test_a_softmax_creates_no_interaction(random_network, correlated, output_count):
    network = random_network([3, output_count], output="probability")
    assert not compute_interaction_strength(network, correlated(50, 3))["strength"].any()


def test_a_log_link_creates_no_interaction(table, run_study):
    X, y = table
    poisson = NetworkRegressor([], members=1, loss="poisson").fit(X, y)
    options = {"train": {"networks": {"line": {"hidden": []}}}, "prepare": {"log_target": True}}
    study = run_study(X.assign(price=y), "price", stages=("prepare", "train"), **options)
    for model in (poisson, study.model):
        assert not compute_interaction_strength(model, X[:40])["strength"].any()


def test_a_wide_table_is_screened_and_weak_columns_do_not_lead():
    X, row_counts = np.random.default_rng(0).normal(size=(40, 60)), []

    def predict(x):
        row_counts.append(len(x))
        return 3 * x[:, 20:].sum(axis=1) + x[:, 57] * x[:, 33] + 0.01 * x[:, 0] * x[:, 1]

    result = compute_interaction_strength(predict, X)
    assert result.iloc[:2, :2].to_numpy().tolist() == [["x33", "x57"], ["x0", "x1"]]
    assert sum(row_counts) < 220 * 40**2


def test_one_column_has_no_pairs_and_a_bad_option_is_named(random_network, correlated):
    assert compute_interaction_strength(random_network([1, 2, 1]), correlated(9, 1)).empty
    with pytest.raises(GlassnetError, match="normalize is 'all'"):
        compute_interaction_strength(np.sum, correlated(9, 2), normalize="all")


def test_a_prediction_function_is_called_on_the_calling_thread(correlated):
    threads = set()

    def predict(rows):
        threads.add(threading.current_thread())
        return rows[:, 0] * rows[:, 1]

    compute_interaction_strength(predict, correlated(20, 4))
    assert threads == {threading.current_thread()}
