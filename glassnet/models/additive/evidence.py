"""Prior variances from the marginal likelihood, on a grid of scales and smoothness exponents.

Each feature enters as a one-dimensional Gaussian likelihood, conditional on all other features:
its precision and its squared z-score. A feature's prior variance at a grid point is
scale × variance × exp((exponent - 1) × decay).
"""

import numpy as np
from scipy.special import logsumexp, softmax

from glassnet.utils.arrays import FloatArray, IntArray

LOG_SCALES = np.arange(-13.0, 7.0)
EXPONENTS = np.array([0.3, 0.6, 1.0, 1.7])
# The terms of one kind share a Student-t hyperprior on the log scale, with a learned centre.
HYPERPRIOR_WIDTH, HYPERPRIOR_DEGREES_OF_FREEDOM = 1.3, 5
# They also share a distribution over the exponents, learned with this count added to each.
EXPONENT_PSEUDOCOUNT = 0.25
EXPONENT_ITERATIONS = 3
# Grid points × outputs × features per block, to bound memory.
BLOCK_SIZE = 1 << 18


def _compute_precision_ratios(precisions: FloatArray, decay: FloatArray) -> FloatArray:
    """Return data precision over prior precision, [scales][exponents][features]."""
    shapes = (precisions * np.exp(np.outer(EXPONENTS - 1, decay))).astype(np.float32)
    ratios: FloatArray = np.exp(LOG_SCALES, dtype=np.float32)[:, None, None] * shapes
    return ratios


def compute_log_likelihoods(
    precisions: FloatArray, squared_scores: FloatArray, decay: FloatArray, counts: IntArray
) -> FloatArray:
    """Return each term's log Bayes factor against zero, [terms][scales][exponents].

    `precisions` [outputs][features] are multiplied by the features' base variances. Term t has the
    next `counts[t]` features.
    """
    totals = np.zeros((len(LOG_SCALES), len(EXPONENTS), len(counts)))
    term_indices = np.repeat(np.arange(len(counts)), counts)
    step = BLOCK_SIZE // (len(LOG_SCALES) * len(EXPONENTS))
    for start in range(0, len(decay), step):
        block = slice(start, start + step)
        terms, starts = np.unique(term_indices[block], return_index=True)
        for precision, scores in zip(precisions[:, block], squared_scores[:, block], strict=True):
            variances = 1 + _compute_precision_ratios(precision, decay[block])
            scores = scores.astype(np.float32)
            deviances = np.log(variances) + scores / variances
            totals[..., terms] += np.add.reduceat(scores, starts, dtype=float)
            totals[..., terms] -= np.add.reduceat(deviances, starts, axis=-1)
    return totals.transpose(2, 0, 1) / 2


def compute_log_bayes_factors(log_likelihoods: FloatArray) -> FloatArray:
    """Average over a uniform prior on the grid."""
    totals: FloatArray = logsumexp(log_likelihoods, axis=(1, 2))
    return totals - np.log(len(LOG_SCALES) * len(EXPONENTS))


def compute_grid_posteriors(log_likelihoods: FloatArray) -> FloatArray:
    """Return each term's posterior on the grid, under a hyperprior learned from the other terms."""
    distances = (LOG_SCALES[:, None] - LOG_SCALES) / HYPERPRIOR_WIDTH
    freedom = HYPERPRIOR_DEGREES_OF_FREEDOM
    densities = (1 + distances**2 / freedom) ** (-(freedom + 1) / 2)
    densities /= densities.sum(axis=1, keepdims=True)
    likelihoods = softmax(log_likelihoods, axis=(1, 2))
    center_evidence = np.log(likelihoods.sum(axis=2) @ densities.T)
    scale_priors = softmax(center_evidence.sum(axis=0) - center_evidence, axis=1) @ densities
    exponent_priors: FloatArray = np.ones((len(likelihoods), len(EXPONENTS)))
    for _ in range(EXPONENT_ITERATIONS + 1):
        posteriors: FloatArray = likelihoods * scale_priors[:, :, None] * exponent_priors[:, None]
        posteriors /= posteriors.sum(axis=(1, 2), keepdims=True)
        counts = posteriors.sum(axis=1)
        exponent_priors = counts.sum(axis=0) - counts + EXPONENT_PSEUDOCOUNT
    return posteriors


def compute_variance_multipliers(
    precisions: FloatArray, decay: FloatArray, counts: IntArray, posteriors: FloatArray
) -> FloatArray:
    """Return the multiple of each base variance that gives the posterior mean shrinkage."""
    multipliers = np.empty_like(precisions)
    for stop, count, posterior in zip(np.cumsum(counts), counts, posteriors, strict=True):
        features = slice(stop - count, stop)
        scales, exponents = np.nonzero(posterior > 1e-4)
        shapes = np.exp(np.outer(EXPONENTS - 1, decay[features]))
        candidates = np.exp(LOG_SCALES[scales, None]) * shapes[exponents]
        for multiplier, precision in zip(multipliers, precisions[:, features], strict=True):
            weights = posterior[scales, exponents, None] / (1 + candidates * precision)
            multiplier[features] = (weights * candidates).sum(axis=0) / weights.sum(axis=0)
    return multipliers
