"""Predict foreground rows whose absent features come from selected background rows."""

from collections.abc import Callable

import numpy as np

from glassnet.explain.black_box import BlackBox
from glassnet.explain.shapley.game import BatchPredictor
from glassnet.explain.shapley.kernels.batched_ensemble import BatchedEnsemble
from glassnet.utils.arrays import BoolArray, FloatArray, IntArray

# (row block, background rows per foreground row, their indices) -> [outputs][models][indices]
Predict = Callable[[slice, IntArray, IntArray], FloatArray]


class BlackBoxMasker:
    def __init__(self, black_box: BlackBox, foreground: FloatArray, background: FloatArray) -> None:
        self.black_box, self.block_size, self.foreground, self.background = (
            black_box,
            black_box.block_size,
            foreground,
            background,
        )
        self.width = len(foreground)  # values that a masked predictor stores per row

    def create_masked_predictor(self, present: BoolArray, row_indices: IntArray) -> Predict:
        known = self.foreground[present][:, row_indices]

        def predict(row_block: slice, counts: IntArray, background_indices: IntArray) -> FloatArray:
            masked = self.background[:, background_indices]
            masked[present] = np.repeat(known[:, row_block], counts, axis=1)
            return self.black_box.predict(masked)

        return predict


class EnsembleMasker:
    """Computes the foreground's first-layer contribution once, and gathers only the background."""

    def __init__(
        self, ensemble: BatchedEnsemble, foreground: FloatArray, background: FloatArray
    ) -> None:
        self.ensemble, self.workspace = ensemble, ensemble.create_workspace()
        self.block_size, self.foreground = (
            self.workspace.block_size,
            foreground - ensemble.centre[:, None],
        )
        self.width = len(ensemble.bias)
        self.background = np.empty(background.shape[::-1], ensemble.dtype)
        np.subtract(background.T, ensemble.centre, out=self.background, casting="same_kind")

    def create_masked_predictor(self, present: BoolArray, row_indices: IntArray) -> Predict:
        ensemble, workspace = self.ensemble, self.workspace
        known = (
            ensemble.kernel[:, present] @ self.foreground[present][:, row_indices]
            + ensemble.bias[:, None]
        )
        known = known.astype(ensemble.dtype).reshape(ensemble.member_count, -1, known.shape[1])
        kernel = workspace.kernel * ~present

        def predict(row_block: slice, counts: IntArray, background_indices: IntArray) -> FloatArray:
            buffer = workspace.get_first_layer_buffer(len(background_indices))
            unknown = kernel @ self.background.take(background_indices, axis=0).T
            np.add(
                unknown.reshape(buffer.shape),
                known[..., row_block].repeat(counts, axis=2),
                out=buffer,
            )
            return workspace.predict_from_buffer()

        return predict


Masker = BlackBoxMasker | EnsembleMasker


def create_masker(
    predictor: BatchPredictor, foreground: FloatArray, background: FloatArray
) -> Masker:
    """Both arrays are [features][rows]."""
    if isinstance(predictor, BatchedEnsemble):
        return EnsembleMasker(predictor, foreground, background)
    return BlackBoxMasker(predictor, foreground, background)
