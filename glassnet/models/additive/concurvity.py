"""Concurvity: how much of one term another term could reproduce."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import eye_array
from scipy.sparse.linalg import spsolve

from glassnet.models.additive.basis import Column, build_design
from glassnet.models.additive.terms import AdditiveTerms
from glassnet.utils.arrays import FloatArray

RIDGE = 1e-9


def compute_concurvity(
    model: AdditiveTerms, columns: Sequence[Column], indices: Sequence[int], weights: FloatArray
) -> FloatArray:
    """Return the fraction of main effect i's variance that column j can reproduce, [i][j].

    Both axes follow `indices`. The value is the adjusted R² of term i on j's whole basis, so a
    nonlinear dependence counts. The diagonal is 0. Above about 0.8, the data barely determine how
    the two terms share their sum.
    """
    weights = weights / weights.sum()
    positions = [model.bases[index].locate_rows(columns[index]) for index in indices]
    sample_size = 1 / float(weights @ weights)
    values = np.array(
        [p.interpolate(model.terms[i].values.T) for i, p in zip(indices, positions, strict=True)]
    )
    magnitudes = (values**2 @ weights).sum(axis=1)
    values -= (values @ weights)[..., None]
    variances = (values**2 @ weights).sum(axis=1)
    is_varying = variances > 1e-20 * magnitudes
    values *= (is_varying / np.sqrt(np.where(is_varying, variances, 1)))[:, None, None]

    concurvity = np.zeros((len(indices), len(indices)))
    weighted = np.ascontiguousarray((values * weights).reshape(-1, len(weights)).T)
    for index, position in enumerate(positions):
        design = build_design([position], [model.bases[indices[index]].size])
        gram = (design.T * weights) @ design
        rank = np.count_nonzero(gram.diagonal())
        moments = design.T @ weighted
        solution = spsolve((gram + RIDGE * eye_array(gram.shape[0])).tocsc(), moments)
        explained = (solution.reshape(moments.shape) * moments).sum(axis=0)
        unexplained = 1 - explained.reshape(len(values), -1).sum(axis=1)
        # With about one row per entry, the basis reproduces anything and the R² says nothing.
        has_residual_freedom = sample_size - rank > 0.5
        adjustment = (sample_size - 1) / max(sample_size - rank, 0.5)
        concurvity[:, index] = has_residual_freedom * is_varying * (1 - unexplained * adjustment)
    np.fill_diagonal(concurvity, 0)
    return np.clip(concurvity, 0, 1)
