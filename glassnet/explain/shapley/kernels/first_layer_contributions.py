"""A network's predictions for every masked combination of foreground and background rows.

The first layer is linear. For a coalition, each foreground row's and each background row's
contribution is computed once, and a combination costs one addition. Contributions are
[members][units][rows][players], and their sums [members][units][rows][coalitions].
"""

import numpy as np

from glassnet.explain.shapley.game import NULL_PLAYER, Game
from glassnet.explain.shapley.imputers.base import split_blocks
from glassnet.explain.shapley.kernels.batched_ensemble import BatchedEnsemble, ForwardWorkspace
from glassnet.explain.shapley.kernels.broadcast import UNBUFFERED_SIZE
from glassnet.utils.arrays import BoolArray, FloatArray

BLOCK_BYTES = 4_000_000  # with shorter calls, threads contend for the GIL
PAIRS_PER_BLOCK, LONG_RUN = 256, 1100
TILE_VALUES, MIN_TILE_ROWS = 2_500_000, 5
MIN_PRODUCT_FEATURES = 3  # per player; with fewer, a matrix product for each is slower
MAX_SUMMED = 256  # longer sums lose digits in single precision
MAX_EXPONENT = 80  # its exp still fits single precision


def add_masked_predictions(
    game: Game,
    ensemble: BatchedEnsemble,
    foreground: FloatArray,
    background: FloatArray,
    coalitions: BoolArray,
    totals: FloatArray,
) -> None:
    """Add the predictions, summed over the background, to `totals`
    [outputs][models][rows][coalitions]. The second half of the coalitions are the complements
    of the first."""
    workspace, pair_count = ForwardWorkspace(ensemble, BLOCK_BYTES), len(coalitions) // 2
    pair_blocks = split_blocks(pair_count, min(PAIRS_PER_BLOCK, workspace.block_size // 8))
    longest = max(2 * pair_blocks[0].stop, len(foreground))
    present = coalitions[:pair_count].T.astype(ensemble.dtype)
    totals = totals.reshape(*totals.shape[:-1], 2, pair_count)
    for row_block in _split_tiles(ensemble, foreground.shape[1], max(longest, LONG_RUN)):
        foreground_terms = _compute_contributions(game, ensemble, foreground[:, row_block])
        for background_block in _split_tiles(ensemble, background.shape[1], longest):
            background_terms = _compute_contributions(
                game, ensemble, background[:, background_block]
            )
            uses_division = _can_divide(ensemble, foreground_terms, background_terms)
            signed = -foreground_terms if uses_division else foreground_terms
            for pair_block in pair_blocks:
                known = _sum_coalitions(signed, present[:, pair_block], uses_division)
                unknown = _sum_coalitions(
                    background_terms, 1 - present[:, pair_block], uses_division
                )
                block_totals = _sum_predictions(workspace, known, unknown, uses_division)
                totals[..., row_block, :, pair_block] += block_totals.reshape(
                    *block_totals.shape[:-1], 2, -1
                )


def _split_tiles(ensemble: BatchedEnsemble, row_count: int, values_per_unit: int) -> list[slice]:
    return split_blocks(
        row_count, max(TILE_VALUES // (len(ensemble.bias) * values_per_unit), MIN_TILE_ROWS)
    )


def _compute_contributions(
    game: Game, ensemble: BatchedEnsemble, features: FloatArray
) -> FloatArray:
    """Return each player's contribution to the first layer. Player 0 includes the bias, so every
    combination adds it once."""
    players = game.column_players[game.explainer_input.source_column_indices]
    order = np.flatnonzero(players != NULL_PLAYER)
    if len(order) >= MIN_PRODUCT_FEATURES * game.player_count:
        centred = (features.T - ensemble.centre).astype(ensemble.dtype)
        by_player = [centred[:, indices] @ kernel for indices, kernel in game.player_kernels]
        contributions = np.ascontiguousarray(np.transpose(by_player))
    else:
        order = order[np.argsort(players[order], kind="stable")]
        centred = (features[order].T - ensemble.centre[order]).astype(ensemble.dtype, order="C")
        contributions = np.ascontiguousarray(ensemble.first_layer[:, None, order]) * centred
        if len(order) > game.player_count:
            starts = players[order].searchsorted(np.arange(game.player_count))
            contributions = np.add.reduceat(contributions, starts, axis=-1)
    contributions[..., 0] += ensemble.bias[:, None]
    return contributions.reshape(ensemble.member_count, -1, *contributions.shape[1:])


def _can_divide(ensemble: BatchedEnsemble, foreground: FloatArray, background: FloatArray) -> bool:
    """logistic(a + b) = eᵇ / (e⁻ᵃ + eᵇ), so exp is needed once per row, and each combination
    needs only a division."""
    if ensemble.activation != "logistic" or not ensemble.later_layers:
        return False
    row_count, background_size = foreground.shape[2], background.shape[2]
    return row_count * background_size > row_count + background_size and all(
        _bound_coalition_sums(contributions) < MAX_EXPONENT
        for contributions in (foreground, background)
    )


def _bound_coalition_sums(contributions: FloatArray) -> float:
    """Bound any coalition's |sum| by the sum of the positive or of the negative contributions."""
    flat, halves = (
        contributions.reshape(-1, contributions.shape[-1]),
        np.full(contributions.shape[-1], 0.5, "f4"),
    )
    return float((np.abs(flat) @ halves + np.abs(flat @ halves)).max())


def _sum_coalitions(contributions: FloatArray, membership: FloatArray, as_exp: bool) -> FloatArray:
    """Sum the contributions for each coalition, then for each complement."""
    flat, pair_count = contributions.reshape(-1, len(membership)), membership.shape[1]
    first, total = flat @ membership, flat @ np.ones((len(membership), 1), flat.dtype)
    sums = np.empty((len(flat), 2 * pair_count), flat.dtype)
    if as_exp:
        np.divide(np.exp(total), np.exp(first, out=first), out=sums[:, pair_count:])
    else:
        np.subtract(total, first, out=sums[:, pair_count:])
    sums[:, :pair_count] = first
    return sums.reshape(*contributions.shape[:-1], -1)


@np.errstate()  # restores the buffer size
def _sum_predictions(
    workspace: ForwardWorkspace, known: FloatArray, unknown: FloatArray, uses_division: bool
) -> FloatArray:
    """Sum predictions over the rows of `unknown`, giving [outputs][models][rows][coalitions]."""
    np.setbufsize(UNBUFFERED_SIZE)
    (member_count, unit_count, row_count, width), background_size = known.shape, unknown.shape[2]
    max_pairs = workspace.block_size // width
    max_summed = min(max_pairs, MAX_SUMMED)
    # NumPy adds long runs three times as fast, so a run may cover several background rows.
    run_length = max(
        min(LONG_RUN // width, background_size // 8, max_summed) // 4 * 4, 1
    )  # multiples of 4 stay aligned
    known = np.tile(known, run_length) if run_length > 1 else known
    totals: FloatArray = np.zeros(())
    for block in _split_runs(background_size, run_length, max_summed):
        count = block.stop - block.start
        length, ones = min(run_length, count) * width, np.ones(count, known.dtype)
        background_block = unknown[:, :, block].reshape(member_count, unit_count, 1, -1, length)
        block_totals = []
        for row_block in split_blocks(row_count, max_pairs // count):
            buffer = workspace.get_first_layer_buffer(
                (row_block.stop - row_block.start) * count * width
            )
            buffer = buffer.reshape(
                member_count, unit_count, row_block.stop - row_block.start, -1, length
            )
            np.add(known[:, :, row_block, None, :length], background_block, out=buffer)
            if uses_division:
                np.divide(background_block, buffer, out=buffer)
            predictions = workspace.predict_from_buffer(is_activated=uses_division)
            block_totals.append(
                ones @ predictions.reshape(*predictions.shape[:2], -1, count, width)
            )
        totals = totals + np.concatenate(block_totals, axis=2, dtype=np.float64)
    return totals


def _split_runs(count: int, run_length: int, max_size: int) -> list[slice]:
    """Return blocks of complete runs, then the remaining rows."""
    blocks = [
        slice(b.start * run_length, b.stop * run_length)
        for b in split_blocks(count // run_length, max_size // run_length)
    ]
    return [*blocks, slice(blocks[-1].stop, count)] if count % run_length else blocks
