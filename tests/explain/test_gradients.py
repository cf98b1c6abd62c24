"""Input gradients and generalized weights."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit

from glassnet import GlassnetError, input_gradients


def test_gradients_give_neuralnets_generalized_weights(reference, r_network):
    boston = reference("network_boston")
    for expected in boston["networks"]:
        rows = np.array(boston["x_train"])[boston["generalized_weights_rows"]]
        network = r_network(expected)
        output = network.predict(rows)[:, None]
        gradients = input_gradients(network, rows) / (output * (1 - output))
        assert_allclose(gradients, expected["generalized_weights"], rtol=0, atol=1e-10)


@pytest.mark.parametrize("outputs", [1, 3])
def test_for_a_networks_classes_they_are_gradients_of_log_odds(random_network, correlated, outputs):
    network, rows = random_network([4, 5, 3, outputs], output="probability"), correlated(5, 4)
    endpoints = [
        [network.predict(rows + side * 1e-6 * step) for step in np.eye(4)] for side in (1, -1)
    ]
    expected = (logit(endpoints[0]) - logit(endpoints[1])).reshape(4, 5, -1)[..., -1].T / 2e-6
    assert_allclose(input_gradients(network, rows), expected, atol=1e-7)


def compute_central_difference(predict, rows, column, step):
    endpoints = [predict(rows.assign(**{column: rows[column] + side * step})) for side in (1, -1)]
    return (endpoints[0] - endpoints[1]) / 2


@pytest.mark.parametrize("log", [False, True])
def test_a_models_gradients_are_in_the_users_units(regressor, sales, log):
    target = replace(regressor.model_.target, log=log, offset=5.0, scale=0.5)
    model, rows = replace(regressor.model_, target=target), sales(6, seed=5)
    rows["sold"] = pd.Timestamp("2022-03-03 11:00")
    gradients = input_gradients(model, rows)
    assert list(gradients.columns) == ["area", "sold", "noise"]
    assert_allclose(
        gradients["area"],
        compute_central_difference(model.predict, rows, "area", 1e-4) / 1e-4,
        rtol=1e-5,
    )
    per_year = (
        compute_central_difference(model.predict, rows, "sold", pd.Timedelta(hours=1)) * 24 * 365
    )
    assert_allclose(gradients["sold"], per_year, rtol=1e-4)


def test_a_classifiers_gradients_are_generalized_weights(classifier, sales):
    rows = sales(6, seed=5).drop(columns="price")
    expected = (
        compute_central_difference(lambda x: logit(classifier.predict_proba(x)), rows, "area", 1e-3)
        / 1e-3
    )
    for class_index in range(-len(classifier.classes_), len(classifier.classes_)):
        assert_allclose(
            input_gradients(classifier, rows, class_index)["area"],
            expected[:, class_index],
            rtol=1e-5,
        )
    with pytest.raises(GlassnetError, match="of_class is 3"):
        input_gradients(classifier, rows, 3)
