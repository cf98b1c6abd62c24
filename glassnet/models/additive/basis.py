"""Input columns and their interpolation bases.

A basis has one entry per knot or category, then one for a missing value, then (categories only)
one for an unseen category. Each row's basis values are non-negative and sum to 1.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from glassnet.utils.arrays import FloatArray, IntArray

# The fraction of knots that is spaced by value instead of by rank, to resolve sparse tails.
UNIFORM_KNOT_FRACTION = 0.25


@dataclass(frozen=True, eq=False)
class CategoricalColumn:
    """Codes from 0 to `category_count` - 1, or `MISSING` (-1) or `UNSEEN` (-2)."""

    codes: IntArray
    category_count: int

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row_indices: IntArray | slice) -> CategoricalColumn:
        return CategoricalColumn(self.codes[row_indices], self.category_count)


type Column = FloatArray | CategoricalColumn


class Position(NamedTuple):
    """Each row has weight 1 - `fraction` on entry `lower` and `fraction` on entry `upper`."""

    lower: IntArray
    upper: IntArray
    fraction: FloatArray

    def interpolate(self, values: FloatArray, row_indices: slice = slice(None)) -> FloatArray:
        """Map `values` [...][entries] to [...][rows]."""
        start = values.take(self.lower[row_indices], axis=-1)
        step = values.take(self.upper[row_indices], axis=-1) - start
        step *= self.fraction[row_indices].astype(values.dtype, copy=False)
        return start + step


@dataclass(frozen=True, eq=False)
class Basis:
    """Hat functions at `knots`, or one-hot encoding if `category_count` is not None."""

    knots: FloatArray
    category_count: int | None = None

    @property
    def missing_index(self) -> int:
        return len(self.knots) if self.category_count is None else self.category_count

    @property
    def size(self) -> int:
        return self.missing_index + (1 if self.category_count is None else 2)

    def locate_rows(self, column: Column) -> Position:
        if isinstance(column, CategoricalColumn):
            codes = column.codes.astype(np.int32)
            indices = np.where(codes < 0, self.missing_index - 1 - codes, codes)
            return Position(indices, indices, np.zeros(len(codes)))
        coordinate = np.interp(column, self.knots, np.arange(len(self.knots)))
        coordinate[np.isnan(column)] = self.missing_index
        lower = coordinate.astype(np.int32)
        fraction = coordinate - lower
        return Position(lower, lower + (fraction > 0), fraction)

    def build_matrix(self, column: Column) -> FloatArray:
        """Return the dense basis matrix, [rows][entries]."""
        matrix: FloatArray = build_design([self.locate_rows(column)], [self.size]).toarray()
        return matrix


def build_basis(column: Column, weights: FloatArray, max_knot_count: int) -> Basis:
    """Choose knots among the observed values, so that every knot has training weight."""
    if isinstance(column, CategoricalColumn):
        return Basis(np.empty(0), column.category_count)
    is_finite = np.isfinite(column)
    values, inverse_indices = np.unique(column[is_finite], return_inverse=True)
    if len(values) <= max_knot_count:
        return Basis(values.astype(float) if len(values) else np.zeros(1))
    # The cap keeps a frequent value, such as zero, from consuming most of the quantiles.
    counts = np.bincount(inverse_indices, weights[is_finite])
    for _ in range(4):
        counts = np.minimum(counts, counts.sum() / max_knot_count)
    ranks = np.cumsum(counts) - counts / 2
    coordinate = (1 - UNIFORM_KNOT_FRACTION) * (ranks - ranks[0]) / (ranks[-1] - ranks[0])
    coordinate += UNIFORM_KNOT_FRACTION * (values - values[0]) / (values[-1] - values[0])
    indices = np.interp(np.linspace(0, 1, max_knot_count), coordinate, np.arange(len(values)))
    return Basis(values[np.unique(indices.round().astype(int))].astype(float))


def build_design(positions: list[Position], sizes: list[int]) -> sparse.csr_array:
    """Return the sparse row-wise tensor product of bases, [rows][cells in C order]."""
    row_count = len(positions[0].lower)
    corners = [(np.zeros(row_count, np.int32), np.ones(row_count))]
    for (lower, upper, fraction), size in zip(positions, sizes, strict=True):
        sides = [(lower, 1 - fraction)] + ([(upper, fraction)] if fraction.any() else [])
        corners = [(cell * size + i, weight * w) for cell, weight in corners for i, w in sides]
    indices, data = (np.stack(arrays, axis=1).ravel() for arrays in zip(*corners, strict=True))
    pointers = np.arange(row_count + 1, dtype=np.int32) * len(corners)
    return sparse.csr_array((data, indices, pointers), shape=(row_count, int(np.prod(sizes))))
