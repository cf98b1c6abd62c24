"""The points of the ROC, precision-recall and calibration curves."""

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve, roc_curve

from glassnet.preprocessing.target import Target
from glassnet.utils.arrays import BoolArray, FloatArray, IntArray

MAX_CURVES, MAX_POINTS = 10, 200
MIN_BIN_SIZE = 12


def compute_class_curves(
    target: Target, y_true: IntArray, probabilities: FloatArray, weights: FloatArray | None = None
) -> pd.DataFrame:
    """Columns curve, class, x and y: for the positive class, or for each of the most frequent
    classes against the rest. Empty if the rows hold only one class."""
    assert target.classes is not None
    sizes = np.bincount(y_true, minlength=len(target.classes))
    if np.count_nonzero(sizes) < 2:
        return pd.DataFrame(columns=["curve", "class", "x", "y"])
    frequent_codes = np.sort(np.argsort(-sizes, kind="stable")[:MAX_CURVES])
    codes = (
        frequent_codes[sizes[frequent_codes] > 0] if target.positive is None else [target.positive]
    )
    parts = []
    for code in codes:
        name = target.classes[code]
        is_positive, scores = y_true == code, probabilities[:, code]
        false_positive_rate, recall, _ = roc_curve(
            is_positive, scores, sample_weight=weights, drop_intermediate=False
        )
        parts.append(_build_curve_table("roc", name, false_positive_rate, recall))
        precision, recall, _ = precision_recall_curve(is_positive, scores, sample_weight=weights)
        precision[-1] = precision[-2]  # undefined at recall 0, where scikit-learn returns 1
        parts.append(_build_curve_table("precision", name, recall[::-1], precision[::-1]))
    if target.positive is None:
        name, confidences = "likeliest class", probabilities.max(axis=1)
        is_event = probabilities.argmax(axis=1) == y_true
    else:
        confidences, is_event = probabilities[:, target.positive], y_true == target.positive
    x, y = compute_calibration_curve(is_event, confidences, weights)
    parts.append(pd.DataFrame({"curve": "calibration", "class": name, "x": x, "y": y}))
    return pd.concat(parts, ignore_index=True)


def compute_calibration_curve(
    is_event: BoolArray, probability: FloatArray, weights: FloatArray | None = None
) -> tuple[FloatArray, FloatArray]:
    """Return the mean probability and observed frequency by bin. Bins have equal width, since a
    rare class puts nearly all rows at one end, and are merged until each has MIN_BIN_SIZE rows."""
    low, high = probability.min(), probability.max()
    uniform_bins = np.linspace(low, high, 11)[1:-1].searchsorted(probability)
    min_size = min(MIN_BIN_SIZE, max(len(is_event) // 2, 1))
    counts, ends, size = np.bincount(uniform_bins), [], 0
    for index, count in enumerate(counts.tolist()):
        size += count
        if size >= min_size and counts[index + 1 :].sum() >= min_size:
            ends.append(index)
            size = 0
    bins = np.searchsorted(ends, uniform_bins)
    weights = np.ones(len(bins)) if weights is None else weights
    sizes = np.bincount(bins, weights)
    return np.bincount(bins, weights * probability) / sizes, np.bincount(
        bins, weights * is_event
    ) / sizes


def downsample_curve(x: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Keep MAX_POINTS points evenly spaced by arc length, which preserves steep segments."""
    if len(x) > MAX_POINTS:
        arc_lengths = np.append(0, np.cumsum(np.abs(np.diff(x)) + np.abs(np.diff(y))))
        indices = np.unique(arc_lengths.searchsorted(np.linspace(0, arc_lengths[-1], MAX_POINTS)))
        x, y = x[indices], y[indices]
    return x, y


def _build_curve_table(curve: str, name: str, x: FloatArray, y: FloatArray) -> pd.DataFrame:
    x, y = downsample_curve(x, y)
    return pd.DataFrame({"curve": curve, "class": name, "x": x, "y": y})
