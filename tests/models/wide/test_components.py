"""The ensemble's parts, against closed forms."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import nnls

from glassnet import NetworkRegressor
from glassnet.losses import SquaredError
from glassnet.models.wide.mixing import MIN_WEIGHT_FRACTION, PRIOR_ROWS, fit_mixture_weights
from glassnet.models.wide.problem import Problem
from glassnet.utils.keras_backend import import_keras


@pytest.mark.parametrize("seed", range(20))
def test_mixture_weights_of_collinear_components_are_nonnegative_least_squares(seed):
    rng, row_count = np.random.default_rng(seed), 5000
    signal, shared_error = rng.normal(size=(2, row_count))
    y = signal + 0.1 * rng.normal(size=row_count)
    outputs = signal + rng.normal(size=(3, row_count)) * rng.uniform(0.02, 0.08, (3, 1))
    outputs += shared_error * [[0.02], [0.04], [0.25]]
    outputs[2] *= 0.9
    zeros, ones = np.zeros(1), np.ones(row_count)
    problem = Problem(None, zeros, zeros, SquaredError(), y[:, None], zeros, ones, 0 * ones, 0, 1)
    weights = fit_mixture_weights(problem, outputs[..., None], np.arange(row_count))

    prior = np.sqrt(PRIOR_ROWS * np.square(outputs - y).mean(axis=1).min()) * np.eye(3)
    design, target = np.vstack([outputs.T, prior]), np.append(y, prior.sum(axis=0) / 3)
    expected = nnls(design, target)[0]
    expected = nnls(design * (expected >= MIN_WEIGHT_FRACTION * expected.sum()), target)[0]
    assert expected[2] == 0
    np.testing.assert_allclose(weights, expected, atol=1e-3)


@pytest.mark.parametrize("shape", [(300, 16), (16, 16), (5, 16)])
def test_orthogonalized_update_keeps_singular_vectors_and_equalizes_values(shape):
    import_keras()
    from glassnet.models.wide.keras_optimizer import orthogonalize_update

    left, _, right = np.linalg.svd(np.random.default_rng(0).normal(size=shape), False)
    update = (left * np.geomspace(1, 0.02, min(shape)) @ right).astype(np.float32)
    result = np.asarray(orthogonalize_update(np.stack([update, 1e-4 * update])))
    np.testing.assert_allclose(result[0], result[1], atol=1e-3)
    core = left.T @ result[0] @ right.T
    np.testing.assert_allclose(core, np.diag(core.diagonal()), atol=1e-2)
    assert core.diagonal().max() < 1.9 * core.diagonal().min()


def test_two_curved_effects_among_sixty_noisy_columns_are_learned():
    """Neither the lasso nor a small network finds even functions here; the main effects do."""
    rng = np.random.default_rng(6)
    X = pd.DataFrame(rng.uniform(-2, 2, (1400, 60)))
    signal = np.cos(3 * X[0]) + X[1].abs()
    y = signal + rng.normal(size=len(X))
    model = NetworkRegressor(effort="low").fit(X[:400], y[:400])
    assert np.std(model.predict(X[400:]) - signal[400:]) < 0.35 * signal.std()
