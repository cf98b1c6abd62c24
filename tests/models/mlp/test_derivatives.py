import numpy as np
import pytest

from glassnet.models.mlp.backprop import Backprop


def compute_differences(function, weights, step=1e-6):
    moves = step * np.eye(len(weights))
    return np.array([function(weights + h) - function(weights - h) for h in moves]) / (2 * step)


def make_case(make_problem, hidden, activation, outputs, rows=30):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, 3))
    y = np.eye(max(outputs, 2))[rng.integers(0, max(outputs, 2), rows)][:, -outputs:]
    y = y if outputs else rng.normal(size=rows)
    backprop = Backprop(*make_problem(x, y, hidden, activation, classes=bool(outputs)))
    return backprop, rng.normal(size=backprop.weight_count)


@pytest.mark.parametrize("hidden", [[], [4], [3, 2, 3]])
@pytest.mark.parametrize("activation", ["tanh", "logistic", "relu"])
@pytest.mark.parametrize("outputs", [0, 1, 3], ids=["number", "two classes", "three classes"])
def test_the_gradient_equals_finite_differences(make_problem, hidden, activation, outputs):
    backprop, weights = make_case(make_problem, hidden, activation, outputs)
    expected = compute_differences(lambda w: backprop.compute_loss_and_gradient(w)[0], weights)
    np.testing.assert_allclose(backprop.compute_loss_and_gradient(weights)[1], expected, atol=1e-6)


@pytest.mark.parametrize("outputs", [0, 1, 3])
def test_with_no_hidden_layer_gauss_newton_is_the_hessian(make_problem, outputs):
    backprop, weights = make_case(make_problem, [], "tanh", outputs)
    expected = compute_differences(lambda w: backprop.compute_loss_and_gradient(w)[1], weights)
    actual = backprop.compute_gauss_newton(weights, backprop.data)
    np.testing.assert_allclose(actual, expected, atol=1e-6)


def test_gauss_newton_over_several_blocks_is_the_jacobians_square(make_problem):
    backprop, weights = make_case(make_problem, [4, 2], "tanh", 0, rows=1300)
    x = backprop.data.x
    jacobian = compute_differences(lambda w: backprop.to_network(w).predict(x[:-1].T), weights)
    np.testing.assert_allclose(
        backprop.compute_gauss_newton(weights, backprop.data), jacobian @ jacobian.T, atol=1e-5
    )
