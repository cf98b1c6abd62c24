"""An ensemble as stacked matrices, for the forward pass that explanations repeat millions of times.

Activations are [members][units][cases], in blocks that stay in cache.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from glassnet.explain.shapley.kernels.block_sparse import (
    Blocks,
    count_products,
    find_blocks,
    multiply_blocks,
)
from glassnet.kernels import activations
from glassnet.kernels.fast_sigmoid import build_fast_sigmoid_layer
from glassnet.models.mlp.network import Network
from glassnet.utils.arrays import FloatArray

BLOCK_BYTES, CACHE_LINE = 1_200_000, 64
# Approximate nanoseconds in single precision. Work is sized by these, never by a clock.
UNIT_COST, SILU_COST, WEIGHT_COST, CASE_COST = 0.25, 1.0, 0.025, 1.0
# f(z) = scale · g(scale · z) + shift, and those constants fold into the weights.
CONVERSIONS = {("logistic", "tanh"): (0.5, 0.5), ("tanh", "logistic"): (2.0, -1.0)}


@dataclass(frozen=True)
class BatchedEnsemble:
    kernel: FloatArray  # of the first layer, [members × units][inputs]
    bias: FloatArray  # the first layer's pre-activations at `centre`
    centre: FloatArray  # subtracted from the features in double precision, to avoid cancellation
    later_layers: list[
        FloatArray
    ]  # [members][units][units before + 1]; the last column is the bias
    member_count: int
    activation: str
    inverse_transform: Callable[[FloatArray], FloatArray]  # [cases][outputs] to predictions
    encode: Callable[[FloatArray], FloatArray] | None = None  # from columns' values to features
    model_count: int = 1  # the size of the model axis: the ensemble, then optionally each member
    dtype: type[np.floating[Any]] = np.float64
    uses_fast_sigmoid: bool = False  # for the hidden layers after the first

    @classmethod
    def from_networks(
        cls,
        networks: Sequence[Network],
        inverse_transform: Callable[[FloatArray], FloatArray],
        centre: FloatArray,
    ) -> BatchedEnsemble:
        layers = [
            np.stack([np.vstack(network.layers[depth]).T for network in networks])
            for depth in range(len(networks[0].layers))
        ]
        activation = networks[0].activation
        faster_activation = "logistic" if activations.IS_TANH_SLOW else "tanh"
        if (activation, faster_activation) in CONVERSIONS:
            scale, shift = CONVERSIONS[activation, faster_activation]
            activation = faster_activation
            for before, after in pairwise(layers):
                before *= scale
                after[..., -1] += shift * after[..., :-1].sum(axis=-1)
                after[..., :-1] *= scale
        first = layers[0].reshape(-1, len(centre) + 1)
        kernel = np.ascontiguousarray(first[:, :-1])
        bias = first[:, -1] + kernel @ centre
        return cls(kernel, bias, centre, layers[1:], len(networks), activation, inverse_transform)

    def with_members(self) -> BatchedEnsemble:
        return replace(self, model_count=1 + self.member_count) if self.member_count > 1 else self

    def get_single_precision_variants(self) -> list[BatchedEnsemble]:
        """Return the single-precision variants, from the fastest to the most accurate."""
        plain = replace(self, dtype=np.float32)
        supports_fast_sigmoid = self.activation == "logistic" and len(self.later_layers) > 1
        return [replace(plain, uses_fast_sigmoid=True), plain] if supports_fast_sigmoid else [plain]

    @cached_property
    def first_layer(self) -> FloatArray:
        """The kernel with the bias as a last column, in `dtype`. Workspaces share it."""
        return np.hstack([self.kernel, self.bias[:, None]], dtype=self.dtype)

    @cached_property
    def layer_blocks(self) -> list[Blocks]:
        return [find_blocks(layer) for layer in self.later_layers]

    @property
    def widths(self) -> list[int]:
        return [
            len(self.bias) // self.member_count,
            *(layer.shape[1] for layer in self.later_layers),
        ]

    @property
    def cost_after_first_layer(self) -> float:
        weights = sum(map(count_products, self.later_layers, self.layer_blocks, strict=True))
        transform_cost = CASE_COST * self.widths[-1] * self.model_count
        unit_cost = SILU_COST if self.activation == "silu" else UNIT_COST
        return (
            unit_cost * self.member_count * sum(self.widths)
            + WEIGHT_COST * weights
            + transform_cost
        )

    @property
    def cost(self) -> float:
        return self.cost_after_first_layer + WEIGHT_COST * self.kernel.size + len(self.centre)

    def create_workspace(self) -> ForwardWorkspace:
        return ForwardWorkspace(self, BLOCK_BYTES)

    def predict(self, features: FloatArray) -> FloatArray:
        return self.create_workspace().predict(features)


class ForwardWorkspace:
    """An ensemble with preallocated buffers. Each task creates its own."""

    def __init__(self, ensemble: BatchedEnsemble, block_bytes: int) -> None:
        self.ensemble = ensemble
        self.first = ensemble.first_layer
        self.kernel = self.first[:, :-1]
        later_layers = list(ensemble.later_layers)
        self.activate = [activations.ACTIVATION_FUNCTIONS[ensemble.activation]] * len(later_layers)
        if ensemble.uses_fast_sigmoid:
            for depth in range(1, len(later_layers)):
                later_layers[depth - 1], self.activate[depth] = build_fast_sigmoid_layer(
                    later_layers[depth - 1]
                )
        self.later_layers = [layer.astype(ensemble.dtype, copy=False) for layer in later_layers]
        # Each layer has an extra unit fixed at 1, so the next product adds the bias.
        self.padded_widths = [size + 1 for size in ensemble.widths]
        case_bytes = ensemble.member_count * sum(self.padded_widths) * self.kernel.itemsize
        self.block_size = max(block_bytes // case_bytes // CACHE_LINE * CACHE_LINE, 256)
        # One allocation, which the allocator reuses for the next task instead of unmapping it.
        *ends, total_size = accumulate(
            ensemble.member_count * width * self.block_size for width in self.padded_widths
        )
        self.buffers = np.split(_allocate_aligned(total_size, ensemble.dtype), ends)
        self.features = np.empty(0, ensemble.dtype)
        self.layers: list[FloatArray] = []
        self.units: list[FloatArray] = []  # the layers without their bias units

    def get_first_layer_buffer(self, case_count: int) -> FloatArray:
        """Return the first layer's pre-activation buffer [members][units][cases], up to a block."""
        if not self.layers or self.layers[0].shape[-1] != case_count:
            self.layers = [
                buffer[: self.ensemble.member_count * width * case_count].reshape(
                    -1, width, case_count
                )
                for buffer, width in zip(self.buffers, self.padded_widths, strict=True)
            ]
            self.units = [layer[:, :-1] for layer in self.layers]
            for layer in self.layers[:-1]:
                layer[:, -1] = 1
        return self.units[0]

    def predict_from_buffer(self, is_activated: bool = False) -> FloatArray:
        """Return predictions [outputs][models][cases] from the first layer's buffer."""
        for depth, weights in enumerate(self.later_layers):
            if depth or not is_activated:
                self.activate[depth](self.units[depth])
            blocks = self.ensemble.layer_blocks[depth]
            multiply_blocks(weights, blocks, self.layers[depth], self.units[depth + 1])
        outputs = self.units[-1]
        member_count, output_count, case_count = outputs.shape
        mean = outputs[0] if member_count == 1 else outputs.sum(axis=0) / member_count
        if self.ensemble.model_count > 1:
            mean = np.concatenate([mean[:, None], outputs.swapaxes(0, 1)], axis=1).reshape(
                output_count, -1
            )
        return self.ensemble.inverse_transform(mean.T).T.reshape(
            -1, self.ensemble.model_count, case_count
        )

    def predict(self, features: FloatArray) -> FloatArray:
        """Return predictions [outputs][models][cases] for `features` [features][cases]."""
        ensemble, (feature_count, case_count) = self.ensemble, features.shape
        first = self.first.reshape(ensemble.member_count, -1, feature_count + 1)
        if len(self.features) < (feature_count + 1) * min(case_count, self.block_size):
            self.features = np.empty(
                (feature_count + 1) * min(case_count, self.block_size), ensemble.dtype
            )
        blocks = []
        for start in range(0, case_count, self.block_size):
            block = features[:, start : start + self.block_size]
            centred = self.features[: block.size + block.shape[1]].reshape(feature_count + 1, -1)
            np.subtract(block, ensemble.centre[:, None], out=centred[:-1], casting="same_kind")
            centred[-1] = 1
            np.matmul(first, centred, out=self.get_first_layer_buffer(block.shape[1]))
            blocks.append(self.predict_from_buffer().astype(np.float64))
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks, axis=-1)

    def predict_values(self, values: FloatArray) -> FloatArray:
        """Encode and predict numeric column values [columns][cases]."""
        return self.predict(self.ensemble.encode(values) if self.ensemble.encode else values)


def _allocate_aligned(size: int, dtype: type[np.floating[Any]]) -> FloatArray:
    """Align to a cache line. NumPy does not, and unaligned passes take 50% longer."""
    buffer = np.empty(size + CACHE_LINE, dtype)
    return buffer[-buffer.ctypes.data % CACHE_LINE // buffer.itemsize :][:size]
