"""Score all candidate pairs at once from the residuals.

With Z the leading eigenfunctions of every column, Zᵀ diag(gradient) Z holds the score of every
product feature. The grid of `evidence` turns a pair's scores into Bayes factors.
"""

import numpy as np

from glassnet.models.additive.evidence import compute_log_likelihoods
from glassnet.models.additive.hessian import CHUNK_ROW_COUNT, MAX_GRAM_ROWS
from glassnet.models.additive.posterior import Posterior
from glassnet.models.additive.spectrum import Spectrum
from glassnet.utils.arrays import FloatArray, IntArray

MIN_RANK, MAX_RANK = 3, 12
# Multiply-adds, over all outputs, of the scores and of the projections on the current model.
SCORE_BUDGET = 3e9
PROJECTION_BUDGET = 5e8
# Outputs × product features whose likelihood is evaluated on the grid.
GRID_BUDGET = 60_000
# A long table may exceed `SCORE_BUDGET` by this factor before its rows are subsampled.
LONG_TABLE_FACTOR = 10
MIN_UNEXPLAINED_FRACTION = 0.02


def screen_pairs(
    posterior: Posterior, spectra: list[Spectrum], pairs: list[tuple[int, int]]
) -> FloatArray:
    """Return the log Bayes factors of adding each of `pairs`, [pairs][scales][exponents]."""
    data, output_count = posterior.design.data, len(posterior.outputs)
    columns = sorted({index for pair in pairs for index in pair})
    full_ranks = np.array([len(spectra[index].variances) for index in columns])
    max_squared_count = min(SCORE_BUDGET / min(data.row_count, 200_000), 2 * GRID_BUDGET)
    rank = MAX_RANK
    while rank > MIN_RANK and (
        output_count * np.minimum(full_ranks, rank).sum() ** 2 > max_squared_count
    ):
        rank -= 1
    ranks = np.minimum(full_ranks, rank)
    row_count = int(LONG_TABLE_FACTOR * SCORE_BUDGET / output_count / max(int(ranks.sum()), 1) ** 2)
    screen = _Screen(posterior, {c: spectra[c].functions[:, :rank] for c in columns})

    # Products of two high frequencies have little prior variance, and are left out.
    owners = np.repeat(columns, ranks)
    frequencies = np.concatenate([np.arange(1, count + 1) for count in ranks])
    pair_indices = np.full((len(spectra), len(spectra)), -1)
    pair_indices[*np.transpose(pairs)] = np.arange(len(pairs))
    pair_indices = pair_indices[np.ix_(owners, owners)]
    i, j = np.nonzero((pair_indices >= 0) & (np.outer(frequencies, frequencies) <= 3 * rank))
    order = np.argsort(pair_indices[i, j], kind="stable")
    i, j = i[order], j[order]
    variances = np.concatenate([spectra[c].variances[:rank] for c in columns])
    variances = variances[i] * variances[j]
    decay = np.concatenate([spectra[c].decay[:rank] for c in columns])

    scores, information, empirical = screen.compute_moments(row_count)[:, :, i, j]
    # The larger of the model's and the empirical variance, so that neither heteroscedastic noise
    # nor a nearly empty cell passes for an interaction.
    score_variances = np.maximum(np.maximum(information, empirical), 1e-30)
    score_variances *= posterior.groups.compute_design_effects(pairs)[pair_indices[i, j]]
    squared_scores = scores**2 / score_variances / posterior.rank_fraction
    precisions = information**2 / score_variances * variances

    # With correlated columns, the current model absorbs most of a product and hides its score.
    dense_count = len(posterior.inverse_hessian.dense_indices)
    count = PROJECTION_BUDGET / output_count / min(data.row_count, MAX_GRAM_ROWS)
    priorities = squared_scores.sum(axis=0) * np.sqrt(variances)
    leading = np.argsort(-priorities, kind="stable")[: int(count / (dense_count + 100))]
    unexplained = screen.compute_unexplained_fractions(i[leading], j[leading])
    squared_scores[:, leading] /= unexplained
    precisions[:, leading] *= unexplained

    counts = np.bincount(pair_indices[i, j], minlength=len(pairs))
    return posterior.rank_fraction * compute_log_likelihoods(
        precisions, squared_scores, decay[i] + decay[j], counts
    )


class _Screen:
    """Sums over rows of products of the stacked `functions` {column: [entries][rank]}."""

    def __init__(self, posterior: Posterior, functions: dict[int, FloatArray]) -> None:
        self._posterior, self._data = posterior, posterior.design.data
        self._functions = {c: values.T.astype(np.float32) for c, values in functions.items()}
        gradients, curvatures = posterior.compute_row_derivatives()
        self._gradients = gradients * np.sqrt(posterior.unit) / posterior.dispersion
        self._curvatures = curvatures * posterior.unit / posterior.dispersion

    def _evaluate_functions(self, rows: slice) -> FloatArray:
        positions = self._data.positions
        return np.vstack([positions[c].interpolate(f, rows) for c, f in self._functions.items()])

    def compute_moments(self, max_row_count: int) -> FloatArray:
        """Return scores, information and empirical variances, [3][outputs][functions]²."""
        count = sum(map(len, self._functions.values()))
        sums = np.zeros((3, len(self._gradients), count, count))
        for start in range(0, min(self._data.row_count, max_row_count + 1), CHUNK_ROW_COUNT):
            rows = slice(start, start + CHUNK_ROW_COUNT)
            functions = self._evaluate_functions(rows)
            squares, weights = functions**2, self._data.weights[rows]
            for k, gradient in enumerate(self._gradients[:, rows]):
                sums[0, k] += (functions * (weights * gradient).astype(np.float32)) @ functions.T
                for moment, values in ((1, self._curvatures[k, rows]), (2, gradient**2)):
                    scaled = squares * np.sqrt(weights * values + 1e-20).astype(np.float32)
                    sums[moment, k] += scaled @ scaled.T
        return sums

    def compute_unexplained_fractions(self, first: IntArray, second: IntArray) -> FloatArray:
        """Return the fraction of each product's information that the current model leaves."""
        posterior, row_count = self._posterior, self._data.row_count
        inverse_hessian, sample_count = posterior.inverse_hessian, min(row_count, MAX_GRAM_ROWS)
        totals = posterior.gram_weights.sum(axis=1, keepdims=True)
        weights = (posterior.gram_weights[:, :sample_count] / totals).astype(np.float32)
        cross = np.zeros((len(weights), len(inverse_hessian.dense_indices), len(first)))
        norms = np.zeros((len(weights), len(first)))
        for start in range(0, sample_count, CHUNK_ROW_COUNT):
            rows = slice(start, min(start + CHUNK_ROW_COUNT, sample_count))
            functions = self._evaluate_functions(rows)
            products = functions[first]
            products *= functions[second]
            features = posterior.design.compute_features(inverse_hessian.dense_indices, rows)
            for total, weight in zip(cross, weights[:, rows], strict=True):
                total += (features * weight) @ products.T
            norms += weights[:, rows] @ np.square(products, out=products).T
        explained = inverse_hessian.compute_quadratic_forms(cross) * totals
        explained *= row_count / sample_count / np.maximum(norms, 1e-30)
        return np.maximum(1 - explained, MIN_UNEXPLAINED_FRACTION)
