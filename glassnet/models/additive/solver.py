"""Preconditioned L-BFGS for a penalized loss whose outputs are linear in the coefficients.

An iteration costs one product with the design and one with its transpose; the line search works
on the outputs and needs neither.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from glassnet.losses import Loss
from glassnet.models.additive.design import Design
from glassnet.models.additive.hessian import InverseHessian
from glassnet.utils.arrays import FloatArray

HISTORY_SIZE = 10
MAX_LINE_SEARCH_STEPS = 30
# Limits the first trial step on a non-identity link, where an exponential could overflow.
MAX_OUTPUT_STEP = 10.0

type ExtraPenalty = Callable[[FloatArray], tuple[float, FloatArray]]


@dataclass(frozen=True, eq=False)
class Objective:
    design: Design
    loss: Loss
    penalties: FloatArray  # [outputs][features]
    extra_penalty: ExtraPenalty | None = None

    def evaluate(
        self, coefficients: FloatArray, outputs: FloatArray
    ) -> tuple[float, FloatArray, FloatArray]:
        """Return the value, the loss's gradient by the outputs, and the penalties' gradient."""
        data = self.design.data
        losses, gradients = self.loss.compute_pointwise(outputs, data.y)
        penalty_gradient = self.penalties * coefficients
        value = float(losses @ data.weights + np.vdot(penalty_gradient, coefficients) / 2)
        if self.extra_penalty:
            extra_value, extra_gradient = self.extra_penalty(coefficients)
            value, penalty_gradient = value + extra_value, penalty_gradient + extra_gradient
        return value, gradients * data.weights, penalty_gradient


def minimize_objective(
    objective: Objective,
    inverse_hessian: InverseHessian,
    coefficients: FloatArray,
    outputs: FloatArray,
    max_iterations: int,
    tolerance: float,
) -> tuple[FloatArray, FloatArray]:
    """Return coefficients and outputs; stop once the expected decrease is below `tolerance`."""
    design = objective.design
    value, row_gradient, penalty_gradient = objective.evaluate(coefficients, outputs)
    history: list[tuple[FloatArray, FloatArray, float]] = []
    previous: tuple[FloatArray, FloatArray] | None = None
    for _ in range(max_iterations):
        gradient = design.project_rows(row_gradient) + penalty_gradient
        if previous:
            step, change = coefficients - previous[0], gradient - previous[1]
            if (curvature := float(np.vdot(step, change))) > 0:
                history = [*history[1 - HISTORY_SIZE :], (step, change, curvature)]
        direction = -_multiply_inverse_hessian(gradient, history, inverse_hessian)
        slope = float(np.vdot(gradient, direction))
        if slope >= 0 or (previous and -slope / 2 < tolerance):
            break
        previous = coefficients, gradient
        output_direction = design.compute_outputs(direction)
        length = 1.0
        if objective.loss.link != "identity":
            length = MAX_OUTPUT_STEP / max(MAX_OUTPUT_STEP, float(np.abs(output_direction).max()))
        for attempt in range(MAX_LINE_SEARCH_STEPS):
            trial = coefficients + length * direction, outputs + length * output_direction
            trial_value, row_gradient, penalty_gradient = objective.evaluate(*trial)
            end_slope = float(
                np.vdot(row_gradient, output_direction) + np.vdot(penalty_gradient, direction)
            )
            if trial_value <= value and (attempt > 0 or abs(end_slope) < -0.2 * slope):
                break
            # The secant step on the slope is exact for a quadratic.
            secant = slope / min(slope - end_slope, 1e-3 * slope)
            length *= float(np.clip(secant, 0.02, 3.0 if trial_value <= value else 0.5))
        else:
            break
        (coefficients, outputs), value = trial, trial_value
    return coefficients, outputs


def _multiply_inverse_hessian(
    gradient: FloatArray,
    history: list[tuple[FloatArray, FloatArray, float]],
    initial: InverseHessian,
) -> FloatArray:
    """Apply the two-loop recursion."""
    vector, alphas = gradient.copy(), []
    for step, change, curvature in reversed(history):
        alphas.append(np.vdot(step, vector) / curvature)
        vector -= alphas[-1] * change
    vector = initial.multiply(vector)
    for (step, change, curvature), alpha in zip(history, reversed(alphas), strict=True):
        vector += (alpha - np.vdot(change, vector) / curvature) * step
    return vector
