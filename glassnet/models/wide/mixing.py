"""The components' weights and temperatures, fitted to their out-of-fold outputs."""

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from glassnet.models.wide.problem import Problem
from glassnet.utils.arrays import FloatArray, IntArray

# A component needs this fraction of the weight to be kept, since each adds units to the model.
MIN_WEIGHT_FRACTION = 0.05
# The pull towards equal weights, in rows. On few rows, unconstrained weights follow noise.
PRIOR_ROWS = 20


def fit_mixture_weights(problem: Problem, outputs: FloatArray, indices: IntArray) -> FloatArray:
    """Return non-negative weights for `outputs` [components][rows][outputs].

    Their sum is free: an average is better than its components, so it may be more confident.
    """
    outputs, count = outputs.astype(np.float64), len(outputs)
    uniform, strength = np.full(count, 1 / count), PRIOR_ROWS / len(indices)
    unit_loss = max(min(problem.compute_loss(component, indices) for component in outputs), 1e-12)

    def compute_objective(weights: FloatArray) -> tuple[float, FloatArray]:
        mixed, deviation = np.tensordot(weights, outputs, 1), weights - uniform
        loss, output_gradient = problem.compute_loss_and_gradient(mixed, indices)
        gradient = np.tensordot(outputs, output_gradient)
        value = loss / unit_loss + strength * deviation @ deviation
        return float(value), gradient / unit_loss + 2 * strength * deviation

    def solve_weights(is_kept: FloatArray) -> FloatArray:
        bounds = [(0, None if kept else 0) for kept in is_kept]
        # L-BFGS-B stalls at a bound when the components are nearly collinear.
        options = {"method": "SLSQP", "jac": True, "bounds": bounds, "tol": 1e-10}
        result = minimize(compute_objective, uniform * is_kept, **options)
        return np.asarray(result.x)

    weights = solve_weights(np.ones(count))
    return solve_weights(1.0 * (weights >= MIN_WEIGHT_FRACTION * weights.sum()))


def fit_output_scale(problem: Problem, outputs: FloatArray, indices: IntArray) -> float:
    """Return the factor of `outputs`, from 0 to 1, with the lowest loss."""

    def compute_loss(scale: float) -> float:
        return problem.compute_loss(scale * outputs, indices)

    if compute_loss(1) <= compute_loss(0.999):
        return 1.0
    return float(minimize_scalar(compute_loss, bounds=(0, 1), options={"xatol": 1e-3}).x)
