"""Gaussian and copula values: absent columns are drawn from a normal distribution, conditional on
the known ones. The copula does so with each column's normal scores, and maps the draws back."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from glassnet.explain.shapley.game import Game
from glassnet.explain.shapley.imputers.base import (
    CoalitionValues,
    Imputer,
    ImputerOptions,
    split_blocks,
)
from glassnet.explain.shapley.imputers.qmc import sample_normal
from glassnet.explain.shapley.kernels.batched_ensemble import BatchedEnsemble
from glassnet.explain.shapley.kernels.broadcast import add_unbuffered
from glassnet.utils.arrays import BoolArray, FloatArray, IntArray

# The copula's quantile function is not smooth, so quasi-Monte Carlo converges more slowly.
GAUSSIAN_SAMPLES, COPULA_SAMPLES = 512, 1024
REPEATS = 4  # independent sets of draws per coalition; their variance gives the error
MIN_POINTS = 16
MIN_VARIANCE = 1e-8  # of a direction; perfectly correlated columns have none
BLOCK_VALUES, ENCODED_VALUES = 250_000, 500_000
# Scores are mapped back through a table with this many steps over ±MAX_SCORE.
QUANTILE_STEPS, MAX_SCORE = 16_384, 5.5


@dataclass(frozen=True)
class NormalImputer(Imputer):
    """A draw with score t is `offset + scale · t`, or that index in `quantiles`."""

    samples: int
    scores: FloatArray  # of the explained rows, [columns][rows]
    precision: FloatArray  # the inverse of the background's covariance of scores
    offset: FloatArray
    scale: FloatArray
    quantiles: FloatArray | None = None  # [columns][QUANTILE_STEPS]

    @classmethod
    def fit_gaussian(cls, game: Game, options: ImputerOptions) -> NormalImputer:
        background = game.explainer_input.background
        varies = np.ptp(background.values, axis=1) > 0
        mean = np.where(varies, background.values.mean(axis=1), background.values[:, 0])
        covariance = _compute_covariance(background.values)
        scale = np.sqrt(covariance.diagonal()) * varies
        inverse = varies / np.where(varies, scale, 1)
        scores = (game.explainer_input.foreground.values - mean[:, None]) * inverse[:, None]
        precision = _invert_covariance(covariance * np.outer(inverse, inverse))
        return cls(
            game, background, options.samples or GAUSSIAN_SAMPLES, scores, precision, mean, scale
        )

    @classmethod
    def fit_copula(cls, game: Game, options: ImputerOptions) -> NormalImputer:
        background, foreground = (
            game.explainer_input.background,
            game.explainer_input.foreground.values,
        )
        background_size, column_count = len(background), len(foreground)
        background_scores, foreground_scores = (
            np.empty_like(background.values),
            np.empty_like(foreground),
        )
        quantiles = np.empty((column_count, QUANTILE_STEPS))
        positions = ndtr(
            (np.arange(QUANTILE_STEPS) + 0.5) * (2 * MAX_SCORE / QUANTILE_STEPS) - MAX_SCORE
        ) * (background_size - 1)
        for column, column_values in enumerate(background.values):
            _, codes, value_counts = np.unique(
                column_values, return_inverse=True, return_counts=True
            )
            background_scores[column] = ndtri(
                (value_counts.cumsum() - (value_counts - 1) / 2) / (background_size + 1)
            )[codes]
            ordered = np.sort(column_values)
            ranks = ordered.searchsorted(foreground[column]) + ordered.searchsorted(
                foreground[column], "right"
            )
            foreground_scores[column] = ndtri((ranks + 1) / 2 / (background_size + 1)) * (
                len(value_counts) > 1
            )
            quantiles[column] = np.interp(positions, np.arange(background_size), ordered)
        offset, scale = (
            np.full(column_count, QUANTILE_STEPS / 2),
            np.full(column_count, QUANTILE_STEPS / 2 / MAX_SCORE),
        )
        precision, samples = (
            _invert_covariance(_compute_covariance(background_scores)),
            options.samples or COPULA_SAMPLES,
        )
        return cls(
            game, background, samples, foreground_scores, precision, offset, scale, quantiles
        )

    @property
    def _is_encoded(self) -> bool:
        predictor = self.game.explainer_input.predictor
        return isinstance(predictor, BatchedEnsemble) and predictor.encode is not None

    def estimate_cost(self, influence: FloatArray) -> float:
        explainer_input = self.game.explainer_input
        quantile_cost = 2 * len(self.scores) * (self.quantiles is not None)
        draw_cost = (
            explainer_input.predictor.cost
            + quantile_cost
            + len(explainer_input.source_column_indices) * self._is_encoded
        )
        return float(REPEATS * self._allocate_points(influence).sum() * draw_cost)

    def _allocate_points(self, influence: FloatArray) -> IntArray:
        """Return the draws per repeat: the maximum for influential coalitions, fewer for others."""
        max_points = self.samples // REPEATS // 2 * 2
        halvings = np.log2(np.maximum(1 / (influence * self.game.player_count), 1)).round()
        point_counts: IntArray = np.maximum(
            max_points // 2 ** halvings.astype(int) // 2 * 2, min(MIN_POINTS, max_points)
        )
        return point_counts

    def compute_coalition_values(
        self, row_indices: IntArray, coalitions: BoolArray, influence: FloatArray, seed: int
    ) -> CoalitionValues:
        explainer_input, column_count = self.game.explainer_input, len(self.scores)
        workspace, foreground = (
            explainer_input.predictor.create_workspace(),
            explainer_input.foreground.values[:, row_indices],
        )
        means = np.empty(
            (*explainer_input.prediction_shape, len(coalitions), len(row_indices), REPEATS)
        )
        known, point_counts = (
            self.game.get_column_masks(coalitions),
            self._allocate_points(influence),
        )
        # A coalition's shifts are a sum over its columns, modulo 1. Any two coalitions' are then
        # independent, and none depends on how the work is partitioned.
        terms = np.random.default_rng(seed).random((column_count, column_count * REPEATS))
        block_size = ENCODED_VALUES // len(explainer_input.source_column_indices)
        # Encoding has a high cost per call, which only a large block amortizes.
        block_size = block_size if self._is_encoded else min(block_size, workspace.block_size)
        for point_count in np.unique(point_counts).tolist():
            coalition_indices, draws = (
                np.flatnonzero(point_counts == point_count),
                REPEATS * point_count,
            )
            row_blocks, mean_weights = (
                split_blocks(len(row_indices), block_size // draws),
                np.full(point_count, 1 / point_count),
            )
            for batch in split_blocks(
                len(coalition_indices), BLOCK_VALUES // (column_count * max(column_count, draws))
            ):
                present = known[coalition_indices[batch]]
                coefficients, noise = self._sample_conditional(
                    present, point_count, present @ terms
                )
                coalition_blocks = split_blocks(
                    len(present), block_size // draws // row_blocks[0].stop
                )
                for row_block in row_blocks:
                    centres = (
                        coefficients @ self.scores[:, row_indices[row_block]] + self.offset[:, None]
                    )
                    centres = np.where(
                        present[..., None], foreground[:, row_block], centres
                    ).swapaxes(0, 1)
                    for coalition_block in coalition_blocks:
                        values = self._build_values(
                            centres[:, coalition_block],
                            noise[:, coalition_block],
                            present[coalition_block],
                        )
                        predictions = workspace.predict_values(values.reshape(column_count, -1))
                        predictions = predictions.reshape(-1, point_count) @ mean_weights
                        means[:, :, coalition_indices[batch][coalition_block], row_block] = (
                            predictions.reshape(
                                *explainer_input.prediction_shape, *values.shape[1:3], REPEATS
                            )
                        )
        means = means.swapaxes(2, 3)
        return CoalitionValues(means.mean(axis=-1), means.var(axis=-1, ddof=1) / REPEATS)

    def _sample_conditional(
        self, present: BoolArray, point_count: int, shifts: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return the coefficients of the absent columns' means on the known scores,
        [coalitions][columns][columns], and draws around those means,
        [columns][coalitions][draws]."""
        absent = ~present
        absent_precision = self.precision * (absent[:, :, None] & absent[:, None, :])
        inverse_factors = np.linalg.inv(
            np.linalg.cholesky(
                absent_precision + present[:, None] * np.eye(len(absent_precision[0]))
            )
        )
        cross_precision = self.precision * (absent[:, :, None] & present[:, None, :])
        scaled = inverse_factors.swapaxes(1, 2) * self.scale[:, None]
        draws = np.zeros((*present.shape, REPEATS * point_count))
        shifts = shifts.reshape(*present.shape, REPEATS)[absent]
        draws[absent] = sample_normal(absent.cumsum(axis=1)[absent] - 1, shifts, point_count)
        return -scaled @ (inverse_factors @ cross_precision), (scaled @ draws).swapaxes(0, 1)

    def _build_values(
        self, centres: FloatArray, noise: FloatArray, present: BoolArray
    ) -> FloatArray:
        """Return [columns][coalitions][rows][draws]. Known columns keep their values."""
        values = np.empty((*centres.shape, noise.shape[-1]))
        add_unbuffered(centres[..., None], noise[:, :, None], out=values)
        if self.quantiles is not None:
            for coalition, column in zip(*np.nonzero(~present), strict=True):
                column_values = values[column, coalition]
                self.quantiles[column].take(
                    column_values.astype(np.intp), out=column_values, mode="clip"
                )
        return values


def _compute_covariance(values: FloatArray) -> FloatArray:
    centred = values - values.mean(axis=1, keepdims=True)
    covariance: FloatArray = centred @ centred.T / max(values.shape[1] - 1, 1)
    return covariance


def _invert_covariance(covariance: FloatArray) -> FloatArray:
    # A constant column is independent of all others; its draws are scaled by zero later.
    constant = covariance.diagonal() < MIN_VARIANCE**2
    variances, axes = np.linalg.eigh(covariance + np.diag(constant))
    precision: FloatArray = axes / np.maximum(variances, MIN_VARIANCE) @ axes.T
    return precision
