"""The cooperative game behind Shapley values: a model, its rows and the players.

Predictions are [outputs][models][rows]. Index ENSEMBLE of the model axis is the explained model.
If the members were requested and there are several, each member follows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from glassnet.explain.black_box import BlackBox
from glassnet.explain.shapley.kernels.batched_ensemble import BatchedEnsemble
from glassnet.utils.arrays import BoolArray, FloatArray, IntArray
from glassnet.utils.errors import GlassnetError, find_column

BatchPredictor = BatchedEnsemble | BlackBox
Groups = Mapping[str, Sequence[str | int]]
ENSEMBLE = 0
NULL_PLAYER = -1  # the player index of a column that cannot change a coalition's value


@dataclass(frozen=True)
class Batch:
    """Rows in three representations, each with the rows on its last axis."""

    values: FloatArray  # per column: numbers, decimal years or category codes; NaN if missing
    features: FloatArray  # what the predictor reads
    predictions: FloatArray  # [outputs][models][rows]

    @classmethod
    def from_features(
        cls, predictor: BatchPredictor, values: FloatArray, features: FloatArray
    ) -> Batch:
        return cls(values, features, predictor.predict(features))

    def __len__(self) -> int:
        return int(self.values.shape[1])

    def take(self, indices: IntArray) -> Batch:
        return Batch(
            self.values[:, indices], self.features[:, indices], self.predictions[..., indices]
        )


@dataclass(frozen=True)
class ExplainerInput:
    """A model with the rows to explain (the foreground) and the background."""

    predictor: BatchPredictor
    foreground: Batch
    background: Batch
    names: list[str]  # the caller's columns
    column_indices: IntArray  # for each column in `Batch.values`, its index in `names`
    source_column_indices: IntArray  # for each feature, its column in `Batch.values`
    is_category: BoolArray
    classes: list[str] | None = None

    @property
    def output_count(self) -> int:
        return len(self.foreground.predictions)

    @property
    def prediction_shape(self) -> tuple[int, ...]:
        """The sizes of the output axis and the model axis."""
        return self.foreground.predictions.shape[:2]


@dataclass(frozen=True)
class Game:
    explainer_input: ExplainerInput
    names: list[str]  # of all players
    used_players: IntArray  # the players with a column that the model reads
    active_players: IntArray  # the used players that are not null; the others get exactly zero
    column_players: IntArray  # for each column, its index in `active_players`, or NULL_PLAYER

    @classmethod
    def from_input(
        cls, explainer_input: ExplainerInput, groups: Groups | None, is_conditional: bool
    ) -> Game:
        names, players = assign_players(explainer_input.names, groups)
        players = players[explainer_input.column_indices]
        is_relevant = _find_varying_columns(
            explainer_input.foreground.values, explainer_input.background.values
        )
        if isinstance(explainer_input.predictor, BatchedEnsemble) and not is_conditional:
            connected_columns = explainer_input.source_column_indices[
                explainer_input.predictor.kernel.any(axis=0)
            ]
            is_relevant &= np.isin(np.arange(len(is_relevant)), connected_columns)
        active_players = np.unique(players[is_relevant])
        column_players = np.where(is_relevant, active_players.searchsorted(players), NULL_PLAYER)
        return cls(explainer_input, names, np.unique(players), active_players, column_players)

    @property
    def player_count(self) -> int:
        return len(self.active_players)

    @cached_property
    def player_kernels(self) -> list[tuple[IntArray, FloatArray]]:
        """For a network: each player's features, and their weights [features][members × units]."""
        ensemble = self.explainer_input.predictor
        assert isinstance(ensemble, BatchedEnsemble)
        players = self.column_players[self.explainer_input.source_column_indices]
        groups = (np.flatnonzero(players == player) for player in range(self.player_count))
        return [(indices, ensemble.first_layer.T[indices]) for indices in groups]

    def get_column_masks(self, coalitions: BoolArray) -> BoolArray:
        """Map [coalitions][players] to [coalitions][columns]: True keeps the foreground value."""
        known: BoolArray = coalitions[:, self.column_players] | (self.column_players == NULL_PLAYER)
        return known

    def get_feature_masks(self, coalitions: BoolArray) -> BoolArray:
        return self.get_column_masks(coalitions)[:, self.explainer_input.source_column_indices]

    def with_predictor(self, predictor: BatchPredictor) -> Game:
        return replace(self, explainer_input=replace(self.explainer_input, predictor=predictor))


def assign_players(columns: Sequence[str], groups: Groups | None) -> tuple[list[str], IntArray]:
    """Return the player names and each column's player. A group takes its first column's index."""
    column_groups: dict[int, str] = {}
    for group, members in (groups or {}).items():
        if isinstance(members, str) or not len(members):
            raise GlassnetError(f'groups: "{group}" should be a list of at least one column.')
        for member in members:
            is_index = not isinstance(member, str) and 0 <= member < len(columns)
            name = columns[int(member)] if is_index else str(member)
            index = columns.index(find_column(name, columns, f"groups.{group}"))
            if column_groups.setdefault(index, group) != group:
                raise GlassnetError(
                    f'groups: column "{name}" is in both "{column_groups[index]}" and "{group}". '
                    "Keep it in one."
                )
    for index, name in enumerate(columns):
        if index not in column_groups and name in (groups or {}):
            raise GlassnetError(f'groups: "{name}" is also a column outside it. Rename the group.')
    player_names = [column_groups.get(index, name) for index, name in enumerate(columns)]
    player_indices = {name: player for player, name in enumerate(dict.fromkeys(player_names))}
    return list(player_indices), np.array([player_indices[name] for name in player_names])


def _find_varying_columns(foreground: FloatArray, background: FloatArray) -> BoolArray:
    first = background[:, :1]
    is_constant = [
        ((values == first) | (np.isnan(values) & np.isnan(first))).all(axis=1)
        for values in (foreground, background)
    ]
    is_varying: BoolArray = ~(is_constant[0] & is_constant[1])
    return is_varying
