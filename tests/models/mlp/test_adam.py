"""The Adam trainer, against closed forms, plain NumPy and tables with a known answer."""

from functools import partial

import numpy as np
import pytest

from glassnet.losses import CategoricalCrossEntropy, SquaredError
from glassnet.models.mlp.dense import apply_layers, initialize_layers
from glassnet.models.mlp.solvers.adam import fit_adam
from glassnet.models.mlp.solvers.adam_step import (
    MAX_UPDATES_PER_CALL,
    Architecture,
    Penalties,
    get_compiled_step,
)


@pytest.fixture
def make_problem(make_problem):
    return partial(make_problem, decay=None)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_with_no_hidden_layer_and_a_given_decay_it_finds_ridge_regression(make_problem, rng):
    x = 3 * rng.normal(size=(300, 4))
    y = x @ [0.3, -0.2, 0.1, 0] + 0.5 + 0.1 * rng.normal(size=300)
    network, history = fit_adam(*make_problem(x, y, decay=900.0), seed=1)
    centred = x - x.mean(axis=0)
    ridge = np.linalg.solve(centred.T @ centred + 900 * np.eye(4), centred.T @ y)
    np.testing.assert_allclose(network.layers[0][0].ravel(), ridge, atol=3e-3)
    np.testing.assert_allclose(network.layers[0][1], y.mean() - x.mean(axis=0) @ ridge, atol=3e-3)
    assert (history.trainer, history.stop_reason, history.decay) == ("adam", "converged", 900.0)


@pytest.mark.parametrize("classes", [2, 3])
def test_with_no_hidden_layer_it_finds_logistic_regression(make_problem, rng, classes):
    from sklearn.linear_model import LogisticRegression

    x = rng.normal(size=(400, 4))
    labels = (x[:, :classes] + rng.gumbel(size=(400, classes))).argmax(axis=1)
    y = labels if classes == 2 else np.eye(classes)[labels]
    network, _ = fit_adam(*make_problem(x, y, classes=True, decay=5.0), seed=1)
    expected = LogisticRegression(alpha=5, tol=1e-8).fit(x, labels).coef_
    np.testing.assert_allclose(network.layers[0][0].T, expected, atol=0.02)


def test_updates_equal_adam_on_finite_differences_with_every_penalty(rng):
    architecture = Architecture((4, 3), ("linear",), CategoricalCrossEntropy(), 128)
    x = rng.normal(size=(MAX_UPDATES_PER_CALL, 128, 4)).astype(np.float32)
    y = np.eye(3, dtype=np.float32)[rng.integers(3, size=(MAX_UPDATES_PER_CALL, 128))]
    ((kernel, bias),) = initialize_layers(architecture.sizes, rng)
    step_function, penalties = (
        get_compiled_step(architecture),
        Penalties([0.2], group_lasso=0.1, adversarial_epsilon=0.5).as_arrays(),
    )
    actual, _, _ = step_function.run(
        [kernel, bias],
        step_function.initial_optimizer_state,
        x,
        y,
        np.int32(5),
        np.float32(0.05),
        penalties,
    )

    def compute_gradient(loss, point):
        steps = 1e-6 * np.eye(point.size).reshape(-1, *point.shape)
        return np.array([loss(point + step) - loss(point - step) for step in steps]) / 2e-6

    def compute_row_losses(weights, rows, y_batch):
        outputs = rows @ weights[:4] + weights[4]
        return np.log(np.exp(outputs).sum(axis=1)) - (outputs * y_batch).sum(axis=1)

    def compute_expected_gradient(weights, rows, y_batch):
        worse = compute_gradient(
            lambda move: compute_row_losses(weights, rows + move, y_batch), np.zeros(4)
        ).T
        moved = rows + 0.5 * worse / np.linalg.norm(worse, axis=1, keepdims=True)
        fit = compute_gradient(
            lambda w: compute_row_losses(w, moved, y_batch).mean(), weights
        ).reshape(5, 3)
        fit[:4] += (0.2 + 0.1 / np.linalg.norm(kernel, axis=1, keepdims=True)) * weights[:4]
        return fit

    weights, first, second = np.vstack([kernel, bias]).astype(float), 0, 0
    for step in range(1, 6):
        g = compute_expected_gradient(weights, x[step - 1], y[step - 1])
        first, second = 0.9 * first + 0.1 * g, 0.99 * second + 0.01 * g**2
        weights -= 0.05 * first / (1 - 0.9**step) / np.sqrt(second / (1 - 0.99**step))
    np.testing.assert_allclose(np.vstack(actual), weights, atol=1e-4)


def test_it_learns_an_interaction_among_useless_inputs(make_problem, rng):
    x = rng.normal(size=(1600, 20))
    y = x[:, 0] * x[:, 1] + 0.1 * rng.normal(size=1600)
    network, history = fit_adam(*make_problem(x[:600], y[:600], (16,)), seed=1)
    assert np.mean((network.predict(x[600:]).ravel() - y[600:]) ** 2) < 0.1 * y.var()
    assert history.stop_reason == "held_out"
    assert history.loss_curve[-1][1] < history.loss_curve[0][1] / 5


def test_on_pure_noise_it_stays_near_the_mean(make_problem, rng):
    x, y = rng.normal(size=(1300, 20)), rng.normal(size=1300)
    network, _ = fit_adam(*make_problem(x[:300], y[:300], (16,)), seed=1)
    assert np.mean((network.predict(x[300:]).ravel() - y[300:]) ** 2) < 1.05 * y[300:].var()


def test_a_few_held_out_rows_do_not_pick_an_overfitted_network_by_luck(make_problem):
    rng = np.random.default_rng(1)  # judged on a tenth of the rows alone, this table scored 1.45
    x = rng.normal(size=(3300, 20))
    y = rng.normal(size=3300) + 0.4 * x[:, 0]
    network, _ = fit_adam(*make_problem(x[:300], y[:300], (16,)), seed=1)
    assert np.mean((network.predict(x[300:]).ravel() - y[300:]) ** 2) < y[300:].var()


def test_a_seed_fixes_the_weights_and_max_steps_is_reported(make_problem, rng):
    x = rng.normal(size=(600, 20))
    problem = make_problem(x, x[:, 0], (16,), max_steps=3)
    (first, history), (again, _), (other, _) = (fit_adam(*problem, seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.predict(x), again.predict(x))
    assert not np.array_equal(first.predict(x), other.predict(x))
    assert (history.stop_reason, history.steps) == ("max_steps", 3)


@pytest.mark.parametrize("rows", [2, 11])
def test_a_few_constant_rows_give_their_value(make_problem, rows):
    x = np.zeros((rows, 4))
    network, _ = fit_adam(*make_problem(x, np.full(rows, 0.7)), seed=1)
    np.testing.assert_allclose(network.predict(x), 0.7, atol=1e-6)


def test_plain_layers_compute_what_keras_computes(rng):
    from glassnet.models.mlp.solvers.adam_step import build_keras_model

    activations = ("silu", "relu", "tanh", "linear", "logistic")
    architecture = Architecture((4, 5, 5, 5, 2, 4), activations, SquaredError(), 128)
    layers = [(kernel, bias + 0.1) for kernel, bias in initialize_layers(architecture.sizes, rng)]
    model, x = build_keras_model(architecture, kernel_initializer="zeros"), rng.normal(size=(9, 4))
    model.set_weights([part for layer in layers for part in layer])
    np.testing.assert_allclose(apply_layers(layers, activations, x), model(x), atol=1e-5)
