"""The prior of one column's function, as eigenfunctions with variances.

A numeric column's prior is a linear trend plus a random walk over its knots; a categorical
column's is independent per category. The eigenfunctions are centred and orthonormal on the
training rows, so both the prior and the column's own Hessian are nearly diagonal in them.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from glassnet.models.additive.basis import Basis
from glassnet.models.additive.training_data import TrainingData
from glassnet.utils.arrays import FloatArray

# Above this, a main effect is one-hot, and pairs resolve only the most frequent categories.
MAX_DECOMPOSED_CATEGORIES = 64
# Prior standard deviations, relative to a trend's rise over the whole range.
CATEGORY_SCALE = 0.5
MISSING_SCALE = 0.5
# Weights of a step's length in value and in the fitted main effect, relative to that in rank.
VALUE_WEIGHT = 0.5
EFFECT_WEIGHT = 0.3
# The prior scale of a high-cardinality column's main effect as a direction in its pairs.
EFFECT_SCALE = 0.3


@dataclass(frozen=True, eq=False)
class Spectrum:
    functions: FloatArray  # [entries][rank]; sparse for a one-hot main effect
    variances: FloatArray  # [rank]
    # The log of each variance over the largest; 0 for categories, which have no smoothness.
    decay: FloatArray
    # Each function's mean square on the rows, over its interpolated squares' mean.
    lumping_ratios: FloatArray


def build_main_spectrum(data: TrainingData, column_index: int) -> Spectrum:
    size = data.bases[column_index].size
    if (data.bases[column_index].category_count or 0) <= MAX_DECOMPOSED_CATEGORIES:
        return build_spectrum(data, column_index)
    observed = np.unique(data.positions[column_index].lower)
    ones = np.ones(len(observed))
    functions = sparse.eye_array(size, format="csc")[:, observed]
    return Spectrum(functions, CATEGORY_SCALE**2 * ones, 0 * ones, ones)


def build_spectrum(
    data: TrainingData, column_index: int, effect: FloatArray | None = None
) -> Spectrum:
    """Decompose the prior; `effect` [outputs][entries] concentrates it where that varies."""
    basis, (lower, upper, fraction) = data.bases[column_index], data.positions[column_index]
    weights = data.weights / data.weights.sum()
    mass = np.bincount(lower, weights * (1 - fraction), basis.size)
    mass += np.bincount(upper, weights * fraction, basis.size)
    overlap = np.bincount(lower, weights * fraction * (1 - fraction), basis.size)[:-1]

    if basis.category_count is None:
        factor = _build_numeric_factor(basis, mass, effect)
    else:
        frequent = np.argsort(-mass, kind="stable")[: MAX_DECOMPOSED_CATEGORIES + 1]
        factor = CATEGORY_SCALE * (np.arange(basis.size)[:, None] == frequent)
    if effect is not None and (basis.category_count or 0) > MAX_DECOMPOSED_CATEGORIES:
        centred = effect - (effect @ mass)[:, None]
        if (norm := np.sqrt((centred**2 @ mass).sum())) > 0:
            factor = np.hstack([factor, EFFECT_SCALE / norm * centred.T])
    factor = (factor - mass @ factor) * (mass > 0)[:, None]
    # The Gram matrix of hat functions is diag(mass) minus a weighted graph Laplacian.
    steps = np.diff(factor, axis=0)
    variances, vectors = np.linalg.eigh((factor.T * mass) @ factor - (steps.T * overlap) @ steps)
    order = np.flatnonzero(variances > 1e-10 * max(variances[-1], 1e-6))[::-1]
    variances = variances[order]
    functions = factor @ vectors[:, order] / np.sqrt(variances)
    decay = np.log(variances / variances[:1]) * (basis.category_count is None)
    return Spectrum(functions, variances, decay, 1 / (mass @ functions**2))


def _build_numeric_factor(basis: Basis, mass: FloatArray, effect: FloatArray | None) -> FloatArray:
    """Return F [entries][...] such that F Fᵀ is the prior covariance."""
    knot_count = len(basis.knots)
    missing = MISSING_SCALE * np.eye(basis.size)[:, -1:]
    if knot_count == 1:
        return missing
    rank_steps = (mass[: knot_count - 1] + mass[1:knot_count]) / 2
    rank_steps /= rank_steps.sum()
    value_steps = np.diff(basis.knots) / np.ptp(basis.knots)
    lengths = (rank_steps + VALUE_WEIGHT * value_steps) / (1 + VALUE_WEIGHT)
    if effect is not None:
        effect_steps = np.linalg.norm(np.diff(effect[:, :knot_count]), axis=0)
        if effect_steps.any():
            lengths = lengths + EFFECT_WEIGHT * effect_steps / effect_steps.sum()
            lengths /= lengths.sum()
    ramps = np.tri(knot_count, knot_count - 1, -1)
    trends = ramps @ np.column_stack([rank_steps, value_steps])
    factor = np.hstack([trends, ramps * np.sqrt(lengths)])
    factor -= np.average(factor, axis=0, weights=mass[:knot_count])
    return np.hstack([np.vstack([factor, np.zeros(factor.shape[1])]), missing])
