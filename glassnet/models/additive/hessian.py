"""An approximate Hessian: dense for the best-determined features, diagonal for the rest.

It preconditions the solver, and stands in for the posterior precision in the evidence update and
the confidence bands. Each output has its own block.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack, solve_triangular

from glassnet.models.additive.design import Design
from glassnet.utils.arrays import BoolArray, FloatArray, IntArray

MAX_DENSE_FEATURES = 800
MAX_GRAM_ROWS = 30_000
# Multiply-adds over all outputs: rows × features² for the Gram matrices, features³ to factor them.
GRAM_BUDGET = 1e10
FACTOR_BUDGET = 6e8
# A feature whose data precision over prior precision is below this barely affects the others.
MIN_DENSE_PRECISION_RATIO = 0.1
CHUNK_ROW_COUNT = 4096
# Relative to the diagonal; covers float32 rounding in the Gram matrix.
JITTER = 1e-5


@dataclass(frozen=True, eq=False)
class Gram:
    diagonal: FloatArray  # [outputs][features]
    dense_indices: IntArray
    blocks: list[FloatArray]  # per output, lower triangles over `dense_indices`

    def select_features(self, is_kept: BoolArray) -> Gram:
        is_dense_kept = is_kept[self.dense_indices]
        return Gram(
            self.diagonal[:, is_kept],
            (np.cumsum(is_kept) - 1)[self.dense_indices[is_dense_kept]],
            [block[np.ix_(is_dense_kept, is_dense_kept)] for block in self.blocks],
        )


def compute_gram(design: Design, row_weights: FloatArray, penalties: FloatArray) -> Gram:
    """Return Xᵀ diag(row_weights) X per output."""
    output_count, row_count = row_weights.shape
    sample_count = min(row_count, MAX_GRAM_ROWS)
    diagonal = design.estimate_gram_diagonal(row_weights)
    ratios = (diagonal / penalties).max(axis=0)
    ratios[0] = np.inf
    dense_count = min(
        MAX_DENSE_FEATURES,
        int((GRAM_BUDGET / output_count / sample_count) ** (1 / 2)),
        int((FACTOR_BUDGET / output_count) ** (1 / 3)),
        int((ratios > MIN_DENSE_PRECISION_RATIO).sum()),
    )
    indices = np.sort(np.argsort(-ratios, kind="stable")[:dense_count])
    totals = row_weights.sum(axis=1)
    roots = np.sqrt(row_weights[:, :sample_count] / totals[:, None]).astype(np.float32)
    blocks: list[FloatArray] = [np.zeros((dense_count, dense_count), order="F") for _ in roots]
    for start in range(0, sample_count, CHUNK_ROW_COUNT):
        rows = slice(start, min(start + CHUNK_ROW_COUNT, sample_count))
        features = design.compute_features(indices, rows)
        for block, root in zip(blocks, roots, strict=True):
            block += blas.ssyrk(1.0, (features * root[rows]).T, trans=1, lower=1)
    for block, total, estimate in zip(blocks, totals, diagonal, strict=True):
        block *= total * row_count / sample_count
        sampled = block.diagonal().copy()
        if sample_count < row_count:
            # The sample can miss the rows of a rare category.
            sampled = np.where(sampled < estimate[indices] / 2, estimate[indices], sampled)
        np.fill_diagonal(block, sampled * (1 + JITTER))
        estimate[indices] = sampled
    return Gram(diagonal, indices, blocks)


class InverseHessian:
    """The inverse of `gram` + diag(`penalties`)."""

    def __init__(self, gram: Gram, penalties: FloatArray) -> None:
        self.dense_indices = gram.dense_indices
        self.diagonal = 1 / (gram.diagonal + penalties)
        self._roots = []  # R such that Rᵀ R is the inverse of a block
        for block, penalty, diagonal in zip(gram.blocks, penalties, self.diagonal, strict=True):
            matrix = block.copy(order="F")
            np.fill_diagonal(matrix, block.diagonal() + penalty[self.dense_indices])
            factor, status = lapack.dpotrf(matrix, lower=1, overwrite_a=1)
            if status:
                # Rounding made the block indefinite; its diagonal still preconditions.
                factor = np.diag(diagonal[self.dense_indices] ** -0.5)
            root = lapack.dtrtri(factor, lower=1, overwrite_c=1)[0]
            diagonal[self.dense_indices] = np.einsum("ij,ij->j", root, root)
            self._roots.append(root)

    def multiply(self, vectors: FloatArray) -> FloatArray:
        products = self.diagonal * vectors
        for product, vector, root in zip(products, vectors, self._roots, strict=True):
            half = blas.dtrmv(root, vector[self.dense_indices], lower=1)
            product[self.dense_indices] = blas.dtrmv(root, half, lower=1, trans=1)
        return products

    def compute_quadratic_forms(self, vectors: FloatArray) -> FloatArray:
        """Map `vectors` [outputs][dense features][count] to vᵀ H⁻¹ v, [outputs][count]."""
        halves = (root @ block for root, block in zip(self._roots, vectors, strict=True))
        return np.array([np.einsum("ij,ij->j", half, half) for half in halves])

    def compute_marginal_density(self, vectors: FloatArray, mask: BoolArray) -> tuple[float, float]:
        """Return vᵀ Σ⁻¹ v and log det Σ, for this matrix's block Σ over the masked features."""
        is_dense, is_diagonal = mask[self.dense_indices], mask.copy()
        is_diagonal[self.dense_indices] = False
        distance = (vectors**2 / self.diagonal)[:, is_diagonal].sum()
        log_determinant = np.log(self.diagonal[:, is_diagonal]).sum()
        for vector, root in zip(vectors, self._roots, strict=True):
            factor = np.linalg.qr(root[:, is_dense], mode="r")
            half = solve_triangular(factor, vector[self.dense_indices[is_dense]], trans="T")
            distance += half @ half
            log_determinant += np.log(factor.diagonal() ** 2).sum()
        return float(distance), float(log_determinant)

    def draw_samples(self, output_index: int, count: int, rng: np.random.Generator) -> FloatArray:
        """Return [count][features] with zero mean and this matrix as covariance."""
        normals = rng.standard_normal((count, self.diagonal.shape[1]))
        samples: FloatArray = normals * np.sqrt(self.diagonal[output_index])
        samples[:, self.dense_indices] = normals[:, self.dense_indices] @ self._roots[output_index]
        return samples
