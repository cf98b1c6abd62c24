"""One Levenberg–Marquardt step at a time, on loss + ½ Σ λ w².

1. Build the Gauss–Newton matrix H. On a large table a sample of rows suffices, because the
   gradient g stays exact and so the minimum does not move.
2. Factor H + Λ + damping and solve for −g. If the objective does not fall, raise the damping and
   factor again.
3. Continue with L-BFGS iterations preconditioned by that factor. With P weights each costs about
   P per row, where step 1 costs P².
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from glassnet.models.mlp.backprop import Backprop
from glassnet.models.mlp.solvers.lm_config import LM
from glassnet.utils.arrays import FloatArray

# Per L-BFGS iteration: the update, the change in the gradient, and their inner product.
type LbfgsHistory = list[tuple[FloatArray, FloatArray, float]]


@dataclass(frozen=True)
class Iterate:
    weights: FloatArray
    loss: float
    loss_gradient: FloatArray

    def compute_objective(self, decays: FloatArray) -> float:
        return self.loss + 0.5 * float(decays @ self.weights**2)

    def compute_gradient(self, decays: FloatArray) -> FloatArray:
        return self.loss_gradient + decays * self.weights


class LevenbergMarquardt:
    def __init__(
        self, backprop: Backprop, weights: FloatArray, damping: float, rng: np.random.Generator
    ) -> None:
        self.backprop, self.damping, self.rng = backprop, damping, rng
        self.iterate = self._evaluate(weights)
        self.mean_losses = [self.iterate.loss / backprop.data.row_count]

    def take_step(self, decays: FloatArray, lbfgs_iterations: int) -> float:
        """Return the relative decrease of the objective; 0 if no damping lowers it."""
        matrix, start = self._estimate_gauss_newton(), self.iterate
        damping, row_count = self.damping, self.backprop.data.row_count
        for _ in range(LM.max_damping_retries):
            damped = matrix.copy().T
            damped[np.diag_indices_from(damped)] += decays + damping
            self.factor, failed = lapack.dpotrf(damped, lower=True, overwrite_a=True)
            if not failed and self._update_weights(decays, lbfgs_iterations):
                self.accepted_damping = damping
                self.damping = max(damping / LM.damping_decrease, LM.min_damping * row_count)
                self.mean_losses.append(self.iterate.loss / row_count)
                return 1 - self.iterate.compute_objective(decays) / start.compute_objective(decays)
            damping *= LM.damping_increase
        return 0.0

    def compute_effective_parameters(self, decays: FloatArray) -> FloatArray:
        """Return the fraction of each weight that the data determined in the last step, as opposed
        to its decay and the damping."""
        inverse = lapack.dtrtri(self.factor, lower=True, overwrite_c=True)[0]
        variances = np.einsum("ij,ij->j", inverse, inverse)
        fractions: FloatArray = np.clip(1 - (decays + self.accepted_damping) * variances, 1e-9, 1)
        return fractions

    def _evaluate(self, weights: FloatArray) -> Iterate:
        return Iterate(weights, *self.backprop.compute_loss_and_gradient(weights))

    def _estimate_gauss_newton(self) -> FloatArray:
        backprop = self.backprop
        data = sample = backprop.data
        # A row with several outputs counts once for each.
        count = max(LM.sampled_rows_per_weight * backprop.weight_count, LM.min_sampled_rows)
        min_count = LM.min_sampled_rows // 2 if backprop.config.hidden else LM.linear_sampled_rows
        count = max(count // len(data.y), min_count)
        if data.row_count > 1.25 * count:
            sample = data.select_rows(self.rng.choice(data.row_count, count, replace=False))
        matrix = backprop.compute_gauss_newton(self.iterate.weights, sample)
        matrix *= data.row_count / sample.row_count
        return matrix

    def _update_weights(self, decays: FloatArray, lbfgs_iterations: int) -> bool:
        """Return whether the objective fell."""
        start, step_size = self.iterate, 1.0
        history: LbfgsHistory = []
        for _ in range(1 + lbfgs_iterations):
            objective = self.iterate.compute_objective(decays)
            gradient = self.iterate.compute_gradient(decays)
            update = -step_size * self._solve(gradient, history)
            candidate = self._evaluate(self.iterate.weights + update)
            decrease = objective - candidate.compute_objective(decays)
            if not decrease > 0:
                expected = -float(gradient @ update)
                if self.iterate is start or not expected > 0:
                    break
                # Backtrack to the minimum of the interpolating parabola.
                step_size *= max(0.1, expected / (2 * (expected - decrease)))
                continue
            self.iterate, step_size = candidate, min(1.0, 2 * step_size)
            if decrease < LM.lbfgs_tolerance * objective:
                break
            change = candidate.compute_gradient(decays) - gradient
            if (curvature := float(update @ change)) > 0:
                history.append((update, change, curvature))
        return self.iterate is not start

    def _solve(self, gradient: FloatArray, history: LbfgsHistory) -> FloatArray:
        """Run L-BFGS's two-loop recursion around the Cholesky solve."""
        direction: FloatArray = gradient.copy()
        alphas = []
        for update, change, curvature in reversed(history):
            alphas.append(update @ direction / curvature)
            direction -= alphas[-1] * change
        direction = lapack.dpotrs(self.factor, direction, lower=True)[0]
        for (update, change, curvature), alpha in zip(history, reversed(alphas), strict=True):
            direction += (alpha - change @ direction / curvature) * update
        return direction
