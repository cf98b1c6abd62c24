"""Validation rows inside one fit: for early stopping, target encoding and ensemble weights."""

from dataclasses import dataclass

import numpy as np

from glassnet.utils.arrays import BoolArray, IntArray


@dataclass(frozen=True)
class ValidationSplitter:
    """Divides a fit's rows so that a group, or a point in time, is never on both sides."""

    row_count: int
    class_codes: IntArray | None = None  # every class keeps a training row
    group_ids: IntArray | None = None  # None if the rows are independent
    is_time_ordered: bool = False  # `group_ids` are ranks in time

    def select_rows(self, indices: IntArray) -> ValidationSplitter:
        class_codes, group_ids = (
            None if values is None else values[indices]
            for values in (self.class_codes, self.group_ids)
        )
        return ValidationSplitter(len(indices), class_codes, group_ids, self.is_time_ordered)

    def split(self, rng: np.random.Generator, validation_count: int) -> tuple[IntArray, IntArray]:
        """Return training indices, and about `validation_count` others: random rows, whole groups
        or the latest rows. The validation indices are empty if no row can be spared."""
        ranks = self._rank_units(rng)
        order = np.argsort(ranks, kind="stable")
        ranks = ranks[order]
        is_eligible = ~self._find_required_rows(order, ranks)
        # A unit is taken whole if it starts within the count.
        rows_before = (is_eligible.cumsum() - is_eligible)[ranks.searchsorted(ranks)]
        is_validation = is_eligible & (rows_before < validation_count)
        return order[~is_validation], order[is_validation]

    def assign_folds(self, rng: np.random.Generator, fold_count: int) -> IntArray:
        """Return each row's fold: at random, by whole groups, or in contiguous spans of time."""
        if self.group_ids is None:
            return rng.permutation(self.row_count) % fold_count
        ranks = self._rank_units(rng)
        if self.is_time_ordered:
            return np.sort(ranks).searchsorted(ranks) * fold_count // self.row_count
        return ranks % fold_count

    def _rank_units(self, rng: np.random.Generator) -> IntArray:
        """Rank each row's unit (the row itself, or its group). Low ranks are validated first."""
        if self.group_ids is None:
            return np.argsort(rng.permutation(self.row_count))
        ids, codes = np.unique(self.group_ids, return_inverse=True)
        ranks = np.arange(len(ids))[::-1] if self.is_time_ordered else rng.permutation(len(ids))
        return ranks[codes]

    def _find_required_rows(self, order: IntArray, ranks: IntArray) -> BoolArray:
        """Mask, along `order`, the last unit of each class."""
        last_ranks = ranks[-1:]
        if self.class_codes is not None:
            last_ranks = ranks[::-1][np.unique(self.class_codes[order[::-1]], return_index=True)[1]]
        return np.isin(ranks, last_ranks)
