"""Exact rewrites of SiLU networks, by which several become one."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag

from glassnet.models.mlp.dense import Layers
from glassnet.utils.arrays import FloatArray


def deepen_linear_layer(kernel: FloatArray, bias: FloatArray, hidden_layer_count: int) -> Layers:
    """Return a network with the layer's outputs, by the identity silu(z) − silu(−z) = z."""
    identity = np.eye(len(bias))
    difference = np.vstack([identity, -identity]), np.zeros(len(bias))
    hidden = [(kernel, bias), *[difference] * (hidden_layer_count - 1)]
    return [*((np.hstack([k, -k]), np.hstack([b, -b])) for k, b in hidden), difference]


def merge_networks(networks: Sequence[Layers], weights: Sequence[float]) -> Layers:
    """Return the weighted sum of networks of equal depth, as one block-diagonal network."""
    scaled = [scale_outputs(*each) for each in zip(networks, weights, strict=True)]
    *hidden, last = (tuple(zip(*layers, strict=True)) for layers in zip(*scaled, strict=True))
    merged = [
        (block_diag(*kernels) if depth else np.hstack(kernels), np.concatenate(biases))
        for depth, (kernels, biases) in enumerate(hidden)
    ]
    return [*merged, (np.vstack(last[0]), np.sum(last[1], axis=0))]


def scale_outputs(layers: Layers, factor: float) -> Layers:
    *hidden, (kernel, bias) = layers
    return [*hidden, (factor * kernel, factor * bias)]
