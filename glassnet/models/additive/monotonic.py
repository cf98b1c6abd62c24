"""Monotonic constraints on the sum of a column's main effect and pairs.

Between two adjacent knots, the output's step is the main effect's step plus one step from each
pair, chosen by the other column. It is non-negative for every row if and only if

    main step + Σ over pairs of the smallest step over the other column's entries ≥ 0.

Each pair's entries include one that is 0 (an unseen category does that), so the main effect is
monotonic by itself too. These constraints are convex; an augmented Lagrangian method fits under
them, and what violation remains is then added to the main effect's steps.
"""

from collections.abc import Mapping

import numpy as np

from glassnet.models.additive.posterior import Posterior
from glassnet.models.additive.purification import Purifier
from glassnet.utils.arrays import FloatArray

OUTER_ITERATIONS, INNER_ITERATIONS = 12, 15
PROJECTION_ITERATIONS = 10
# The first penalty on a step, relative to the loss's curvature per knot, and its growth.
INITIAL_PENALTY, PENALTY_GROWTH = 30.0, 2.0


class MonotonicConstraint:
    """One column's constraint. Steps are [outputs][intervals][entries of the other column]."""

    def __init__(self, purifier: Purifier, column: int, sign: int) -> None:
        design = purifier.design
        self._sign = sign
        self.knot_count = len(design.data.bases[column].knots)
        # The index of each term with this column, and the column's axis; the main effect is first.
        self._axes = [
            (index, 1 + columns.index(column))
            for index, columns in enumerate(design.term_columns)
            if column in columns
        ]

    def _get_views(self, values: list[FloatArray]) -> list[FloatArray]:
        return [
            np.atleast_3d(values[index]).swapaxes(1, axis)[:, : self.knot_count]
            for index, axis in self._axes
        ]

    def compute_steps(self, values: list[FloatArray]) -> list[FloatArray]:
        return [self._sign * np.diff(view, axis=1) for view in self._get_views(values)]

    def accumulate_gradients(self, gradients: list[FloatArray], steps: list[FloatArray]) -> None:
        """Add the transpose of `compute_steps`, applied to `steps`, to `gradients`."""
        for view, step in zip(self._get_views(gradients), steps, strict=True):
            view[:, 1:] += self._sign * step
            view[:, :-1] -= self._sign * step

    def remove_violations(self, values: list[FloatArray]) -> None:
        """Raise the main effect's steps in place to the smallest feasible ones."""
        main, *pairs = self.compute_steps(values)
        required = -sum(step.min(axis=2, keepdims=True, initial=0) for step in pairs)
        view = self._get_views(values)[0]
        view[:, 1:] = view[:, :1] + self._sign * np.cumsum(np.maximum(main, required), axis=1)


def compute_violations(steps: list[FloatArray]) -> list[FloatArray]:
    """Return `steps` minus their projection on the feasible set.

    The norm gives a pair's entries the weight 1 / their count. For a Lagrange multiplier μ, the
    main step rises by μ and each pair's steps are raised to the level that takes a mean of μ. The
    constraint is then concave and increasing in μ, so Newton's method from 0 cannot overshoot.
    """
    main, *pairs = steps
    sums = [np.sort(step, axis=2).cumsum(axis=2) for step in pairs]
    multiplier = np.zeros_like(main)
    for _ in range(PROJECTION_ITERATIONS):
        levels, slope = [], np.ones_like(main)
        for cumulative in sums:
            size = cumulative.shape[2]
            candidates = (cumulative + size * multiplier) / np.arange(1, size + 1)
            index = candidates.argmin(axis=2, keepdims=True)
            levels.append(np.minimum(np.take_along_axis(candidates, index, axis=2), 0))
            slope += (levels[-1] < 0) * size / (index + 1)
        increase = np.maximum(-(main + multiplier + sum(levels)), 0) / slope
        multiplier += increase
        if (increase <= 1e-9 * multiplier).all():
            break
    return [
        -multiplier,
        *(np.minimum(s - level, 0) for s, level in zip(pairs, levels, strict=True)),
    ]


class AugmentedLagrangian:
    def __init__(
        self, posterior: Posterior, purifier: Purifier, constraints: list[MonotonicConstraint]
    ) -> None:
        self._purifier, self._constraints = purifier, constraints
        curvatures = posterior.compute_row_derivatives()[1] @ posterior.design.data.weights
        self._weight = INITIAL_PENALTY * float(curvatures.mean())
        values = purifier.compute_terms(posterior.coefficients)[1]
        self._duals: list[list[FloatArray]] = [
            [np.zeros_like(step) for step in c.compute_steps(values)] for c in constraints
        ]

    def _compute_violations(self, values: list[FloatArray]) -> list[list[FloatArray]]:
        return [
            compute_violations([s + d for s, d in zip(c.compute_steps(values), duals, strict=True)])
            for c, duals in zip(self._constraints, self._duals, strict=True)
        ]

    def compute_penalty(self, coefficients: FloatArray) -> tuple[float, FloatArray]:
        values = self._purifier.compute_terms(coefficients)[1]
        penalty, gradients = 0.0, [np.zeros_like(term) for term in values]
        for constraint, violations in zip(
            self._constraints, self._compute_violations(values), strict=True
        ):
            forces = [self._weight / constraint.knot_count / v.shape[2] * v for v in violations]
            penalty += sum(float(np.vdot(f, v)) for f, v in zip(forces, violations, strict=True))
            constraint.accumulate_gradients(gradients, forces)
        return penalty / 2, self._purifier.backpropagate(gradients)

    def update_duals(self, coefficients: FloatArray) -> None:
        violations = self._compute_violations(self._purifier.compute_terms(coefficients)[1])
        self._duals = [[step / PENALTY_GROWTH for step in steps] for steps in violations]
        self._weight *= PENALTY_GROWTH


def fit_monotonic_terms(
    posterior: Posterior, purifier: Purifier, monotonic: Mapping[int, int]
) -> tuple[FloatArray, list[FloatArray]]:
    """Refit under the constraints, and return the result of `Purifier.compute_terms`."""
    constraints = [MonotonicConstraint(purifier, *item) for item in sorted(monotonic.items())]
    lagrangian = AugmentedLagrangian(posterior, purifier, constraints)
    for _ in range(OUTER_ITERATIONS):
        posterior.update_mode(INNER_ITERATIONS, lagrangian.compute_penalty)
        lagrangian.update_duals(posterior.coefficients)
    intercept, values = purifier.compute_terms(posterior.coefficients)
    for constraint in constraints:
        constraint.remove_violations(values)
    purifier.center_main_effects(values)
    return intercept, values
