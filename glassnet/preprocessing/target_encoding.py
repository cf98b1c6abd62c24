"""Target encoding: a high-cardinality category as one number per output.

A category's value is its mean residual after a linear fit on the other features, shrunk toward
zero as in a random-effects model. It reads the target, so it is fitted inside each fit, and the
training rows get cross-fitted values: otherwise a network would rely on a leaked target.

A category that also has a one-hot feature is encoded from the preceding folds only. Given the
category's overall mean, which that feature supplies, the mean of all other folds would reveal the
mean of the row's own.
"""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import pandas as pd

from glassnet.data.columns import encode_categories
from glassnet.data.fit_data import FitData
from glassnet.preprocessing.column_encoders import CategoryEncoder
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.serialization import omitted_if, stored_as

FOLD_COUNT = 10
MAX_OUTPUTS = 10


@dataclass(frozen=True)
class TargetEncoder:
    column: str
    categories: Annotated[list[str], stored_as("levels")]
    values: list[list[float]]  # [outputs][categories]
    # If set, `values` has a last entry: log(1 + each category's row count).
    has_log_counts: Annotated[bool, omitted_if(False)] = False

    @property
    def names(self) -> list[str]:
        count = len(self.values) - self.has_log_counts
        suffixes = [f" {k + 1}" for k in range(count)] if count > 1 else [""]
        names = [f"{self.column}, target encoding{suffix}" for suffix in suffixes]
        return names + [f"{self.column}, log count"] * self.has_log_counts

    def transform(self, column: pd.Series) -> FloatArray:
        # Missing and unseen values have negative codes, which index the padded zeros.
        return np.pad(self.values, [(0, 0), (0, 2)])[:, encode_categories(column, self.categories)]


def fit_target_encoders(
    encoders: list[CategoryEncoder], data: FitData, features: FloatArray, y: FloatArray, seed: int
) -> list[tuple[TargetEncoder, FloatArray]]:
    """Return each column's encoder, and the training rows' cross-fitted values [outputs][rows]."""
    frequent_outputs = np.sort(np.argsort(-y.mean(axis=0), kind="stable")[:MAX_OUTPUTS])
    residuals = compute_linear_residuals(features, y[:, frequent_outputs]).T
    folds = data.splitter.assign_folds(np.random.default_rng(seed), FOLD_COUNT)
    weights = np.ones(len(data)) if data.sample_weight is None else data.sample_weight
    weights, fitted = weights / weights.mean(), []
    for encoder in encoders:
        count = len(encoder.categories)
        codes = encode_categories(data.X[encoder.column], encoder.categories) % (count + 2)
        one_hot = set(encoder.one_hot_categories)
        is_one_hot = np.isin(codes, [i for i, c in enumerate(encoder.categories) if c in one_hot])
        cross_fitted = np.empty_like(residuals)
        for fold in range(FOLD_COUNT):
            in_fold, is_used = folds == fold, np.where(is_one_hot, folds < fold, folds != fold)
            means = _compute_shrunken_means(
                codes[is_used], residuals[:, is_used], weights[is_used], count
            )
            cross_fitted[:, in_fold] = means[:, codes[in_fold]]
        values = _compute_shrunken_means(codes, residuals, weights, count)[:, :count].tolist()
        fitted.append((TargetEncoder(encoder.column, encoder.categories, values), cross_fitted))
    return fitted


def add_log_counts(
    encoder: TargetEncoder, cross_fitted: FloatArray, data: FitData
) -> tuple[TargetEncoder, FloatArray]:
    """Append each category's log count. A training row does not count itself, or its group, just
    as a new row is not among those counted."""
    codes = encode_categories(data.X[encoder.column], encoder.categories)
    counts = np.bincount(codes[codes >= 0], minlength=len(encoder.categories))
    own_counts: int | IntArray = 1
    if data.group_ids is not None:
        cells = np.column_stack([codes, data.group_ids])
        _, inverse, sizes = np.unique(cells, axis=0, return_inverse=True, return_counts=True)
        own_counts = sizes[inverse]
    other_counts = np.where(codes >= 0, counts[codes.clip(0)] - own_counts, 0)
    values = [*encoder.values, np.log1p(counts).tolist()]
    encoder = replace(encoder, values=values, has_log_counts=True)
    return encoder, np.vstack([cross_fitted, np.log1p(other_counts)])


def compute_linear_residuals(features: FloatArray, y: FloatArray) -> FloatArray:
    x, y = features - features.mean(axis=0), y - y.mean(axis=0)
    gram = x.T @ x
    # A strong ridge penalty, so that a wide table does not fit its own noise.
    ridge = np.diag(gram.diagonal() * x.shape[1] / len(x) + 1e-9)
    residuals: FloatArray = y - x @ np.linalg.solve(gram + ridge, x.T @ y)
    return residuals


def _compute_shrunken_means(
    codes: IntArray, residuals: FloatArray, weights: FloatArray, category_count: int
) -> FloatArray:
    """Return [outputs][categories + 2], as in a one-way random-effects model."""
    sizes = np.bincount(codes, weights, category_count + 2)
    sums = np.array(
        [np.bincount(codes, weights * values, category_count + 2) for values in residuals]
    )
    explained = (sums**2 / np.maximum(sizes, 1e-12)).sum(axis=1, keepdims=True)
    total, observed_count = (
        (weights * residuals**2).sum(axis=1, keepdims=True),
        np.count_nonzero(sizes),
    )
    within = (total - explained) / max(len(codes) - observed_count, 1) + 1e-12
    between = np.maximum((explained - observed_count * within) / max(len(codes), 1), within / 100)
    means: FloatArray = sums / (sizes + within / between)
    means[:, category_count:] = 0
    return means
