"""Holdout splits and cross-validation folds: random, stratified, grouped or chronological."""

from dataclasses import dataclass
from hashlib import blake2b
from typing import Literal

import numpy as np
import pandas as pd

from glassnet.utils.arrays import BoolArray, IntArray
from glassnet.utils.errors import GlassnetError
from glassnet.utils.seeds import create_rng

# Training indices and validation indices.
Fold = tuple[IntArray, IntArray]
DEFAULT_FOLD_COUNT = 5
MAX_CROSS_VALIDATION_ROWS = 5_000
VALIDATION_FRACTION = 0.2
MAX_VALIDATION_ROWS = 20_000
MIN_GROUPS_PER_CLASS = 5


@dataclass(frozen=True)
class Splitter:
    """A splitting strategy. `keys` holds each row's class, group or rank in time."""

    kind: Literal["random", "stratified", "group", "time"]
    keys: IntArray
    classes: IntArray | None = None  # with groups, each row's class if classes are to be balanced
    # With groups: draw rows as if ungrouped, then move each to its group's first row. For a few
    # small groups, this leaves all other rows where they would have been.
    follows_first_row: bool = False

    @classmethod
    def create_random(cls, row_count: int) -> Splitter:
        return cls("random", np.zeros(row_count, dtype=np.int64))

    def remove_groups(self) -> Splitter:
        if self.classes is None:
            return Splitter.create_random(len(self.keys))
        return Splitter("stratified", self.classes)

    def select_holdout(self, indices: IntArray, fraction: float, seed: int) -> BoolArray:
        """Return a mask of about `fraction` of `indices`: per class, by group, or the latest."""
        if self.follows_first_row:
            is_holdout = self.remove_groups().select_holdout(indices, fraction, seed)
            return is_holdout[get_first_rows(self.keys[indices])]
        offsets = self._compute_offsets(indices, seed)
        # Offset 0 is never held out, so every class keeps a training row.
        return offsets >= min(1 - fraction - 1e-9, offsets.max() or 1.0)

    def make_folds(
        self, indices: IntArray, fold_count: int | Literal["auto"], seed: int
    ) -> list[Fold]:
        """Return cross-validation folds. A `fold_count` of 1 gives one validation split."""
        if fold_count == "auto":
            fold_count = 1 if len(indices) > MAX_CROSS_VALIDATION_ROWS else DEFAULT_FOLD_COUNT
        if fold_count == 1:
            fraction = min(VALIDATION_FRACTION, MAX_VALIDATION_ROWS / len(indices))
            is_holdout = self.select_holdout(indices, fraction, seed)
            folds = [(indices[~is_holdout], indices[is_holdout])]
        elif self.kind == "time":
            block_indices = (self._compute_offsets(indices, seed) * (fold_count + 1)).astype(int)
            folds = [
                (indices[block_indices < k], indices[block_indices == k])
                for k in range(1, fold_count + 1)
            ]
        else:
            fold_indices = self._rank_units(indices, seed) % fold_count
            folds = [
                (indices[fold_indices != k], indices[fold_indices == k]) for k in range(fold_count)
            ]
        if usable := [
            (train, validation) for train, validation in folds if len(train) > 1 and len(validation)
        ]:
            return usable
        raise GlassnetError(
            f"The {len(indices):,} training rows cannot be divided for cross-validation "
            f"({self.kind}): they hold too few rows, groups or time points. Add rows, or change "
            "prepare.split."
        )

    def _rank_units(self, indices: IntArray, seed: int) -> IntArray:
        """Return the rank of each row's unit (row, group or time point) in assignment order."""
        if self.follows_first_row:
            return self.remove_groups()._rank_units(indices, seed)[
                get_first_rows(self.keys[indices])
            ]
        rng = create_rng(seed, "split")
        if self.kind in ("random", "stratified"):
            order = np.lexsort((rng.permutation(len(indices)), self.keys[indices]))
            return np.argsort(order)
        if self.kind == "time":
            return np.unique(self.keys[indices], return_inverse=True)[1]
        groups, group_keys = pd.factorize(self.keys[indices])
        ranks = rng.permutation(len(group_keys))
        if (strata := self._get_strata(indices)) is not None:
            group_strata = np.zeros(len(group_keys), dtype=np.int64)
            group_strata[groups] = strata
            ranks = np.argsort(np.lexsort((ranks, group_strata)))
        shuffled: IntArray = ranks[groups]
        return shuffled

    def _get_strata(self, indices: IntArray) -> IntArray | None:
        """Each row's class, or the rarest class in its group. None if classes are not balanced,
        or if there are too few groups to balance them."""
        if self.kind == "stratified":
            return self.keys[indices]
        if self.classes is None:
            return None
        classes, (groups, group_keys) = self.classes[indices], pd.factorize(self.keys[indices])
        rarity = np.argsort(np.argsort(-np.bincount(classes), kind="stable"))
        strata = np.zeros(len(group_keys), dtype=np.int64)
        np.maximum.at(strata, groups, rarity[classes])
        has_enough_groups = len(strata) >= MIN_GROUPS_PER_CLASS * len(np.unique(strata))
        return strata[groups] if has_enough_groups else None

    def _compute_offsets(self, indices: IntArray, seed: int) -> np.typing.NDArray[np.float64]:
        """Return the fraction of rows (of its class, if stratified) before each row's unit."""
        unit_ranks = self._rank_units(indices, seed)
        sizes = np.bincount(unit_ranks)
        preceding_counts = (np.cumsum(sizes) - sizes)[unit_ranks]
        if (classes := self._get_strata(indices)) is None:
            return preceding_counts / len(indices)
        sizes = np.bincount(classes)
        return (preceding_counts - (np.cumsum(sizes) - sizes)[classes]) / sizes[classes]


def get_first_rows(keys: IntArray) -> IntArray:
    """For each key, the index of its first occurrence."""
    _, first_rows, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first_rows[inverse]


def select_holdout_by_id(ids: pd.Series, fraction: float, seed: int) -> BoolArray:
    """Select by a hash of each id, so that adding rows never reassigns existing ones."""
    codes, texts = pd.factorize(ids)
    digests = b"".join(blake2b(f"{seed}:{text}".encode(), digest_size=8).digest() for text in texts)
    is_holdout: BoolArray = np.frombuffer(digests, "<u8")[codes] / 2.0**64 < fraction
    return is_holdout
