"""Additive networks: closed-form Shapley values, the link scale, Garson and Olden."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from glassnet import AdditiveClassifier, AdditiveRegressor, garson, input_gradients, olden, shapley
from glassnet.explain.shapley import api

PAIRS = [("area", "town"), ("area", "sold"), ("town", "sold (season)")]


@pytest.fixture(scope="module")
def additive(table):
    return AdditiveRegressor(PAIRS).fit(table[0], table[1] - 200)


def explain_both_ways(monkeypatch, *arguments, **options):
    closed = shapley(*arguments, **options)
    monkeypatch.setattr(api, "_has_closed_form", lambda *_: False)
    engine = shapley(*arguments, precision="double", **options)
    assert engine.coalitions.all()
    assert closed.names == engine.names
    for name in ("values", "baseline", "predictions"):
        assert_allclose(getattr(closed, name), getattr(engine, name), atol=1e-7)
    return closed


@pytest.mark.parametrize(
    "options", [{}, {"groups": {"place": ["town", "area"]}}, {"baseline": 3.0}]
)
def test_closed_form_equals_the_engine(additive, table, monkeypatch, options):
    X = table[0]
    assert additive.model_.encoding.cycles
    result = explain_both_ways(monkeypatch, additive, X[:40], X[40:60], **options)
    assert not result.coalitions.any()
    assert_allclose(result.predictions, additive.predict(X[40:60]))


@pytest.mark.parametrize("class_count", [2, 3])
def test_classes_have_a_closed_form_on_the_link_scale(table, monkeypatch, class_count):
    X, y = table[0], pd.qcut(table[1], class_count, labels=False)
    model = AdditiveClassifier(PAIRS[:1]).fit(X, y)
    assert shapley(model, X[:20], X[:4]).coalitions.all()
    result = explain_both_ways(monkeypatch, model, X[:20], X[:4], scale="link")
    assert not result.coalitions.any()
    odds = np.exp(result.predictions / (2 if class_count == 2 else 1))
    assert_allclose(odds / odds.sum(axis=1, keepdims=True), model.predict_proba(X[:4]), atol=1e-9)


def test_only_rows_that_the_clip_can_reach_use_the_engine(monkeypatch):
    X = pd.DataFrame(np.random.default_rng(0).random((300, 3)), columns=list("abc"))
    y = np.maximum(X.sum(axis=1) + X["a"] * X["b"] - 0.8, 0)
    model = AdditiveRegressor([("a", "b")]).fit(X, y)
    background = X[X.min(axis=1) > 0.4]
    result = explain_both_ways(monkeypatch, model, background, X[:100])
    assert 0 < (result.coalitions > 0).sum() < 100


def test_link_values_of_a_poisson_model_add_up_to_the_logarithm(table, monkeypatch):
    X = table[0]
    model = AdditiveRegressor(PAIRS[:1], loss="poisson").fit(*table)
    result = explain_both_ways(monkeypatch, model, X[:20], X[:5], scale="link")
    assert_allclose(np.exp(result.baseline + result.values.sum(axis=1)), model.predict(X[:5]))


def test_garson_and_olden_are_the_spread_of_the_main_effects(additive, table):
    X = table[0]
    terms = additive.predict_terms(X)
    date_terms = [name for name in terms if name.startswith("sold") and "×" not in name]
    stds = terms.assign(sold=terms[date_terms].sum(axis=1))[X.columns].std(ddof=0)
    assert_allclose(olden(additive, rows=X).abs(), stds, atol=1e-6)
    assert_allclose(garson(additive, rows=X), stds / stds.sum(), atol=1e-6)
    assert_allclose(garson(additive), stds / stds.sum(), atol=0.03)
    assert olden(additive)["area"] > 0


def test_gradients_equal_finite_differences(additive, table):
    rows = table[0][:10].assign(area=np.linspace(50.3, 190.3, 10))
    shifted = [additive.predict(rows.assign(area=rows["area"] + step)) for step in (1e-4, -1e-4)]
    expected = (shifted[0] - shifted[1]) / 2e-4
    assert_allclose(input_gradients(additive, rows)["area"], expected, rtol=1e-5)
