"""Garson and Olden."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from glassnet import GlassnetError, Network, NetworkRegressor, garson, olden
from glassnet.explain.weight_formulas import scale_as_gar_fun, scale_signed
from glassnet.preprocessing.column_encoders import CategoryEncoder, NumberEncoder
from glassnet.preprocessing.feature_encoder import FeatureEncoder
from glassnet.preprocessing.preprocessor import Preprocessor


@pytest.mark.parametrize("number", range(4))
def test_values_equal_neuralnettools(reference, r_network, number):
    expected = reference("importance_boston")["networks"][number]
    network = r_network(expected)
    actual = {
        "olden": olden(network),
        "garson": garson(network),
        "garson_output_weighted": garson(network, output_weighted=True),
        "signed_legacy": scale_as_gar_fun(olden(network)),
    }
    assert expected["olden"]
    for name, values in actual.items():
        if expected.get(name):
            assert_allclose(values, expected[name], rtol=0, atol=1e-10)


def test_only_the_weighted_garson_sees_that_a_unit_is_unused():
    network = Network([([[1, 0], [0, 1]], [0, 0]), ([[2], [0]], [0])])
    assert_allclose(garson(network), [0.5, 0.5])
    assert_allclose(garson(network, output_weighted=True), [1, 0])


def test_without_a_hidden_layer_they_are_the_coefficients():
    network = Network([([[3], [-1]], [5])])
    assert_allclose([garson(network), garson(network, True)], [[0.75, 0.25]] * 2)
    assert_allclose(olden(network), [3, -1])
    assert_allclose(scale_signed(olden(network)), [1, -1 / 3])


def test_importance_propagates_through_every_layer_and_class():
    layers = [[[1, 0], [1, 2]], [[1, 0], [-3, 1]], [[1, 1], [0, -1]]]
    network = Network([(kernel, [0, 0]) for kernel in layers])
    # The second layer's units owe 1/8 and 0 to the first input; the classes weigh them 3 : 1.
    assert_allclose(garson(network), [1 / 16, 15 / 16])
    assert_allclose(garson(network, True), [3 / 32, 29 / 32])
    assert_allclose(olden(network), [[1, 1], [-5, -7]])


def test_dead_units_give_no_nan():
    assert_allclose(garson(Network([([[1, 0], [3, 0]], [0, 0]), ([[1], [1]], [0])])), [0.25, 0.75])
    assert not garson(Network([([[0], [0]], [0])])).any()


def test_on_standardized_numbers_columns_get_the_classic_values(correlated):
    X = correlated(80, 12) * np.arange(1, 13)
    fitted = NetworkRegressor([3], members=1, scaling="standard", max_steps=5).fit(X, X[:, 0])
    for measure in (garson, olden):
        expected = measure(fitted.networks_[0])
        assert_allclose(measure(fitted), expected, atol=1e-12)
        assert_allclose(measure(fitted, rows=X), expected, atol=1e-12)


def test_a_category_does_not_win_by_its_cardinality(regressor, random_network):
    categories, rng = [f"level {k}" for k in range(600)], np.random.default_rng(0)
    encoders = [
        CategoryEncoder("kind", "category", categories, categories, False, [1 / 600] * 600),
        *(NumberEncoder(name, "number", 0, 1, 0, False, -3, 3) for name in "xyz"),
    ]
    network = random_network([603, 40, 1])
    model = replace(regressor.model_, encoding=FeatureEncoder(Preprocessor(encoders, "standard")))
    model = replace(model, networks=[network])
    rows = pd.DataFrame(rng.normal(size=(1200, 3)), columns=list("xyz")).assign(kind=categories * 2)
    assert garson(network)[:600].sum() > 0.99
    for reference_rows in (None, rows):
        assert 0.2 < garson(model, rows=reference_rows)["kind"] < 0.4


def test_a_columns_olden_value_is_the_std_of_its_linear_effect(regressor, table):
    X, model = table[0], regressor.model_
    terms = model.encoding.encode(X) * np.mean([olden(member) for member in model.members], axis=0)
    actual = olden(regressor, rows=X)
    assert list(actual.index) == list(X.columns)
    for index, name in enumerate(model.columns):
        assert abs(actual[name]) == pytest.approx(
            terms[:, model.encoding.source_column_indices == index].sum(1).std()
        )
    assert (actual[["area", "garden", "town"]] > 0).all()
    assert_allclose(olden(regressor), actual, atol=0.25 * actual.max())


def test_a_falling_effect_is_negative(table):
    actual = olden(NetworkRegressor([], members=1).fit(table[0], -table[1]))
    assert (actual[["area", "garden", "sold"]] < 0).all()


def test_the_sign_points_to_the_last_of_two_classes_or_to_each_of_more(classifier, table):
    actual = olden(classifier)
    assert (actual["area"] if len(classifier.classes_) == 2 else actual.loc["area", "top"]) > 0
    assert garson(classifier).sum() == pytest.approx(1)


def test_other_models_are_refused():
    with pytest.raises(GlassnetError, match="Give a Network"):
        garson(len)
