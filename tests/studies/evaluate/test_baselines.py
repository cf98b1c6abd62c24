"""The baselines are accurate, and independent of the test rows."""

import subprocess
import sys
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from sklearn.metrics import root_mean_squared_error

from glassnet.config.evaluate import BaselineSettings
from glassnet.losses import REGRESSION_LOSSES
from glassnet.models.baselines.trees import get_sklearn_loss
from glassnet.studies.evaluate.baselines import (
    LOGISTIC,
    MAJORITY,
    MEAN,
    RIDGE,
    TREES,
    fit_baselines,
)


def run_baselines(dataset, **settings):
    return fit_baselines(dataset, BaselineSettings(**settings), 0)


def compute_test_errors(dataset, **settings):
    test = run_baselines(dataset, **settings).test
    return {name: test.compute_error(name) for name in test.predictions}


def compute_reference_error(model, dataset):
    x = pd.get_dummies(dataset.frame[dataset.schema.feature_names]).to_numpy(float)
    predicted = model.fit(x[dataset.train_indices], dataset.y[dataset.train_indices]).predict(
        x[dataset.test_indices]
    )
    return root_mean_squared_error(dataset.y[dataset.test_indices], predicted)


@pytest.mark.filterwarnings("error")
def test_ridge_recovers_an_exact_fit_from_collinear_features(prepared, sales):
    frame = sales(3000)[["area", "town"]].assign(copy=lambda table: table["area"])
    frame["y"] = 2 * frame["area"] + 50 * (frame["town"] == "Bro")
    assert compute_test_errors(prepared(frame, "y"), boosted_trees=False)[RIDGE] < 1e-5


@pytest.mark.parametrize("intercepts", [[0, 0], [0, -6], [0, 1, -1, 0]])
def test_logistic_regression_recovers_the_true_probabilities(prepared, intercepts):
    rng, class_count = np.random.default_rng(0), len(intercepts)
    X = rng.normal(size=(100_000, 3))
    logits = X @ rng.normal(size=(3, class_count)) + intercepts
    y = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=pd.Categorical(y.astype(str)))
    dataset = prepared(frame, "y", folds=1)
    predictions = run_baselines(dataset, boosted_trees=False).test.predictions[LOGISTIC]
    expected = softmax(logits[dataset.test_indices], axis=1)
    assert (np.abs(predictions - expected).mean(axis=0) < 0.2 * expected.mean(axis=0)).all()
    assert np.abs(predictions - expected).mean() < 0.01


def test_train_stage_does_not_import_scikit_learn():
    code = "import sys, stages.train; print('sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_the_mean_is_that_of_each_folds_own_rows_also_under_a_log_target(prepared, sales):
    dataset = prepared(sales(80), "price", log_target=True)
    results = run_baselines(dataset, linear=False, boosted_trees=False)
    expected = [
        dataset.y[train_indices].mean()
        for train_indices, validation_indices in dataset.get_folds()
        for _ in validation_indices
    ]
    assert list(results.limits) == [MEAN]
    np.testing.assert_allclose(results.cv.predictions[MEAN], expected)
    np.testing.assert_allclose(
        results.test.predictions[MEAN], dataset.y[dataset.train_indices].mean()
    )


def test_baselines_match_reference_models_on_thirty_rows(prepared, sales):
    """Default HistGradientBoosting cannot split 30 rows, nor use a level with under ten."""
    ratios = []
    for seed in range(3):
        frame = sales(330, seed).drop(columns="sold").assign(side=["train"] * 30 + ["test"] * 300)
        dataset = prepared(frame, "price", split={"column": "side"}, folds=1)
        errors = compute_test_errors(dataset)
        assert errors[TREES] < 0.5 * compute_reference_error(
            HistGradientBoostingRegressor(), dataset
        )
        trees, ridge = GradientBoostingRegressor(random_state=0), RidgeCV()
        ratios.append(
            [
                errors[TREES] / compute_reference_error(trees, dataset),
                errors[RIDGE] / compute_reference_error(ridge, dataset),
            ]
        )
    assert (np.mean(ratios, axis=0) < 1.1).all()


def test_on_a_long_table_the_trees_match_scikit_learns_defaults(prepared, sales):
    dataset = prepared(sales(8000).drop(columns="sold"), "price")
    errors = compute_test_errors(dataset, linear=False)[TREES]
    assert errors < 1.02 * compute_reference_error(
        HistGradientBoostingRegressor(random_state=0), dataset
    )


def test_on_pure_noise_the_baselines_stay_near_the_mean(prepared):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 11))).add_prefix("x")
    dataset = prepared(frame, "x0", test_size=0.75, folds=1)
    errors = compute_test_errors(dataset)
    assert max(errors.values()) < 1.05 * errors[MEAN]


@pytest.mark.parametrize("target", ["price", "town"])
def test_neither_other_test_rows_nor_the_column_order_change_a_baseline(prepared, sales, target):
    frame = sales(60).assign(side=["train"] * 45 + ["test"] * 15)
    changed = pd.concat([frame[:46], sales(14, seed=9).assign(side="test", area=1e4)])
    first, second = (
        run_baselines(prepared(table, target, split={"column": "side"}, folds=1))
        for table in (frame, changed.iloc[:, ::-1])
    )
    for name in first.cv.predictions:
        np.testing.assert_array_equal(first.cv.predictions[name], second.cv.predictions[name])
        np.testing.assert_allclose(
            first.test.predictions[name][0],
            second.test.predictions[name][0],
            rtol=1e-12,
        )


def test_class_absent_from_a_fold_has_positive_probability(prepared, sales):
    frame = sales(40).assign(kind=pd.Categorical(["lone", *["a", "b", "a"] * 13]))
    results = run_baselines(prepared(frame, "kind"))
    assert list(results.limits) == [MAJORITY, LOGISTIC, TREES]
    for probabilities in results.cv.predictions.values():
        assert (probabilities > 0).all()
        np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def test_the_units_of_the_target_do_not_matter(prepared, sales):
    dataset = prepared(sales(80), "price", folds=1)
    tiny = replace(dataset, frame=dataset.frame.assign(price=dataset.frame["price"] * 2.0**-40))
    expected = run_baselines(dataset).test.predictions
    for name, predictions in run_baselines(tiny).test.predictions.items():
        np.testing.assert_allclose(predictions * 2.0**40, expected[name])


def test_baseline_fitted_on_a_sample_reports_the_limit(prepared):
    x = np.random.default_rng(0).normal(size=(210_000, 2))
    dataset = prepared(pd.DataFrame(x, columns=["x", "y"]), "y", test_size=0.01, folds=1)
    limits = run_baselines(dataset, boosted_trees=False).limits
    assert limits == {MEAN: (), RIDGE: ("a sample of 200,000 training rows",)}


@pytest.mark.filterwarnings("default")
def test_trees_on_several_threads_leave_the_warning_filters_alone(prepared, recwarn):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(24, 80))).add_prefix("x")
    dataset, filters, interval = (
        prepared(frame, "x0"),
        list(warnings.filters),
        sys.getswitchinterval(),
    )
    sys.setswitchinterval(1e-5)
    try:
        run_baselines(dataset, linear=False)
    finally:
        sys.setswitchinterval(interval)
    assert not recwarn.list
    assert warnings.filters == filters


def test_private_half_tweedie_loss_still_drives_boosted_trees():
    """The Tweedie baseline passes `sklearn._loss.HalfTweedieLoss`, which may change."""
    x, y = np.repeat([[0.0], [1.0]], 50, axis=0), np.r_[np.tile([0, 2], 25), np.tile([0, 8], 25)]
    model = HistGradientBoostingRegressor(loss=get_sklearn_loss(REGRESSION_LOSSES["tweedie"])).fit(
        x, y
    )
    np.testing.assert_allclose(model.predict([[0], [1]]), [1, 4], rtol=1e-3)
