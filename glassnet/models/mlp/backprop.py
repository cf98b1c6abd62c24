"""Loss, gradient and Gauss–Newton matrix of a network whose weights are one flat vector.

A layer's part of the vector is its kernel with the bias as a last row. Activations are stored
[units][rows] and rows are processed in blocks, so memory does not grow with the table.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from glassnet.kernels.activations import ACTIVATIONS
from glassnet.models.mlp.network import Network
from glassnet.models.mlp.training_data import TrainingConfig, TrainingData
from glassnet.utils.arrays import FloatArray

GRADIENT_BLOCK_VALUES = 100_000  # of the widest layer
JACOBIAN_BLOCK_ROWS = 512


class Backprop:
    def __init__(self, data: TrainingData, config: TrainingConfig) -> None:
        self.data, self.config, sizes = data, config, config.get_layer_sizes(data)
        self.activation = ACTIVATIONS[config.activation]
        self.shapes = [(inputs + 1, units) for inputs, units in pairwise(sizes)]
        ends = np.cumsum([0] + [inputs * units for inputs, units in self.shapes]).tolist()
        self.spans = [slice(start, end) for start, end in pairwise(ends)]
        self.weight_count: int = ends[-1]
        self.block_rows = max(GRADIENT_BLOCK_VALUES // max(sizes[1:]), 1024)

    def get_layer_views(self, weights: FloatArray) -> list[FloatArray]:
        pairs = zip(self.spans, self.shapes, strict=True)
        return [weights[span].reshape(shape) for span, shape in pairs]

    def to_network(self, weights: FloatArray) -> Network:
        layers = [(layer[:-1], layer[-1]) for layer in self.get_layer_views(weights)]
        return Network(layers, self.config.activation)

    def get_kernel_mask(self) -> FloatArray:
        """Return 1 for each kernel weight and 0 for each bias."""
        mask = np.ones(self.weight_count)
        for layer in self.get_layer_views(mask):
            layer[-1] = 0
        return mask

    def compute_loss_and_gradient(self, weights: FloatArray) -> tuple[float, FloatArray]:
        layers, total, gradient = self.get_layer_views(weights), 0.0, np.zeros(self.weight_count)
        layer_gradients, data = self.get_layer_views(gradient), self.data
        for start in range(0, data.row_count, self.block_rows):
            rows = slice(start, start + self.block_rows)
            activations, outputs = self._forward(layers, data.x[:, rows])
            loss, output_gradient = data.loss.compute_total(
                outputs, data.y[:, rows], data.get_sample_weight(rows)
            )
            total += loss
            for depth, delta in self._backward(layers, activations, output_gradient):
                layer_gradients[depth] += activations[depth] @ delta.T
        return total, gradient

    def iter_jacobian_blocks(self, weights: FloatArray, data: TrainingData) -> Iterator[FloatArray]:
        """Yield blocks J [weights][rows] whose J Jᵀ sum to the Gauss–Newton matrix on `data`."""
        layers = self.get_layer_views(weights)
        for start in range(0, data.row_count, JACOBIAN_BLOCK_ROWS):
            rows = slice(start, start + JACOBIAN_BLOCK_ROWS)
            activations, outputs = self._forward(layers, data.x[:, rows])
            block = np.empty((self.weight_count, outputs.shape[1]))
            for factor in data.loss.compute_hessian_factors(outputs):
                if data.sample_weight is not None:
                    factor *= np.sqrt(data.sample_weight[rows])
                for depth, delta in self._backward(layers, activations, factor):
                    view = block[self.spans[depth]].reshape(*self.shapes[depth], -1)
                    np.multiply(activations[depth][:, None], delta, out=view)
                yield block

    def compute_gauss_newton(self, weights: FloatArray, data: TrainingData) -> FloatArray:
        matrix = np.zeros((self.weight_count, self.weight_count))
        for block in self.iter_jacobian_blocks(weights, data):
            matrix += block @ block.T
        return matrix

    def _forward(
        self, layers: list[FloatArray], x: FloatArray
    ) -> tuple[list[FloatArray], FloatArray]:
        """Return each layer's input, with its row of ones, and the outputs."""
        activations = [x]
        for layer in layers[:-1]:
            units = np.empty((layer.shape[1] + 1, x.shape[1]))
            self.activation.apply(np.matmul(layer.T, activations[-1], out=units[:-1]))
            units[-1] = 1
            activations.append(units)
        return activations, layers[-1].T @ activations[-1]

    def _backward(
        self, layers: list[FloatArray], activations: list[FloatArray], delta: FloatArray
    ) -> Iterator[tuple[int, FloatArray]]:
        """Yield the derivative by each layer's pre-activations, from the last to the first."""
        for depth in range(len(layers) - 1, 0, -1):
            yield depth, delta
            kernel = layers[depth][:-1]
            derivative = self.activation.derivative(activations[depth][:-1])
            # BLAS is slow at the outer product that a single output needs.
            derivative *= kernel * delta if len(delta) == 1 else kernel @ delta
            delta = derivative
        yield 0, delta
