"""Conformal intervals, fitted to out-of-fold predictions."""

from collections.abc import Sequence

import numpy as np

from glassnet.losses import MIN_MEAN
from glassnet.models.calibration import Calibration
from glassnet.preprocessing.target import Target
from glassnet.utils.arrays import FloatArray, IntArray

ROWS_PER_BIN, MAX_BIN_COUNT = 120, 10
MIN_RELATIVE_SCALE = 0.05  # of the mean absolute residual


def fit_conformal_interval(
    target: Target, y: FloatArray, predictions: FloatArray, sample_weight: FloatArray | None = None
) -> Calibration:
    """With `sample_weight`, the coverage is a fraction of the total weight."""
    weights = np.ones(len(y)) if sample_weight is None else sample_weight
    if target.log:
        y, predictions = np.log(y), np.log(predictions)
    # The spread usually grows with the prediction, so it is measured per quantile bin.
    bin_count = int(np.clip(len(y) // ROWS_PER_BIN, 1, MAX_BIN_COUNT))
    bins = np.array_split(np.argsort(predictions, kind="stable"), bin_count)
    knots = np.array([np.median(predictions[indices]) for indices in bins])
    if target.loss.link == "log":
        ratios = _compute_quantiles(y / predictions.clip(MIN_MEAN), weights, bins)
        return Calibration(target, ratios, np.array([knots, np.ones(bin_count)]))
    residuals = np.abs(y - predictions)
    min_scale = MIN_RELATIVE_SCALE * np.average(residuals, weights=weights) or 1.0
    means = [np.average(residuals[indices], weights=weights[indices]) for indices in bins]
    scales = np.maximum(means, min_scale)
    scales /= np.interp(np.median(predictions), knots, scales)
    normalized = residuals / np.interp(predictions, knots, scales)
    (quantiles,) = _compute_quantiles(normalized, weights, [np.arange(len(y))])
    return Calibration(target, quantiles, np.array([knots, scales]))


def _compute_quantiles(
    values: FloatArray, weights: FloatArray, bins: Sequence[IntArray]
) -> FloatArray:
    """Return evenly spaced weighted quantiles [bins][count], where count is the mean effective
    sample size of a bin. For one bin and equal weights, they are the sorted values."""
    count = round(np.mean([weights[each].sum() ** 2 / (weights[each] ** 2).sum() for each in bins]))
    levels = (np.arange(count) + 0.5) / count
    quantiles = []
    for indices in bins:
        order = indices[np.argsort(values[indices])]
        cumulative = np.cumsum(weights[order])
        quantiles.append(values[order][cumulative.searchsorted(levels * cumulative[-1])])
    return np.array(quantiles)
