"""Fitting each number's `NumericTransform`: its asinh constants and its knots."""

from dataclasses import replace

import numpy as np
import pandas as pd

from glassnet.preprocessing.numeric_transform import NumericTransform
from glassnet.preprocessing.preprocessor import Preprocessor
from glassnet.preprocessing.target_encoding import compute_linear_residuals
from glassnet.utils.arrays import FloatArray, IntArray

ASINH_WIDTH = 2.0
MAX_ROWS = 50_000
# Some segments are divided evenly among the numbers. As many again go where a linear fit is
# clearly worst: none on a small table, which they overfit, and fewer on a large one, for speed.
MAX_EVEN_SEGMENTS, ROWS_PER_SEGMENT = 48, 20
MIN_ROWS_FOR_EXTRA, LARGE_TABLE_ROWS, LARGE_TABLE_EXTRA_SEGMENTS = 600, 2000, 16
MAX_SEGMENTS_PER_NUMBER, BIN_COUNT = 12, 32
SIGNIFICANCE_Z = 2.0  # standard deviations of χ²


def fit_numeric_transforms(
    preprocessor: Preprocessor, frame: pd.DataFrame, y: FloatArray, with_segments: bool
) -> list[NumericTransform]:
    """Return a transform for each number that takes more than two values."""
    stride = len(frame) // MAX_ROWS + 1
    features, transforms, max_counts = preprocessor.encode(frame.iloc[::stride]).T, [], []
    for index in preprocessor.numeric_indices:
        z = features[index]
        if (distinct_count := len(np.unique(z))) > 2:
            low, centre, high = np.quantile(z, [0.16, 0.5, 0.84]).tolist()
            spread = (high - low) / 2 or float(z.std())
            transforms.append(NumericTransform(index, centre, ASINH_WIDTH * spread, []))
            max_counts.append(distinct_count - 1)
    if not (with_segments and transforms):
        return transforms
    total = min(MAX_EVEN_SEGMENTS, len(frame) // ROWS_PER_SEGMENT)
    counts = np.minimum(total // len(preprocessor.numeric_indices), max_counts)
    if len(frame) >= MIN_ROWS_FOR_EXTRA:
        scores = _score_nonlinearity(transforms, features, y[::stride])
        extra_count = total if len(frame) < LARGE_TABLE_ROWS else LARGE_TABLE_EXTRA_SEGMENTS
        limits = np.minimum(MAX_SEGMENTS_PER_NUMBER, max_counts)
        _allocate_segments(counts, extra_count, scores, limits)
    return [
        add_knots(transform, features[transform.feature_index], count)
        for transform, count in zip(transforms, counts, strict=True)
    ]


def fit_uniform_transforms(
    preprocessor: Preprocessor,
    frame: pd.DataFrame,
    total_count: int,
    min_count: int,
    max_count: int,
) -> list[NumericTransform]:
    """Return a transform for each number that takes more than two values. Each gets an equal part
    of `total_count` segments, between `min_count` and `max_count`."""
    frame, observed = frame.iloc[:: len(frame) // MAX_ROWS + 1], {}
    for index, encoder in zip(
        preprocessor.numeric_indices, preprocessor.number_encoders, strict=True
    ):
        z = (encoder.read(frame[encoder.column]) - encoder.offset) / encoder.scale
        if len(distinct := np.unique(z := z[~np.isnan(z)])) > 2:
            observed[index] = z, distinct
    count = int(np.clip(total_count // max(len(observed), 1), min_count, max_count))
    transforms = []
    for index, (z, distinct) in observed.items():
        low, centre, high = np.quantile(z, [0.1, 0.5, 0.9]).tolist()
        knots = distinct if len(distinct) <= count + 1 else _compute_knots(z, count)
        width = high - low or 2 * float(z.std())
        transforms.append(NumericTransform(index, centre, width, knots.tolist()))
    return transforms


def add_knots(transform: NumericTransform, z: FloatArray, segment_count: int) -> NumericTransform:
    knots = _compute_knots(z, segment_count)
    return replace(transform, knots=knots.tolist()) if len(knots) > 2 else transform


def _compute_knots(z: FloatArray, segment_count: int) -> FloatArray:
    quantiles = np.linspace(0, 1, segment_count + 1)
    knots: FloatArray = np.unique(np.quantile(z, quantiles, method="nearest"))
    return knots


def _score_nonlinearity(
    transforms: list[NumericTransform], features: FloatArray, y: FloatArray
) -> FloatArray:
    """Return, per number, the χ² of a linear fit's residuals over its bins, in excess of chance."""
    transformed = features.copy()
    for transform in transforms:
        transform.apply(transformed[transform.feature_index], transformed[:0])
    residuals = compute_linear_residuals(transformed.T, y).T
    variance, scores = residuals.var(axis=1).sum() + 1e-12, []
    for transform in transforms:
        z = features[transform.feature_index]
        bins = np.searchsorted(_compute_knots(z, BIN_COUNT)[:-1], z)
        sizes = np.maximum(np.bincount(bins), 1)
        between = sum((np.bincount(bins, values) ** 2 / sizes).sum() for values in residuals)
        scores.append(between / variance - len(sizes) - SIGNIFICANCE_Z * np.sqrt(2 * len(sizes)))
    return np.array(scores)


def _allocate_segments(
    counts: IntArray, extra_count: int, scores: FloatArray, max_counts: IntArray
) -> None:
    """Increment `counts` one at a time, where the score per segment is highest."""
    for _ in range(extra_count):
        priorities = scores / (counts + 1) * (counts < max_counts)
        counts[priorities.argmax()] += priorities.max() > 0
