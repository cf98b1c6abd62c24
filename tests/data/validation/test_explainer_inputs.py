"""Explainers on two classes, naive Bayes and Keras's scikit-learn wrappers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from glassnet import (
    GlassnetError,
    NaiveBayes,
    Network,
    NetworkClassifier,
    input_gradients,
    olden,
    partial_dependence,
    shapley,
)
from glassnet.utils.keras_backend import import_keras

FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), range(100, 160), ["a", "b"])


@pytest.mark.parametrize("cutoff", [-0.8, 0.8])
def test_olden_has_the_sign_of_the_gradient_whichever_class_is_rare(cutoff):
    model = NetworkClassifier([]).fit(FRAME, np.where(FRAME["a"] > cutoff, "up", "down"))
    assert olden(model)["a"] > 0
    assert (input_gradients(model, FRAME)["a"] > 0).all()


def test_shapley_values_of_naive_bayes_equal_the_two_input_formula():
    model = NaiveBayes().fit(FRAME, FRAME["a"] + FRAME["b"] > 0)
    row = FRAME[:1]
    none, only_a, only_b, both = (
        model.predict_proba(FRAME.assign(**row[known].iloc[0]))[:, 1].mean()
        for known in ([], ["a"], ["b"], ["a", "b"])
    )
    values = shapley(model, FRAME, row.assign(extra=1)[["extra", "b", "a"]]).to_frame()
    assert values.loc[100, "a"] == pytest.approx((only_a - none + both - only_b) / 2)
    assert values.loc[100, "b"] == pytest.approx((only_b - none + both - only_a) / 2)
    assert values.loc[100, "extra"] == 0


def test_to_frame_keeps_the_index():
    values = shapley(Network([([[1], [2]], [0])]), FRAME, FRAME[5:8]).to_frame()
    assert list(values.index) == [105, 106, 107]


def test_the_keras_wrapper_is_explained_through_its_model():
    keras = import_keras()
    layers = [keras.Input((2,)), keras.layers.Dense(1)]
    network = keras.Sequential(layers)
    network.compile("sgd", "mse")
    wrapper = keras.wrappers.SKLearnRegressor(network, warm_start=True)
    with pytest.raises(GlassnetError, match="not fitted"):
        shapley(wrapper, FRAME, FRAME)
    wrapper.fit(FRAME, FRAME["a"], verbose=0)
    weights = wrapper.model_.get_weights()[0][:, 0]
    assert_allclose(
        shapley(wrapper, FRAME, FRAME).values, (FRAME - FRAME.mean()) * weights, atol=1e-6
    )
    assert_allclose(olden(wrapper), weights)
    curve = partial_dependence(wrapper, FRAME, "a", 2).mean(axis=1)
    assert_allclose(np.diff(curve) / np.diff(curve.index), weights[0], atol=1e-5)


def test_a_bare_network_refuses_dates():
    network, X = (
        Network([([[1]], [0])]),
        pd.DataFrame({"sold": pd.date_range("2020", periods=2)}),
    )
    for call in (lambda: shapley(network, X, X), lambda: input_gradients(network, X)):
        with pytest.raises(GlassnetError, match='"sold" holds dates'):
            call()


def test_an_unknown_output_is_rejected():
    with pytest.raises(GlassnetError, match='output is "probabilty"'):
        Network([([[1]], [0])], output="probabilty")
