"""Single precision against closed forms, brute force and double precision."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from glassnet import Network, shapley
from glassnet.explain.inputs import build_explainer_input
from glassnet.explain.shapley.engine import MIN_SINGLE_PRECISION_COST, select_precision
from glassnet.explain.shapley.imputers.base import ImputerOptions
from glassnet.explain.shapley.imputers.registry import create_imputer
from glassnet.kernels.fast_sigmoid import MAX_PREACTIVATION, build_fast_sigmoid_layer


@pytest.mark.parametrize("min_weight", [-1, -MAX_PREACTIVATION, -1e3, -1e30])
@pytest.mark.parametrize("max_weight", [1, MAX_PREACTIVATION, MAX_PREACTIVATION + 5, 1e3, 1e30])
def test_fast_sigmoid_equals_expit_for_every_reachable_preactivation(min_weight, max_weight):
    layer = np.array([[[min_weight, max_weight, 0.0]]])
    activations, zeros = (
        np.r_[np.linspace(0, 1, 50_001), np.geomspace(1e-32, 1, 50_000)],
        [0] * 100_001,
    )
    before = np.array([[*activations, *zeros], [*zeros, *activations], [1] * 200_002])
    weights, activate = build_fast_sigmoid_layer(layer)
    actual = activate((weights @ before).astype(np.float32))
    assert actual.dtype == np.float32
    assert_allclose(actual, expit(layer @ before), rtol=0, atol=1.5e-6)


@pytest.mark.usefixtures("either_processor")
@pytest.mark.parametrize("seed", range(20))
def test_single_precision_equals_brute_force_for_any_depth_and_background(
    brute_force, correlated, random_network, seed
):
    rng = np.random.default_rng(seed)
    inputs, hidden = rng.integers(2, 6), rng.integers(3, 12, rng.integers(1, 5))
    activation = rng.choice(["tanh", "logistic"])
    first, *later = random_network([inputs, *hidden, 1], seed).layers
    steepness = rng.choice([2, 10])
    network = Network([first, *((steepness * k, b) for k, b in later)], activation)
    background, rows = correlated(rng.integers(30, 300), inputs), correlated(3, inputs, 1)
    actual = shapley(network, background, rows, precision="single").values
    bound = 1e-5 * network.predict(background).std()
    assert_allclose(actual, brute_force(network.predict, background, rows), rtol=0, atol=bound)


@pytest.mark.usefixtures("either_processor")
@pytest.mark.parametrize("approach", ["marginal", "empirical", "gaussian", "copula"])
def test_single_precision_is_within_its_bound_even_on_large_raw_numbers(
    correlated, random_network, approach
):
    (kernel, bias), *later = random_network([7, 5, 10, 1]).layers
    network = Network([(kernel, bias - kernel.sum(axis=0) * 1e5), *later])
    background, rows = correlated(200, 7) + 1e5, correlated(30, 7, 1) + 1e5
    single, double = (
        shapley(network, background, rows, approach, precision=name).values
        for name in ("single", "double")
    )
    assert 0 < np.abs(single - double).max() < 1e-5 * network.predict(background).std()


@pytest.mark.parametrize("approach", ["marginal", "empirical", "gaussian"])
@pytest.mark.parametrize("inputs", [2, 3])
def test_a_long_background_loses_no_digits(correlated, random_network, approach, inputs):
    """Sums drift most where there are few coalitions, and predictions lie far from zero."""
    background, network = correlated(60_000, inputs), random_network([inputs, 5, 10, 1])
    spread, (*hidden, (kernel, bias)) = network.predict(background).std(), network.layers
    arguments = (
        Network([*hidden, (kernel, bias + 40 * spread)]),
        background,
        background[:5],
        approach,
    )
    single, double = (
        shapley(*arguments, samples=60_000, sigma=3, precision=name).values
        for name in ("single", "double")
    )
    assert_allclose(single, double, rtol=0, atol=1e-5 * spread)


@pytest.mark.parametrize(
    ("gain", "precision", "dtype", "squares"),
    [
        (1, "auto", np.float32, True),
        (0.1, "auto", np.float32, False),
        (1e-3, "auto", np.float64, False),
        (1, "single", np.float32, True),
        (1e-3, "single", np.float32, False),
    ],
)
def test_the_fastest_accurate_precision_is_selected(
    correlated, random_network, monkeypatch, gain, precision, dtype, squares
):
    """The less the last hidden layer varies, the more its rounding counts."""
    monkeypatch.setattr("glassnet.kernels.activations.IS_TANH_SLOW", True)
    first, (kernel, bias), last = random_network([7, 5, 10, 1]).layers
    network = Network([first, (gain * kernel, bias), last])
    explainer_input = build_explainer_input(network, correlated(200, 7), correlated(30, 7, 1))
    imputer = create_imputer(explainer_input, "marginal", None, ImputerOptions())
    predictor = select_precision(
        imputer, precision, MIN_SINGLE_PRECISION_COST
    ).game.explainer_input.predictor
    assert (predictor.dtype, predictor.uses_fast_sigmoid) == (dtype, squares)
