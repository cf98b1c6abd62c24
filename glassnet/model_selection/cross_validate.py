"""Cross-validation of named candidates on shared folds."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from glassnet.data.splits import Fold
from glassnet.losses import Loss
from glassnet.utils.arrays import FloatArray, IntArray, TargetArray

type FitPredict = Callable[[list[Fold]], Iterable[Mapping[str, FloatArray]]]


@dataclass(frozen=True)
class CrossValidationResult:
    """Predictions for the validation rows, fold after fold. Repeated folds repeat a row."""

    row_indices: IntArray
    y: TargetArray
    # By candidate name: numbers [rows] in the target's units, or probabilities [rows][classes].
    predictions: dict[str, FloatArray]
    loss: Loss
    weights: FloatArray | None = None  # aligned with `y`

    def compute_row_errors(self, name: str) -> FloatArray:
        return self.loss.compute_row_errors(self.y, self.predictions[name])

    def compute_error(self, name: str) -> float:
        """Return the loss's metric for the candidate `name`, pooled over the folds."""
        return self.loss.compute_error(self.y, self.predictions[name], self.weights)

    def add_candidates(self, predictions: Mapping[str, FloatArray]) -> CrossValidationResult:
        """Return a copy with `predictions` for the same rows. An existing name is replaced."""
        return replace(self, predictions={**self.predictions, **predictions})

    @classmethod
    def concatenate(cls, parts: Sequence[CrossValidationResult]) -> CrossValidationResult:
        """Join results that have the same candidates."""
        weights = [part.weights for part in parts if part.weights is not None]
        return cls(
            np.concatenate([part.row_indices for part in parts]),
            np.concatenate([part.y for part in parts]),
            {
                name: np.concatenate([part.predictions[name] for part in parts])
                for name in parts[0].predictions
            },
            parts[0].loss,
            np.concatenate(weights) if weights else None,
        )


def cross_validate(
    fit_predict: FitPredict,
    folds: list[Fold],
    y: TargetArray | Callable[[IntArray], TargetArray],
    loss: Loss,
    weights: FloatArray | None = None,
) -> CrossValidationResult:
    """Pool each candidate's predictions over `folds`, which are (training, validation) indices.

    `fit_predict` gets all folds in one call, so that it can fit them in parallel. For each fold in
    order, it returns every candidate's predictions for the validation rows.

    `y` is the target of all rows. Where the target itself is fitted, as when it is binarized at
    the mean, `y` is a function from a fold's training indices to that array. `weights`, too, is
    of all rows.
    """
    parts = []
    for (train_indices, indices), predictions in zip(folds, fit_predict(folds), strict=True):
        fold_y = y(train_indices) if callable(y) else y
        fold_weights = None if weights is None else weights[indices]
        parts.append(
            CrossValidationResult(indices, fold_y[indices], dict(predictions), loss, fold_weights)
        )
    return CrossValidationResult.concatenate(parts)
