"""Activation functions. Each works in place, and computes its derivative from its own output."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.lib.introspect import opt_func_info

from glassnet.utils.arrays import FloatArray

# With AVX-512, NumPy's tanh is the fastest way to compute either one. On other x86 processors it
# takes twice as long as exp and a division, and would dominate the forward pass.
_DOUBLE_TANH = opt_func_info("^tanh$").get("tanh", {}).get("dd", {}).get("current")
IS_TANH_SLOW = _DOUBLE_TANH in ("X86_V3", "baseline(X86_V3)", "baseline(X86_V2)")
MIN_EXP_SIZE = 512  # smaller arrays do not amortize the extra calls


@dataclass(frozen=True)
class Activation:
    apply: Callable[[FloatArray], FloatArray]
    derivative: Callable[[FloatArray], FloatArray]


def apply_tanh(z: FloatArray) -> FloatArray:
    if not _should_use_exp(z):
        return np.tanh(z, out=z)
    _divide_by_one_plus_exp(2, z, rate=-2)
    z -= 1
    return z


def apply_logistic(z: FloatArray) -> FloatArray:
    if _should_use_exp(z):
        return _divide_by_one_plus_exp(1, z, rate=-1)
    z *= 0.5
    np.tanh(z, out=z)
    z *= 0.5
    z += 0.5
    return z


def _should_use_exp(z: FloatArray) -> bool:
    return IS_TANH_SLOW and z.size >= MIN_EXP_SIZE


def _divide_by_one_plus_exp(numerator: float, z: FloatArray, rate: float) -> FloatArray:
    with np.errstate(over="ignore"):  # infinity gives 0, which is right
        z *= rate
        np.exp(z, out=z)
    z += 1
    return np.divide(numerator, z, out=z)


def _subtract_square(start: FloatArray | float, a: FloatArray) -> FloatArray:
    result: FloatArray = np.square(a)
    np.subtract(start, result, out=result)
    return result


ACTIVATIONS = {
    "logistic": Activation(apply_logistic, lambda a: _subtract_square(a, a)),
    "tanh": Activation(apply_tanh, lambda a: _subtract_square(1.0, a)),
    "relu": Activation(lambda z: np.maximum(z, 0, out=z), np.sign),
}


def apply_silu(z: FloatArray) -> FloatArray:
    if _should_use_exp(z):
        denominator = np.negative(z)
        with np.errstate(over="ignore"):  # infinity gives 0, which is right
            np.exp(denominator, out=denominator)
        denominator += 1
        return np.divide(z, denominator, out=z)
    z *= 0.5
    factor = np.tanh(z)
    factor += 1
    z *= factor
    return z


# What a fitted network may use. SiLU and the square have no derivative in terms of their output,
# so the solvers that `ACTIVATIONS` serves cannot train them.
ACTIVATION_FUNCTIONS: dict[str, Callable[[FloatArray], FloatArray]] = {
    **{name: activation.apply for name, activation in ACTIVATIONS.items()},
    "silu": apply_silu,
    "square": lambda z: np.square(z, out=z),
}


def compute_derivative(name: str, z: FloatArray) -> FloatArray:
    """Return the derivative of the activation `name` at the pre-activations `z`."""
    if name == "square":
        return 2 * z
    if name == "silu":
        logistic = apply_logistic(z.copy())
        return logistic * (1 + z * (1 - logistic))
    return ACTIVATIONS[name].derivative(ACTIVATIONS[name].apply(z.copy()))
