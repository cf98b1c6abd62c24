"""Marginal imputation: absent columns come from each background row, whatever is known."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from glassnet.explain.shapley.game import Game
from glassnet.explain.shapley.imputers.background import sample_background
from glassnet.explain.shapley.imputers.base import (
    CoalitionValues,
    Imputer,
    ImputerOptions,
    split_blocks,
)
from glassnet.explain.shapley.kernels.batched_ensemble import WEIGHT_COST, BatchedEnsemble
from glassnet.explain.shapley.kernels.first_layer_contributions import add_masked_predictions
from glassnet.utils.arrays import BoolArray, FloatArray, IntArray
from glassnet.utils.seeds import create_rng

ROWS_PER_PARTITION, MAX_PARTITIONS, MIN_SUBSAMPLE_PARTITIONS = 5, 64, 12


@dataclass(frozen=True)
class MarginalImputer(Imputer):
    effects: FloatArray | None  # of the background's rows, where they were balanced
    shares_work_among_rows = False

    @classmethod
    def from_game(cls, game: Game, options: ImputerOptions) -> MarginalImputer:
        return cls(
            game, *sample_background(game, options.samples or len(game.explainer_input.background))
        )

    @property
    def background_bias(self) -> FloatArray | float:
        return 0.0 if self.effects is None else self.effects.mean(axis=2)[:, None, None]

    def estimate_cost(self, influence: FloatArray) -> float:
        predictor = self.game.explainer_input.predictor
        if not isinstance(predictor, BatchedEnsemble):
            return len(influence) * len(self.background) * predictor.cost
        first_layer_cost = (
            WEIGHT_COST * len(predictor.bias) * self.game.player_count / 2 / ROWS_PER_PARTITION
        )
        return (
            len(influence)
            * len(self.background)
            * (predictor.cost_after_first_layer + first_layer_cost)
        )

    def partition_background(self, is_sampled: bool, min_count: int = 1) -> list[MarginalImputer]:
        """Shapley values are linear in the background, so each partition can have its own sample
        of coalitions. That costs no extra predictions, and the sampling errors average out."""
        size = len(self.background)
        count = min(-(-size // ROWS_PER_PARTITION), MAX_PARTITIONS) if is_sampled else min_count
        if self.unused_fraction:  # the variance between partitions estimates the error
            count = max(count, min(MIN_SUBSAMPLE_PARTITIONS, size))
            order = np.arange(size)
        else:
            order = create_rng(0, "parts").permutation(size)
        return [self._select_rows(order[offset::count]) for offset in range(count)]

    def find_null_players(self, row_indices: IntArray) -> BoolArray:
        background, foreground = (
            self.background.values,
            self.game.explainer_input.foreground.values[:, row_indices],
        )
        differs = (foreground != background[:, :1]) | (background != background[:, :1]).any(
            axis=1, keepdims=True
        )
        is_null_player = np.ones(
            (self.game.player_count + 1, len(row_indices)), dtype=bool
        )  # the last entry is for NULL_PLAYER
        column_indices, row_offsets = differs.nonzero()
        is_null_player[self.game.column_players[column_indices], row_offsets] = False
        return is_null_player[:-1].T

    def compute_coalition_values(
        self, row_indices: IntArray, coalitions: BoolArray, influence: FloatArray, seed: int
    ) -> CoalitionValues:
        explainer_input = self.game.explainer_input
        totals = np.zeros((*explainer_input.prediction_shape, len(row_indices), len(coalitions)))
        if isinstance(explainer_input.predictor, BatchedEnsemble):
            features = explainer_input.foreground.features[:, row_indices], self.background.features
            add_masked_predictions(
                self.game, explainer_input.predictor, *features, coalitions, totals
            )
        else:
            self._add_black_box_predictions(
                explainer_input.foreground.features[:, row_indices], coalitions, totals
            )
        totals /= len(self.background)
        return CoalitionValues(totals)

    def _select_rows(self, indices: IntArray) -> MarginalImputer:
        effects = None if self.effects is None else self.effects[..., indices]
        return MarginalImputer(self.game, self.background.take(indices), effects)

    def _add_black_box_predictions(
        self, foreground: FloatArray, coalitions: BoolArray, totals: FloatArray
    ) -> None:
        workspace, background = (
            self.game.explainer_input.predictor.create_workspace(),
            self.background.features,
        )
        present = self.game.get_feature_masks(coalitions).T
        background_blocks = split_blocks(background.shape[1], workspace.block_size)
        coalition_blocks = split_blocks(
            len(coalitions), workspace.block_size // background_blocks[0].stop
        )
        row_blocks = split_blocks(
            foreground.shape[1],
            workspace.block_size // background_blocks[0].stop // coalition_blocks[0].stop,
        )
        for row_block, coalition_block, background_block in product(
            row_blocks, coalition_blocks, background_blocks
        ):
            masked = np.where(
                present[:, None, coalition_block, None],
                foreground[:, row_block, None, None],
                background[:, None, None, background_block],
            )
            predictions = workspace.predict(masked.reshape(len(masked), -1))
            totals[..., row_block, coalition_block] += predictions.reshape(
                *totals.shape[:2], *masked.shape[1:]
            ).sum(axis=-1)
