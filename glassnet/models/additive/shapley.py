"""Marginal Shapley values on the link scale, in closed form.

A main effect goes to its column. A pair f(a, b) is a two-player game, in which column a gets

    ½ [f(a, b) + E f(a, B) - E f(A, b) - E f(A, B)],

with expectations over the background. The sum and the difference of the two columns' values are
each one grid, so the cost is at most that of two predictions.
"""

from collections.abc import Sequence

import numpy as np

from glassnet.models.additive.basis import Column, build_design
from glassnet.models.additive.terms import AdditiveTerms, interpolate_term
from glassnet.utils.arrays import FloatArray


def compute_shapley_values(
    model: AdditiveTerms,
    columns: Sequence[Column],
    background: Sequence[Column],
    background_weights: FloatArray | None = None,
) -> tuple[FloatArray, FloatArray]:
    """Return the values [columns][outputs][rows] and the background's mean outputs [outputs]."""
    reference = model.locate_rows(background)
    weights = np.ones(len(background[0])) if background_weights is None else background_weights
    weights = weights / weights.sum()
    masses = [
        weights @ build_design([position], [basis.size])
        for position, basis in zip(reference, model.bases, strict=True)
    ]
    means = [interpolate_term(t.values, t.columns, reference) @ weights for t in model.terms]
    tables = [model.terms[index].values - means[index] for index in range(len(masses))]

    positions = model.locate_rows(columns)
    values = np.zeros((len(tables), len(model.intercept), len(columns[0])))
    for term, mean in zip(model.pairs, means[len(tables) :], strict=True):
        first, second = term.columns
        given_first = np.einsum("abk,b->ak", term.values, masses[second])
        given_second = np.einsum("abk,a->bk", term.values, masses[first])
        half = interpolate_term((term.values - mean) / 2, term.columns, positions)
        difference = (given_first[:, None] - given_second) / 2
        half_difference = interpolate_term(difference, term.columns, positions)
        values[first] += half + half_difference
        values[second] += half - half_difference
    for index, table in enumerate(tables):
        values[index] += interpolate_term(table, (index,), positions)
    return values, model.intercept + np.sum(means, axis=0)
