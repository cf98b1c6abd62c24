"""AdamW with orthogonalized updates (Muon) for the hidden kernels, on stacked members.

Keras's own Muon would orthogonalize across the member axis.
"""

import operator
from functools import reduce
from typing import Any

import keras
import numpy as np
from keras import ops

MOMENTUM_DECAY = 0.9
VARIANCE_DECAY = 0.99
# Each step's odd polynomial is the minimax fit to 1 on the range that the previous one leaves.
# Together they map singular values in 0.01..1 to 0.7..1.3.
NEWTON_SCHULZ_COEFFICIENTS = (
    (7.9424, -22.2873, 15.8239),
    (3.6387, -2.7097, 0.5308),
    (2.6733, -1.9776, 0.4487),
)
ORTHOGONAL_UPDATE_RMS = 0.3  # about that of an Adam update, so that both share a learning rate
BIAS_RATE_FACTOR = 0.2


class EnsembleOptimizer(keras.optimizers.Optimizer):  # type: ignore[misc]
    """Hyperparameters are variables, named as in `Recipe`, so one program serves all recipes."""

    def __init__(self, orthogonalized_names: set[str]) -> None:
        super().__init__(learning_rate=0.0)
        self.orthogonalized_names = orthogonalized_names

    def build(self, variables: list[Any]) -> None:
        super().build(variables)
        self.kernel_decay = self.add_variable((), dtype="float32", name="kernel_decay")
        self.scale_penalty = self.add_variable((), dtype="float32", name="scale_penalty")
        self.embedding_rate = self.add_variable((), dtype="float32", name="embedding_rate")
        self.momentums, self.variances = self.add_optimizer_variables(
            variables, ["momentum", "variance"]
        )

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        index, role = self._get_variable_index(variable), variable.name.rstrip("_0123456789")
        momentum = MOMENTUM_DECAY * self.momentums[index] + (1 - MOMENTUM_DECAY) * gradient
        self.assign(self.momentums[index], momentum)
        if variable.name in self.orthogonalized_names:
            nesterov = MOMENTUM_DECAY * momentum + (1 - MOMENTUM_DECAY) * gradient
            update = orthogonalize_update(nesterov)
        else:
            step = ops.cast(self.iterations + 1, "float32")
            variance = VARIANCE_DECAY * self.variances[index] + (1 - VARIANCE_DECAY) * gradient**2
            self.assign(self.variances[index], variance)
            deviation = ops.sqrt(variance / (1 - VARIANCE_DECAY**step))
            update = momentum / (1 - MOMENTUM_DECAY**step) / (deviation + 1e-8)
        factor = {"embedding": self.embedding_rate, "bias": BIAS_RATE_FACTOR}.get(role, 1.0)
        value = variable - learning_rate * factor * update
        if role == "column_scales":  # the proximal step of an L1 penalty
            value = ops.relu(value - learning_rate * self.scale_penalty)
        elif role != "bias":
            value *= 1 - learning_rate * self.kernel_decay
        self.assign(variable, value)


def orthogonalize_update(update: Any) -> Any:
    """Move the singular values of each matrix in [members][inputs][units] towards one value.

    The iteration runs on the smaller Gram matrix, so its cost hardly depends on the longer side.
    """
    is_tall = update.shape[1] >= update.shape[2]
    matrix = update * ops.rsqrt(ops.sum(update**2, axis=(1, 2), keepdims=True) + 1e-24)
    gram = matrix.mT @ matrix if is_tall else matrix @ matrix.mT
    gram *= ops.rsqrt(ops.sum(gram**2, axis=(1, 2), keepdims=True) + 1e-24)
    identity, factors = np.eye(gram.shape[1], dtype=np.float32), list[Any]()
    for linear, cubic, quintic in NEWTON_SCHULZ_COEFFICIENTS:
        if factors:
            gram = factors[-1] @ gram @ factors[-1]
        factors.append(linear * identity + cubic * gram + quintic * (gram @ gram))
    product = reduce(operator.matmul, factors)
    matrix = matrix @ product if is_tall else product @ matrix
    mean_square = ops.mean(matrix**2, axis=(1, 2), keepdims=True)
    return matrix * (ORTHOGONAL_UPDATE_RMS * ops.rsqrt(mean_square + 1e-20))
