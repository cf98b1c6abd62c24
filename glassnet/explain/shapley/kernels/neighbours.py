"""Select and weight each foreground row's nearest background rows, for the empirical approach."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from glassnet.explain.shapley.imputers.base import split_blocks
from glassnet.utils.arrays import BoolArray, FloatArray, IntArray

TIE_TOLERANCE = 1e-10
MIN_LOG_WEIGHT = -100.0  # a log weight; exp is slow where it underflows
SINGLE_ROUNDING = 1e-6  # bounds the relative error of a log weight in single precision


@dataclass(frozen=True)
class Neighbours:
    """The neighbours of several foreground rows, concatenated as in a CSR matrix."""

    starts: IntArray
    ends: IntArray
    background_indices: IntArray
    weights: FloatArray

    @property
    def effective_number(self) -> FloatArray:
        return self._sum_segments(self.weights) ** 2 / self._sum_segments(self.weights**2)

    def average_predictions(
        self, predict: Callable[[IntArray, IntArray], FloatArray], block_size: int
    ) -> FloatArray:
        """Return weighted mean predictions [...][rows]. For each block, `predict` gets the
        number of neighbours per row and their background indices."""
        totals = []
        for block in split_blocks(len(self.background_indices), block_size):
            starts = np.maximum(self.starts - block.start, 0)
            counts = np.maximum(np.minimum(self.ends, block.stop) - block.start - starts, 0)
            weighted = predict(counts, self.background_indices[block]) * self.weights[block]
            totals.append(np.zeros((*weighted.shape[:-1], len(counts))))
            totals[-1][..., counts > 0] = np.add.reduceat(weighted, starts[counts > 0], axis=-1)
        return sum(totals) / self._sum_segments(self.weights)

    def _sum_segments(self, values: FloatArray) -> FloatArray:
        return np.add.reduceat(values, self.starts)


def find_neighbours(
    log_weights: FloatArray, scratch: FloatArray, samples: int, eta: float
) -> Neighbours:
    """Keep the largest weights, up to the fraction `eta` of the total and at most `samples` rows.

    `log_weights` is [rows][background] and is overwritten, as is the float32 array `scratch` of the
    same shape. The cutoff is found in single precision, and ties at it are resolved in double.
    """
    row_count, background_size = log_weights.shape
    max_log_weights = log_weights.max(axis=1)
    log_weights -= max_log_weights[:, None]
    np.copyto(scratch, log_weights, casting="same_kind")
    neighbour_counts, rough_cutoff = _find_cutoff(scratch, samples, eta)
    tie_tolerance = TIE_TOLERANCE * (1 + np.abs(max_log_weights + rough_cutoff))
    margin = tie_tolerance - SINGLE_ROUNDING * rough_cutoff
    flat_indices = _find_nonzero(log_weights >= (rough_cutoff - margin)[:, None])
    row_offsets = np.arange(row_count + 1) * background_size
    bounds = flat_indices.searchsorted(row_offsets)
    sizes, kept = bounds[1:] - bounds[:-1], log_weights.take(flat_indices)
    weights = np.exp(kept)
    if (surplus := sizes - neighbour_counts).any():
        candidates = np.flatnonzero(kept <= (rough_cutoff + margin).repeat(sizes))
        counts = np.diff(candidates.searchsorted(bounds))
        weights[candidates] *= _resolve_ties(kept[candidates], counts, surplus, tie_tolerance)
    flat_indices -= row_offsets[:-1].repeat(sizes)
    return Neighbours(bounds[:-1], bounds[1:], flat_indices, weights)


def _find_cutoff(log_weights: FloatArray, samples: int, eta: float) -> tuple[IntArray, FloatArray]:
    """Return each row's number of neighbours, and the log weight of the last one."""
    # The bit patterns of non-positive floats grow with magnitude, and integers sort twice as fast.
    log_weights.view(np.uint32).partition(samples - 1, axis=1)
    top = log_weights[:, :samples].copy()
    neighbour_counts, cutoff = np.full(len(top), samples), top[:, -1].astype(np.float64)
    if eta < 1:
        weights = np.exp(log_weights, out=log_weights)
        within, beyond = _sum_rows(weights[:, :samples]), _sum_rows(weights[:, samples:])
        # Only rows that reach the fraction `eta` within `samples` neighbours need sorting.
        uncapped_rows = np.flatnonzero(within >= eta * (within + beyond))
        ranked = (
            np.sort(top[uncapped_rows].view(np.uint32), axis=1).view(np.float32).astype(np.float64)
        )
        cumulative = np.exp(np.maximum(ranked, MIN_LOG_WEIGHT)).cumsum(axis=1)
        required = eta * (cumulative[:, -1:] + beyond[uncapped_rows, None])
        last = (cumulative[:, :-1] < required).sum(axis=1)
        neighbour_counts[uncapped_rows], cutoff[uncapped_rows] = (
            last + 1,
            ranked[np.arange(len(uncapped_rows)), last],
        )
    return neighbour_counts, cutoff


def _resolve_ties(
    candidates: FloatArray, counts: IntArray, surplus: IntArray, tie_tolerance: FloatArray
) -> FloatArray:
    """Return weight multipliers for each row's `counts` candidates near the cutoff. The lowest
    `surplus` are dropped. Ties at the cutoff get equal fractions, so their order is
    irrelevant."""
    starts, row_indices = counts.cumsum() - counts, np.arange(len(counts)).repeat(counts)
    cutoff = candidates[np.lexsort((candidates, row_indices))[starts + surplus]]
    is_in, is_above = (
        candidates >= (cutoff - tie_tolerance)[row_indices],
        candidates > (cutoff + tie_tolerance)[row_indices],
    )
    inside, above = (np.add.reduceat(mask, starts, dtype=np.int64) for mask in (is_in, is_above))
    tie_fraction = (counts - surplus - above) / (inside - above)
    multipliers: FloatArray = np.where(is_above, 1, is_in * tie_fraction[row_indices])
    return multipliers


def _sum_rows(values: FloatArray) -> FloatArray:
    sums: FloatArray = np.einsum("ij->i", values)  # three times as fast as `sum`
    return sums


def _find_nonzero(mask: BoolArray) -> IntArray:
    """Equivalent to `np.flatnonzero`, which is three times slower at a density near 5%."""
    packed = np.packbits(mask)
    nonzero_bytes = packed.astype(bool).nonzero()[0]
    bits = np.unpackbits(packed.take(nonzero_bytes)).view(bool).nonzero()[0]
    positions: IntArray = (8 * nonzero_bytes).take(bits >> 3) + (bits & 7)
    return positions
