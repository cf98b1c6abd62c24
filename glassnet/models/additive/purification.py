"""Rewrite terms so that each has one meaning, without changing any training row's output.

Each pair gives up its weighted least-squares projection on functions of its two columns to the main
effects, and each main effect gives up its mean to the intercept. Entries without training weight
are set to 0. Once built, the map is linear, so it also applies to posterior samples.

For a numeric column the projection includes eigenfunctions up to the last that is significant.
Projecting on all of them would move sampling noise into the main effect: x₁x₂ has a non-zero sample
mean at every knot of x₁, even if the columns are independent.
"""

import numpy as np
from scipy import sparse

from glassnet.models.additive.design import Design, PairDesign
from glassnet.models.additive.training_data import TrainingData
from glassnet.models.additive.two_block_solver import TwoBlockSolver
from glassnet.utils.arrays import FloatArray

MIN_RANK = 3
# A column with at most this many entries is projected out in full.
MAX_EXACT_SIZE = 9
# The mean squared z-score that further eigenfunctions must reach.
MIN_SQUARED_SCORE = 4.0
MAX_RANK_ITERATIONS = 3


def _compute_cross_products(data: TrainingData, pair: PairDesign) -> sparse.csr_array:
    """Return Σ over rows of weight × column basis × pair basis, [both columns' entries][cells].

    A cell overlaps only three consecutive entries of a column, so sums over the entries' residues
    modulo 3 determine the result. That is faster than a product of sparse matrices.
    """
    shape = [data.bases[index].size for index in pair.columns]
    cells, blocks = np.indices(shape).reshape(2, -1, 1), []
    for index, size, coordinates in zip(pair.columns, shape, cells, strict=True):
        residues = data.build_design([index]) @ np.eye(3)[np.arange(size) % 3]
        sums = pair.matrix.T @ (residues * data.weights[:, None])
        entries = coordinates + (np.arange(3) - coordinates + 1) % 3 - 1
        nonzero = sums.nonzero()
        blocks.append(
            sparse.csr_array((sums[nonzero], (entries[nonzero], nonzero[0])), (size, len(sums)))
        )
    return sparse.vstack(blocks, format="csr")


class PairProjection:
    def __init__(
        self, design: Design, pair: PairDesign, masses: list[FloatArray], values: FloatArray
    ) -> None:
        data = design.data
        first, second = (masses[index] for index in pair.columns)
        self._split = len(first)
        self._mask = np.outer(first > 0, second > 0)
        self._cross = _compute_cross_products(data, pair)
        # A column's basis is the sum of the pair's basis over the other column's entries.
        gram = self._cross @ sparse.hstack(
            [
                sparse.eye_array(size, format="csr")[entries]
                for size, entries in zip(
                    self._mask.shape, np.indices(self._mask.shape).reshape(2, -1), strict=True
                )
            ]
        )

        ranks = {
            side: MIN_RANK
            for side, basis in enumerate(data.bases[index] for index in pair.columns)
            if basis.category_count is None and basis.size > MAX_EXACT_SIZE
        }
        functions = [design.spectra[index].functions for index in pair.columns]
        self._factorize(gram, functions, ranks)
        for _ in range(MAX_RANK_ITERATIONS):
            pure = self.split_values(values)[0].reshape(len(values), -1)
            sums = np.split(self._cross @ pure.T, [self._split])
            squares = np.split(self._cross @ pure.T**2, [self._split])
            previous = ranks.copy()
            for side, rank in previous.items():
                remaining = functions[side][:, rank:].T
                variances = (remaining**2 @ squares[side]).sum(axis=1)
                scores = ((remaining @ sums[side]) ** 2).sum(axis=1) / np.maximum(variances, 1e-300)
                ranks[side] += int(np.append(0, np.cumsum(scores - MIN_SQUARED_SCORE)).argmax())
            if ranks == previous:
                break
            self._factorize(gram, functions, ranks)

    def _factorize(
        self, gram: sparse.csr_array, functions: list[FloatArray], ranks: dict[int, int]
    ) -> None:
        blocks = [
            sparse.coo_array(np.column_stack([np.ones(size), functions[side][:, : ranks[side]]]))
            if side in ranks
            else sparse.eye_array(size)
            for side, size in enumerate(self._mask.shape)
        ]
        self._functions = sparse.block_diag(blocks, format="csr")
        gram = self._functions.T @ gram @ self._functions
        self._solver = TwoBlockSolver(gram, blocks[0].shape[1])

    def _solve(self, moments: FloatArray) -> FloatArray:
        solution: FloatArray = self._functions @ self._solver.solve(self._functions.T @ moments)
        return solution

    def split_values(self, values: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Split [batch][entries][entries] into the pure pair and two main effects."""
        shifts = self._solve(self._cross @ values.reshape(len(values), -1).T).T
        first, second = shifts[:, : self._split], shifts[:, self._split :]
        pure = values - first[:, :, None]
        pure -= second[:, None, :]
        pure *= self._mask
        return pure, first, second

    def backpropagate(self, pure: FloatArray, first: FloatArray, second: FloatArray) -> FloatArray:
        """Apply the transpose of `split_values`."""
        pure = pure * self._mask
        shifts = np.hstack([first - pure.sum(axis=2), second - pure.sum(axis=1)])
        projected: FloatArray = (self._cross.T @ self._solve(shifts.T)).T
        return pure + projected.reshape(pure.shape)


class Purifier:
    def __init__(self, design: Design, coefficients: FloatArray) -> None:
        data = design.data
        self.design = design
        self.masses = [data.weights @ data.build_design([i]) for i in range(len(data.bases))]
        self.projections = [
            PairProjection(
                design, pair, self.masses, pair.compute_values(coefficients[:, features])
            )
            for pair, features in design.pair_slices
        ]

    def compute_terms(self, coefficients: FloatArray) -> tuple[FloatArray, list[FloatArray]]:
        """Return the intercept [batch] and each term's values [batch][entries]([entries])."""
        design = self.design
        mains, pairs = design.compute_main_values(coefficients), []
        for (pair, features), projection in zip(design.pair_slices, self.projections, strict=True):
            pure, *shifts = projection.split_values(pair.compute_values(coefficients[:, features]))
            pairs.append(pure)
            for index, shift in zip(pair.columns, shifts, strict=True):
                mains[index] += shift
        return coefficients[:, 0] + self.center_main_effects(mains), mains + pairs

    def center_main_effects(self, values: list[FloatArray]) -> FloatArray:
        """Centre the main effects among `values` in place, and return the sum of their means."""
        total = np.zeros(len(values[0]))
        for main, mass in zip(values, self.masses, strict=False):
            mean = main @ mass / mass.sum()
            main -= mean[:, None]
            main *= mass > 0
            total += mean
        return total

    def backpropagate(self, gradients: list[FloatArray]) -> FloatArray:
        """Apply the transpose of `compute_terms`, to gradients that sum to 0 per main effect."""
        design, main_count = self.design, len(self.masses)
        blocks: list[FloatArray] = [np.zeros((len(gradients[0]), 1))]
        blocks += [g @ s.functions for g, s in zip(gradients, design.spectra, strict=False)]
        for pair, projection, gradient in zip(
            design.pairs, self.projections, gradients[main_count:], strict=True
        ):
            raw = projection.backpropagate(gradient, *(gradients[i] for i in pair.columns))
            blocks.append(pair.project_values(raw))
        return np.hstack(blocks)
