"""Cluster-robust standard errors, and significance tests between two models."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import ndtr, stdtrit

from glassnet.preprocessing.dataset import Dataset
from glassnet.utils.arrays import FloatArray, IntArray

MIN_CLUSTERS = 10
# Critical values of the normal distribution. Selection biases the best network's cross-validated
# error downward; SELECTION_Z keeps the false positive rate under 5% with twenty candidates.
TEST_Z, SELECTION_Z = 1.96, 3.0
Significance = Literal["better", "worse", "unclear"]


@dataclass(frozen=True)
class Estimate:
    value: float
    standard_error: float | None  # None if there is only one cluster
    cluster_count: int  # independent rows, groups or time blocks
    z: float = TEST_Z

    @property
    def half_width(self) -> float | None:
        """Half the width of the confidence interval; None with fewer than MIN_CLUSTERS."""
        if self.standard_error is None or self.cluster_count < MIN_CLUSTERS:
            return None
        return self.standard_error * float(stdtrit(self.cluster_count - 1, ndtr(self.z)))

    def scale_by(self, factor: float) -> Estimate:
        error = None if self.standard_error is None else self.standard_error * factor
        return replace(self, value=self.value * factor, standard_error=error)


def get_cluster_ids(dataset: Dataset, indices: IntArray) -> IntArray:
    """Return ids of clusters whose errors are taken as independent: a row with its repeats, a
    group, or one of √n time blocks."""
    kind = dataset.schema.split
    keys = dataset.split_keys[indices] if kind in ("group", "time") else indices
    if kind == "time":
        block_count = max(int(len(indices) ** 0.5), 2 * MIN_CLUSTERS)
        keys = np.sort(keys).searchsorted(keys) * block_count // len(indices)
    return np.unique(keys, return_inverse=True)[1]


def estimate_mean(
    values: FloatArray, cluster_ids: IntArray, weights: FloatArray | None = None
) -> Estimate:
    """Return the mean with its cluster-robust standard error; s / √n for singleton clusters."""
    mean = float(np.average(values, weights=weights))
    relative_weights = 1.0 if weights is None else weights / weights.mean()
    sums = np.bincount(cluster_ids, (values - mean) * relative_weights)
    count = len(sums)
    if count < 2:
        return Estimate(mean, None, count)
    return Estimate(mean, float(np.sqrt(sums @ sums * count / (count - 1))) / len(values), count)


def estimate_error(
    losses: FloatArray, cluster_ids: IntArray, is_root: bool, weights: FloatArray | None = None
) -> Estimate:
    """Return the mean loss or, if `is_root`, its square root, by the delta method."""
    mean = estimate_mean(losses, cluster_ids, weights)
    if not is_root or mean.value == 0:
        return mean
    scaled = mean.scale_by(0.5 / mean.value**0.5)
    return Estimate(mean.value**0.5, scaled.standard_error, mean.cluster_count)


def estimate_paired_difference(
    losses: FloatArray,
    reference_losses: FloatArray,
    cluster_ids: IntArray,
    is_root: bool,
    weights: FloatArray | None = None,
) -> Estimate:
    """Return the error minus the reference's. Pairing removes the variance between rows."""
    difference = estimate_mean(losses - reference_losses, cluster_ids, weights)
    if not is_root:
        return difference
    total = sum(
        float(np.average(each, weights=weights)) ** 0.5 for each in (losses, reference_losses)
    )
    # √a − √b = (a − b) / (√a + √b)
    return difference.scale_by(1 / total) if total else difference


def compare_models(differences: list[Estimate], min_difference: float) -> Significance:
    """The result is significant if all `differences` have the same sign, and at least one exceeds
    both its half-width and `min_difference`."""
    is_significant = any(
        d.half_width is not None and abs(d.value) > max(d.half_width, min_difference)
        for d in differences
    )
    if is_significant and all(d.value < 0 for d in differences):
        return "better"
    return "worse" if is_significant and all(d.value > 0 for d in differences) else "unclear"
