"""Additive fits, against planted functions."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.utils.estimator_checks import parametrize_with_checks

from glassnet import AdditiveClassifier, AdditiveRegressor, GlassnetError


def to_frame(columns):
    return pd.DataFrame(dict(zip("abcdefgh", columns, strict=False)))


def to_categories(codes):
    return np.char.add("level ", codes.astype(str))


def get_pairs(estimator):
    return [name for name in estimator.term_importances_.index if " × " in name]


def compute_rmse(actual, expected):
    return np.sqrt(np.mean((actual - expected) ** 2))


@parametrize_with_checks([AdditiveRegressor(), AdditiveClassifier()])
def test_estimators_pass_scikit_learn_checks(estimator, check):
    check(estimator)


def test_planted_shapes_and_pair_are_recovered():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (5, 3000))
    codes, effects = rng.integers(100, size=3000), rng.normal(size=100)
    x[1, :300] = np.nan
    shapes = {
        "a": np.sin(4 * x[0]),
        "b": np.where(np.isnan(x[1]), 2, np.abs(x[1])),
        "e": 0 * x[4],
        "f": effects[codes],
        "c × d": 2 * x[2] * x[3],
    }
    X = to_frame([*x, to_categories(codes)])
    model = AdditiveRegressor().fit(X, sum(shapes.values()) + rng.normal(0, 0.3, 3000))
    assert get_pairs(model) == ["c × d"]
    terms = model.predict_terms(X)
    for name, shape in shapes.items():
        assert compute_rmse(terms[name], shape - shape.mean()) < 0.08


@pytest.mark.parametrize("noise", ["normal", "heteroscedastic", "heavy_tailed", "binary"])
@pytest.mark.parametrize("seed", range(3))
def test_noise_gets_no_pairs(noise, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(8, 800))
    signal = np.sin(2 * x[0]) + x[1]
    y = {
        "normal": signal + rng.normal(size=800),
        "heteroscedastic": signal + rng.normal(size=800) * np.exp(x[2] / 2),
        "heavy_tailed": signal + rng.standard_t(2.5, size=800),
        "binary": signal + rng.logistic(size=800) > 0,
    }[noise]
    estimator = AdditiveClassifier() if noise == "binary" else AdditiveRegressor()
    assert get_pairs(estimator.fit(to_frame(x), y)) == []


def test_bands_cover_the_planted_shape():
    is_covered = []
    for seed in range(15):
        rng = np.random.default_rng(seed)
        X = to_frame(rng.uniform(-1, 1, (2, 500)))
        y = np.sin(3 * X["a"]) + X["b"] ** 2 + rng.normal(0, 0.5, 500)
        model = AdditiveRegressor(0).fit(X, y)
        for name, shape in {"a": lambda v: np.sin(3 * v), "b": np.square}.items():
            table = model.get_term_table(name).dropna()
            expected = shape(table[name]) - shape(X[name]).mean()
            is_covered.extend(expected.between(table["lower"], table["upper"]))
    assert 0.92 < np.mean(is_covered) < 0.99


def test_main_effect_takes_the_part_of_a_product_that_it_can_hold():
    rng = np.random.default_rng(4)
    x = rng.normal(size=(2, 16000))
    x[1] = 0.6 * x[0] + 0.8 * x[1]
    X, y = to_frame(x), x[0] * x[1] + rng.normal(0, 0.1, 16000)
    terms = AdditiveRegressor().fit(X, y).predict_terms(X)
    # For Gaussian columns with correlation ρ, the main effects are ρ / (1 + ρ²) × (x² - 1).
    assert np.abs(terms[["a", "b"]] - 0.6 / 1.36 * (X**2 - 1)).mean(axis=None) < 0.05


@pytest.fixture(scope="module")
def noisy_table():
    rng = np.random.default_rng(1)
    X = to_frame(rng.normal(size=(3, 300)))
    return X, rng.poisson(np.exp(np.sin(2 * X["a"]))), rng.integers(1, 6, 300)


@pytest.mark.parametrize(("first", "second"), [(1, 1.0001), (1000, 0.001), (10 / 3, 10.001 / 3)])
def test_similar_weights_give_similar_fits(noisy_table, first, second):
    X, y, weights = noisy_table
    actual, expected = (
        AdditiveRegressor(0).fit(X, y, weights * factor).predict(X) for factor in (first, second)
    )
    assert compute_rmse(actual, expected) < 0.01


def test_exposure_unit_does_not_change_the_fit(noisy_table):
    X, y, months = noisy_table
    actual, expected = (
        AdditiveRegressor(loss="poisson").fit(X, y, exposure=exposure).predict(X, exposure)
        for exposure in (months, months / 12)
    )
    np.testing.assert_allclose(actual, expected, rtol=0.01)


def test_poisson_rate_is_recovered_with_exposure():
    rng = np.random.default_rng(3)
    X, exposure = to_frame(rng.uniform(-1, 1, (2, 8000))), rng.uniform(0.1, 5, 8000)
    log_rate = np.sin(3 * X["a"])
    y = rng.poisson(exposure * np.exp(log_rate))
    model = AdditiveRegressor(loss="poisson").fit(X, y, exposure=exposure)
    assert compute_rmse(np.log(model.predict(X)), log_rate) < 0.06


def test_group_noise_is_not_fitted():
    rng = np.random.default_rng(2)
    groups = np.repeat(np.arange(60), 25)
    X = to_frame([*rng.normal(size=(4, 60))[:, groups], rng.uniform(-1, 1, 1500)])
    signal = np.sin(4 * X["e"])
    y = signal + rng.normal(size=60)[groups] + rng.normal(0, 0.3, 1500)
    grouped = AdditiveRegressor().fit(X, y, groups=groups)
    assert get_pairs(grouped) == []
    assert compute_rmse(grouped.predict(X), signal) < 0.35
    assert compute_rmse(AdditiveRegressor().fit(X, y).predict(X), signal) > 0.7


def test_class_probabilities_are_recovered():
    rng = np.random.default_rng(4)
    x = rng.uniform(-1, 1, (3, 3000))
    logits = np.stack([2 * x[0], 3 * x[1] * x[2], np.cos(3 * x[0]), 0 * x[0]])
    X, y = to_frame(x), (logits + rng.gumbel(size=logits.shape)).argmax(axis=0)
    model = AdditiveClassifier().fit(X, y)
    assert get_pairs(model) == ["b × c"]
    assert compute_rmse(model.predict_proba(X), softmax(logits, axis=0).T) < 0.03


def test_separable_classes_are_separated():
    X = to_frame(np.random.default_rng(5).lognormal(0, 3, (2, 1000)))
    model = AdditiveClassifier().fit(X, X["a"] > 20)
    probabilities = model.predict_proba(to_frame([[0, 10, 40, 1e9], np.ones(4)]))
    assert (probabilities[range(4), [0, 0, 1, 1]] > 0.88).all()


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e6)])
def test_units_do_not_change_the_fit(scale, shift):
    rng = np.random.default_rng(6)
    X = to_frame(rng.normal(size=(2, 300)))
    y = X["a"] * X["b"] + rng.normal(0, 0.3, 300)
    model = AdditiveRegressor().fit(X * scale + shift, y * scale + shift)
    actual = (model.predict(X * scale + shift) - shift) / scale
    np.testing.assert_allclose(actual, AdditiveRegressor().fit(X, y).predict(X), atol=0.01)


@pytest.mark.parametrize("row_count", [2, 30])
@pytest.mark.parametrize("interactions", ["auto", 2, [(0, 1), (2, 3)]])
def test_constant_columns_and_target_give_a_constant(row_count, interactions):
    X = to_frame([1.0, np.nan, "only", np.arange(row_count)])
    model = AdditiveRegressor(interactions, {"a": 1, "d": -1}).fit(X, np.full(row_count, 7.0))
    np.testing.assert_allclose(model.predict(X), 7)


@pytest.mark.parametrize(
    ("interactions", "pair_count"), [(0, 0), ([], 0), (2, 2), (9, 3), ([("c", "a"), (0, 2)], 1)]
)
def test_requested_pairs_are_kept(interactions, pair_count):
    x = np.random.default_rng(7).normal(size=(4, 100))
    assert len(get_pairs(AdditiveRegressor(interactions).fit(to_frame(x[:3]), x[3]))) == pair_count


@pytest.mark.parametrize("seed", range(6))
def test_monotonic_constraints_hold_in_every_row(seed):
    rng = np.random.default_rng(seed)
    x, codes = rng.normal(size=(3, 300)), rng.integers(3, size=300)
    x[1] += x[0]
    y = np.sin(2 * x[0]) + x[0] * x[1] + x[0] * codes + x[1] * x[2] + rng.normal(0, 0.3, 300)
    x[:, :20][rng.random((3, 20)) < 0.5] = np.nan
    create, y = (AdditiveClassifier, y > 1) if seed % 2 else (AdditiveRegressor, y)
    signs = {"a": 1, "b": -1}
    model = create([(0, 1), (0, 3), (1, 2)], signs).fit(to_frame([*x, to_categories(codes)]), y)
    predict = (lambda X: model.predict_proba(X)[:, 1]) if seed % 2 else model.predict
    # Beyond the training range, with missing values and an unseen category.
    X = to_frame([*rng.normal(0, 3, (3, 5000)), to_categories(rng.integers(4, size=5000))])
    X = X.mask(rng.random(X.shape) < 0.1)
    for name, sign in signs.items():
        changes = predict(X.assign(**{name: X[name] + rng.exponential(0.3, 5000)})) - predict(X)
        assert (sign * changes).min() > -1e-11


def test_true_monotonic_constraint_keeps_accuracy():
    rng = np.random.default_rng(8)
    X = to_frame(rng.uniform(0, 1, (2, 2000)))
    signal = 4 * np.maximum(X["a"] - 0.4, 0) * X["b"]
    y = signal + rng.normal(0, 0.3, 2000)
    free, constrained = (
        compute_rmse(AdditiveRegressor(monotonic_cst=signs).fit(X, y).predict(X), signal)
        for signs in (None, [1, 1])
    )
    assert constrained < 1.1 * free


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"interactions": -1}, "interactions"),
        ({"interactions": "all"}, "interactions"),
        ({"interactions": [("a",)]}, "interactions"),
        ({"interactions": [("a", "b", "c")]}, "interactions"),
        ({"interactions": [("a", "a")]}, '"a" twice'),
        ({"interactions": [("a", "z")]}, '"z"'),
        ({"interactions": [("b", "c")]}, '"b" and "c" has 1,210,000 cells'),
        ({"monotonic_cst": {"b": 1}}, '"b" is a category'),
        ({"monotonic_cst": {"a": 2}}, "Use 1, -1 or 0"),
    ],
)
def test_invalid_parameters_are_rejected(options, message):
    categories = to_categories(np.arange(5500) % 1100)
    X = to_frame([np.arange(5500.0), categories, categories])
    with pytest.raises(GlassnetError, match=message):
        AdditiveRegressor(**options).fit(X, X["a"])


@pytest.mark.parametrize("seed", [0, 5])
def test_columns_that_nearly_determine_each_other_get_no_huge_terms(seed):
    """`tax` and `indus` are both constant within a town. Their terms could cancel at any size."""
    X = pd.read_csv(Path(__file__).parents[3] / "data" / "raw" / "boston.csv")
    X = X.iloc[np.random.default_rng(seed).permutation(len(X))[:380]]
    y = X.pop("medv")
    importances = AdditiveRegressor().fit(X, y).term_importances_
    assert importances[["tax", "indus"]].max() < y.std() / 4
