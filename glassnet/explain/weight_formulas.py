"""Garson's and Olden's formulas, on a network's kernels."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from glassnet.utils.arrays import FloatArray


def compute_garson_fractions(kernels: Sequence[FloatArray], output_weighted: bool) -> FloatArray:
    """Propagate each unit's importance to the previous layer, in proportion to |weight|."""
    fractions = [_normalize_columns(np.abs(kernel)) for kernel in kernels]
    if len(fractions) > 1 and not output_weighted:
        fractions.pop()
    return _normalize_columns(multiply_kernels(fractions).sum(axis=1))


def multiply_kernels(kernels: Sequence[FloatArray]) -> FloatArray:
    return reduce(lambda product, kernel: kernel @ product, reversed(kernels)).copy()


def scale_signed(values: FloatArray) -> FloatArray:
    """Scale Olden's values to [−1, 1]."""
    scaled: FloatArray = values / (np.abs(values).max() or 1.0)
    return scaled


def scale_as_gar_fun(values: FloatArray) -> FloatArray:
    """Scale as R's gar.fun script does, which maps the smallest magnitude to 0."""
    return scale_signed(np.sign(values) * (np.abs(values) - np.abs(values).min()))


def _normalize_columns(magnitudes: FloatArray) -> FloatArray:
    totals = magnitudes.sum(axis=0)
    fractions: FloatArray = magnitudes / np.where(totals > 0, totals, 1)
    return fractions
