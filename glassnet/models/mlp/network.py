"""A feed-forward network as plain arrays: all that prediction and explanation need."""

from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from glassnet.kernels.activations import ACTIVATION_FUNCTIONS
from glassnet.losses import compute_probabilities
from glassnet.models.mlp.dense import Layers, iter_activations
from glassnet.utils.arrays import FloatArray
from glassnet.utils.errors import GlassnetError, quote_names
from glassnet.utils.parallel import run_on_threads

BLOCK_VALUES = 65_536  # of the widest layer, so that a block of rows stays in the CPU cache
BLOCKS_PER_TASK = 16  # fewer do not amortize a thread
OUTPUTS = ("linear", "probability")


class Network:
    """A multilayer perceptron as NumPy arrays.

    Parameters
    ----------
    layers : iterable of (kernel, bias)
        Each kernel has shape (inputs, units), and each bias shape (units,).
    activation : {"tanh", "logistic", "relu", "silu", "square"}, default="tanh"
        The activation of the hidden layers. The last layer is linear.
    output : {"linear", "probability"}, default="linear"
        With "probability", `predict` applies the logistic function to a single output and the
        softmax to several.

    Attributes
    ----------
    layers : list of (ndarray, ndarray)
        The kernels and biases, in double precision.
    """

    def __init__(
        self,
        layers: Iterable[tuple[ArrayLike, ArrayLike]],
        activation: str = "tanh",
        output: Literal["linear", "probability"] = "linear",
    ) -> None:
        self.layers: Layers = [
            (np.array(kernel, dtype=np.float64, order="C"), np.array(bias, dtype=np.float64))
            for kernel, bias in layers
        ]
        self.activation, self.output = activation, output
        if activation not in ACTIVATION_FUNCTIONS:
            raise GlassnetError(
                f'activation is "{activation}". Choose from {quote_names(ACTIVATION_FUNCTIONS)}.'
            )
        if output not in OUTPUTS:
            raise GlassnetError(f'output is "{output}". Choose from {quote_names(OUTPUTS)}.')
        if (
            not self.layers
            or any(k.ndim != 2 or b.shape != k.shape[1:] for k, b in self.layers)
            or any(len(bias) != len(kernel) for (_, bias), (kernel, _) in pairwise(self.layers))
        ):
            shapes = [(kernel.shape, bias.shape) for kernel, bias in self.layers]
            raise GlassnetError(
                f"Layers of shapes {shapes} do not form a network. Each is (kernel[in][out], "
                "bias[out]), with as many inputs as the layer before has outputs."
            )

    def __repr__(self) -> str:
        return f"<Network {'-'.join(map(str, self.sizes))}, {self.activation}>"

    @property
    def sizes(self) -> list[int]:
        """The number of inputs, then of units in each layer."""
        return [len(self.layers[0][0]), *(len(bias) for _, bias in self.layers)]

    @property
    def weight_count(self) -> int:
        """The number of kernel weights and biases."""
        return sum(kernel.size + bias.size for kernel, bias in self.layers)

    def compute_activations(self, inputs: FloatArray) -> list[FloatArray]:
        """Return every layer's values, each [units][rows], for `inputs` [features][rows]."""
        names = [self.activation] * (len(self.layers) - 1) + ["linear"]
        return list(iter_activations(self.layers, names, inputs, units_first=True))

    def compute_outputs(self, X: ArrayLike) -> FloatArray:
        """Return the last layer's linear values, [rows][outputs]."""
        X, sizes = np.atleast_2d(np.asarray(X, dtype=np.float64)), self.sizes
        if X.ndim != 2 or X.shape[1] != sizes[0]:
            raise GlassnetError(
                f"The network takes rows of {sizes[0]} inputs, but X has shape {X.shape}."
            )
        outputs = np.empty((sizes[-1], len(X)))
        step = max(256, BLOCK_VALUES // max(sizes[1:]))
        starts = range(0, len(X), step)

        def fill_blocks(block_starts: range) -> None:
            for start in block_starts:
                rows = slice(start, start + step)
                outputs[:, rows] = self.compute_activations(X[rows].T)[-1]

        if len(starts) <= 1:
            fill_blocks(starts)
        else:
            # Also for a single task: BLAS's own threads slow down products this small.
            offsets = range(0, len(starts), BLOCKS_PER_TASK)
            run_on_threads([partial(fill_blocks, starts[i : i + BLOCKS_PER_TASK]) for i in offsets])
        return outputs.T

    def predict(self, X: ArrayLike) -> FloatArray:
        """Run the forward pass.

        Parameters
        ----------
        X : array-like of shape (rows, inputs)
            Numbers, with none missing.

        Returns
        -------
        ndarray of shape (rows,), or (rows, outputs) if the network has several outputs
        """
        outputs = self.compute_outputs(X)
        if self.output == "probability":
            outputs = compute_probabilities(outputs.T).T
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs
