"""`NaiveBayes` on edge cases, and against independent implementations."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import CategoricalNB
from sklearn.utils.estimator_checks import parametrize_with_checks

from glassnet import GlassnetError, NaiveBayes


@pytest.fixture
def table(sales):
    frame = sales(300)
    return frame.drop(columns="price"), np.where(frame["price"] > 220, "dear", "cheap")


@parametrize_with_checks([NaiveBayes()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("seed", range(5))
def test_categorical_columns_equal_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, 4, (200, 3)), rng.integers(0, 2 + seed, 200)
    laplace = rng.uniform(0.1, 3)
    model = NaiveBayes(laplace, categories=[0, 1, 2]).fit(X, y)
    reference_model = CategoricalNB(alpha=laplace).fit(X, y)
    assert_allclose(model.predict_log_proba(X), reference_model.predict_log_proba(X), atol=1e-12)


def test_invariant_to_row_order_column_order_and_block_boundaries(table):
    X, y = table
    expected = NaiveBayes().fit(X, y).predict_proba(X)
    reversed_model = NaiveBayes().fit(X.iloc[::-1, ::-1], y[::-1])
    assert_allclose(reversed_model.predict_proba(pd.concat([X] * 100))[-300:], expected, atol=1e-12)


@pytest.mark.parametrize("kind", ["str", object])
def test_text_columns_equal_categories(table, kind):
    X, y = table
    as_text = X.astype({"town": kind, "garden": kind})
    assert_allclose(
        NaiveBayes(1).fit(as_text, y).predict_proba(X),
        NaiveBayes(1).fit(X, y).predict_proba(as_text),
    )


@pytest.mark.parametrize("factor", [1e-200, 1e-6, 1e9, 1e200])
def test_scale_invariant_even_with_a_zero_variance_class(factor):
    X = pd.DataFrame({"x": [1, 1, 1, 2, 3, 5], "other": [3e5, 1e5, 2e5, 2e5, 9e5, 1e5]})
    y, new_rows = list("aaabbb"), pd.DataFrame({"x": [1, 1.004, 2], "other": 2e5})
    expected = NaiveBayes().fit(X, y).predict_proba(new_rows)
    scaled = NaiveBayes().fit(X * [factor, 1], y).predict_proba(new_rows * [factor, 1])
    assert_allclose(scaled, expected, atol=1e-9)


def test_small_scale_feature_is_not_masked_by_a_large_scale_one():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    X = np.c_[rng.normal(3e5, 1e5, 400), rng.normal(1e-4 * y, 1e-5)]
    assert NaiveBayes().fit(X, y).score(X, y) == 1


def test_sd_floor_is_raised_where_outliers_would_dominate():
    rng = np.random.default_rng(0)
    y = np.arange(1200) % 4
    is_outlier = rng.random((1200, 200)) < 0.004
    X = np.c_[rng.normal(y, 0.2), is_outlier * rng.uniform(size=is_outlier.shape)]
    narrow, auto = (NaiveBayes(sd_floor=floor).fit(X[:600], y[:600]) for floor in (0, "auto"))
    assert auto.score(X[600:], y[600:]) > 0.85 > 0.7 > narrow.score(X[600:], y[600:])


def test_missing_values_and_unseen_categories_equal_dropping_the_column(table):
    X, y = table
    others = X.drop(columns=["town", "area"])
    probabilities = NaiveBayes().fit(X, y).predict_proba(X.assign(town="Oz", area=np.nan))
    assert_allclose(probabilities, NaiveBayes().fit(others, y).predict_proba(others))


def test_sparse_classes_empty_columns_and_huge_values_give_probabilities():
    X = pd.DataFrame(
        {
            "one cell": [1.0, np.nan, 3, 4, np.nan],
            "no cell": ["u", "v", None, None, None],
            "empty": np.nan,
            "no level": pd.Series([None] * 5, dtype="str"),
            "constant": 0.1,
        }
    )
    bayes = NaiveBayes().fit(X, list("aabbc"))
    probabilities = bayes.predict_proba(
        pd.concat([X, X.assign(**{"one cell": 1e300, "constant": 7})])
    )
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_allclose(probabilities[4], [0.4, 0.4, 0.2])


def test_zero_count_is_less_probable_than_one_in_a_large_class():
    X = pd.DataFrame({"level": ["rare"] + ["usual"] * 9999})
    assert NaiveBayes().fit(X, np.arange(10_000) % 2).predict(X[:1]).tolist() == [0]


@pytest.mark.parametrize("priors", [{"dear": 3, "cheap": 1}, [0.25, 0.75]])
def test_set_priors_multiply_the_odds(table, priors):
    X, y = table
    equal, weighted = (
        NaiveBayes(priors=p).fit(X, y).predict_log_proba(X) for p in ("equal", priors)
    )
    assert_allclose(np.diff(weighted) - np.diff(equal), np.log(3))


def test_evidence_and_prior_add_up_to_the_log_odds(table):
    X, y = table
    bayes = NaiveBayes(priors="equal").fit(X, y)
    assert_allclose(bayes.evidence(X).sum(axis=1), np.ptp(bayes.predict_log_proba(X), axis=1))


@pytest.mark.parametrize("labels", [[3, 10], [False, True], ["10", "9"]])
def test_predict_returns_the_original_labels(labels):
    y = pd.Series(np.repeat(labels, 3))
    X = pd.DataFrame({"x": [1, 2, 3, 11, 12, 13]})
    for raw_y in (y, y.tolist(), y.astype(pd.CategoricalDtype(labels[::-1]))):
        assert NaiveBayes().fit(X, raw_y).predict(X).tolist() == y.tolist()


def test_a_grid_search_can_pass_numpy_numbers(table):
    search = GridSearchCV(NaiveBayes(), {"laplace": np.arange(2)}, cv=2, error_score="raise")
    assert search.fit(*table).best_score_ > 0.85


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"laplace": -1}, "laplace is -1"),
        ({"priors": {"cheap": 1}}, 'the classes are "cheap", "dear"'),
        ({"priors": [1, 2, 3]}, "2 weights"),
        ({"categories": ["are"]}, 'Did you mean "area"'),
    ],
)
def test_bad_arguments_are_named(table, arguments, message):
    with pytest.raises(GlassnetError, match=message):
        NaiveBayes(**arguments).fit(*table)


def test_a_row_without_a_class_is_refused():
    with pytest.raises(GlassnetError, match="row 1 has no class"):
        NaiveBayes().fit([[1], [2], [3]], pd.Series(["a", None, "b"]))


def test_dates_and_numbers_are_not_interchangeable(table):
    X, y = table
    bayes = NaiveBayes().fit(X, y)
    with pytest.raises(GlassnetError, match='"sold" held dates in training'):
        bayes.predict(X.assign(sold=X["area"]))
    with pytest.raises(GlassnetError, match='"area" held numbers in training'):
        bayes.predict(X.assign(area=X["sold"]))
    without = NaiveBayes().fit(X.drop(columns="sold"), y)
    assert_allclose(bayes.predict_proba(X.assign(sold=None)), without.predict_proba(X))


def test_a_number_and_its_text_are_one_category():
    X = pd.DataFrame({"cyl": [4, "4", 4.0, "six", None, "six"]})
    probabilities = NaiveBayes().fit(X, list("aabbbb")).tables_["cyl"]
    assert probabilities.to_dict("list") == {"4": [1, 1 / 3], "six": [0, 2 / 3]}
