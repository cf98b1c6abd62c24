"""Sample weights in naive Bayes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from glassnet import NaiveBayes


@pytest.mark.parametrize("seed", range(4))
def test_integer_weights_equal_repeated_and_dropped_rows(sales, seed):
    rng, X = np.random.default_rng(seed), sales(30 + 400 * seed, seed)
    y = np.digitize(X.pop("price"), [150, 250])
    X.loc[::7, ["area", "town"]] = np.nan
    X["flag"] = np.where(y == 0, 0, rng.random(len(X)) < 0.3).astype(float)  # needs an sd floor
    weights = rng.integers(0, 4, len(X))
    indices = np.repeat(np.arange(len(X)), weights)
    weighted = NaiveBayes(seed % 2).fit(X, y, weights)
    repeated = NaiveBayes(seed % 2).fit(X.iloc[indices], y[indices])
    assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-10)
    assert_allclose(weighted.class_count_, repeated.class_count_)


def test_equal_weights_that_sum_to_one_change_nothing(sales):
    X = sales(100)
    y = X.pop("price") > 200
    weighted = NaiveBayes().fit(X, y, np.full(100, 0.01))
    assert_allclose(weighted.predict_proba(X), NaiveBayes().fit(X, y).predict_proba(X))
