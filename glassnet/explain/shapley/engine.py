"""The Shapley estimator that all approaches share.

1. If the budget covers all coalitions, evaluate them all and apply Shapley's formula.
2. Otherwise fit a paired sample of them, which also gives each value a standard error.
   With hundreds of players, as in images, sample permutations instead.
3. For rows whose errors exceed the tolerance, fit a new and larger sample, and pool the fits.
"""

import logging
from dataclasses import dataclass, replace
from math import ceil
from typing import Literal

import numpy as np

from glassnet.explain.shapley.game import ENSEMBLE
from glassnet.explain.shapley.imputers.base import Imputer
from glassnet.explain.shapley.kernels.batched_ensemble import BatchedEnsemble
from glassnet.explain.shapley.samplers import (
    CoalitionSampler,
    ExactSampler,
    PairedKernelSampler,
    PermutationSampler,
    get_min_pair_count,
)
from glassnet.explain.shapley.scheduler import compute_gain, evaluate_coalitions
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.parallel import get_core_count
from glassnet.utils.progress import log
from glassnet.utils.seeds import create_rng, derive_seed

Precision = Literal["auto", "single", "double"]

SAMPLE_GROWTH = 3
MAX_KERNEL_PLAYERS, MIN_PERMUTATION_PARTITIONS = 200, 4
# Costs are approximate nanoseconds on one core.
MIN_SINGLE_PRECISION_COST, INFO_COST, WARNING_COST = 3e6, 5e9, 1e11
MAX_SAMPLER_VALUES = 16_000_000
# The RMS error allowed in single precision, as a fraction of the predictions' standard deviation.
SINGLE_PRECISION_TOLERANCE = 3e-6


@dataclass(frozen=True)
class Estimate:
    values: FloatArray  # [outputs][models][rows][players]
    variances: FloatArray
    neighbours: FloatArray  # effective count per row: the geometric mean over coalitions, or 1
    coalitions: IntArray  # evaluated for each row
    is_exact: bool  # every coalition was evaluated


def is_exact(player_count: int, max_coalitions: int) -> bool:
    return (1 << player_count) - 2 <= max(max_coalitions, 2 * get_min_pair_count(player_count))


def estimate_shapley(
    imputer: Imputer, max_coalitions: int, tolerance: float, precision: Precision, seed: int
) -> Estimate:
    explainer_input, player_count = imputer.game.explainer_input, imputer.game.player_count
    row_indices, exact = (
        np.arange(len(explainer_input.foreground)),
        is_exact(player_count, max_coalitions),
    )
    if player_count < 2:
        values = compute_gain(imputer, row_indices)[..., None][..., :player_count]
        return Estimate(values, 0 * values, np.ones(len(row_indices)), 0 * row_indices, True)
    sizes = (
        [2**player_count - 2]
        if exact
        else [2 * pairs for pairs in _plan_rounds(player_count, max_coalitions, tolerance)]
    )
    values, variances = np.zeros(
        (2, *explainer_input.prediction_shape, len(row_indices), player_count)
    )
    neighbours, total_information, coalition_counts = (
        np.zeros(len(row_indices)),
        np.zeros(len(row_indices)),
        0 * row_indices,
    )
    for round_index, size in enumerate(sizes):
        sampler = _create_sampler(imputer, size, exact, create_rng(seed, "coalitions", round_index))
        cost = len(row_indices) * imputer.estimate_cost(sampler.influence)
        if round_index == 0:
            imputer = select_precision(imputer, precision, cost)
            _log_expected_duration(imputer, cost, cost * sum(sizes) / size)
        result = evaluate_coalitions(
            imputer, sampler, row_indices, cost, derive_seed(seed, "round", round_index)
        )
        total_information[row_indices] += sampler.information
        new_weight = sampler.information / total_information[row_indices, None]
        old_weight = 1 - new_weight
        values[:, :, row_indices] = (
            old_weight * values[:, :, row_indices] + new_weight * result.values
        )
        variances[:, :, row_indices] = (
            old_weight**2 * variances[:, :, row_indices] + new_weight**2 * result.variances
        )
        neighbours[row_indices] += result.neighbours
        coalition_counts[row_indices] += len(sampler.coalitions)
        if round_index == 0:
            background_variances = result.background_variances
        largest = np.abs(values[:, ENSEMBLE, row_indices]).max(axis=(0, 2))
        # More coalitions cannot reduce the error from subsampling the background.
        variance_floor = background_variances[:, ENSEMBLE, row_indices].max(axis=(0, 2)) / 9
        variance_limit = np.maximum((tolerance * largest) ** 2, variance_floor)
        row_indices = row_indices[
            variances[:, ENSEMBLE, row_indices].max(axis=(0, 2)) > variance_limit
        ]
        if not len(row_indices):
            break
    return Estimate(
        values,
        variances + background_variances,
        np.exp(neighbours / coalition_counts),
        coalition_counts,
        exact,
    )


def estimate_cost(imputer: Imputer, max_coalitions: int) -> float:
    """Return approximate nanoseconds per row, assuming that marginal sampling stops early."""
    player_count = imputer.game.player_count
    if player_count < 2:
        return 0.0
    if is_exact(player_count, max_coalitions):
        return imputer.estimate_cost(ExactSampler.create(player_count).influence)
    size = max(max_coalitions, 2 * get_min_pair_count(player_count))
    if not imputer.shares_work_among_rows:
        size = min(size, 3 * get_min_pair_count(player_count))
    # In a sample this small, most coalitions have enough influence to get many draws.
    return imputer.estimate_cost(np.full(size, 0.5 / player_count))


def select_precision(imputer: Imputer, precision: Precision, cost: float) -> Imputer:
    """ "auto" selects single precision only for large workloads that pass an accuracy check."""
    ensemble = imputer.game.explainer_input.predictor
    is_small = precision == "auto" and cost < MIN_SINGLE_PRECISION_COST
    if not isinstance(ensemble, BatchedEnsemble) or precision == "double" or is_small:
        return imputer
    for single in ensemble.get_single_precision_variants():
        is_required = precision == "single" and not single.uses_fast_sigmoid
        if is_required or _is_accurate(single, imputer):
            return replace(imputer, game=imputer.game.with_predictor(single))
    return imputer


def _is_accurate(ensemble: BatchedEnsemble, imputer: Imputer) -> bool:
    batches = [
        batch.take(np.arange(0, len(batch), -(-len(batch) // 256)))
        for batch in (imputer.game.explainer_input.foreground, imputer.background)
    ]
    double = np.concatenate([batch.predictions for batch in batches], axis=-1)
    with np.errstate(all="ignore"):
        predictions = ensemble.predict(np.hstack([batch.features for batch in batches]))
        return bool(
            np.square(predictions - double).mean()
            <= SINGLE_PRECISION_TOLERANCE**2 * double.var(axis=-1).mean()
        )


def _create_sampler(
    imputer: Imputer, size: int, exact: bool, rng: np.random.Generator
) -> CoalitionSampler:
    player_count = imputer.game.player_count
    if exact:
        return ExactSampler.create(player_count)
    # The variance of a few permutations is reliable only when many partitions pool it.
    uses_permutations = (
        player_count > MAX_KERNEL_PLAYERS
        and len(imputer.partition_background(is_sampled=True)) >= MIN_PERMUTATION_PARTITIONS
    )
    return (PermutationSampler if uses_permutations else PairedKernelSampler).create(
        player_count, size // 2, rng
    )


def _plan_rounds(player_count: int, max_coalitions: int, tolerance: float) -> list[int]:
    """Return the number of coalition pairs in each sampling round."""
    min_pairs = get_min_pair_count(player_count)
    remaining, max_pairs = (
        max(max_coalitions // 2, min_pairs),
        max(MAX_SAMPLER_VALUES // player_count, min_pairs),
    )
    pair_counts, pair_count = [], min_pairs if tolerance else remaining
    while remaining:
        pair_count = min(pair_count, max_pairs)
        pair_counts.append(pair_count if remaining - pair_count >= min_pairs else remaining)
        remaining, pair_count = remaining - pair_counts[-1], pair_count * SAMPLE_GROWTH
    return pair_counts


def _log_expected_duration(imputer: Imputer, min_cost: float, max_cost: float) -> None:
    if max_cost < INFO_COST:
        return
    predictor = imputer.game.explainer_input.predictor
    if isinstance(predictor, BatchedEnsemble):
        speed, caveat = get_core_count() / (1 + (predictor.dtype is np.float64)), ""
    else:
        speed, caveat = 1, ", if the model is a fast one"
    seconds = dict.fromkeys(f"{ceil(cost / speed / 1e9):,}" for cost in (min_cost, max_cost))
    # Warnings are printed even if logging is not configured.
    log_level = logging.WARNING if min_cost > WARNING_COST else logging.INFO
    message = "Shapley values for %s rows should take about %s s%s."
    log.log(
        log_level,
        message,
        f"{len(imputer.game.explainer_input.foreground):,}",
        " to ".join(seconds),
        caveat,
    )
