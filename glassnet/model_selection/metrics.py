"""Scores in the target's units. A score that is undefined for the given rows is omitted."""

import numpy as np
import pandas as pd
from sklearn import metrics

from glassnet.losses import SquaredError, get_cross_entropy
from glassnet.preprocessing.target import Target
from glassnet.utils.arrays import BoolArray, FloatArray, IntArray, TargetArray

type Scores = dict[str, float]


def compute_scores(
    target: Target,
    y_true: TargetArray,
    predictions: FloatArray,
    y_pred: TargetArray,
    weights: FloatArray | None = None,
) -> Scores:
    loss = target.loss
    if loss.is_classification:
        return compute_classification_scores(y_true, predictions, y_pred, target.positive, weights)
    scores = compute_regression_scores(y_true, predictions, target.log, weights)
    if loss.link == "log":
        scores |= _compute_total_ratio(y_true, predictions, weights)
    return {loss.metric_name: loss.compute_error(y_true, predictions, weights)} | scores


def compute_regression_scores(
    y_true: FloatArray, y_pred: FloatArray, log: bool = False, weights: FloatArray | None = None
) -> Scores:
    rmse = SquaredError().compute_error(y_true, y_pred, weights)
    scores = {"rmse": rmse, "mae": float(np.average(np.abs(y_pred - y_true), weights=weights))}
    if np.ptp(y_true):
        scores["r2"] = float(metrics.r2_score(y_true, y_pred, sample_weight=weights))
    scores["half_sse"] = (len(y_true) if weights is None else float(weights.sum())) * rmse**2 / 2
    if (y_true > 0).all():
        percentages = 100 * np.abs(y_pred - y_true) / y_true
        scores["mape"] = float(np.average(percentages, weights=weights))
        scores["median_ape"] = float(
            metrics.median_absolute_error(percentages, 0 * percentages, sample_weight=weights)
        )
    if log:
        scores["rmse_of_log"] = SquaredError().compute_error(
            np.log(y_true), np.log(y_pred), weights
        )
        scores |= _compute_total_ratio(y_true, y_pred, weights)
    return scores


def _compute_total_ratio(
    y_true: FloatArray, y_pred: FloatArray, weights: FloatArray | None
) -> Scores:
    actual = np.average(y_true, weights=weights)
    return {"total_ratio": float(np.average(y_pred, weights=weights) / actual)} if actual else {}


def compute_classification_scores(
    y_true: IntArray,
    probabilities: FloatArray,
    y_pred: IntArray,
    positive: int | None,
    weights: FloatArray | None = None,
) -> Scores:
    observed, class_count = np.unique(y_true), probabilities.shape[1]
    loss = get_cross_entropy(1 if class_count == 2 else class_count)
    # balanced_accuracy_score would warn of predicted classes that `y_true` lacks.
    mean_recall = metrics.recall_score(
        y_true, y_pred, labels=observed, average="macro", sample_weight=weights
    )
    scores = {
        "accuracy": float(metrics.accuracy_score(y_true, y_pred, sample_weight=weights)),
        "log_loss": loss.compute_error(y_true, probabilities, weights),
        "balanced_accuracy": float(mean_recall),
    }
    if positive is not None and len(observed) == 2:
        scores["auc"] = float(
            metrics.roc_auc_score(
                y_true == positive, probabilities[:, positive], sample_weight=weights
            )
        )
    return scores


def compute_mean_cost(
    is_positive: BoolArray,
    is_predicted_positive: BoolArray,
    costs: tuple[float, float],
    weights: FloatArray | None = None,
) -> float:
    """`costs` are those of a false positive and of a false negative."""
    row_costs = np.where(is_positive, costs[1], costs[0]) * (is_positive != is_predicted_positive)
    return float(np.average(row_costs, weights=weights))


def compute_confusion_matrix(y_true: IntArray, y_pred: IntArray, class_count: int) -> IntArray:
    """Return counts [true][predicted]."""
    return np.asarray(metrics.confusion_matrix(y_true, y_pred, labels=np.arange(class_count)))


def compute_class_report(
    classes: list[str],
    y_true: IntArray,
    probabilities: FloatArray,
    y_pred: IntArray,
    weights: FloatArray | None = None,
) -> pd.DataFrame:
    """Return each class's scores against the rest; NaN where one is undefined."""
    codes = np.arange(len(classes))
    support = np.bincount(y_true, minlength=len(classes))
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        y_true, y_pred, labels=codes, average=None, zero_division=np.nan, sample_weight=weights
    )
    auc, average_precision = np.full((2, len(classes)), np.nan)
    for code in codes[(support > 0) & (support < len(y_true))]:
        is_positive, scores = y_true == code, probabilities[:, code]
        auc[code] = metrics.roc_auc_score(is_positive, scores, sample_weight=weights)
        average_precision[code] = metrics.average_precision_score(
            is_positive, scores, sample_weight=weights
        )
    return pd.DataFrame(
        {
            "class": classes,
            "rows": support,
            "predicted": np.bincount(y_pred, minlength=len(classes)),
            "recall": recall,
            "precision": precision,
            "F1": f1,
            "AUC": auc,
            "average precision": average_precision,
        }
    )
