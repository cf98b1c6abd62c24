"""shapr's MSEv criterion: the mean of (prediction − coalition value)² over rows and coalitions.

The true conditional expectation minimizes it, so it ranks approaches without a ground truth.
"""

from functools import partial

import numpy as np

from glassnet.explain.shapley.engine import select_precision
from glassnet.explain.shapley.game import ENSEMBLE
from glassnet.explain.shapley.imputers.base import Imputer, split_blocks
from glassnet.explain.shapley.samplers import ExactSampler
from glassnet.explain.shapley.scheduler import get_task_count, run_imputer_tasks
from glassnet.utils.arrays import BoolArray, FloatArray, IntArray
from glassnet.utils.seeds import create_rng

MAX_COALITIONS, ROWS_PER_TASK = 126, 10


def compute_msev(imputer: Imputer, seed: int) -> FloatArray:
    """Return MSEv per row, averaged over outputs. It uses all coalitions except the empty and
    the full one, or a sample of them that is the same for every approach."""
    game = imputer.game
    player_count, row_indices = (
        len(game.used_players),
        np.arange(len(game.explainer_input.foreground)),
    )
    if 2**player_count - 2 <= MAX_COALITIONS:
        coalitions = ExactSampler.create(player_count).coalitions
    else:
        half = create_rng(seed, "msev").random((MAX_COALITIONS // 2, player_count)) < 0.5
        half = half[half.any(axis=1) & ~half.all(axis=1)]
        coalitions = np.vstack([half, ~half])
    if not len(coalitions) or not game.player_count:
        return np.zeros(len(row_indices))
    coalitions = coalitions[:, game.used_players.searchsorted(game.active_players)]
    influence = np.full(len(coalitions), 0.25 / game.player_count)
    cost = len(row_indices) * imputer.estimate_cost(influence)
    imputer = select_precision(imputer, "auto", cost)
    chunks = split_blocks(
        len(row_indices), max(-(-len(row_indices) // get_task_count(cost)), ROWS_PER_TASK)
    )
    tasks = [
        partial(_compute_mean_squares, imputer, row_indices[chunk], coalitions, influence, seed)
        for chunk in chunks
    ]
    return np.concatenate(run_imputer_tasks(imputer, tasks, "MSEv"))


def _compute_mean_squares(
    imputer: Imputer, row_indices: IntArray, coalitions: BoolArray, influence: FloatArray, seed: int
) -> FloatArray:
    explainer_input = imputer.game.explainer_input
    coalition_values = imputer.compute_coalition_values(
        row_indices, coalitions, influence, seed
    ).values
    residuals = (coalition_values - explainer_input.foreground.predictions[..., row_indices, None])[
        :, ENSEMBLE
    ]
    mean_squares: FloatArray = np.square(residuals).mean(axis=(0, 2))
    return mean_squares
