"""Scores and curves against scikit-learn's."""

import numpy as np
import pytest
from sklearn import metrics

from glassnet.model_selection.curves import (
    MIN_BIN_SIZE,
    compute_calibration_curve,
    compute_class_curves,
)
from glassnet.model_selection.metrics import (
    compute_class_report,
    compute_classification_scores,
    compute_regression_scores,
)
from glassnet.preprocessing.target import Target


def generate_tied_probabilities(seed, count):
    rng = np.random.default_rng(seed)
    y_true = rng.integers(0, count, 150)
    weights = rng.integers(1, 5, (150, count)) + 2 * np.eye(count)[y_true]
    return y_true, weights / weights.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("seed", range(3))
def test_number_scores_equal_scikit_learns(seed):
    y_true, predictions = np.random.default_rng(seed).lognormal(size=(2, 60))
    assert compute_regression_scores(y_true, predictions, log=True) == pytest.approx(
        {
            "rmse": metrics.root_mean_squared_error(y_true, predictions),
            "mae": metrics.mean_absolute_error(y_true, predictions),
            "r2": metrics.r2_score(y_true, predictions),
            "half_sse": 30 * metrics.mean_squared_error(y_true, predictions),
            "mape": 100 * metrics.mean_absolute_percentage_error(y_true, predictions),
            "median_ape": 100 * np.median(np.abs(predictions / y_true - 1)),
            "rmse_of_log": metrics.root_mean_squared_error(np.log(y_true), np.log(predictions)),
            "total_ratio": sum(predictions) / sum(y_true),
        }
    )


def test_a_score_that_is_undefined_is_left_out():
    assert set(compute_regression_scores(np.zeros(3), np.ones(3))) == {"rmse", "mae", "half_sse"}
    one_class = np.zeros(3, dtype=int)
    assert "auc" not in compute_classification_scores(one_class, np.full((3, 2), 0.5), one_class, 1)


@pytest.mark.parametrize("positive", [0, 1])
def test_class_scores_equal_scikit_learns(positive):
    y_true, predictions = generate_tied_probabilities(positive, 2)
    y_pred = predictions.argmax(axis=1)
    assert compute_classification_scores(y_true, predictions, y_pred, positive) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y_true, y_pred),
            "log_loss": metrics.log_loss(y_true, predictions),
            "balanced_accuracy": metrics.balanced_accuracy_score(y_true, y_pred),
            "auc": metrics.roc_auc_score(y_true == positive, predictions[:, positive]),
        }
    )


def test_scores_per_class_equal_scikit_learns():
    y_true, predictions = generate_tied_probabilities(0, 4)
    y_pred, indicators = predictions.argmax(axis=1), np.eye(4)[y_true]
    table = compute_class_report(list("abcd"), y_true, predictions, y_pred)
    expected = [
        *metrics.precision_recall_fscore_support(y_true, y_pred, average=None),
        metrics.roc_auc_score(indicators, predictions, average=None),
        metrics.average_precision_score(indicators, predictions, average=None),
    ]
    names = ["precision", "recall", "F1", "rows", "AUC", "average precision"]
    np.testing.assert_allclose(table[names].T, expected)


def test_the_curves_pass_through_scikit_learns_points():
    y_true, predictions = generate_tied_probabilities(1, 2)
    points = compute_class_curves(Target("y", ["rare", "usual"], positive=0), y_true, predictions)
    curves = {name: part[["x", "y"]].to_numpy().T for name, part in points.groupby("curve")}
    rate, recall, _ = metrics.roc_curve(y_true == 0, predictions[:, 0], drop_intermediate=False)
    np.testing.assert_allclose(curves["roc"], [rate, recall])
    precision, recall, _ = metrics.precision_recall_curve(y_true == 0, predictions[:, 0])
    np.testing.assert_allclose(curves["precision"][:, 1:], [recall[-2::-1], precision[-2::-1]])
    assert set(points["class"]) == {"rare"}


def test_calibration_of_a_rare_class_reaches_its_high_probabilities():
    rng = np.random.default_rng(0)
    probability = rng.beta(0.05, 1, 50_000)
    mean_probabilities, frequencies = compute_calibration_curve(
        rng.random(50_000) < probability, probability
    )
    assert len(mean_probabilities) == 10
    assert mean_probabilities[-1] > 0.9
    np.testing.assert_allclose(frequencies, mean_probabilities, atol=0.08)


@pytest.mark.parametrize("row_count", [1, 2, 5, 30, 100])
def test_no_calibration_point_rests_on_a_lone_outlier(row_count):
    probability = np.append(np.linspace(0, 0.3, row_count - 1), 1.0)
    mean_probabilities, frequencies = compute_calibration_curve(probability == 1, probability)
    assert np.isfinite(mean_probabilities).all()
    assert frequencies[-1] <= 1 / min(MIN_BIN_SIZE, max(row_count // 2, 1))


@pytest.mark.filterwarnings("error")
def test_many_classes_on_few_rows_give_nan_for_undefined_scores_and_no_warning():
    y_true, probabilities = np.arange(30), np.full((30, 40), 1 / 40)
    y_pred = np.where(y_true < 15, y_true, 39)
    scores = compute_classification_scores(y_true, probabilities, y_pred, None)
    assert scores["balanced_accuracy"] == scores["accuracy"] == 0.5
    table = compute_class_report(list(map(str, range(40))), y_true, probabilities, y_pred)
    assert table["recall"].isna().tolist() == table["AUC"].isna().tolist()
    assert table["recall"].isna().tolist() == [False] * 30 + [True] * 10
    assert table["precision"].dropna().tolist() == [1] * 15 + [0]
