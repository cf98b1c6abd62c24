"""Partial dependence on encoded features, for work that needs it for many sets of columns."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from glassnet.explain.shapley.game import ENSEMBLE, BatchPredictor
from glassnet.explain.shapley.imputers.base import split_blocks
from glassnet.explain.shapley.kernels.batched_ensemble import BatchedEnsemble
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.parallel import run_on_threads


class DependenceEvaluator:
    """Predicts reference rows with some features replaced. A network's first layer is computed
    once, and each replacement adds only its change."""

    def __init__(self, predictor: BatchPredictor, features: FloatArray) -> None:
        self.predictor, self.features = predictor, features  # [features][rows]
        if isinstance(predictor, BatchedEnsemble):
            centred = features - predictor.centre[:, None]
            self.first_layer = predictor.kernel @ centred + predictor.bias[:, None]

    def map_items[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        """Apply a `function` that calls this evaluator. A black box may not be thread-safe."""
        if isinstance(self.predictor, BatchedEnsemble):
            return run_on_threads([partial(function, item) for item in items])
        return list(map(function, items))

    def compute_dependence(self, feature_indices: IntArray, points: FloatArray) -> FloatArray:
        """Return the mean over the rows, [outputs][points], for `points` [features][points]."""
        means: FloatArray = self.predict_replaced(feature_indices, points[..., None]).mean(axis=2)
        return means

    def predict_replaced(self, feature_indices: IntArray, values: FloatArray) -> FloatArray:
        """Return [outputs][points][rows] for `values` [features][points][rows or 1]."""
        predictor, row_count = self.predictor, self.features.shape[1]
        if not isinstance(predictor, BatchedEnsemble):
            results = []
            for block in split_blocks(values.shape[1], predictor.block_size // row_count):
                mixed = np.repeat(self.features[:, None], block.stop - block.start, axis=1)
                mixed[feature_indices] = values[:, block]
                results.append(predictor.predict(mixed.reshape(len(mixed), -1))[:, ENSEMBLE])
            return np.hstack(results).reshape(len(results[0]), -1, row_count)
        kernel, centre = predictor.kernel[:, feature_indices], predictor.centre[feature_indices]
        others = self.first_layer - kernel @ (self.features[feature_indices] - centre[:, None])
        replaced = np.tensordot(kernel, values - centre[:, None, None], 1)
        replaced = np.broadcast_to(replaced, (*replaced.shape[:2], row_count))
        by_member = (predictor.member_count, predictor.widths[0], -1)
        workspace, columns = predictor.create_workspace(), []
        for rows in split_blocks(row_count, workspace.block_size):
            count, blocks = rows.stop - rows.start, []
            for block in split_blocks(values.shape[1], workspace.block_size // count):
                buffer = workspace.get_first_layer_buffer((block.stop - block.start) * count)
                np.add(
                    replaced[:, block, rows].reshape(*by_member, count),
                    others[:, rows].reshape(*by_member, count),
                    out=buffer.reshape(*by_member, count),
                )
                predictions = workspace.predict_from_buffer()[:, ENSEMBLE]
                blocks.append(predictions.reshape(len(predictions), -1, count).astype(np.float64))
            columns.append(np.concatenate(blocks, axis=1))
        return np.concatenate(columns, axis=2)


def get_replacement_cost(predictor: BatchPredictor) -> float:
    """Return approximate nanoseconds per prediction of a `DependenceEvaluator`."""
    if isinstance(predictor, BatchedEnsemble):
        return 2 * predictor.cost_after_first_layer  # in double precision
    return predictor.cost
