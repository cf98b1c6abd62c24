from itertools import islice

import numpy as np
import pytest

from glassnet import NetworkRegressor
from glassnet.models.mlp.backprop import Backprop
from glassnet.models.mlp.solvers.rprop import fit_rprop, iter_rprop_steps


def flatten_layers(layers):
    return np.concatenate([np.vstack([k["kernel"], k["bias"]]).ravel() for k in layers])


@pytest.fixture(params=range(7))
def fit(request, reference, make_problem):
    boston = reference("network_boston")
    r = boston["networks"][request.param]
    x, y = boston["x_train"], boston["y_train"]
    return r, make_problem(x, y, r["hidden"], r["activation"], threshold=r["threshold"])


def test_rprop_takes_the_same_steps(fit):
    r, problem = fit
    states = list(
        islice(iter_rprop_steps(Backprop(*problem), flatten_layers(r["start_weights"])), 51)
    )
    assert states[0][1] == pytest.approx(r["start_error"], abs=1e-10)
    np.testing.assert_allclose(
        states[0][2], flatten_layers(r["start_gradient"]), rtol=0, atol=1e-10
    )
    for after in r["after_updates"]:
        weights = states[after["updates"]][0]
        np.testing.assert_allclose(weights, flatten_layers(after["weights"]), rtol=0, atol=1e-10)


def test_rprop_ends_on_the_same_step_with_the_same_predictions(fit, reference):
    r, problem = fit
    network, history = fit_rprop(*problem, 0, flatten_layers(r["start_weights"]))
    assert (history.steps + 1, history.stop_reason) == (r["steps"], "converged")
    actual = network.predict(reference("network_boston")["x_test"])
    np.testing.assert_allclose(actual, r["test_predictions"], rtol=0, atol=1e-10)


@pytest.mark.parametrize("scaling", ["robust", "standard", "range"])
def test_with_no_hidden_layer_and_no_decay_the_weights_are_least_squares(reference, scaling):
    boston = reference("network_boston")
    fitted = NetworkRegressor(hidden=[], decay=0, scaling=scaling)
    corners = fitted.fit(boston["x_train"], boston["y_train"]).predict(np.eye(6)[:, 1:])
    expected = boston["linear_regression"]
    assert corners[0] == pytest.approx(expected["intercept"], abs=1e-8)
    np.testing.assert_allclose(corners[1:] - corners[0], expected["coefficients"], 0, 1e-8)
