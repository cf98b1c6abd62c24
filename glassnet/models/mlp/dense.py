"""Dense layers as plain arrays, and the forward pass that networks and reducers share."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from glassnet.kernels.activations import ACTIVATION_FUNCTIONS
from glassnet.utils.arrays import FloatArray

type Layers = list[tuple[FloatArray, FloatArray]]  # (kernel[in][out], bias[out])

_FUNCTIONS: dict[str, Callable[[FloatArray], FloatArray]] = {
    **ACTIVATION_FUNCTIONS,
    "linear": lambda z: z,
}


def iter_activations(
    layers: Layers, activations: Sequence[str], x: FloatArray, units_first: bool = False
) -> Iterator[FloatArray]:
    """Yield each layer's values, in the precision and the layout of `x`: [rows][units], or with
    `units_first` [units][rows], which is faster for narrow layers."""
    for (kernel, bias), name in zip(layers, activations, strict=True):
        x = kernel.T @ x if units_first else x @ kernel
        x += bias[:, None] if units_first else bias
        x = _FUNCTIONS[name](x)
        yield x


def apply_layers(layers: Layers, activations: Sequence[str], x: FloatArray) -> FloatArray:
    """Return the last layer's values [rows][units] for `x` [rows][features]."""
    for values in iter_activations(layers, activations, x):
        x = values
    return x


def initialize_layers(sizes: Sequence[int], rng: np.random.Generator) -> Layers:
    """Return LeCun-normal kernels and zero biases."""
    return [
        (
            rng.standard_normal((inputs, units), np.float32) / inputs**0.5,
            np.zeros(units, np.float32),
        )
        for inputs, units in pairwise(sizes)
    ]


def compute_log_odds(probabilities: FloatArray, min_probability: float) -> FloatArray:
    """Return the biases at which logistic units output `probabilities`, clipped off 0 and 1."""
    probabilities = probabilities.clip(min_probability, 1 - min_probability)
    return np.asarray(np.log(probabilities / (1 - probabilities)), np.float32)


def stack_layers(members: Sequence[Layers]) -> Layers:
    """Return per layer the kernels [members][in][out] and the biases [members][out]."""
    return [
        (np.stack([kernel for kernel, _ in layer]), np.stack([bias for _, bias in layer]))
        for layer in zip(*members, strict=True)
    ]
