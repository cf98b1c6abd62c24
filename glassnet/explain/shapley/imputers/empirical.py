"""Empirical conditional values (Aas, Jullum and Løland): absent columns come from the background
rows that are nearest in the known columns, weighted by a Gaussian kernel."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from glassnet.explain.shapley.game import Batch, Game
from glassnet.explain.shapley.imputers.base import (
    CoalitionValues,
    Imputer,
    ImputerOptions,
    split_blocks,
)
from glassnet.explain.shapley.imputers.masker import Masker, Predict, create_masker
from glassnet.explain.shapley.kernels.neighbours import find_neighbours
from glassnet.utils.arrays import BoolArray, FloatArray, IntArray

DEFAULT_SAMPLES = 1000
BLOCK_DISTANCES, VIEW_VALUES = 300_000, 100_000
DISTANCE_COST, NEIGHBOUR_COST, COALITION_COST = 2.5, 15.0, 10_000.0
MIN_VARIANCE = 1e-10  # of a direction, on the scale of correlations


@dataclass(frozen=True)
class CoalitionView:
    """The foreground rows restricted to one coalition, without duplicates."""

    inverse_indices: IntArray  # for each foreground row, the index of its unique row
    whitening: FloatArray  # maps standardized values to coordinates in units of the bandwidth
    foreground_points: FloatArray  # the unique rows' coordinates, then -1/2
    # Per categorical column: foreground codes, background codes and the mismatch penalty.
    penalties: list[tuple[FloatArray, FloatArray, float]]
    predict: Predict

    def project_background(self, numeric_values: FloatArray) -> FloatArray:
        """Return the background's coordinates, then their squared norms."""
        background_points = np.empty((len(self.whitening) + 1, numeric_values.shape[1]))
        np.matmul(self.whitening, numeric_values, out=background_points[:-1])
        np.einsum(
            "ij,ij->j", background_points[:-1], background_points[:-1], out=background_points[-1]
        )
        return background_points

    def compute_log_weights(
        self, row_block: slice, background_points: FloatArray, out: FloatArray
    ) -> FloatArray:
        """Return log kernel weights [rows][background], up to a constant per row."""
        np.matmul(self.foreground_points[row_block], background_points, out=out)
        for foreground_codes, background_codes, penalty in self.penalties:
            out -= penalty * (foreground_codes[row_block, None] != background_codes)
        return out


@dataclass(frozen=True)
class EmpiricalImputer(Imputer):
    """`numeric_values` and `category_codes` are [columns][background rows, then foreground
    rows]."""

    samples: int
    sigma: float
    eta: float
    numeric_values: FloatArray  # standardized
    numeric_columns: IntArray
    correlation: FloatArray
    category_codes: FloatArray  # codes of categories, and 0/1 for whether a number is missing
    category_columns: IntArray
    mismatch_distances: FloatArray  # the squared distance between two different categories

    reports_neighbours = True

    @classmethod
    def from_game(cls, game: Game, options: ImputerOptions) -> EmpiricalImputer:
        explainer_input, background_size = (
            game.explainer_input,
            len(game.explainer_input.background),
        )
        values = np.hstack([explainer_input.background.values, explainer_input.foreground.values])
        standardized, codes_by_column, mismatch_distances = {}, {}, []
        for column, column_values in enumerate(values):
            is_missing = np.isnan(column_values)
            codes = column_values if explainer_input.is_category[column] else is_missing
            if np.ptp(codes[:background_size].astype(np.float64)):
                # Two random rows are then 2 apart on average, as in a standardized number.
                category_counts = np.unique(codes[:background_size], return_counts=True)[1]
                codes_by_column[column] = codes
                mismatch_distances.append(
                    2
                    * background_size
                    * (background_size - 1)
                    / (background_size**2 - np.square(category_counts).sum())
                )
            observed = column_values[:background_size][~is_missing[:background_size]]
            if not explainer_input.is_category[column] and len(observed) and np.ptp(observed):
                centred = np.where(is_missing, 0, column_values - observed.mean())
                standardized[column] = centred / centred[:background_size].std(ddof=1)
        matrix = np.array(list(standardized.values())).reshape(-1, values.shape[1])
        return cls(
            game,
            explainer_input.background,
            samples=min(options.samples or DEFAULT_SAMPLES, background_size),
            sigma=options.sigma,
            eta=options.eta,
            numeric_values=matrix,
            numeric_columns=np.array(list(standardized), dtype=int),
            correlation=matrix[:, :background_size]
            @ matrix[:, :background_size].T
            / max(background_size - 1, 1),
            category_codes=np.array(list(codes_by_column.values()), np.float32).reshape(
                -1, values.shape[1]
            ),
            category_columns=np.array(list(codes_by_column), dtype=int),
            mismatch_distances=np.array(mismatch_distances),
        )

    def estimate_cost(self, influence: FloatArray) -> float:
        distances = len(self.background) * (DISTANCE_COST + len(self.category_codes))
        predictions = self.samples * (self.game.explainer_input.predictor.cost + NEIGHBOUR_COST)
        return len(influence) * (COALITION_COST + distances + predictions)

    def compute_coalition_values(
        self, row_indices: IntArray, coalitions: BoolArray, influence: FloatArray, seed: int
    ) -> CoalitionValues:
        explainer_input, background_size = self.game.explainer_input, len(self.background)
        masker = create_masker(
            explainer_input.predictor,
            explainer_input.foreground.features[:, row_indices],
            self.background.features,
        )
        values = np.empty((*explainer_input.prediction_shape, len(row_indices), len(coalitions)))
        neighbours = np.empty(values.shape[2:])
        step = min(max(BLOCK_DISTANCES // background_size, 1), len(row_indices))
        buffer, scratch = (
            np.empty((step, background_size)),
            np.empty((step, background_size), np.float32),
        )
        for index, view in enumerate(self._iter_views(row_indices, coalitions, masker)):
            background_points = view.project_background(self.numeric_values[:, :background_size])
            for row_block in split_blocks(len(view.foreground_points), step):
                log_weights = view.compute_log_weights(
                    row_block, background_points, out=buffer[: row_block.stop - row_block.start]
                )
                nearest_rows = find_neighbours(
                    log_weights, scratch[: len(log_weights)], self.samples, self.eta
                )
                neighbours[row_block, index] = nearest_rows.effective_number
                values[..., row_block, index] = nearest_rows.average_predictions(
                    partial(view.predict, row_block), masker.block_size
                )
            if len(view.foreground_points) < len(row_indices):
                values[..., index] = values[..., view.inverse_indices, index]
                neighbours[:, index] = neighbours[view.inverse_indices, index]
        return CoalitionValues(values, neighbours=neighbours)

    def _iter_views(
        self, row_indices: IntArray, coalitions: BoolArray, masker: Masker
    ) -> Iterator[CoalitionView]:
        """Build views in batches. Interleaved with the distance passes, which evict the cache,
        these small steps take several times as long."""
        foreground, column_masks = (
            self.game.explainer_input.foreground.take(row_indices),
            self.game.get_column_masks(coalitions),
        )
        width = len(foreground.features) + masker.width
        for block in split_blocks(
            len(column_masks), VIEW_VALUES // (width * (width + len(row_indices)))
        ):
            yield from [
                self._build_view(known, row_indices, foreground, masker)
                for known in column_masks[block]
            ]

    def _build_view(
        self, known: BoolArray, row_indices: IntArray, foreground: Batch, masker: Masker
    ) -> CoalitionView:
        background_size, present = (
            len(self.background),
            known[self.game.explainer_input.source_column_indices],
        )
        unique_indices, inverse_indices = _find_unique_rows(
            np.concatenate([foreground.values[known], foreground.features[present]])
        )
        value_indices = background_size + row_indices[unique_indices]
        (known_numeric,) = known[self.numeric_columns].nonzero()
        (known_categorical,) = known[self.category_columns].nonzero()
        known_count = len(
            {*self.numeric_columns[known_numeric], *self.category_columns[known_categorical]}
        )
        bandwidth = max(known_count, 1) * self.sigma
        variances, axes = np.linalg.eigh(self.correlation[known_numeric[:, None], known_numeric])
        # A direction in which the background does not vary tells none of its rows apart.
        varies = variances > MIN_VARIANCE
        whitening = np.zeros((np.count_nonzero(varies), len(self.numeric_values)))
        whitening[:, known_numeric] = (axes[:, varies] / np.sqrt(variances[varies]) / bandwidth).T
        foreground_points = np.full((len(value_indices), len(whitening) + 1), -0.5)
        foreground_points[:, :-1] = (whitening @ self.numeric_values[:, value_indices]).T
        penalties = [
            (
                self.category_codes[column, value_indices],
                self.category_codes[column, :background_size],
                self.mismatch_distances[column] / 2 / bandwidth**2,
            )
            for column in known_categorical
        ]
        return CoalitionView(
            inverse_indices,
            whitening,
            foreground_points,
            penalties,
            masker.create_masked_predictor(present, unique_indices),
        )


def _find_unique_rows(values: FloatArray) -> tuple[IntArray, IntArray]:
    """For [columns][rows], return an index of each unique row, and the inverse indices."""
    index_by_key: dict[bytes, int] = {}
    inverse_indices = np.array(
        [index_by_key.setdefault(row.tobytes(), len(index_by_key)) for row in values.T]
    )
    unique_indices = np.empty(len(index_by_key), int)
    unique_indices[inverse_indices] = np.arange(len(inverse_indices))
    return unique_indices, inverse_indices
