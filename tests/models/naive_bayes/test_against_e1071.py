"""`NaiveBayes` against reference values from R's e1071."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from scipy.stats import norm

from glassnet import NaiveBayes


def fit_reference_case(case, model):
    """Return the estimator and the test rows. Factors get the levels that they had in R."""
    train, test = pd.DataFrame(case["train"]), pd.DataFrame(case["test"])
    for name, table in model["tables"].items():
        if table["type"] == "categorical":
            train[name] = pd.Categorical(train[name], table["levels"])
    bayes = NaiveBayes(laplace=model["laplace"])
    return bayes.fit(train[model["features"]], train[case["target"]]), test


@pytest.mark.parametrize("index", range(2))
def test_cars_probabilities_and_confusion_matrices(reference, index):
    case = reference("naive_bayes_mtcars")
    model = case["models"][index]
    bayes, test = fit_reference_case(case, model)
    assert_allclose(bayes.predict_proba(test), model["probabilities"], rtol=0, atol=1e-12)
    predicted, actual = bayes.predict(test), test[case["target"]]
    confusion = [
        [((predicted == p) & (actual == a)).sum() for a in case["classes"]] for p in case["classes"]
    ]
    assert confusion == model["confusion_predicted_by_actual"]


@pytest.mark.parametrize("index", range(4))
def test_mixed_columns_with_missing_values_and_unseen_categories(reference, index):
    case = reference("naive_bayes_mixed")
    model = case["models"][index]
    bayes, test = fit_reference_case(case, model)
    assert bayes.classes_.tolist() == case["classes"]
    assert bayes.class_count_.tolist() == model["class_counts"]
    for name, table in model["tables"].items():
        expected = table.get("probabilities") or np.transpose([table["mean"], table["sd"]])
        assert_allclose(bayes.tables_[name], expected, rtol=0, atol=1e-12)
    is_comparable = np.arange(len(test)) != case["special_test_rows"]["density_underflow"]
    expected = np.array(model["probabilities"])[is_comparable]
    assert_allclose(bayes.predict_proba(test)[is_comparable], expected, rtol=0, atol=1e-12)
    assert (bayes.predict(test) == model["predicted"])[is_comparable].all()


def test_density_underflow_does_not_predict_a_distant_class(reference):
    case = reference("naive_bayes_mixed")
    bayes, test = fit_reference_case(case, case["models"][0])
    row = test.iloc[[case["special_test_rows"]["density_underflow"]]]
    widest = bayes.tables_["horsepower"]["sd"].idxmax()
    assert bayes.predict(row).tolist() == [widest]
    assert bayes.predict_proba(row).max() == pytest.approx(1)


def test_zero_variance_class_matches_e1071_until_its_density_underflows(reference):
    case = reference("naive_bayes_mixed")["zero_sd_case"]
    (model,) = case["models"]
    bayes, test = fit_reference_case(case, model)
    probabilities = bayes.predict_proba(test)
    assert_allclose(probabilities[:3], model["probabilities"][:3], rtol=0, atol=1e-12)
    table = model["tables"]["x"]
    log_densities = norm.logpdf(test[["x"]], table["mean"], np.maximum(table["sd"], 0.001))
    assert_allclose(probabilities, softmax(log_densities, axis=1), rtol=0, atol=1e-12)
