"""The test behind every drift alarm: does a set of values hold the same share of two samples?

It is Fisher's exact test, so ties, rare values and small samples need no approximation. Weights and
groups enter through Kish's design effect, which shrinks the counts.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.stats import hypergeom

from glassnet.studies.monitor.samples import Sample
from glassnet.utils.arrays import BoolArray, FloatArray, IntArray

# A change matters from Cohen's h = 0.2, which is 50% to 60%, or 5% to 10%.
MIN_EFFECT_SIZE = 0.2
MIN_SHARE_DIFFERENCE = 0.02


@dataclass(frozen=True)
class ShareChange:
    description: str  # of the set, such as "at most 5" or "missing"
    reference_share: float
    new_share: float
    p_value: float

    @property
    def effect_size(self) -> float:
        """Cohen's h."""
        angles = 2 * np.arcsin(np.sqrt(np.clip([self.reference_share, self.new_share], 0, 1)))
        return float(abs(angles[1] - angles[0]))

    @property
    def is_large(self) -> bool:
        difference = abs(self.new_share - self.reference_share)
        return self.effect_size >= MIN_EFFECT_SIZE and difference >= MIN_SHARE_DIFFERENCE


@dataclass(frozen=True)
class BinnedSample:
    codes: IntArray  # each row's bin
    weights: FloatArray
    group_ids: IntArray | None = None

    @classmethod
    def from_sample(cls, sample: Sample, codes: IntArray | BoolArray) -> BinnedSample:
        return cls(codes.astype(np.intp, copy=False), sample.weights, sample.group_ids)

    def sum_weights(self, bin_count: int, power: int = 1) -> FloatArray:
        """Return each bin's sum of weight ** `power`, for weights scaled to a mean of 1."""
        weights = self.weights if power == 1 else self.weights**power
        return np.bincount(self.codes, weights, bin_count) / float(self.weights.mean()) ** power


def compare_shares(
    reference: BinnedSample,
    new: BinnedSample,
    sets: BoolArray,
    descriptions: list[str],
    variance_factor: float = 1.0,
) -> list[ShareChange]:
    """Return a two-sided test for each of `sets` [sets][bins].

    The sets must not depend on which sample a row belongs to.
    """
    bin_count, sizes = sets.shape[1], np.array([[len(reference.codes)], [len(new.codes)]])
    totals = np.array([sets @ sample.sum_weights(bin_count) for sample in (reference, new)])
    shares, pooled = (totals / sizes).clip(0, 1), totals.sum(axis=0) / sizes.sum()
    deviations = sets - pooled[:, None]
    squares = reference.sum_weights(bin_count, 2) + new.sum_weights(bin_count, 2)
    binomial_variance = np.maximum(sizes.sum() * pooled * (1 - pooled), 1e-6)
    design_effect = np.maximum(deviations**2 @ squares / binomial_variance, 1)
    design_effect *= variance_factor * _estimate_group_effect(reference, sets - shares[0, :, None])

    counts = np.maximum(np.rint(sizes / design_effect), 1)
    hits = np.rint(shares * counts)
    arguments = counts.sum(axis=0), hits.sum(axis=0), counts[1]
    # The lower tail of the sample with the smaller share is the one-sided p-value.
    is_increase = shares[1] > shares[0]
    tail = np.where(is_increase, hits[0], hits[1])
    tails = hypergeom.cdf(tail, *arguments[:2], np.where(is_increase, counts[0], counts[1]))
    return [
        ShareChange(description, float(before), float(after), min(2 * float(p_value), 1.0))
        for description, before, after, p_value in zip(descriptions, *shares, tails, strict=True)
    ]


def select_change(changes: list[ShareChange], correction: float) -> ShareChange:
    """Return the most significant large change or, if none is large, the most significant.

    Its p-value is multiplied by the number of `changes` (Bonferroni) and by `correction`.
    """
    best = min(changes, key=lambda c: (not c.is_large, c.p_value, -c.effect_size))
    p_value = min(best.p_value * len(changes) * correction, 1.0)
    return ShareChange(best.description, best.reference_share, best.new_share, p_value)


def _estimate_group_effect(sample: BinnedSample, deviations: FloatArray) -> float:
    """Return the largest ratio, over the sets, of cluster-robust to independent variance."""
    if sample.group_ids is None:
        return 1.0
    _, groups = np.unique(sample.group_ids, return_inverse=True)
    shape = (int(groups.max()) + 1, deviations.shape[1])
    sums = sparse.csr_array((sample.weights, (groups, sample.codes)), shape=shape)
    clustered = ((deviations @ (sums.T @ sums).toarray()) * deviations).sum(axis=1)
    independent = deviations**2 @ np.bincount(sample.codes, sample.weights**2, shape[1])
    # In a set that holds no row or all of them, both variances are rounding error.
    is_varying = independent > 1e-9 * float(sample.weights.min()) ** 2
    if not is_varying.any():  # nothing to estimate from, so assume identical rows in a group
        group_sizes = np.bincount(groups)
        return float(group_sizes @ group_sizes / len(groups))
    return float(np.max(clustered[is_varying] / independent[is_varying], initial=1.0))
