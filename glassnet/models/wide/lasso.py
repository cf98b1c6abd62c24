"""A lasso per fold on the direct features, with the penalty chosen on out-of-fold rows.

It wins where rows are few and the signal is sparse or linear. All folds are solved at once by
FISTA with backtracking, warm-started along a path of decreasing penalties.
"""

from dataclasses import dataclass

import numpy as np

from glassnet.models.mlp.dense import Layers
from glassnet.models.wide.problem import Problem
from glassnet.utils.arrays import FloatArray, IntArray

PATH_LENGTH = 28
PENALTY_RATIO = 0.72
ITERATIONS_PER_PENALTY = 20
MAX_NON_IMPROVING_PENALTIES = 3


@dataclass(frozen=True)
class _Objective:
    """Coefficients are [folds][features + 1][outputs], with the intercept last."""

    problem: Problem
    design: FloatArray  # [rows][features + 1]
    fold_weights: FloatArray  # [folds][rows]: 0 on the fold's own rows, and summing to 1

    def compute_value(self, coefficients: FloatArray) -> float:
        return self._compute_total(coefficients)[0]

    def compute_gradient(self, coefficients: FloatArray) -> tuple[float, FloatArray]:
        """Return the value too."""
        value, gradient = self._compute_total(coefficients)
        gradient = gradient.reshape(-1, *self.fold_weights.shape).astype(np.float32, copy=False)
        return value, (gradient @ self.design).transpose(1, 2, 0)

    def _compute_total(self, coefficients: FloatArray) -> tuple[float, FloatArray]:
        """All folds' rows lie along one axis."""
        problem, output_count = self.problem, self.problem.output_count
        outputs = (coefficients.transpose(2, 0, 1) @ self.design.T).reshape(output_count, -1)
        outputs += problem.base_outputs[:, None]
        y = np.tile(problem.targets.T, len(coefficients))
        return problem.loss.compute_total(outputs, y, self.fold_weights.ravel())


def fit_lasso(problem: Problem, feature_indices: IntArray) -> Layers:
    """Return one layer per fold, on all of the standardized features."""
    indices, folds = np.arange(problem.row_count), problem.folds
    design = np.ones((len(indices), len(feature_indices) + 1), np.float32)
    design[:, :-1] = problem.read_features(indices)[:, feature_indices]
    weights = problem.fold_weights
    objective = _Objective(
        problem, design, weights / weights.sum(1, keepdims=True, dtype=np.float64)
    )
    validated = np.flatnonzero(folds >= 0)

    shape = problem.fold_count, design.shape[1], problem.output_count
    best: FloatArray = np.zeros(shape, np.float32)
    coefficients, best_loss, best_index, step_size = best, np.inf, 0, 4.0
    thresholds = np.zeros((design.shape[1], 1), np.float32)
    thresholds[:-1] = np.abs(objective.compute_gradient(best)[1]).max()
    for index in range(PATH_LENGTH):
        coefficients, step_size = _run_fista(objective, coefficients, thresholds, step_size)
        outputs = (design @ coefficients)[folds[validated], validated]
        if (loss := problem.compute_loss(outputs, validated)) < best_loss:
            best, best_loss, best_index = coefficients, loss, index
        if index - best_index >= MAX_NON_IMPROVING_PENALTIES:
            break
        thresholds *= PENALTY_RATIO

    kernels = np.zeros((problem.fold_count, len(problem.feature_mean), problem.output_count))
    kernels[:, feature_indices] = best[:, :-1]
    return list(zip(kernels, best[:, -1], strict=True))


def _run_fista(
    objective: _Objective, coefficients: FloatArray, thresholds: FloatArray, step_size: float
) -> tuple[FloatArray, float]:
    point, step_size = coefficients, 2 * step_size
    for iteration in range(ITERATIONS_PER_PENALTY):
        value, gradient = objective.compute_gradient(point)
        while True:
            moved = point - step_size * gradient
            candidate = moved - moved.clip(-step_size * thresholds, step_size * thresholds)
            change = candidate - point
            bound = value + (change * (gradient + change / (2 * step_size))).sum()
            if objective.compute_value(candidate) <= bound + 1e-6 * (1 + abs(value)):
                break
            step_size /= 2
        point = candidate + iteration / (iteration + 3) * (candidate - coefficients)
        coefficients = candidate
    return coefficients, step_size
