"""The tuned kernels against their direct definitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from glassnet import Network
from glassnet.explain.inputs import build_explainer_input
from glassnet.explain.shapley.game import Game
from glassnet.explain.shapley.kernels import reference
from glassnet.explain.shapley.kernels.batched_ensemble import BatchedEnsemble
from glassnet.explain.shapley.kernels.broadcast import add_unbuffered
from glassnet.explain.shapley.kernels.first_layer_contributions import add_masked_predictions
from glassnet.explain.shapley.samplers import ExactSampler

pytestmark = pytest.mark.usefixtures("either_processor")


@pytest.mark.parametrize("activation", ["tanh", "logistic", "relu", "silu"])
def test_batched_ensemble_equals_the_reference(random_network, correlated, activation):
    networks = [random_network([4, 60, 5, 2], seed, activation) for seed in range(3)]
    features = correlated(2000, 4).T  # several blocks
    ensemble = BatchedEnsemble.from_networks(networks, np.asarray, features.mean(axis=1))
    expected = reference.predict_ensemble(networks, features)
    assert_allclose(ensemble.with_members().predict(features), expected, atol=1e-12)


@pytest.mark.parametrize("activation", ["tanh", "logistic", "relu", "silu"])
def test_masked_predictions_equal_the_reference(random_network, correlated, activation):
    network = random_network([4, 6, 5, 2], 0, activation)
    background, rows = correlated(101, 4), correlated(3, 4, 1)
    explainer_input = build_explainer_input(network, background, rows)
    game, ensemble = Game.from_input(explainer_input, None, False), explainer_input.predictor
    coalitions = ExactSampler.create(4).coalitions
    totals = np.zeros((2, 1, len(rows), len(coalitions)))
    add_masked_predictions(game, ensemble, rows.T, background.T, coalitions, totals)
    expected = reference.sum_masked_predictions(ensemble.predict, rows.T, background.T, coalitions)
    assert_allclose(totals, expected, atol=1e-10)


def test_block_diagonal_layers_equal_the_reference(random_network, correlated):
    networks = [random_network([4, 90, 90, 2], seed, "silu") for seed in range(2)]
    mask = np.kron(np.eye(3), np.ones((30, 30)))
    for index, network in enumerate(networks):
        first, (kernel, bias), last = network.layers
        networks[index] = Network([first, (kernel * mask, bias), last], "silu")
    features = correlated(50, 4).T
    ensemble = BatchedEnsemble.from_networks(networks, np.asarray, features.mean(axis=1))
    assert len(ensemble.layer_blocks[0]) == 3
    expected = reference.predict_ensemble(networks, features)
    assert_allclose(ensemble.with_members().predict(features), expected, atol=1e-12)


def test_unbuffered_addition_broadcasts_and_restores_the_buffer_size(correlated):
    first, second, out = correlated(30, 1), correlated(1, 50), np.empty((30, 50))
    buffer_size = np.getbufsize()
    add_unbuffered(first, second, out)
    assert_array_equal(out, first + second)
    assert np.getbufsize() == buffer_size
