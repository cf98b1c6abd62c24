"""Recognizing a target that is a count, or an amount with many zeros."""

from typing import Literal

import numpy as np
import pandas as pd

from glassnet.utils.arrays import FloatArray

MAX_MEDIAN_COUNT = 100  # of the positive values; whole numbers beyond it are amounts
MIN_SKEWNESS = 0.5
MIN_ZERO_FRACTION = 0.1


def is_rare_event_count(values: FloatArray) -> bool:
    """Whether a few distinct whole numbers are counts rather than class labels: 0, 1 and a larger
    value occur, most rows are 0, and frequency falls with the value, up to Poisson noise."""
    if not len(values) or values.min() < 0:
        return False
    frequencies = np.bincount(values.astype(np.int64))
    if len(frequencies) < 3 or frequencies[0] <= len(values) / 2:
        return False
    previous, following = frequencies[:-1], frequencies[1:]
    is_falling = (following - previous <= 2 * np.sqrt(following + previous)).all()
    return bool(is_falling and frequencies[1] > frequencies[2:].max())


def propose_loss(y: FloatArray, has_exposure: bool) -> Literal["poisson", "tweedie"] | None:
    """`y` holds non-negative training targets. None leaves the squared error."""
    positives = y[y > 0]
    if not len(positives):
        return None
    is_whole, has_many_zeros = not (y % 1).any(), np.mean(y == 0) >= MIN_ZERO_FRACTION
    is_count = is_whole and np.median(positives) <= MAX_MEDIAN_COUNT
    if has_exposure:
        return "poisson" if is_count or (is_whole and not has_many_zeros) else "tweedie"
    if y.min() > 0 or not float(pd.Series(y).skew()) >= MIN_SKEWNESS:
        return None
    if is_count and positives.min() == 1:
        return "poisson"
    return "tweedie" if has_many_zeros else None
