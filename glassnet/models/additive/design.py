"""The linear map from coefficients to outputs, without a dense design matrix.

A feature is an eigenfunction of one column, or a product of two. Coefficients are
[outputs][features]: the intercept, the main effects in column order, then the pairs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from glassnet.models.additive.spectrum import Spectrum
from glassnet.models.additive.training_data import TrainingData
from glassnet.utils.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class PairDesign:
    columns: tuple[int, int]
    matrix: sparse.csr_array  # [rows][cells]
    functions: tuple[FloatArray, FloatArray]  # [entries][rank] per column
    indices: tuple[IntArray, IntArray]  # each feature's eigenfunction per column
    variances: FloatArray
    decay: FloatArray
    lumping_ratios: FloatArray

    def compute_values(self, coefficients: FloatArray) -> FloatArray:
        """Map [batch][features] to [batch][entries][entries]."""
        first, second = self.functions
        core = np.zeros((len(coefficients), first.shape[1], second.shape[1]))
        core[:, *self.indices] = coefficients
        values: FloatArray = first @ core @ second.T
        return values

    def project_values(self, values: FloatArray, power: int = 1) -> FloatArray:
        """Apply the transpose of `compute_values`, with the functions raised to `power`."""
        first, second = (f if power == 1 else f**power for f in self.functions)
        projected: FloatArray = (first.T @ values.reshape(-1, len(first), len(second)) @ second)[
            :, *self.indices
        ]
        return projected


def build_pair_design(
    data: TrainingData, spectra: Sequence[Spectrum], columns: tuple[int, int], feature_count: int
) -> PairDesign:
    """Keep the `feature_count` products with the largest prior variance."""
    first, second = (spectra[index] for index in columns)
    variances = np.outer(first.variances, second.variances)
    order = np.argsort(-variances, axis=None, kind="stable")[:feature_count]
    i, j = np.divmod(order, max(len(second.variances), 1))
    return PairDesign(
        columns,
        data.build_design(columns),
        (
            first.functions[:, : i.max(initial=0) + 1].copy(),
            second.functions[:, : j.max(initial=0) + 1].copy(),
        ),
        (i, j),
        variances[i, j],
        first.decay[i] + second.decay[j],
        first.lumping_ratios[i] * second.lumping_ratios[j],
    )


class Design:
    def __init__(self, data: TrainingData, spectra: list[Spectrum]) -> None:
        self.data, self.spectra = data, spectra
        # All main effects share one product, as a loop over hundreds of columns is slow.
        blocks = [sparse.csr_array(np.ones((data.row_count, 1)))]
        blocks += [data.build_design([index]) for index in range(len(spectra))]
        self._matrix = sparse.hstack(blocks, format="csr")
        self._matrix.eliminate_zeros()
        functions = [np.ones((1, 1)), *(spectrum.functions for spectrum in spectra)]
        self._functions = sparse.block_diag([sparse.coo_array(f) for f in functions], format="csr")
        self._entry_bounds = np.cumsum([f.shape[0] for f in functions])
        self.set_pairs([])

    def set_pairs(self, pairs: list[PairDesign]) -> None:
        self.pairs = pairs
        terms: list[Spectrum | PairDesign] = [*self.spectra, *pairs]
        self.term_columns = [(i,) for i in range(len(self.spectra))] + [p.columns for p in pairs]
        self.feature_counts = np.array([len(term.variances) for term in terms])
        bounds = np.cumsum([1, *self.feature_counts])
        self.term_slices = [slice(start, stop) for start, stop in pairwise(bounds)]
        self.variances = np.concatenate([[1.0], *(term.variances for term in terms)])
        self.decay = np.concatenate([[0.0], *(term.decay for term in terms)])
        self._lumping_ratios = np.concatenate([[1.0], *(term.lumping_ratios for term in terms)])
        self._main_slice = slice(self._functions.shape[1])
        self.pair_slices = list(zip(pairs, self.term_slices[len(self.spectra) :], strict=True))
        self._transposes = [self._matrix.T, *(pair.matrix.T for pair in pairs)]

    def mask_pair_features(self, is_selected: BoolArray) -> BoolArray:
        """Map a mask over the pairs to a mask over the features."""
        is_term_selected = np.append(np.zeros(len(self.spectra), bool), is_selected)
        return np.append(False, np.repeat(is_term_selected, self.feature_counts))

    def compute_outputs(self, coefficients: FloatArray) -> FloatArray:
        """Map [outputs][features] to [outputs][rows]."""
        outputs = self._matrix @ (self._functions @ coefficients[:, self._main_slice].T)
        for pair, features in self.pair_slices:
            values = pair.compute_values(coefficients[:, features])
            outputs += pair.matrix @ values.reshape(len(values), -1).T
        return np.ascontiguousarray(outputs.T)

    def project_rows(self, row_values: FloatArray, power: int = 1) -> FloatArray:
        """Apply the transpose of `compute_outputs`, with the functions raised to `power`."""
        transposed = np.ascontiguousarray(row_values.T)
        functions = self._functions if power == 1 else self._functions.power(power)
        blocks = [(functions.T @ (self._transposes[0] @ transposed)).T]
        for pair, transpose in zip(self.pairs, self._transposes[1:], strict=True):
            blocks.append(pair.project_values((transpose @ transposed).T, power))
        return np.hstack(blocks)

    def estimate_gram_diagonal(self, row_weights: FloatArray) -> FloatArray:
        diagonal: FloatArray = self.project_rows(row_weights, power=2) * self._lumping_ratios
        return diagonal

    def compute_main_values(self, coefficients: FloatArray) -> list[FloatArray]:
        """Return each main effect, [batch][entries]."""
        values = (self._functions @ coefficients[:, self._main_slice].T).T
        return [values[:, start:stop] for start, stop in pairwise(self._entry_bounds)]

    def compute_features(self, feature_indices: IntArray, rows: slice) -> FloatArray:
        """Return dense float32 features [features][rows], for sorted `feature_indices`."""
        positions = self.data.positions
        features: FloatArray = np.ones(
            (len(feature_indices), len(self.data.weights[rows])), np.float32
        )
        # Pairs that share a column use leading subsets of the same eigenfunctions.
        cache: dict[int, FloatArray] = {}
        for term_index, term_slice in enumerate(self.term_slices):
            start, stop = np.searchsorted(feature_indices, [term_slice.start, term_slice.stop])
            selected = feature_indices[start:stop] - term_slice.start
            if start == stop:
                continue
            if term_index < len(self.spectra):
                functions: FloatArray = (
                    self.spectra[term_index].functions[:, selected].T.astype(np.float32)
                )
                if sparse.issparse(functions):
                    functions = sparse.csr_array(functions).toarray()
                features[start:stop] = positions[term_index].interpolate(functions, rows)
                continue
            pair = self.pairs[term_index - len(self.spectra)]
            for column, functions, indices in zip(
                pair.columns, pair.functions, pair.indices, strict=True
            ):
                rank = indices[selected].max() + 1
                if len(cache.get(column, ())) < rank:
                    leading = functions[:, :rank].T.astype(np.float32)
                    cache[column] = positions[column].interpolate(leading, rows)
                features[start:stop] *= cache[column][indices[selected]]
        return features
