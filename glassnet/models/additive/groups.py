"""Design effects: how much correlation within groups inflates each term's noise variance.

A term's design effect is 1 + (m - 1) × ρ(residuals) × ρ(term's features), with m the size of a
row's group and ρ the intraclass correlation. A column that varies freely within groups keeps its
resolution, and one that is constant within them counts each group about once.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from glassnet.models.additive.spectrum import build_spectrum
from glassnet.models.additive.training_data import TrainingData
from glassnet.utils.arrays import FloatArray

# The leading eigenfunctions that represent a column.
FUNCTION_COUNT = 8


class GroupStructure:
    def __init__(self, data: TrainingData) -> None:
        self._weights = data.weights
        self._excess_size, self._inflation = 0.0, 0.0
        self._column_correlations = np.zeros(len(data.bases))
        if data.group_indices is None:
            return
        self._membership = sparse.csr_array(
            (data.weights, (data.group_indices, np.arange(data.row_count)))
        )
        sizes = self._membership.sum(axis=1)
        self._excess_size = max(float(sizes @ sizes / sizes.sum()) - 1, 0.0)
        for index, position in enumerate(data.positions):
            functions = build_spectrum(data, index).functions[:, :FUNCTION_COUNT]
            self._column_correlations[index] = self._compute_correlation(
                position.interpolate(functions.T)
            )

    def update_residuals(self, residuals: FloatArray) -> None:
        self._inflation = self._excess_size * self._compute_correlation(residuals)

    def compute_design_effects(self, term_columns: Sequence[Sequence[int]]) -> FloatArray:
        if not self._inflation:
            return np.ones(len(term_columns))
        correlations = [self._column_correlations[list(c)].prod() for c in term_columns]
        return 1 + self._inflation * np.array(correlations)

    def _compute_correlation(self, values: FloatArray) -> float:
        """Return the intraclass correlation of centred `values` [variables][rows]."""
        if self._excess_size < 1e-9 or not (total := (values**2 @ self._weights).sum()):
            return 0.0
        between = ((self._membership @ values.T) ** 2).sum()
        return float(np.clip((between / total - 1) / self._excess_size, 0, 1))
