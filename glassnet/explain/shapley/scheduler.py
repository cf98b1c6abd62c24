"""Evaluate one sampler's coalitions for a set of rows, as parallel tasks.

Work is split by its estimated cost, so no result depends on the number of workers.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil, log2, prod

import numpy as np

from glassnet.explain.shapley.imputers.base import Imputer, split_blocks
from glassnet.explain.shapley.kernels.batched_ensemble import BatchedEnsemble
from glassnet.explain.shapley.samplers import CoalitionSampler, ExactSampler
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.parallel import run_tasks
from glassnet.utils.seeds import create_rng

# Costs are approximate nanoseconds on one core.
MIN_PARALLEL_COST, TASK_COST, MAX_TASKS = 3e6, 6e7, 64
MIN_PARALLEL_EXACT_COST = 5e5  # exact marginal values make few, long calls, which release the GIL
TASK_VALUES = 2_000_000
ROWS_PER_TASK = 32  # fewer would repeat too much of the work on the background


@dataclass(frozen=True)
class RoundResult:
    values: FloatArray  # [outputs][models][rows][players]
    variances: FloatArray  # from sampling coalitions or draws
    background_variances: FloatArray  # from subsampling the background
    neighbours: FloatArray  # per row, the sum over coalitions of the log effective count


def evaluate_coalitions(
    imputer: Imputer, sampler: CoalitionSampler, row_indices: IntArray, cost: float, seed: int
) -> RoundResult:
    series_count = prod(imputer.game.explainer_input.prediction_shape)
    max_block_rows = max(TASK_VALUES // (series_count * len(sampler.coalitions)), 1)
    if imputer.shares_work_among_rows:
        return _evaluate_by_coalitions(
            imputer, sampler, row_indices, max_block_rows, get_task_count(cost), seed
        )
    parallel_cost = (
        MIN_PARALLEL_EXACT_COST if isinstance(sampler, ExactSampler) else MIN_PARALLEL_COST
    )
    return _evaluate_by_background(
        imputer, sampler, row_indices, max_block_rows, get_task_count(cost, parallel_cost), seed
    )


def run_imputer_tasks[Result](
    imputer: Imputer, tasks: Sequence[Callable[[], Result]], description: str
) -> list[Result]:
    """Run networks on threads. A caller's function may not be thread-safe, so it runs serially."""
    if isinstance(imputer.game.explainer_input.predictor, BatchedEnsemble):
        return run_tasks(tasks, description)
    return [task() for task in tasks]


def get_task_count(cost: float, parallel_cost: float = MIN_PARALLEL_COST) -> int:
    """Return a power of two, which divides evenly among the usual core counts."""
    return min(1 << ceil(log2(max(cost / TASK_COST, 1 + (cost > parallel_cost)))), MAX_TASKS)


def compute_gain(imputer: Imputer, row_indices: IntArray) -> FloatArray:
    empty_value = imputer.background.predictions.mean(axis=-1, keepdims=True)
    gain: FloatArray = (
        imputer.game.explainer_input.foreground.predictions[..., row_indices] - empty_value
    )
    return gain


def _evaluate_by_coalitions(
    imputer: Imputer,
    sampler: CoalitionSampler,
    row_indices: IntArray,
    max_block_rows: int,
    target_task_count: int,
    seed: int,
) -> RoundResult:
    row_blocks, coalition_count = (
        split_blocks(len(row_indices), max_block_rows),
        len(sampler.coalitions),
    )
    chunk_count = min(ceil(target_task_count / len(row_blocks)), coalition_count)
    # Round-robin by coalition size, which determines the cost, to balance the tasks.
    order = np.argsort(sampler.coalitions.sum(axis=1), kind="stable")
    chunks = [order[offset::chunk_count] for offset in range(chunk_count)]
    inverse_order, influence = np.argsort(np.concatenate(chunks)), sampler.influence
    values, variances = np.zeros(
        (2, *compute_gain(imputer, row_indices).shape, imputer.game.player_count)
    )
    neighbours = np.zeros(len(row_indices))
    for row_block in row_blocks:
        evaluate = partial(imputer.compute_coalition_values, row_indices[row_block])
        tasks = [
            partial(evaluate, sampler.coalitions[chunk], influence[chunk], seed) for chunk in chunks
        ]
        results = run_imputer_tasks(imputer, tasks, "Shapley values")
        coalition_values = np.concatenate([result.values for result in results], axis=-1)[
            ..., inverse_order
        ]
        noises = [result.noise for result in results if result.noise is not None]
        noise = np.concatenate(noises, axis=-1)[..., inverse_order] if noises else None
        values[:, :, row_block], variances[:, :, row_block] = sampler.solve(
            coalition_values, noise, compute_gain(imputer, row_indices[row_block])
        )
        neighbours[row_block] = sum(
            np.log(result.neighbours).sum(1) for result in results if result.neighbours is not None
        )
    return RoundResult(values, variances, np.zeros_like(values), neighbours)


def _evaluate_by_background(
    imputer: Imputer,
    sampler: CoalitionSampler,
    row_indices: IntArray,
    max_block_rows: int,
    target_task_count: int,
    seed: int,
) -> RoundResult:
    background_size = len(imputer.background)
    # Tasks duplicate the work on the axis that they share, so split the longer axis.
    min_count = target_task_count if background_size >= target_task_count * len(row_indices) else 1
    partitions = list(
        enumerate(imputer.partition_background(not isinstance(sampler, ExactSampler), min_count))
    )
    block_size = max(
        ceil(len(row_indices) / ceil(target_task_count / len(partitions))),
        ROWS_PER_TASK * (len(partitions) > 1),
    )
    row_blocks = split_blocks(len(row_indices), min(block_size, max_block_rows))
    partition_blocks = split_blocks(
        len(partitions), ceil(len(partitions) / ceil(target_task_count / len(row_blocks)))
    )
    blocks = [
        (row_block, partition_block)
        for row_block in row_blocks
        for partition_block in partition_blocks
    ]
    tasks = [
        partial(
            _compute_moments,
            partitions[partition_block],
            background_size,
            sampler,
            row_indices[row_block],
            seed,
        )
        for row_block, partition_block in blocks
    ]
    shape = imputer.game.explainer_input.prediction_shape
    sums = np.zeros((3, *shape, len(row_indices), imputer.game.player_count))
    for (row_block, _), moments in zip(
        blocks, run_imputer_tasks(imputer, tasks, "Shapley values"), strict=True
    ):
        sums[..., row_block, :] += moments
    values, variances, squares = sums
    between_variance = (squares - (values + imputer.background_bias) ** 2) / max(
        len(partitions) - 1, 1
    )
    background_variances = (
        imputer.unused_fraction * np.maximum(between_variance - variances, 0)
        + imputer.background_bias**2
    )
    return RoundResult(values, variances, background_variances, np.zeros(len(row_indices)))


def _compute_moments(
    partitions: Sequence[tuple[int, Imputer]],
    background_size: int,
    sampler: CoalitionSampler,
    row_indices: IntArray,
    seed: int,
) -> FloatArray:
    """Return the partitions' weighted sums of the values, their variances and their squares."""
    player_count = sampler.coalitions.shape[1]
    sums = np.zeros(
        (3, *partitions[0][1].game.explainer_input.prediction_shape, len(row_indices), player_count)
    )
    is_sampled = not isinstance(sampler, ExactSampler)
    for partition_index, partition in partitions:
        # Permuting the players gives a new sample from the same distribution without a new fit.
        permutation = (
            create_rng(seed, partition_index).permutation(player_count)
            if is_sampled
            else np.arange(player_count)
        )
        coalition_values = partition.compute_coalition_values(
            row_indices, sampler.coalitions[:, permutation], sampler.influence, seed
        )
        solution = sampler.solve(
            coalition_values.values, None, compute_gain(partition, row_indices)
        )
        values, variances = (array[..., permutation] for array in solution)
        if is_sampled and (is_null_player := partition.find_null_players(row_indices)).any():
            # The regression assigns noise to null players; redistribute it to the others.
            excess = (values * is_null_player).sum(axis=-1) / np.maximum(
                (~is_null_player).sum(axis=-1), 1
            )
            values, variances = (
                (values + excess[..., None]) * ~is_null_player,
                variances * ~is_null_player,
            )
        fraction = len(partition.background) / background_size
        sums[0] += fraction * values
        sums[1] += fraction**2 * variances
        sums[2] += fraction * (values + partition.background_bias) ** 2
    return sums
