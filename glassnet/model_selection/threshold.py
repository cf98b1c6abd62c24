"""The decision threshold of a binary classifier, tuned on out-of-fold probabilities."""

import numpy as np

from glassnet.models.calibration import DEFAULT_THRESHOLD
from glassnet.utils.arrays import BoolArray, FloatArray

RARE_CLASS_FRACTION = 0.2
MIN_POSITIVE_COUNT = 10


def compute_cost_threshold(false_positive_cost: float, false_negative_cost: float) -> float:
    """Return the probability at which both decisions have the same expected cost."""
    return false_positive_cost / (false_positive_cost + false_negative_cost)


def tune_threshold(
    is_positive: BoolArray, probabilities: FloatArray, sample_weight: FloatArray | None = None
) -> float:
    """Maximize F1 if the positive class is rare, since 0.5 would hardly ever predict it."""
    weights = np.ones(len(is_positive)) if sample_weight is None else sample_weight
    positive_count, prevalence = is_positive.sum(), np.average(is_positive, weights=weights)
    if prevalence >= RARE_CLASS_FRACTION or positive_count < MIN_POSITIVE_COUNT:
        return DEFAULT_THRESHOLD
    # Not scikit-learn's precision_recall_curve: importing it would slow every train stage.
    order = np.argsort(-probabilities, kind="stable")
    true_positives = np.cumsum((weights * is_positive)[order])
    f1 = 2 * true_positives / (np.cumsum(weights[order]) + true_positives[-1])
    return float(np.clip(probabilities[order][f1.argmax()], prevalence, DEFAULT_THRESHOLD))
