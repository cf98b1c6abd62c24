"""Least squares on the functions of two columns, which may nearly determine each other."""

import numpy as np
from scipy import sparse
from scipy.linalg import eigh
from scipy.sparse.linalg import splu

from glassnet.utils.arrays import FloatArray

RIDGE = 1e-10  # relative to the diagonal
# A function of one column is left out if the other column's functions reproduce more than this
# fraction of it. Otherwise the two would get huge coefficients that cancel.
MAX_SHARED_FRACTION = 0.9


class TwoBlockSolver:
    """A symmetric generalized inverse of `gram`, whose first block has `first_size` rows."""

    def __init__(self, gram: sparse.csr_array, first_size: int) -> None:
        diagonal = gram.diagonal()
        gram = (gram + sparse.diags_array(np.where(diagonal > 0, RIDGE * diagonal, 1.0))).tocsr()
        first, second = slice(0, first_size), slice(first_size, len(diagonal))
        is_first_larger = 2 * first_size >= len(diagonal)
        self._large: slice = first if is_first_larger else second
        self._small: slice = second if is_first_larger else first
        self._large_solver = splu(gram[self._large, self._large].tocsc())
        cross, small = (gram[each, self._small].toarray() for each in (self._large, self._small))
        self._regression = self._large_solver.solve(cross)
        unique_fractions, vectors = eigh(small - cross.T @ self._regression, small)
        is_kept = unique_fractions > 1 - MAX_SHARED_FRACTION
        vectors = vectors[:, is_kept]
        self._schur_inverse = vectors / unique_fractions[is_kept] @ vectors.T

    def solve(self, moments: FloatArray) -> FloatArray:
        large, small = moments[self._large], moments[self._small]
        solution = np.empty(moments.shape)
        solution[self._small] = self._schur_inverse @ (small - self._regression.T @ large)
        solution[self._large] = self._large_solver.solve(large)
        solution[self._large] -= self._regression @ solution[self._small]
        return solution
