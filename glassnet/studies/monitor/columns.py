"""Drift of the input columns: their values, missing values and new levels."""

from dataclasses import dataclass, field

import numpy as np

from glassnet.config.reading import ColumnType
from glassnet.data.columns import as_numbers
from glassnet.studies.monitor.alarms import COLUMNS_FRACTION, is_significant
from glassnet.studies.monitor.distributions import (
    Levels,
    compare_flags,
    compare_levels,
    compare_numbers,
)
from glassnet.studies.monitor.samples import Sample
from glassnet.studies.monitor.shares import ShareChange, select_change

MAX_LISTED_LEVELS = 10


@dataclass(frozen=True)
class NewLevels:
    count: int = 0
    share: float = 0.0  # of the new rows
    examples: list[str] = field(default_factory=list)  # the most frequent


@dataclass(frozen=True)
class ColumnDrift:
    column: str
    kind: ColumnType
    change: ShareChange  # the strongest, with a p-value adjusted for all tests
    missing: ShareChange
    new_levels: NewLevels

    @property
    def has_drifted(self) -> bool:
        return self.change.is_large and is_significant(self.change.p_value)


def compare_columns(
    training: Sample, new: Sample, kinds: dict[str, ColumnType], rng: np.random.Generator
) -> list[ColumnDrift]:
    """Of a date column, only the missing values are tested: new rows have other dates by nature."""
    results = []
    for name, kind in kinds.items():
        before, after = training.features[name], new.features[name]
        is_missing = (before.isna().to_numpy(), after.isna().to_numpy())
        missing, new_levels = compare_flags(training, new, is_missing, "missing"), NewLevels()
        changes = []
        if kind == "number":
            changes = compare_numbers(training, new, (as_numbers(before), as_numbers(after)))
        elif kind == "category":
            levels = Levels.from_columns(before, after)
            changes = compare_levels(training, new, levels, rng)
            new_levels = _summarize_new_levels(new, levels)
        change = select_change([*changes, missing], len(kinds) / COLUMNS_FRACTION)
        results.append(ColumnDrift(name, kind, change, missing, new_levels))
    return results


def _summarize_new_levels(new: Sample, levels: Levels) -> NewLevels:
    totals = np.bincount(levels.new_codes, new.weights, len(levels.names) + 1)
    shares, names = (
        totals[levels.known_count : -1] / totals.sum(),
        levels.names[levels.known_count :],
    )
    frequent = np.argsort(-shares, kind="stable")[:MAX_LISTED_LEVELS]
    return NewLevels(len(names), float(shares.sum()), [names[index] for index in frequent])
