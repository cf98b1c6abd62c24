"""Subsample the background with little bias.

Most of the error from a small background is in its columns' mean effects. So one row is taken from
each stratum of the predictions, and rows are then swapped within their strata until those means
match the full background's, according to a linear surrogate model on the encoded features.
"""

import numpy as np

from glassnet.explain.shapley.game import ENSEMBLE, Batch, Game
from glassnet.explain.shapley.kernels.batched_ensemble import BatchedEnsemble
from glassnet.utils.arrays import FloatArray, IntArray

CANDIDATE_COUNT = 15  # per stratum
MAX_EFFECTS, MAX_FEATURES, MAX_FIT_ROWS = 200, 500, 20_000
RIDGE = 1e-3


def sample_background(game: Game, count: int) -> tuple[Batch, FloatArray | None]:
    """Return `count` rows, independent of the background's order. If they were balanced, also
    return their effects relative to the full background's mean, [outputs][players][rows]."""
    background, ensemble = game.explainer_input.background, game.explainer_input.predictor
    if len(background) <= count:
        return background.take(np.lexsort(background.values)), None
    order = _sort_by_prediction(background)
    positions = (np.arange(count * CANDIDATE_COUNT) + 0.5) * len(order) / (count * CANDIDATE_COUNT)
    candidates = order[positions.astype(int)].reshape(count, CANDIDATE_COUNT)
    output_count = game.explainer_input.output_count
    is_small = (
        output_count * game.player_count <= MAX_EFFECTS and len(background.features) <= MAX_FEATURES
    )
    if not (isinstance(ensemble, BatchedEnsemble) and game.player_count and is_small):
        return background.take(candidates[:, CANDIDATE_COUNT // 2]), None
    fit_batch = background.take(order[:: len(order) // MAX_FIT_ROWS + 1])
    effects = _compute_effects(
        game, fit_batch, background.features[:, candidates.ravel()] - ensemble.centre[:, None]
    )
    # The whole prediction is balanced too, since its mean is the baseline.
    predicted = background.predictions[:, ENSEMBLE]
    deviations = predicted[:, candidates.ravel()] - predicted.mean(axis=1, keepdims=True)
    terms = np.vstack([effects.reshape(-1, candidates.size), 3 * deviations])
    selected = np.arange(count) * CANDIDATE_COUNT + _select_balanced(
        terms.T.reshape(count, CANDIDATE_COUNT, -1)
    )
    effects = np.ascontiguousarray(effects[..., selected])
    return background.take(candidates.ravel()[selected]), effects


def _sort_by_prediction(batch: Batch) -> IntArray:
    predicted = batch.predictions[:, ENSEMBLE]
    # Rounded, because the last bits of a prediction depend on its index in a block.
    first = predicted[0].astype(np.float32)
    _, ranks, sizes = np.unique(first, return_inverse=True, return_counts=True)
    tied, tiebreak = np.flatnonzero(sizes[ranks] > 1), np.zeros(len(batch), dtype=int)
    tiebreak[tied[np.lexsort(batch.values[:, tied])]] = np.arange(len(tied))
    classes = predicted.argmax(axis=0) * (len(predicted) > 2)
    order: IntArray = np.argsort((classes * len(batch) + ranks) * len(batch) + tiebreak)
    return order


def _compute_effects(game: Game, fit_batch: Batch, centred: FloatArray) -> FloatArray:
    """Return each player's term in a ridge regression of the predictions on the features."""
    x = fit_batch.features - fit_batch.features.mean(axis=1, keepdims=True)
    gram, predicted = x @ x.T, fit_batch.predictions[:, ENSEMBLE]
    coefficients = np.linalg.solve(
        gram + np.diag(RIDGE * gram.diagonal() + 1e-12), x @ predicted.T
    ).T
    membership = (
        game.column_players[game.explainer_input.source_column_indices]
        == np.arange(game.player_count)[:, None]
    )
    effects: FloatArray = (coefficients[:, None] * membership) @ centred
    return effects


def _select_balanced(terms: FloatArray) -> IntArray:
    """Select one candidate per stratum, from [strata][candidates][terms], with a sum near zero."""
    strata = np.arange(len(terms))
    selected = np.full(len(terms), CANDIDATE_COUNT // 2)
    changes = terms - terms[strata, selected, None]
    squared_norms, total = np.square(changes).sum(axis=2), terms[strata, selected].sum(axis=0)
    for _ in range(min(len(terms), 200)):
        gains = -2 * changes @ total - squared_norms
        stratum, candidate = np.unravel_index(gains.argmax(), gains.shape)
        if gains[stratum, candidate] <= 1e-9 * (total @ total):
            break
        total = total + changes[stratum, candidate]
        selected[stratum], changes[stratum] = candidate, terms[stratum] - terms[stratum, candidate]
        squared_norms[stratum] = np.square(changes[stratum]).sum(axis=1)
    return selected
