"""Which coalitions to evaluate, and the linear map from their values to Shapley values.

Coalition values are [...][rows][coalitions], and Shapley values are [...][rows][players].
The empty and the full coalition are never listed: `gain` is the difference of their values.
The second half of a list of coalitions holds the complements of the first.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import comb

import numpy as np

from glassnet.utils.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class ExactSampler:
    """Enumerates all coalitions and applies Shapley's formula."""

    coalitions: BoolArray  # [coalitions][players]
    weights: FloatArray  # the same shape

    @classmethod
    def create(cls, player_count: int) -> ExactSampler:
        half = (
            np.arange(1, 2 ** (player_count - 1))[:, None] >> np.arange(player_count) & 1
        ).astype(bool)
        coalitions = np.vstack([half, ~half])
        sizes = coalitions.sum(axis=1, keepdims=True)
        size_weights = np.array(
            [1 / (player_count * comb(player_count - 1, size)) for size in range(player_count)]
        )
        return cls(coalitions, np.where(coalitions, size_weights[sizes - 1], -size_weights[sizes]))

    @cached_property
    def influence(self) -> FloatArray:
        """The sensitivity of the Shapley values to each coalition's value."""
        norms: FloatArray = np.linalg.norm(self.weights, axis=1)
        return norms

    @property
    def information(self) -> int:
        return 1

    def solve(
        self, coalition_values: FloatArray, noise: FloatArray | None, gain: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return the Shapley values and their variances."""
        # Each column of weights sums to zero, so subtracting an offset only avoids cancellation.
        values = (coalition_values - coalition_values[..., :1]) @ self.weights + gain[
            ..., None
        ] / self.weights.shape[1]
        return values, np.zeros_like(values) if noise is None else noise @ self.weights**2


@dataclass(frozen=True)
class PairedKernelSampler:
    """Coalitions with their complements, drawn without replacement and equally often from each
    size, which is in proportion to leverage (Musco and Witter, arXiv 2410.01917). The values are
    the weighted least-squares fit that adds up to the gain. Pairs cancel every interaction of two
    players, so only higher ones cause error."""

    coalitions: BoolArray
    centred: FloatArray  # [pairs][players]: membership minus the coalition's relative size
    weights: FloatArray  # [pairs][players]
    leverage: FloatArray
    sampled_fraction: FloatArray  # of the pairs of the same size

    @classmethod
    def create(
        cls, player_count: int, pair_count: int, rng: np.random.Generator
    ) -> PairedKernelSampler:
        drawn, pair_weights, fractions = [], [], []
        for size, count in _allocate_pairs(player_count, pair_count).items():
            drawn.append(_sample_coalitions(player_count, size, count, rng))
            size_weight = (0.5 if 2 * size == player_count else 1) / (size * (player_count - size))
            pair_weights += [size_weight / count] * count
            fractions += [count / _count_pairs(player_count, size)] * count
        membership = np.vstack(drawn)
        centred = membership - membership.mean(axis=1, keepdims=True)
        weighted = centred * np.array(pair_weights)[:, None]
        gram = centred.T @ weighted
        # The constant fills the Gram matrix's null space, which the sum constraint determines.
        weights = weighted @ np.linalg.inv(gram + gram[0, 0] / player_count)
        leverage = np.einsum("cp,cp->c", weights, centred)
        return cls(
            np.vstack([membership, ~membership]), centred, weights, leverage, np.array(fractions)
        )

    @cached_property
    def influence(self) -> FloatArray:
        norms: FloatArray = np.tile(np.linalg.norm(self.weights, axis=1) / 2, 2)
        return norms

    @property
    def information(self) -> int:
        """The pooling weight: a fit's variance falls with its residual degrees of freedom."""
        return int(self.centred.shape[0] - self.centred.shape[1])

    @cached_property
    def size_offset(self) -> FloatArray:
        relative_sizes: FloatArray = self.coalitions[: len(self.centred)].mean(axis=1)
        return relative_sizes - 0.5

    @cached_property
    def squared_weights(self) -> FloatArray:
        return self.weights**2

    def solve(
        self, coalition_values: FloatArray, noise: FloatArray | None, gain: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        pair_count, player_count = self.centred.shape
        shape = (*gain.shape, player_count)
        odd_part = (
            coalition_values[..., :pair_count] - coalition_values[..., pair_count:]
        ) / 2 - gain[..., None] * self.size_offset
        odd_part = odd_part.reshape(-1, pair_count)
        fitted = odd_part @ self.weights
        # The sandwich estimate, corrected for leverage and for drawing without replacement.
        pair_variances = np.square(odd_part - fitted @ self.centred.T)
        pair_variances *= (1 - self.sampled_fraction) / np.maximum(1 - self.leverage, 1e-6)
        if noise is not None:
            pair_noise = (noise[..., :pair_count] + noise[..., pair_count:]).reshape(-1, pair_count)
            pair_variances += pair_noise / 4 * self.sampled_fraction
        values = fitted.reshape(shape) + gain[..., None] / player_count
        return values, (pair_variances @ self.squared_weights).reshape(shape)


@dataclass(frozen=True)
class PermutationSampler:
    """Adds players in random permutations and their reverses. A value's noise is then
    proportional to that player's effect, whereas a regression spreads it evenly over all
    players."""

    coalitions: BoolArray
    ranks: IntArray  # [permutations][players]: each player's index in the permutation

    @classmethod
    def create(
        cls, player_count: int, pair_count: int, rng: np.random.Generator
    ) -> PermutationSampler:
        permutation_count = max(pair_count // (player_count - 1), 2)
        ranks = rng.permuted(np.tile(np.arange(player_count), (permutation_count, 1)), axis=1)
        prefixes = (ranks[:, None] < np.arange(1, player_count)[:, None]).reshape(-1, player_count)
        return cls(np.vstack([prefixes, ~prefixes]), ranks)

    @property
    def influence(self) -> FloatArray:
        return np.full(len(self.coalitions), 0.5**0.5 / len(self.ranks))

    @property
    def information(self) -> int:
        return len(self.ranks)

    def solve(
        self, coalition_values: FloatArray, noise: FloatArray | None, gain: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Ignores `noise`, so it is valid only for deterministic coalition values."""
        permutation_count, player_count = self.ranks.shape
        forward, backward = np.split(coalition_values, 2, axis=-1)
        odd_part = ((forward - backward) / 2).reshape(
            *gain.shape, permutation_count, player_count - 1
        )
        end = np.broadcast_to(gain[..., None, None] / 2, (*gain.shape, permutation_count, 1))
        contributions = np.diff(odd_part, prepend=-end, append=end)[
            ..., np.arange(permutation_count)[:, None], self.ranks
        ]
        return contributions.mean(axis=-2), contributions.var(axis=-2, ddof=1) / permutation_count


CoalitionSampler = ExactSampler | PairedKernelSampler | PermutationSampler


def get_min_pair_count(player_count: int) -> int:
    """Return enough pairs for a stable fit, and as many again to estimate its error."""
    return 2 * player_count + 16


def _count_pairs(player_count: int, size: int) -> int:
    return comb(player_count, size) // (2 if 2 * size == player_count else 1)


def _allocate_pairs(player_count: int, pair_count: int) -> dict[int, int]:
    """Allocate pairs to each size of the smaller coalition; larger sizes take any surplus."""
    counts = {}
    for size in range(1, player_count // 2 + 1):
        sizes_left = player_count - 2 * size + 1
        quota = round(pair_count * min(2, sizes_left) / sizes_left)
        counts[size] = min(max(quota, 1), _count_pairs(player_count, size))
        pair_count -= counts[size]
    return counts


def _sample_coalitions(
    player_count: int, size: int, count: int, rng: np.random.Generator
) -> BoolArray:
    """Sample distinct coalitions of one size. Of two halves, the one with player 0 is listed."""
    is_half = 2 * size == player_count
    if _count_pairs(player_count, size) <= 4 * count:
        all_coalitions = [
            c for c in combinations(range(player_count), size) if c[0] == 0 or not is_half
        ]
        membership = np.zeros((count, player_count), dtype=bool)
        np.put_along_axis(
            membership, rng.permutation(np.array(all_coalitions))[:count], True, axis=1
        )
        return membership
    unique: dict[bytes, BoolArray] = {}
    while len(unique) < count:
        batch = rng.permuted(
            np.tile(np.arange(player_count) < size, (count - len(unique), 1)), axis=1
        )
        unique |= {
            coalition.tobytes(): coalition
            for coalition in (batch == batch[:, :1] if is_half else batch)
        }
    return np.array(list(unique.values()))
