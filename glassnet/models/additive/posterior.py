"""The state of a fit: the posterior mode, the prior variances and the dispersion."""

import numpy as np

from glassnet.losses import Loss
from glassnet.models.additive.design import Design, PairDesign
from glassnet.models.additive.evidence import (
    compute_grid_posteriors,
    compute_log_bayes_factors,
    compute_log_likelihoods,
    compute_variance_multipliers,
)
from glassnet.models.additive.groups import GroupStructure
from glassnet.models.additive.hessian import InverseHessian, compute_gram
from glassnet.models.additive.solver import ExtraPenalty, Objective, minimize_objective
from glassnet.utils.arrays import BoolArray, FloatArray

INITIAL_MAIN_MULTIPLIER = 0.3
INTERCEPT_MULTIPLIER = 1e6
# The step of a prior variance update in log space; correlated terms oscillate at 1.
UPDATE_RATE = 0.7
MAX_LOG_STEP = 1.1
SOLVER_ITERATIONS = 8
SOLVER_TOLERANCE = 0.05  # in log-likelihood units
# Relative to the target's variance; keeps the penalties positive for a noise-free target.
MIN_DISPERSION = 1e-9
MIN_CURVATURE = 1e-12


class Posterior:
    def __init__(self, design: Design, loss: Loss) -> None:
        data = design.data
        self.design, self.loss, self.groups = design, loss, GroupStructure(data)
        self._total_weight = float(data.weights.sum())
        output_count = len(data.y)
        # A softmax has one redundant output, which a block-diagonal Hessian would count.
        is_softmax = loss.link == "softmax" and output_count > 1
        self.rank_fraction = 1 - 1 / output_count if is_softmax else 1.0

        mean = np.average(data.y, axis=1, weights=data.weights)
        self.coefficients: FloatArray = np.zeros((output_count, len(design.variances)))
        self.coefficients[:, 0] = loss.compute_constant_outputs(mean, self._total_weight)
        # The intercept's weak prior is centred here, so that the target's origin is irrelevant.
        self.baseline = self.coefficients[:, 0].copy()
        self.outputs: FloatArray = self.baseline[:, None].repeat(data.row_count, axis=1)
        self.coefficients[:, 0] = 0
        self.null_loss = self.compute_loss()

        # The variance of the outputs that a multiplier of 1 stands for, [outputs][1].
        self.unit = np.ones((output_count, 1))
        if loss.link == "identity":
            variance = np.average((data.y - self.outputs) ** 2, axis=1, weights=data.weights)
            self.unit[:, 0] = np.where(variance > 0, variance, 1.0)
        self.multipliers = np.full_like(self.coefficients, INITIAL_MAIN_MULTIPLIER)
        self.multipliers[:, 0] = INTERCEPT_MULTIPLIER
        # The limit on each multiplier's next log step, with the sign of its last one.
        self._step_limits = np.full_like(self.multipliers[:, 1:], -MAX_LOG_STEP)
        self.log_bayes_factors: FloatArray = np.zeros(len(design.term_slices))
        self._update_noise(np.zeros(output_count))

    def compute_loss(self) -> float:
        data = self.design.data
        return float(self.loss.compute_pointwise(self.outputs, data.y)[0] @ data.weights)

    def compute_row_derivatives(self) -> tuple[FloatArray, FloatArray]:
        """Return each row's unweighted gradient and curvature by the outputs."""
        gradients = self.loss.compute_pointwise(self.outputs, self.design.data.y)[1]
        curvatures = self.loss.compute_hessian_diagonal(self.outputs) / self.rank_fraction
        return gradients, np.maximum(curvatures, MIN_CURVATURE)

    def compute_noise_variances(self) -> FloatArray:
        """Return the dispersion times the design effect, [outputs][features]."""
        effects = self.groups.compute_design_effects(self.design.term_columns)
        variances: FloatArray = self.dispersion * np.append(
            1.0, np.repeat(effects, self.design.feature_counts)
        )
        return variances

    def compute_penalties(self) -> FloatArray:
        variances = self.unit * self.multipliers * self.design.variances
        penalties: FloatArray = self.compute_noise_variances() / variances
        return penalties

    def update_gram(self) -> None:
        self.gram_weights = self.compute_row_derivatives()[1] * self.design.data.weights
        self._gram = compute_gram(self.design, self.gram_weights, self.compute_penalties())

    def update_inverse_hessian(self) -> None:
        self._penalties = self.compute_penalties()
        self.inverse_hessian = InverseHessian(self._gram, self._penalties)

    def update_mode(self, max_iterations: int, extra_penalty: ExtraPenalty | None = None) -> None:
        self.coefficients, self.outputs = minimize_objective(
            Objective(self.design, self.loss, self._penalties, extra_penalty),
            self.inverse_hessian,
            self.coefficients,
            self.outputs,
            max_iterations,
            SOLVER_TOLERANCE * float(self.dispersion.min()),
        )

    def optimize_evidence(self, update_count: int) -> None:
        """Alternate between the mode and the prior variances, with one Gram matrix."""
        self.update_gram()
        for _ in range(update_count):
            self.update_inverse_hessian()
            self.update_mode(SOLVER_ITERATIONS)
            self._update_prior()

    def scale_variances(self, term_factors: FloatArray) -> None:
        self.multipliers[:, 1:] *= np.repeat(term_factors, self.design.feature_counts)

    def add_pairs(self, pairs: list[PairDesign], multipliers: FloatArray) -> None:
        self.design.set_pairs(self.design.pairs + pairs)
        counts = [len(pair.variances) for pair in pairs]
        shape = len(self.coefficients), sum(counts)
        self.coefficients = np.hstack([self.coefficients, np.zeros(shape)])
        added = np.broadcast_to(np.repeat(multipliers, counts), shape)
        self.multipliers = np.hstack([self.multipliers, added])
        self._step_limits = np.hstack([self._step_limits, np.full(shape, MAX_LOG_STEP)])

    def compute_joint_log_bayes_factor(self, is_tested: BoolArray) -> float:
        """Return the Savage–Dickey ratio for the masked pairs against none of them."""
        mask = self.design.mask_pair_features(is_tested)
        scaled = self.coefficients / np.sqrt(self.compute_noise_variances())
        distance, log_determinant = self.inverse_hessian.compute_marginal_density(scaled, mask)
        log_determinant += float(np.log(self._penalties[:, mask]).sum())
        return (distance + self.rank_fraction * log_determinant) / 2

    def keep_pairs(self, is_kept: BoolArray) -> None:
        design = self.design
        is_feature_kept = ~design.mask_pair_features(~is_kept)
        self.outputs = self.outputs - design.compute_outputs(self.coefficients * ~is_feature_kept)
        self.coefficients = self.coefficients[:, is_feature_kept]
        self.multipliers = self.multipliers[:, is_feature_kept]
        self._step_limits = self._step_limits[:, is_feature_kept[1:]]
        design.set_pairs([pair for pair, kept in zip(design.pairs, is_kept, strict=True) if kept])
        self._gram = self._gram.select_features(is_feature_kept)

    def _update_prior(self) -> None:
        design, variances = self.design, self.inverse_hessian.diagonal
        # Each feature's effective degrees of freedom, and its likelihood given the other features.
        freedom = np.clip(1 - variances * self._penalties, 1e-12, 1)
        self._update_noise(self.rank_fraction * freedom.sum(axis=1))
        noise = self.compute_noise_variances()
        precisions = (freedom / variances / noise * self.unit * design.variances)[:, 1:]
        squared_scores = (self.coefficients**2 / (variances * freedom * noise))[:, 1:]
        decay, counts = design.decay[1:], design.feature_counts
        log_likelihoods = self.rank_fraction * compute_log_likelihoods(
            precisions, squared_scores / self.rank_fraction, decay, counts
        )
        self.log_bayes_factors = compute_log_bayes_factors(log_likelihoods)
        kinds = np.split(log_likelihoods, [len(design.spectra)])
        posteriors = np.concatenate([compute_grid_posteriors(kind) for kind in kinds if len(kind)])
        targets = compute_variance_multipliers(precisions, decay, counts, posteriors)
        steps = np.log(targets / self.multipliers[:, 1:])
        # Redundant features all react to the same signal and overshoot, so a reversal halves the
        # next step limit.
        limits, signs = np.abs(self._step_limits), np.where(steps < 0, -1, 1)
        limits *= np.where(signs * self._step_limits < 0, 0.5, 1.2)
        limits = np.minimum(limits, MAX_LOG_STEP)
        self._step_limits[:] = signs * limits
        self.multipliers[:, 1:] *= np.exp(np.clip(UPDATE_RATE * steps, -limits, limits))

    def _update_noise(self, freedom: FloatArray) -> None:
        gradients, curvatures = self.compute_row_derivatives()
        self.groups.update_residuals(gradients / np.sqrt(self.unit))
        residual_freedom = np.maximum(self._total_weight - freedom, 0.05 * self._total_weight)
        pearson = (gradients**2 / curvatures @ self.design.data.weights / residual_freedom)[:, None]
        if not self.loss.has_unit_dispersion:
            self.dispersion = np.maximum(pearson, MIN_DISPERSION * self.unit)
        else:
            self.dispersion = np.ones_like(pearson)
