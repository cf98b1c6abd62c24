"""Training rows in a canonical form."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from glassnet.models.additive.basis import (
    Basis,
    CategoricalColumn,
    Column,
    Position,
    build_basis,
    build_design,
)
from glassnet.utils.arrays import FloatArray, IntArray

MIN_KNOT_COUNT, MAX_KNOT_COUNT = 16, 64
# Knots over all numeric columns; a wider table gets fewer per column.
TOTAL_KNOT_BUDGET = 6400


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Distinct rows in hash order, so that a leading slice is a pseudo-random sample."""

    bases: list[Basis]
    positions: list[Position]
    y: FloatArray  # [outputs][rows]
    weights: FloatArray
    group_indices: IntArray | None

    @property
    def row_count(self) -> int:
        return len(self.weights)

    def build_design(self, column_indices: Sequence[int]) -> sparse.csr_array:
        return build_design(
            [self.positions[index] for index in column_indices],
            [self.bases[index].size for index in column_indices],
        )


def prepare_data(
    columns: Sequence[Column],
    y: FloatArray,
    sample_weight: FloatArray | None,
    groups: IntArray | None,
) -> TrainingData:
    """Merge duplicate rows, so that neither row order nor weights against repeats changes a fit."""
    weights = np.ones(y.shape[1]) if sample_weight is None else sample_weight
    keys = [c.codes if isinstance(c, CategoricalColumn) else c for c in columns] + [*y]
    if groups is not None:
        groups = np.unique(groups, return_inverse=True)[1]
        keys.append(groups)

    kept = np.flatnonzero(weights)
    _, first, inverse = np.unique(_hash_rows(keys)[kept], return_index=True, return_inverse=True)
    rows, weights = kept[first], np.bincount(inverse, weights[kept]).astype(float)
    numeric_count = sum(not isinstance(column, CategoricalColumn) for column in columns)
    knot_count = np.clip(TOTAL_KNOT_BUDGET // max(numeric_count, 1), MIN_KNOT_COUNT, MAX_KNOT_COUNT)
    bases, positions = [], []
    for column in columns:
        column = column[rows]
        bases.append(build_basis(column, weights, int(knot_count)))
        positions.append(bases[-1].locate_rows(column))
    group_indices = None if groups is None else np.unique(groups[rows], return_inverse=True)[1]
    return TrainingData(bases, positions, y.take(rows, axis=1), weights, group_indices)


def _hash_rows(keys: Sequence[FloatArray | IntArray]) -> IntArray:
    """Return a 64-bit hash per row; a million rows collide with probability 3e-8."""
    hashes = np.zeros(len(keys[0]), np.uint64)
    for key in keys:
        # Adding 0.0 maps -0.0 to 0.0, and `where` gives every NaN the same bits.
        hashes ^= np.where(np.isnan(key), np.nan, key.astype(float) + 0.0).view(np.uint64)
        for _ in range(2):
            hashes ^= hashes >> np.uint64(32)
            hashes *= np.uint64(0x9E3779B97F4A7C15)
    return hashes
