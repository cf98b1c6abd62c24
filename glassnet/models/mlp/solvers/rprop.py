"""Rprop+, step for step as in R's neuralnet.

Each weight has its own step size, and only the sign of its gradient counts:

1. The sign holds: the step size grows by a fifth, up to 0.1, and the weight moves against the sign.
2. The sign flips: the last update is reverted, the step size is halved, and the sign is cleared.
3. No sign is stored: the weight moves by its current step size.

Training ends when no gradient of the summed loss exceeds the threshold. With automatic decay,
early stopping also ends it. Unlike neuralnet, a fit that reaches max_steps keeps its best weights.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from glassnet.models.mlp.backprop import Backprop
from glassnet.models.mlp.training_data import (
    FitResult,
    StopReason,
    TrainingConfig,
    TrainingData,
    TrainingHistory,
    sample_loss_curve,
)
from glassnet.utils.arrays import FloatArray


@dataclass(frozen=True)
class RpropConfig:
    max_steps: int = 100_000
    max_step_size: float = 0.1
    min_step_size: float = 1e-10
    step_increase: float = 1.2
    step_decrease: float = 0.5
    validation_fraction: float = 0.1
    validation_interval: int = 10  # steps
    stall_steps: int = 300  # early stopping: this many steps without a lower validation loss


RPROP = RpropConfig()


def iter_rprop_steps(
    backprop: Backprop, weights: FloatArray, decay: float = 0.0
) -> Iterator[tuple[FloatArray, float, FloatArray]]:
    """Yield the weights, their loss and their gradient: at the start, and after every update."""
    sizes, previous_sign = np.full(len(weights), RPROP.max_step_size), np.zeros(len(weights))
    decays = decay * backprop.get_kernel_mask()
    while True:
        loss, gradient = backprop.compute_loss_and_gradient(weights)
        if decay:
            loss += 0.5 * float(decays @ weights**2)
            gradient += decays * weights
        yield weights, loss, gradient
        sign = np.sign(gradient)
        agreement = sign * previous_sign
        flipped = agreement < 0
        grown = np.minimum(sizes * RPROP.step_increase, RPROP.max_step_size)
        sizes = np.where(agreement > 0, grown, sizes)
        # After a flip, an update against the new sign exactly reverts the last one.
        weights = weights - sign * sizes
        shrunk = np.maximum(sizes * RPROP.step_decrease, RPROP.min_step_size)
        sizes = np.where(flipped, shrunk, sizes)
        previous_sign = np.where(flipped, 0.0, sign)


def fit_rprop(
    data: TrainingData, config: TrainingConfig, seed: int, initial_weights: FloatArray | None = None
) -> FitResult:
    rng, validation = np.random.default_rng(seed), None
    if config.decay is None:
        count = max(round(data.row_count * RPROP.validation_fraction), 10)
        train_indices, validation_indices = data.splitter.split(
            rng, min(count, data.row_count // 3 or 1, 10_000)
        )
        if len(validation_indices):
            validation = Backprop(data.select_rows(validation_indices), config)
        data = data.select_rows(train_indices)
    backprop, decay = Backprop(data, config), config.decay or 0.0
    if initial_weights is None:
        # neuralnet's standard normal initialization saturates the units if features are many.
        initial_weights = rng.standard_normal(backprop.weight_count) * (0.2 if validation else 1.0)

    losses: list[float] = []
    best_weights, best_loss, best_step = initial_weights, np.inf, 0
    stop_reason: StopReason = "max_steps"
    steps = iter_rprop_steps(backprop, initial_weights, decay)
    for step, (weights, loss, gradient) in enumerate(steps):
        losses.append(loss)
        if validation:
            is_skipped = step % RPROP.validation_interval
            loss = np.inf if is_skipped else validation.compute_loss_and_gradient(weights)[0]
        if loss < best_loss:
            best_weights, best_loss, best_step = weights, loss, step
        if np.abs(gradient).max() <= config.threshold:
            best_weights, stop_reason = best_weights if validation else weights, "converged"
        elif validation and step - best_step >= RPROP.stall_steps:
            stop_reason = "held_out"
        elif step < (config.max_steps or RPROP.max_steps):
            continue
        break
    curve = sample_loss_curve(losses, data.row_count)
    history = TrainingHistory("rprop", stop_reason, len(losses) - 1, curve, decay)
    return backprop.to_network(best_weights), history
