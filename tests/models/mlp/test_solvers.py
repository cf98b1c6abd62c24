import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

from glassnet import NetworkRegressor
from glassnet.models.mlp.solvers.registry import SOLVERS


@pytest.mark.parametrize("decay", [0.1, 30.0])
@pytest.mark.parametrize("shape", [(60, 4), (10, 25)])
def test_a_given_decay_is_ridge_regression_on_standardized_data(decay, shape):
    rng = np.random.default_rng(0)
    x = rng.normal(size=shape) * rng.uniform(1, 100, shape[1])
    y = x[:, 0] + rng.normal(size=len(x))
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    actual = NetworkRegressor(hidden=[], decay=decay).fit(x, y).predict(x)
    np.testing.assert_allclose(actual, Ridge(decay).fit(z, y).predict(z), atol=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_automatic_decay_vanishes_on_an_exact_line_and_grows_on_noise(make_problem, seed):
    x = np.random.default_rng(seed).normal(size=(60, 6))
    exact, noisy = (
        SOLVERS["lm"](*make_problem(x[:, :5], y, [], decay=None), 0)[1] for y in x.T[[0, 5]]
    )
    assert exact.decay < 1e-2 < 10 < noisy.decay


@pytest.mark.parametrize("classes", [2, 4])
def test_with_no_hidden_layer_classes_get_logistic_regression(make_problem, classes):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(150, 4))
    labels = (x[:, :classes] + rng.normal(size=(150, classes))).argmax(axis=1)
    y = labels if classes == 2 else np.eye(classes)[labels]
    network, _ = SOLVERS["lm"](*make_problem(x, y, [], classes=True, decay=0.5), 0)
    expected = LogisticRegression(alpha=0.5, tol=1e-12).fit(x, labels).coef_
    np.testing.assert_allclose(network.layers[0][0].T, expected, atol=1e-5)


@pytest.mark.parametrize("trainer", ["lm", "rprop"])
@pytest.mark.parametrize("activation", ["tanh", "logistic", "relu"])
def test_each_trainer_learns_a_product_that_no_line_can(make_problem, trainer, activation):
    x = np.random.default_rng(2).uniform(-1.5, 1.5, (400, 2))
    y = x[:, 0] * x[:, 1]
    network, history = SOLVERS[trainer](
        *make_problem(x[:300], y[:300], [10], activation, decay=None), 0
    )
    assert np.std(network.predict(x[300:]) - y[300:]) < 0.25 * y.std()
    assert history.loss_curve[-1][1] < history.loss_curve[0][1]


@pytest.mark.parametrize("trainer", ["lm", "rprop"])
def test_a_fit_out_of_steps_says_so_and_keeps_its_best_weights(make_problem, trainer):
    x = np.random.default_rng(3).normal(size=(80, 2))
    problem = make_problem(x, np.sin(3 * x[:, 0]), [5], max_steps=6)
    network, history = SOLVERS[trainer](*problem, 0)
    assert (history.stop_reason, history.steps) == ("max_steps", 6)
    loss = np.mean((network.predict(x) - problem[0].y[0]) ** 2) / 2
    assert loss == pytest.approx(min(mean for _, mean in history.loss_curve))
