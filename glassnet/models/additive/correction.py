"""Corrections to the prior variances that the evidence chooses, applied before the final solve.

The factors are empirical: they lowered test error on benchmark tables. A Gaussian prior
oversmooths steps, and the Laplace approximation underestimates variances when classes are nearly
separable, as the likelihood is then flat on one side of the mode.
"""

import numpy as np

from glassnet.models.additive.posterior import Posterior
from glassnet.models.additive.selection import MIN_JOINT_LOG_RATIO
from glassnet.utils.arrays import FloatArray

VARIANCE_FACTOR = 2.0
# Selection overstates weak pairs in a classifier.
WEAK_PAIR_FACTOR = 0.8
# Beyond this ratio of the null loss to the training loss, classes count as nearly separable.
SEPARABLE_LOSS_RATIO = 4.0
MAX_SEPARATION_FACTOR = 20.0


def compute_variance_corrections(posterior: Posterior) -> FloatArray:
    """Return a factor for each term's prior variances."""
    factors = np.full(len(posterior.design.term_columns), VARIANCE_FACTOR)
    if posterior.loss.link not in ("logit", "softmax"):
        return factors
    is_weak_pair = posterior.log_bayes_factors < MIN_JOINT_LOG_RATIO
    is_weak_pair[: len(posterior.design.spectra)] = False
    factors[is_weak_pair] = WEAK_PAIR_FACTOR
    separation = posterior.null_loss / max(posterior.compute_loss(), 1e-12) / SEPARABLE_LOSS_RATIO
    corrections: FloatArray = factors * min(max(separation, 1.0), MAX_SEPARATION_FACTOR)
    return corrections
