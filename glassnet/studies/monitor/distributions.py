"""Comparing one variable's distribution in two samples, as a list of share tests."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassnet.data.columns import FLOAT32_TOLERANCE
from glassnet.studies.monitor.samples import Sample
from glassnet.studies.monitor.shares import BinnedSample, ShareChange, compare_shares
from glassnet.utils.arrays import BoolArray, FloatArray, IntArray
from glassnet.utils.formatting import format_number

QUANTILES = np.array([0.01, 0.025, *np.linspace(0.05, 0.95, 19), 0.975, 0.99])
MAX_QUANTILE_ROWS = 50_000
MAX_TESTED_LEVELS = 30
# The count of singletons, which estimates the unseen share, varies more than a binomial count.
SINGLETON_VARIANCE_FACTOR = 2.0


@dataclass(frozen=True)
class Levels:
    """A category column of two samples, coded alike. The last code means missing."""

    names: list[str]  # those of the reference come first
    known_count: int
    reference_codes: IntArray
    new_codes: IntArray

    @classmethod
    def from_columns(cls, reference: pd.Series, new: pd.Series) -> Levels:
        """The reader has already given both columns' levels the same spelling."""
        (codes, known), (new_codes, observed) = pd.factorize(reference), pd.factorize(new)
        known, observed = known.astype("str"), observed.astype("str")
        names = known.append(observed[~observed.isin(known)])
        new_codes = np.append(names.get_indexer(observed), len(names))[new_codes]
        return cls(names.tolist(), len(known), codes % (len(names) + 1), new_codes)

    @property
    def is_unseen(self) -> BoolArray:
        return (self.new_codes >= self.known_count) & (self.new_codes < len(self.names))


def compare_flags(
    reference: Sample,
    new: Sample,
    flags: tuple[BoolArray, BoolArray],
    description: str,
    variance_factor: float = 1.0,
) -> ShareChange:
    """Test the share of flagged rows. `flags` holds a mask for each sample."""
    before, after = map(BinnedSample.from_sample, (reference, new), flags, strict=True)
    sets = np.array([[False, True]])
    return compare_shares(before, after, sets, [description], variance_factor)[0]


def compare_numbers(
    reference: Sample, new: Sample, values: tuple[FloatArray, FloatArray]
) -> list[ShareChange]:
    """Test the share of the non-missing values up to each quantile of the pooled samples."""
    is_present = [~np.isnan(column) for column in values]
    if not all(mask.any() for mask in is_present):
        return []
    pooled = np.concatenate([v[mask] for v, mask in zip(values, is_present, strict=True)])
    pooled = pooled[:: 1 + len(pooled) // MAX_QUANTILE_ROWS]
    cuts = np.unique(np.quantile(pooled, QUANTILES, method="lower"))
    # A tie that was stored as float32 must stay on its side of a cut.
    edges = np.maximum.accumulate(cuts + FLOAT32_TOLERANCE * np.abs(cuts))
    reference_bins, new_bins = (
        _select_binned(sample, edges.searchsorted(column), mask)
        for sample, column, mask in zip((reference, new), values, is_present, strict=True)
    )
    sets = np.tri(len(cuts), len(cuts) + 1, dtype=bool)
    descriptions = [f"at most {format_number(cut)}" for cut in cuts]
    return compare_shares(reference_bins, new_bins, sets, descriptions)


def compare_levels(
    reference: Sample, new: Sample, levels: Levels, rng: np.random.Generator
) -> list[ShareChange]:
    """Test each frequent level, the unseen levels, and the levels that became more frequent."""
    codes, missing_code = (levels.reference_codes, levels.new_codes), len(levels.names)
    counts = np.bincount(np.concatenate(codes), minlength=missing_code + 1)[:-1]
    frequent = np.argsort(-counts, kind="stable")[:MAX_TESTED_LEVELS]
    if not len(frequent):
        return []
    bin_by_code = np.full(missing_code + 1, len(frequent))
    bin_by_code[frequent] = np.arange(len(frequent))
    changes = compare_shares(
        BinnedSample.from_sample(reference, bin_by_code[codes[0]]),
        BinnedSample.from_sample(new, bin_by_code[codes[1]]),
        np.eye(len(frequent), len(frequent) + 1, dtype=bool),
        [f'"{levels.names[code]}"' for code in frequent],
    )
    one_sided = [_compare_unseen_levels(reference, new, levels)]
    # Rows of one group would fall in both halves, and the new rows' groups are not known.
    if missing_code > 2 and reference.group_ids is None and min(len(reference), len(new)) >= 20:
        one_sided.append(_compare_grown_levels(reference, new, levels, rng))
    return changes + [each for each in one_sided if each.new_share > each.reference_share]


def _compare_unseen_levels(reference: Sample, new: Sample, levels: Levels) -> ShareChange:
    """Compare the share of unseen levels with its Good-Turing estimate: the share of reference
    rows whose level occurs in no other row or group."""
    codes = distinct = levels.reference_codes
    if reference.group_ids is not None:
        pairs = pd.DataFrame({"code": codes, "group": reference.group_ids})
        distinct = pairs.drop_duplicates()["code"].to_numpy()
    is_singleton = (np.bincount(distinct)[codes] == 1) & (codes < len(levels.names))
    flags = (is_singleton, levels.is_unseen)
    return compare_flags(reference, new, flags, "a new level", SINGLETON_VARIANCE_FACTOR)


def _compare_grown_levels(
    reference: Sample, new: Sample, levels: Levels, rng: np.random.Generator
) -> ShareChange:
    """Find a change that is spread over many rare levels. Half of the rows select the levels
    that grew, and the other half test them, so the selection does not bias the test."""
    samples, codes = (reference, new), (levels.reference_codes, levels.new_codes)
    is_tested = [rng.permutation(len(sample)) % 2 == 0 for sample in samples]
    before, after = (
        _select_binned(sample, column, ~mask).sum_weights(len(levels.names) + 1) / (~mask).sum()
        for sample, column, mask in zip(samples, codes, is_tested, strict=True)
    )
    has_grown = (after > before).astype(np.intp)
    reference_bins, new_bins = (
        _select_binned(sample, has_grown[column], mask)
        for sample, column, mask in zip(samples, codes, is_tested, strict=True)
    )
    description = "a level that grew"
    return compare_shares(reference_bins, new_bins, np.array([[False, True]]), [description])[0]


def _select_binned(sample: Sample, codes: IntArray, mask: BoolArray) -> BinnedSample:
    if mask.all():
        return BinnedSample.from_sample(sample, codes)
    group_ids = None if sample.group_ids is None else sample.group_ids[mask]
    return BinnedSample(codes[mask], sample.weights[mask], group_ids)
