"""Seeded property tests: what must hold for any network and any table."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from glassnet import Network, shapley
from glassnet.explain.shapley.imputers.registry import APPROACHES


@pytest.fixture(params=range(6))
def case(request, random_network, correlated):
    """Odd seeds have too many inputs to enumerate. Rounding makes ties."""
    seed = request.param
    inputs = 15 + seed if seed % 2 else 3 + seed
    activation = ["tanh", "relu", "logistic"][seed % 3]
    tables = correlated(40 + seed, inputs, seed).round(1), correlated(3, inputs, seed + 9).round(1)
    return random_network([inputs, 4, 3, 1], seed, activation), *tables


def explain(*arguments, **options):
    return shapley(*arguments, **{"coalitions": 130, "precision": "double", "sigma": 0.4} | options)


@pytest.mark.parametrize("approach", APPROACHES)
@pytest.mark.parametrize("baseline", [None, 7.5])
def test_values_add_up_to_the_prediction(case, approach, baseline):
    network, background, rows = case
    result = explain(network, background, rows, approach, baseline, samples=16)
    assert_allclose(result.baseline + result.values.sum(axis=1), network.predict(rows), atol=1e-10)
    assert baseline in (None, result.baseline)


def test_an_input_the_network_ignores_gets_zero(case):
    network, background, rows = case
    network.layers[0][0][1] = 0
    assert not explain(network, background, rows).values[:, 1].any()
    black_box = explain(network.predict, background, rows)
    assert (np.abs(black_box.values[:, 1]) <= 1e-12 + 5 * black_box.errors[:, 1]).all()


def test_a_value_that_equals_the_whole_background_gets_zero(case):
    network, background, rows = case
    background[:, 0] = rows[0, 0] = 0.25
    result = explain(network, background, rows)
    assert abs(result.values[0, 0]) < 1e-12 < abs(result.values[1, 0])


@pytest.mark.parametrize("approach", APPROACHES)
def test_perfectly_correlated_columns_get_the_same(case, approach):
    network, background, rows = case
    for array in (network.layers[0][0], background.T, rows.T):
        array[1] = array[0]
    result = explain(network, background, rows, approach, coalitions=800)
    allowed = 1e-9 + 5 * np.hypot(result.errors[:, 0], result.errors[:, 1])
    assert (np.abs(result.values[:, 0] - result.values[:, 1]) <= allowed).all()
    assert result.errors.max() < 0.2 * np.abs(result.values).max()


@pytest.mark.parametrize("approach", APPROACHES)
def test_a_constant_column_gets_zero(case, approach):
    network, background, rows = case
    background[:, 2] = rows[:, 2] = 3.0
    result = explain(network, background, rows, approach)
    assert not result.values[:, 2].any()
    assert_allclose(result.baseline + result.values.sum(axis=1), network.predict(rows), atol=1e-10)


@pytest.mark.parametrize("approach", APPROACHES)
def test_values_are_linear_in_the_model(case, approach):
    network, background, rows = case

    def predict_product(x):
        return x[:, 0] * x[:, 1] * x[:, 2]

    models = network.predict, predict_product, lambda x: 2 * network.predict(x) - predict_product(x)
    a, b, both = (explain(m, background, rows, approach, samples=64, tolerance=0) for m in models)
    assert_allclose(both.values, 2 * a.values - b.values, atol=1e-9)


@pytest.mark.parametrize("approach", APPROACHES)
@pytest.mark.parametrize("samples", [None, 10])
def test_the_order_of_the_background_is_irrelevant(case, approach, samples):
    network, background, rows = case
    orders = background, np.random.default_rng(0).permutation(background)
    first, second = (explain(network, b, rows, approach, samples=samples) for b in orders)
    assert_allclose(first.values, second.values, atol=1e-8)


@pytest.mark.parametrize("approach", APPROACHES)
def test_values_are_scale_invariant(case, approach):
    network, background, rows = case
    scales = 10.0 ** np.resize([3, -4, 0], rows.shape[1])
    (kernel, bias), *later = network.layers
    scaled = Network([(kernel / scales[:, None], bias), *later], network.activation)
    result = explain(scaled, background * scales, rows * scales, approach)
    assert_allclose(result.values, explain(*case, approach).values, atol=1e-7)
