"""The logistic function in single precision, from additions, squarings and one division.

e⁻ᶻ is approximately (1 − z/64)⁶⁴, which is six squarings. Adding a constant after each of the first
four gives about six digits, one fewer than NumPy's exp. Without AVX-512, these passes take about
half as long as exp. The reference form is `activations.apply_logistic`.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from glassnet.utils.arrays import FloatArray

# Squaring starts from SCALE · z + OFFSET. These and the shifts are a minimax fit to the logistic
# function, within 2e-7; with rounding, the worst of all starting values is off by 1.5e-6.
SCALE, OFFSET = -0.027093172966806914, 0.6234283230227881
# As arrays, since threads contend for the GIL while NumPy converts a scalar.
SHIFTS = [np.array(shift, np.float32) for shift in (0.25826055, 1.0032946, -1.0157996, -0.01148947)]
ONE = np.array(1, np.float32)
MAX_PREACTIVATION = 30  # beyond it the polynomial is not monotonic, and the logistic function is 1


def build_fast_sigmoid_layer(
    layer: FloatArray,
) -> tuple[FloatArray, Callable[[FloatArray], FloatArray]]:
    """For a layer [members][units][previous units + 1] with logistic inputs, return weights that
    include the initial affine map, and the activation to apply to their products."""
    upper_bound = (layer[..., :-1].clip(min=0).sum(axis=-1) + layer[..., -1]).max()
    weights = SCALE * layer
    weights[..., -1] += OFFSET
    return weights, partial(_apply_fast_sigmoid, should_clip=bool(upper_bound > MAX_PREACTIVATION))


def _apply_fast_sigmoid(y: FloatArray, should_clip: bool) -> FloatArray:
    if should_clip:
        y.clip(OFFSET + SCALE * MAX_PREACTIVATION, np.inf, out=y)  # two bounds are faster than one
    with np.errstate(over="ignore"):  # infinity gives 0, which is right
        for shift in SHIFTS:
            y *= y
            y += shift
        y *= y
        y *= y
    y += ONE
    return np.divide(ONE, y, out=y)
