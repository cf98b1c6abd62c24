"""The conversion to a `shap.Explanation`."""

import sys

import pytest
from numpy.testing import assert_allclose

from glassnet import GlassnetError, shapley


@pytest.fixture
def shap():
    return pytest.importorskip("shap", reason="the optional package shap is not installed")


def test_the_conversion_equals_shaps_exact_explainer(shap, random_network, correlated):
    network, X = random_network([4, 5, 1]), correlated(30, 4)
    expected = shap.explainers.Exact(network.predict, X)(X[:3])
    explanation = shapley(network, X, X[:3]).to_shap()
    for name in ("values", "base_values", "data"):
        assert_allclose(getattr(explanation, name), getattr(expected, name), atol=1e-6)


def test_classes_categories_and_groups_can_be_plotted(shap, classifier, table):
    from matplotlib import pyplot

    X = table[0]
    result = shapley(classifier, X[:20], X[:9], groups={"other": ["noise", "garden"]})
    assert result.to_shap().output_names == result.classes
    explanation = result.to_shap(of_class=1)
    total = explanation.base_values + explanation.values.sum(axis=1)
    assert_allclose(total, classifier.predict_proba(X[:9])[:, 1], atol=1e-6)
    assert explanation[:, "town"].display_data.tolist() == X["town"][:9].tolist()
    assert shap.plots.beeswarm(explanation, show=False).collections
    assert shap.plots.waterfall(explanation[0], show=False)
    pyplot.close("all")


def test_a_missing_shap_is_named(random_network, correlated, monkeypatch):
    monkeypatch.setitem(sys.modules, "shap", None)
    result = shapley(random_network([2, 1]), correlated(5, 2), correlated(1, 2))
    with pytest.raises(GlassnetError, match="pip install shap"):
        result.to_shap()
