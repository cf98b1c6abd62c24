"""The selected network's predictions for rows that were not used to fit or select it."""

from dataclasses import dataclass, fields, replace

import numpy as np

from glassnet.losses import Loss
from glassnet.preprocessing.dataset import Dataset
from glassnet.studies.train.result import SelectionResult
from glassnet.utils.arrays import BoolArray, FloatArray, IntArray, TargetArray


@dataclass(frozen=True)
class HoldoutPredictions:
    """The outer splits in order. Under `split: none`, each split's predictions come from the
    network that it selected, and a row appears once per repeat."""

    loss: Loss
    row_indices: IntArray
    repeat: IntArray  # from 1
    y_true: TargetArray
    predictions: FloatArray  # numbers [rows], or probabilities [rows][classes]
    y_pred: TargetArray  # the predicted class; for numbers, `predictions`
    lower: FloatArray  # for classes, zeros
    upper: FloatArray
    sample_weight: FloatArray  # ones if `data.weight` is not set
    exposure: FloatArray  # likewise; the targets, predictions and bounds above include it

    def __len__(self) -> int:
        return len(self.row_indices)

    @property
    def repeat_count(self) -> int:
        return int(self.repeat.max())

    @property
    def is_covered(self) -> BoolArray:
        return (self.lower <= self.y_true) & (self.y_true <= self.upper)

    @property
    def residuals(self) -> FloatArray:
        return self.predictions - self.y_true

    @property
    def loss_weight(self) -> FloatArray:
        return self.sample_weight * self.exposure

    def divide_by_exposure(self) -> tuple[TargetArray, FloatArray]:
        """Return `y_true` and `predictions` per unit of exposure."""
        if self.loss.is_classification:
            return self.y_true, self.predictions
        return self.y_true / self.exposure, self.predictions / self.exposure

    def compute_error(self) -> float:
        """Return the loss's metric, as on the leaderboard."""
        return self.loss.compute_error(*self.divide_by_exposure(), self.loss_weight)

    def compute_mean(self, values: FloatArray | BoolArray) -> float:
        """Return the mean of one value per row, weighted by `sample_weight`."""
        return float(np.average(values, weights=self.sample_weight))

    def select_rows(self, indices: IntArray) -> HoldoutPredictions:
        names = (field.name for field in fields(self) if field.name != "loss")
        return replace(self, **{name: getattr(self, name)[indices] for name in names})

    def select_first_repeat(self) -> HoldoutPredictions:
        """Return the first repeat, in file order."""
        return self.select_rows(np.unique(self.row_indices, return_index=True)[1])

    def select_worst(self, count: int) -> HoldoutPredictions:
        """Return the rows with the largest loss; for classes, among the misclassified ones."""
        errors = self.loss.compute_row_errors(*self.divide_by_exposure()) * self.exposure
        order = np.argsort(-errors, kind="stable")
        if self.loss.is_classification:
            order = order[(self.y_true != self.y_pred)[order]]
        return self.select_rows(order[:count])


def collect_holdout_predictions(
    dataset: Dataset, selection: SelectionResult, coverage: float
) -> HoldoutPredictions:
    parts: list[tuple[TargetArray, ...]] = []
    loss, repeats = dataset.target.loss, np.zeros(len(dataset.frame), dtype=np.int64)
    ones = np.ones(len(dataset.frame))
    weights = ones if dataset.sample_weight is None else dataset.sample_weight
    exposure = ones if dataset.exposure is None else dataset.exposure
    for split in selection.outer_splits:
        indices, predictions = split.test_indices, clip_overflow(split.predicted[split.best])
        repeats[indices] += 1
        y_true = dataset.refit_target(split.train_indices).y[indices]
        y_pred: TargetArray
        if loss.is_classification:
            y_pred = split.calibration.predict_labels(predictions)
            lower = upper = np.zeros_like(predictions[:, 0])
        else:
            y_pred = predictions = predictions * exposure[indices]
            lower, upper = split.calibration.compute_interval(predictions, coverage)
        parts.append((indices, repeats[indices], y_true, predictions, y_pred, lower, upper))
    row_indices, *columns = (np.concatenate(part) for part in zip(*parts, strict=True))
    columns += [weights[row_indices], exposure[row_indices]]
    return HoldoutPredictions(loss, row_indices, *columns)


def clip_overflow(predictions: FloatArray) -> FloatArray:
    """Bound extreme predictions so that their fourth power, in a standard error, is finite."""
    return np.clip(predictions, -1e70, 1e70)
