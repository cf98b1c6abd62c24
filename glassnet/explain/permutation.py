"""Permutation importance: the increase in error when one player's values are shuffled."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from glassnet.explain.shapley.imputers.base import split_blocks
from glassnet.explain.shapley.kernels.batched_ensemble import BatchedEnsemble
from glassnet.explain.shapley.scheduler import get_task_count
from glassnet.losses import Loss
from glassnet.utils.arrays import FloatArray, IntArray, TargetArray
from glassnet.utils.parallel import run_tasks
from glassnet.utils.seeds import create_rng

# Limits on all repeats together: shuffled rows per player, and approximate nanoseconds.
MAX_SHUFFLED_ROWS, COST_BUDGET = 10_000, 4e8
MAX_REPEATS = 50


def compute_permutation_importance(
    ensemble: BatchedEnsemble,
    loss: Loss,
    features: FloatArray,
    y: TargetArray,
    feature_groups: Sequence[IntArray],
    seed: int,
    weights: FloatArray | None = None,
) -> FloatArray:
    """Return the increase in the metric of `loss`, [models][players]. `features` is
    [features][rows]. A group's features move together, and all groups share the permutations.
    `weights` apply to the rows' errors, and to the draw of the shuffled values."""
    repeat_cost = len(y) * len(feature_groups) * ensemble.cost_after_first_layer
    affordable = min(MAX_SHUFFLED_ROWS / len(y), COST_BUDGET / repeat_cost)
    repeat_count = int(np.clip(affordable, 1, MAX_REPEATS))
    rng = create_rng(seed, "permutation")
    shuffled_indices = np.concatenate(
        [
            rng.permutation(
                np.arange(len(y)) if weights is None else resample_by_weight(weights, len(y), rng)
            )
            for _ in range(repeat_count)
        ]
    )
    weights = np.ones(len(y)) if weights is None else weights / weights.mean()
    groups = [np.arange(0), *feature_groups]  # the empty group gives the unshuffled error
    chunk_size = -(-len(groups) // get_task_count(repeat_cost * repeat_count))
    tasks = [
        partial(
            _compute_errors, ensemble, loss, features, y, weights, groups[chunk], shuffled_indices
        )
        for chunk in split_blocks(len(groups), chunk_size)
    ]
    errors = np.hstack(run_tasks(tasks, "Permutation importance"))
    increases: FloatArray = errors[:, 1:] - errors[:, :1]
    return increases


def resample_by_weight(weights: FloatArray, count: int, rng: np.random.Generator) -> IntArray:
    """Return `count` sorted indices by systematic resampling: each index occurs its expected
    number of times, rounded up or down."""
    order = rng.permutation(np.flatnonzero(weights))
    cumulative = weights[order].cumsum()
    positions = (np.arange(count) + rng.random()) / count * cumulative[-1]
    return np.sort(order[cumulative.searchsorted(positions)])


def _compute_errors(
    ensemble: BatchedEnsemble,
    loss: Loss,
    features: FloatArray,
    y: TargetArray,
    weights: FloatArray,
    feature_groups: Sequence[IntArray],
    shuffled_indices: IntArray,
) -> FloatArray:
    """The first layer is computed once, and each group only adds its change."""
    workspace, row_indices = ensemble.create_workspace(), np.arange(len(shuffled_indices)) % len(y)
    first_layer = ensemble.kernel @ (features - ensemble.centre[:, None]) + ensemble.bias[:, None]
    totals = np.zeros((ensemble.model_count, len(feature_groups)))
    for block in split_blocks(len(row_indices), workspace.block_size):
        indices, source_indices = row_indices[block], shuffled_indices[block]
        unshuffled, y_block = first_layer.take(indices, axis=1), y[indices]
        change = np.empty_like(unshuffled)
        for player, group in enumerate(feature_groups):
            values = features[group]
            differences = values.take(source_indices, axis=1) - values.take(indices, axis=1)
            np.dot(ensemble.kernel[:, group], differences, out=change)
            buffer = workspace.get_first_layer_buffer(len(indices))
            np.add(unshuffled.reshape(buffer.shape), change.reshape(buffer.shape), out=buffer)
            predictions = workspace.predict_from_buffer().transpose(2, 0, 1)
            # The model axis is last, and broadcasts through the row errors.
            if loss.is_classification:
                row_errors = loss.compute_row_errors(y_block, predictions)
            else:
                row_errors = loss.compute_row_errors(y_block[:, None], predictions[:, 0])
            totals[:, player] += weights[indices] @ row_errors
    means = totals / len(row_indices)
    return np.sqrt(means) if loss.metric_is_root else means
