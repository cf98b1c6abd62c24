"""The fitted additive model: plain arrays, and prediction from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glassnet.models.additive.basis import Basis, Column, Position
from glassnet.utils.arrays import FloatArray


@dataclass(frozen=True, eq=False)
class Term:
    """A main effect or a pair, with one array axis per column, indexed by basis entry."""

    columns: tuple[int, ...]
    values: FloatArray  # [entries]([entries])[outputs], on the link scale
    standard_errors: FloatArray  # as `values`
    weights: FloatArray  # [entries]([entries]); sums to the total training weight
    importance: float  # the mean absolute value over training rows and outputs


@dataclass(frozen=True, eq=False)
class AdditiveTerms:
    """`terms` holds one main effect per column, in column order, and then the pairs."""

    intercept: FloatArray  # [outputs]
    bases: tuple[Basis, ...]
    terms: tuple[Term, ...]

    @property
    def pairs(self) -> tuple[Term, ...]:
        return self.terms[len(self.bases) :]

    def locate_rows(self, columns: Sequence[Column]) -> list[Position]:
        return [b.locate_rows(column) for b, column in zip(self.bases, columns, strict=True)]

    def predict_terms(self, columns: Sequence[Column]) -> FloatArray:
        """Return each term's contribution, [terms][outputs][rows]."""
        positions = self.locate_rows(columns)
        contributions = np.empty((len(self.terms), len(self.intercept), len(columns[0])))
        for index, term in enumerate(self.terms):
            contributions[index] = interpolate_term(term.values, term.columns, positions)
        return contributions

    def predict_outputs(self, columns: Sequence[Column]) -> FloatArray:
        """Return the link-scale outputs, [outputs][rows]."""
        positions = self.locate_rows(columns)
        outputs = np.repeat(self.intercept[:, None], len(columns[0]), axis=1)
        for term in self.terms:
            outputs += interpolate_term(term.values, term.columns, positions)
        return outputs


def interpolate_term(
    values: FloatArray, columns: tuple[int, ...], positions: Sequence[Position]
) -> FloatArray:
    """Evaluate `values` [entries]([entries])[outputs] at each row, as [outputs][rows]."""
    table = np.ascontiguousarray(values.reshape(-1, values.shape[-1]).T)
    if len(columns) == 1:
        return positions[columns[0]].interpolate(table)
    first, second = (positions[index] for index in columns)
    start, end = (
        Position(row + second.lower, row + second.upper, second.fraction).interpolate(table)
        for row in (first.lower * values.shape[1], first.upper * values.shape[1])
    )
    return start + first.fraction * (end - start)
