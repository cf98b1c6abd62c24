"""The trained form of an ensemble: its weights, their initial values, and their dense form."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from glassnet.losses import Loss
from glassnet.models.mlp.dense import Layers
from glassnet.models.wide.layout import Layout
from glassnet.models.wide.recipes import Recipe
from glassnet.utils.arrays import FloatArray

type Weights = dict[str, FloatArray]

# Above 1, the members start further apart, and their average generalizes better.
FIRST_KERNEL_DEVIATION = 2


@dataclass(frozen=True)
class Architecture:
    """Everything that a compiled program depends on. Fits with equal values share one."""

    member_count: int
    column_count: int
    direct_count: int
    block_count: int
    block_width: int
    embedding_size: int
    hidden: tuple[int, ...]
    output_count: int
    loss: Loss
    batch_size: int

    @property
    def layer_sizes(self) -> tuple[int, ...]:
        input_count = self.direct_count + self.block_count * self.embedding_size
        return input_count, *self.hidden, self.output_count

    @property
    def weight_shapes(self) -> dict[str, tuple[int, ...]]:
        members = self.member_count
        shapes = {
            "column_scales": (members, self.column_count),
            "embedding": (self.block_count, self.block_width, members, self.embedding_size),
        }
        for index, (inputs, units) in enumerate(pairwise(self.layer_sizes)):
            shapes[f"kernel_{index}"] = members, inputs, units
            shapes[f"bias_{index}"] = members, 1, units
        return shapes

    @property
    def kernel_gains(self) -> list[float]:
        """Kernels are stored at unit variance, so that one learning rate suits every width."""
        return [fan_in**-0.5 for fan_in in (self.column_count, *self.hidden)]


def initialize_weights(
    architecture: Architecture, recipe: Recipe, rng: np.random.Generator
) -> Weights:
    """The last layer starts at 0, so the first prediction is the intercept."""
    weights: Weights = {
        name: np.zeros(shape, np.float32) for name, shape in architecture.weight_shapes.items()
    }
    weights["column_scales"] += 1
    deviations = {"embedding": recipe.embedding_deviation}
    for index in range(len(architecture.hidden)):
        deviations |= {f"kernel_{index}": 1, f"bias_{index}": 0.3}
    deviations["kernel_0"] = FIRST_KERNEL_DEVIATION
    for name, deviation in deviations.items():
        weights[name] += deviation * rng.standard_normal(weights[name].shape, np.float32)
    return weights


def fold_weights(architecture: Architecture, layout: Layout, weights: Weights) -> list[Layers]:
    """Return each member as dense layers on the standardized features."""
    kernels = [weights[f"kernel_{i}"] * gain for i, gain in enumerate(architecture.kernel_gains)]
    first = kernels[0] * weights["column_scales"][:, layout.input_columns, None]
    members, direct_count, units = len(first), architecture.direct_count, first.shape[2]
    embedding = weights["embedding"] * layout.embedding_gains[:, :, None, None]
    from_embedding = first[:, direct_count:].reshape(members, -1, layout.embedding_size, units)
    from_blocks = embedding.transpose(2, 0, 1, 3) @ from_embedding
    is_used = layout.block_features >= 0
    kernels[0] = np.empty((members, direct_count + is_used.sum(), units), np.float32)
    kernels[0][:, layout.direct_features] = first[:, :direct_count]
    kernels[0][:, layout.block_features[is_used]] = from_blocks[:, is_used]
    return [
        [(k[member], weights[f"bias_{i}"][member, 0]) for i, k in enumerate(kernels)]
        for member in range(members)
    ]
