"""Fits the calibration that a target needs."""

from typing import Literal

from glassnet.model_selection.conformal import fit_conformal_interval
from glassnet.model_selection.threshold import tune_threshold
from glassnet.models.calibration import Calibration
from glassnet.preprocessing.target import Target
from glassnet.utils.arrays import FloatArray, TargetArray


def calibrate(
    target: Target,
    y: TargetArray,
    predictions: FloatArray,
    threshold: float | Literal["auto"] = "auto",
    sample_weight: FloatArray | None = None,
) -> Calibration:
    """`predictions` must be out-of-fold predictions for training rows. With exposure, they and
    `y` are totals."""
    if target.classes is None:
        return fit_conformal_interval(target, y, predictions, sample_weight)
    if target.positive is None:
        return Calibration(target)
    if threshold == "auto":
        threshold = tune_threshold(
            y == target.positive, predictions[:, target.positive], sample_weight
        )
    return Calibration(target, threshold=threshold)
