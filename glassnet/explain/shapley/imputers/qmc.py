"""Quasi-Monte Carlo normal samples, from randomly shifted rank-1 lattices."""

from functools import lru_cache

import numpy as np
from scipy.special import ndtri

from glassnet.utils.arrays import FloatArray, IntArray

CANDIDATE_COUNT = 32


def sample_normal(dimensions: IntArray, shifts: FloatArray, point_count: int) -> FloatArray:
    """Return [len(dimensions)][repeats × point_count]; `point_count` is even. Each repeat has
    its own uniform shift, so repeats are independent and unbiased. Antithetic pairs make the
    mean of a linear model exact."""
    steps = _build_generating_vector(point_count, int(dimensions.max(initial=0)) + 1)[dimensions]
    grid = steps[:, None, None] * np.arange(point_count // 2) % point_count / point_count
    shifted = grid + shifts[..., None]
    shifted -= np.floor(shifted)
    # The tent transform makes the integrand periodic, which lattice rules favour.
    half = ndtri(np.abs(2 * shifted - 1).clip(1e-15, 1 - 1e-15))
    return np.concatenate([half, -half], axis=-1).reshape(len(steps), shifts.shape[1] * point_count)


@lru_cache(maxsize=256)
def _build_generating_vector(point_count: int, dimension_count: int) -> IntArray:
    """Build the generating vector component by component, minimizing the worst-case error."""
    steps = np.arange(1, point_count // 2 + 1, 2)
    steps = steps[np.gcd(steps, point_count) == 1]
    if len(steps) > CANDIDATE_COUNT:
        steps = np.random.default_rng(0).choice(steps, CANDIDATE_COUNT, replace=False)
    x = steps[:, None] * np.arange(point_count) % point_count / point_count
    factors = 1 + 2 * (x * x - x + 1 / 6)
    product, components = np.ones(point_count), []
    for _ in range(dimension_count):
        # Rounded, so that ties are broken by index and not by the processor's rounding.
        best = (factors @ product / product.sum()).round(12).argmin()
        components.append(steps[best])
        product *= factors[best] / factors.max()
    return np.array(components)
