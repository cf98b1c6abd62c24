"""The fitted form of every method: encoder layers to the embedding, and decoder layers back."""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np

from glassnet.config.reduce import Method
from glassnet.models.mlp.dense import Layers, apply_layers
from glassnet.utils.arrays import FloatArray
from glassnet.utils.serialization import stored_as


@dataclass(frozen=True)
class ReducerHistory:
    """The size and outcome of a fit."""

    row_count: Annotated[int, stored_as("rows")]
    epochs: Annotated[int, stored_as("passes")] = 0  # 0 for PCA
    # False if the validation loss was still decreasing at the epoch limit.
    converged: Annotated[bool, stored_as("finished")] = True


@dataclass(frozen=True)
class Reducer:
    """Maps between a `Preprocessor`'s features [rows][features] and [rows][dimensions]."""

    method: Method
    layers: Layers  # the encoder's, then as many of the decoder's
    activations: list[str]
    history: ReducerHistory
    # [2][features]: the values that become 0 and 1 before the first layer. Empty if not needed.
    bounds: FloatArray = field(default_factory=lambda: np.empty((0, 0)))

    @property
    def depth(self) -> int:
        return len(self.layers) // 2

    @property
    def sizes(self) -> list[int]:
        """The feature count, then each encoder layer's unit count."""
        return [len(self.layers[0][0]), *(len(bias) for _, bias in self.layers[: self.depth])]

    @property
    def dimensions(self) -> int:
        return self.sizes[-1]

    @property
    def name(self) -> str:
        return f"{self.method}_{self.dimensions}"

    @property
    def embedding_names(self) -> list[str]:
        return [f"{self.method}_{number}" for number in range(1, self.dimensions + 1)]

    def encode(self, x: FloatArray) -> FloatArray:
        if self.bounds.size:
            x = scale_to_bounds(x, self.bounds)
        return apply_layers(self.layers[: self.depth], self.activations[: self.depth], x)

    def decode(self, embedding: FloatArray) -> FloatArray:
        x = apply_layers(self.layers[self.depth :], self.activations[self.depth :], embedding)
        if self.bounds.size:
            x *= self.bounds[1] - self.bounds[0]
            x += self.bounds[0]
        return x

    def encode_with_errors(self, x: FloatArray) -> list[FloatArray]:
        """Return the embedding, and each row's mean squared reconstruction error."""
        embedding = self.encode(x)
        return [embedding, np.square(self.decode(embedding) - x).mean(axis=1, dtype=float)]


def scale_to_bounds(x: FloatArray, bounds: FloatArray) -> FloatArray:
    low, high = bounds
    scaled: FloatArray = (x - low) / np.where(high > low, high - low, 1)
    return scaled.clip(0, 1, out=scaled)
