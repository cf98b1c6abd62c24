"""Lek's profiles and partial dependence."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from glassnet import GlassnetError, lek_profile, partial_dependence


@pytest.mark.parametrize("number", range(4))
def test_lek_profiles_equal_neuralnettools(reference, r_network, number):
    boston = reference("importance_boston")
    network, lek = r_network(boston["networks"][number]), boston["networks"][number]["lek"]
    for index, name in enumerate(boston["features"]):
        curves = lek_profile(network, boston["x_train"], index, lek["steps"], lek["quantiles"])
        assert_allclose(curves.index, lek["profiles"][name]["grid"], rtol=0, atol=1e-10)
        assert_allclose(curves.T, lek["profiles"][name]["response"], rtol=0, atol=1e-10)


def test_clusters_hold_the_other_columns_at_their_centres():
    rows = pd.DataFrame({"a": [0, 0.1, 0.2, 1, 0.9], "b": [1, 2, 3, 50, 60], "c": list("xxxyy")})
    curves = lek_profile(lambda t: t["a"] * t["b"] + (t["c"] == "y"), rows, "a", 2, clusters=2)
    assert_allclose(curves, [[0, 1], [2, 56]])


def test_individual_curves_change_one_column_of_each_row(regressor, table):
    rows = table[0][:6]
    for column in rows:
        curves = partial_dependence(regressor, rows, column, steps=3)
        for value, predictions in curves.iterrows():
            assert_allclose(predictions, regressor.predict(rows.assign(**{column: value})))
    assert list(partial_dependence(regressor, table[0], "town").index) == ["Aby", "Bro", "Cap"]


def test_classes_are_profiled_in_probability(classifier, table):
    class_indices = range(len(classifier.classes_))
    curves = [
        lek_profile(classifier, table[0], "area", 5, of_class=index) for index in class_indices
    ]
    assert_allclose(sum(curves), 1)
    assert curves[-1].iloc[0, 3] < 0.5 < curves[-1].iloc[-1, 3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"column": "aera"}, 'Did you mean "area"'),
        ({"steps": 1}, "at least 2"),
        ({"quantiles": [20]}, "from 0 to 1"),
        ({"clusters": 0}, "at least 1"),
        ({"of_class": 4}, "of_class is 4"),
    ],
)
def test_bad_arguments_are_named(regressor, table, options, message):
    with pytest.raises(GlassnetError, match=message):
        lek_profile(regressor, table[0], **{"column": "area"} | options)
