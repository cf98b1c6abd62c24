"""Checks for leakage, outliers, collinearity and duplicates. They affect nothing that is fitted."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassnet.data.columns import as_numbers, get_column_type
from glassnet.data.grouping import find_originals
from glassnet.preprocessing.dataset import Dataset
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.seeds import create_rng

MAX_CELLS, MAX_ROWS = 2_000_000, 5_000
LEAKAGE_THRESHOLD, STRONG_CORRELATION = 0.97, 0.95
OUTLIER_FACTOR = 20
MAX_DUPLICATE_FRACTION = 0.002  # of the test rows


@dataclass(frozen=True)
class DataDiagnostics:
    leakage_suspects: dict[str, float]  # the fraction of the target that each explains alone
    target_outliers: IntArray
    correlated_pairs: list[tuple[str, str, float]]  # the strongest first
    duplicate_rows: IntArray  # test rows that equal a training row
    has_excess_duplicates: bool


def compute_diagnostics(dataset: Dataset) -> DataDiagnostics:
    # Images are skipped: adjacent pixels are correlated by nature, and no single pixel leaks the
    # target.
    feature_names = [] if dataset.schema.image_shape else dataset.schema.feature_names
    sample_size = min(MAX_ROWS, MAX_CELLS // len(dataset.schema.feature_names))
    sample_indices = create_rng(dataset.schema.seed, "checks").permutation(dataset.train_indices)[
        :sample_size
    ]
    frame = dataset.frame[feature_names].iloc[sample_indices]
    numbers = {
        name: as_numbers(frame[name])
        for name in feature_names
        if get_column_type(frame[name]) != "category"
    }
    is_classification = dataset.target.loss.is_classification
    y = (
        dataset.y[sample_indices]
        if is_classification
        else pd.Series(dataset.y[sample_indices]).rank().to_numpy()
    )
    scores = {
        name: _compute_dependence_score(
            numbers.get(name, pd.factorize(frame[name])[0]), y, is_classification
        )
        for name in feature_names
    }
    duplicate_rows = _find_duplicate_test_rows(dataset)
    return DataDiagnostics(
        leakage_suspects={
            name: score for name, score in scores.items() if score >= LEAKAGE_THRESHOLD
        },
        target_outliers=np.empty(0, np.int64)
        if is_classification
        else _find_target_outliers(dataset.y, dataset.train_indices),
        correlated_pairs=_find_correlated_pairs(numbers),
        duplicate_rows=duplicate_rows,
        has_excess_duplicates=len(duplicate_rows)
        > MAX_DUPLICATE_FRACTION * len(dataset.test_indices),
    )


def _compute_dependence_score(
    keys: FloatArray | IntArray, y: FloatArray | IntArray, is_classification: bool
) -> float:
    """Return a nonparametric R² of `y` on `keys`, for rows in random order.

    If `keys` determines `y`, adjacent values of `y` differ much less once sorted by `keys`.
    """

    def compute_neighbor_error(values: FloatArray | IntArray) -> float:
        differences = np.diff(values)
        return float(np.mean(differences != 0 if is_classification else differences**2))

    baseline_error = compute_neighbor_error(y)
    return (
        1 - compute_neighbor_error(y[np.argsort(keys, kind="stable")]) / baseline_error
        if baseline_error
        else 0.0
    )


def _find_target_outliers(y: FloatArray, train_indices: IntArray) -> IntArray:
    low, median, high = np.quantile(y[train_indices], [0.05, 0.5, 0.95], method="nearest")
    margin = OUTLIER_FACTOR * (high - low) or np.inf
    # If typical values are far from zero, as prices are, a value near zero is a placeholder.
    is_placeholder = (low > median / 5 > 0) & (y < low / OUTLIER_FACTOR) & ((y > 0) | (y % 1 == 0))
    return np.flatnonzero(is_placeholder | (y < low - margin) | (y > high + margin))


def _find_correlated_pairs(numbers: dict[str, FloatArray]) -> list[tuple[str, str, float]]:
    if len(numbers) < 2:
        return []
    names, feature_values = list(numbers), np.ma.masked_invalid(list(numbers.values()))
    centred = (feature_values - feature_values.mean(axis=1, keepdims=True)).filled(0.0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-300
    correlations = np.triu(centred @ centred.T, 1)
    pairs = np.argwhere(np.abs(correlations) >= STRONG_CORRELATION).tolist()
    correlated_pairs = [(names[a], names[b], float(correlations[a, b])) for a, b in pairs]
    return sorted(correlated_pairs, key=lambda pair: -round(abs(pair[2]), 6))


def _find_duplicate_test_rows(dataset: Dataset) -> IntArray:
    """Return the test rows that an explicit prepare.split separated from their duplicates."""
    if not len(dataset.test_indices):
        return np.empty(0, np.int64)
    originals = find_originals(
        dataset.frame, [dataset.target.column, *dataset.schema.feature_names]
    )
    return np.flatnonzero(dataset.is_test & np.isin(originals, originals[~dataset.is_test]))
