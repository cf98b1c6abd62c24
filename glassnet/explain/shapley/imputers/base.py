"""The interface between the Shapley engine and an approach."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from glassnet.explain.shapley.game import Batch, Game
from glassnet.utils.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class ImputerOptions:
    """The arguments of `shapley` that approaches read. Each ignores those it does not need."""

    samples: int | None = None
    sigma: float = 0.1
    eta: float = 0.95


@dataclass(frozen=True)
class CoalitionValues:
    values: FloatArray  # [outputs][models][rows][coalitions]
    noise: FloatArray | None = None  # their Monte Carlo variances, if they are sampled
    neighbours: FloatArray | None = None  # [rows][coalitions]: the effective number averaged


@dataclass(frozen=True)
class Imputer(ABC):
    game: Game
    background: Batch
    # Whether setting up a coalition is so costly that one task should do it for all rows.
    shares_work_among_rows: ClassVar[bool] = True
    reports_neighbours: ClassVar[bool] = False  # sets `CoalitionValues.neighbours`

    @abstractmethod
    def compute_coalition_values(
        self, row_indices: IntArray, coalitions: BoolArray, influence: FloatArray, seed: int
    ) -> CoalitionValues:
        """Return each row's expected prediction when only a coalition's columns are known."""

    @abstractmethod
    def estimate_cost(self, influence: FloatArray) -> float:
        """Return approximate nanoseconds for one row and coalitions of this `influence`."""

    def partition_background(self, is_sampled: bool, min_count: int = 1) -> Sequence[Imputer]:
        """Return imputers whose Shapley values, weighted by background size, average to this
        one's."""
        return [self]

    def find_null_players(self, row_indices: IntArray) -> BoolArray:
        """Return [rows][players]: True where the Shapley value is known to be zero."""
        return np.zeros((len(row_indices), self.game.player_count), dtype=bool)

    @property
    def background_bias(self) -> FloatArray | float:
        """The expected decrease in the values from subsampling the caller's background."""
        return 0.0

    @property
    def unused_fraction(self) -> float:
        """The fraction of the caller's background that was left out."""
        return 1 - len(self.background) / len(self.game.explainer_input.background)


def split_blocks(count: int, max_size: int) -> list[slice]:
    """Return slices of nearly equal size; the first is the largest."""
    step = -(-count // -(-count // max(max_size, 1)))
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]
