"""The Levenberg–Marquardt solver.

With a given decay it runs until the objective converges. With automatic decay the evidence rule
resets the decay after each step and, if there are hidden layers, validation rows choose the
checkpoint; one more step on all rows then includes the validation rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from glassnet.models.mlp.backprop import Backprop
from glassnet.models.mlp.solvers.ard import ARDRegularizer
from glassnet.models.mlp.solvers.lm_config import LM
from glassnet.models.mlp.solvers.lm_step import LevenbergMarquardt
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
class _Checkpoint:
    step: int
    weights: FloatArray
    decays: FloatArray
    damping: float
    gain: float


@dataclass(frozen=True)
class _Restart:
    checkpoint: _Checkpoint
    validation_losses: FloatArray  # of `checkpoint`, per row
    stop_reason: StopReason
    mean_losses: list[float]


def fit_lm(data: TrainingData, config: TrainingConfig, seed: int) -> FitResult:
    rng, backprop = np.random.default_rng(seed), Backprop(data, config)
    if config.decay is None and config.hidden:
        count = min(round(data.row_count * LM.validation_fraction), LM.max_validation_rows)
        train_indices, validation_indices = data.splitter.split(rng, count)
        if len(validation_indices):
            train, validation = map(data.select_rows, (train_indices, validation_indices))
            return _fit_with_early_stopping(backprop, train, validation, rng)
    solver = _initialize_solver(backprop, rng)
    is_exact = not config.hidden and config.decay is not None
    stop_reason: StopReason = "max_steps"
    for state in _iter_checkpoints(solver, unregularized_steps=1 if config.hidden else 0):
        if state.gain < (LM.exact_tolerance if is_exact else LM.tolerance) and (
            is_exact or state.step >= LM.min_steps or not state.gain
        ):
            stop_reason = "converged"
            break
    return _build_result(backprop, state.weights, state.decays, stop_reason, solver.mean_losses)


def _fit_with_early_stopping(
    backprop: Backprop, train: TrainingData, validation: TrainingData, rng: np.random.Generator
) -> FitResult:
    train_backprop = Backprop(train, backprop.config)
    best = _run_restart(train_backprop, validation, rng)
    relative_loss = train.compute_relative_loss(float(best.validation_losses.mean()))
    if train.row_count < LM.small_table_rows and relative_loss > LM.poor_relative_loss:
        second = _run_restart(train_backprop, validation, rng, LM.restart_unregularized_steps)
        gains = best.validation_losses - second.validation_losses
        if validation.row_count > 3 and gains.mean() > gains.std() / np.sqrt(validation.row_count):
            best = second
    checkpoint = best.checkpoint
    final = LevenbergMarquardt(backprop, checkpoint.weights, checkpoint.damping, rng)
    final.take_step(checkpoint.decays, _get_lbfgs_iterations(checkpoint.step))
    losses = best.mean_losses[: checkpoint.step + 1] + final.mean_losses[1:]
    weights = final.iterate.weights
    return _build_result(backprop, weights, checkpoint.decays, best.stop_reason, losses)


def _run_restart(
    backprop: Backprop,
    validation: TrainingData,
    rng: np.random.Generator,
    unregularized_steps: int = 0,
) -> _Restart:
    solver, train = _initialize_solver(backprop, rng), backprop.data
    errors: list[float] = []
    stop_reason: StopReason = "max_steps"
    for state in _iter_checkpoints(solver, unregularized_steps or 1):
        outputs = backprop.to_network(state.weights).compute_activations(validation.x[:-1])[-1]
        losses = validation.compute_row_losses(outputs)
        if unregularized_steps and state.step <= unregularized_steps + LM.restart_settling_steps:
            errors.clear()  # only a checkpoint that survives the evidence rule may be kept
        errors.append(float(losses.mean()))
        min_error = min(errors)
        relative_loss = train.compute_relative_loss(min_error)
        if errors[-1] <= min_error * (1 + LM.checkpoint_tolerance * (1 - relative_loss) ** 4):
            selected = state, losses
        if not state.gain:
            stop_reason = "converged"
            break
        is_small = train.row_count < LM.small_table_rows
        window = LM.stall_steps * (2 if is_small and relative_loss <= LM.poor_relative_loss else 1)
        earlier = errors[:-window]
        if earlier and state.step >= 2 * window and min_error > (1 - LM.min_gain) * min(earlier):
            stop_reason = "held_out"
            break
    return _Restart(*selected, stop_reason, solver.mean_losses)


def _initialize_solver(backprop: Backprop, rng: np.random.Generator) -> LevenbergMarquardt:
    row_count, weights = backprop.data.row_count, np.zeros(backprop.weight_count)
    if not backprop.config.hidden:
        # From zero, collinear features converge to the least-squares solution of minimum norm.
        return LevenbergMarquardt(backprop, weights, 100 * LM.min_damping * row_count, rng)
    for layer in backprop.get_layer_views(weights):
        layer[:] = rng.standard_normal(layer.shape) / np.sqrt(len(layer))
    return LevenbergMarquardt(backprop, weights, LM.initial_damping * row_count, rng)


def _iter_checkpoints(
    solver: LevenbergMarquardt, unregularized_steps: int
) -> Iterator[_Checkpoint]:
    """Yield the state after each step. The evidence rule skips `unregularized_steps`, since the
    first hidden units reflect their initialization more than the data."""
    backprop, config = solver.backprop, solver.backprop.config
    regularizer = ARDRegularizer(backprop) if config.decay is None else None
    decays = (
        regularizer.decays if regularizer else (config.decay or 0.0) * backprop.get_kernel_mask()
    )
    for step in range(1, (config.max_steps or LM.max_steps) + 1):
        gain = solver.take_step(decays, _get_lbfgs_iterations(step))
        damping = solver.accepted_damping if gain else solver.damping
        yield _Checkpoint(step, solver.iterate.weights, decays, damping, gain)
        if regularizer and step > unregularized_steps:
            effective_parameters = solver.compute_effective_parameters(decays)
            regularizer.update(solver.iterate.weights, solver.iterate.loss, effective_parameters)
            decays = regularizer.decays


def _get_lbfgs_iterations(step: int) -> int:
    return min(max(2 * (step - LM.warmup_steps), 0), LM.max_lbfgs_iterations)


def _build_result(
    backprop: Backprop,
    weights: FloatArray,
    decays: FloatArray,
    stop_reason: StopReason,
    mean_losses: list[float],
) -> FitResult:
    decay = backprop.config.decay
    if decay is None:
        decay = float(np.exp(np.average(np.log(decays), weights=backprop.get_kernel_mask())))
    curve = sample_loss_curve(mean_losses)
    history = TrainingHistory("lm", stop_reason, len(mean_losses) - 1, curve, decay)
    return backprop.to_network(weights), history
