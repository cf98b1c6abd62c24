"""A model's stored prediction interval and decision threshold. `model_selection` fits them."""

from dataclasses import dataclass, field
from math import ceil, floor

import numpy as np

from glassnet.preprocessing.target import Target
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.serialization import Arrays

DEFAULT_THRESHOLD = 0.5
_FIELDS_BY_KEY = {"residuals": "residuals", "spread": "residual_scale", "threshold": "threshold"}


@dataclass(frozen=True)
class Calibration:
    """A conformal interval for a numeric target, or a decision threshold for two classes.

    Under a log target, residuals and their scale refer to the logarithm. Under a log-link loss,
    the bounds are multiples of the prediction, so that they follow the skew and the zeros.

    Attributes
    ----------
    target : Target
        The model's target.
    residuals : ndarray of shape (rows,)
        Sorted absolute out-of-fold residuals, each divided by its scale. Empty for classes.
        Under a log-link loss, of shape (knots, rows): sorted ratios of actual to predicted, for
        the predictions around each knot of `residual_scale`.
    residual_scale : ndarray of shape (2, knots)
        Predictions and the residual scale at each, to interpolate linearly. The scale is 1 at the
        median prediction.
    threshold : float
        The lowest probability at which the positive class is predicted.
    """

    target: Target
    residuals: FloatArray = field(default_factory=lambda: np.empty(0))
    residual_scale: FloatArray = field(default_factory=lambda: np.array([[0.0], [1.0]]))
    threshold: float = DEFAULT_THRESHOLD

    def compute_half_width(self, coverage: float) -> float:
        """Return the conformal quantile, which is the half-width at the median prediction. With
        too few residuals for `coverage`, return the largest."""
        rank = ceil((len(self.residuals) + 1) * coverage - 1e-9)
        return float(self.residuals[min(rank, len(self.residuals)) - 1])

    def compute_interval_factors(self, coverage: float) -> FloatArray:
        """Return, under a log-link loss, [3][knots]: predictions, and the factors that give the
        lower and the upper bound at each, to interpolate linearly."""
        ratios, count = self.residuals, self.residuals.shape[1]
        tail_count = floor((count + 1) * (1 - coverage) + 1e-9)
        lower_rank = tail_count // 2
        lower = ratios[:, lower_rank - 1] if lower_rank else np.zeros(len(ratios))
        # No row lies below a bound of 0, so the upper tail then gets the whole error rate.
        upper_counts = np.where(lower > 0, tail_count - lower_rank, tail_count).clip(1, count)
        upper = ratios[np.arange(len(ratios)), -upper_counts]
        return np.array([self.residual_scale[0], np.minimum(lower, 1), np.maximum(upper, 1)])

    def compute_interval(
        self, predictions: FloatArray, coverage: float
    ) -> tuple[FloatArray, FloatArray]:
        """Return the lower and upper bounds, in the target's units. With exposure, `predictions`
        must already be multiplied by it."""
        if self.target.loss.link == "log":
            knots, *factors = self.compute_interval_factors(coverage)
            lower, upper = (predictions * np.interp(predictions, knots, each) for each in factors)
            return lower, upper
        centres = np.log(predictions) if self.target.log else predictions
        scales = np.interp(centres, self.residual_scale[0], self.residual_scale[1])
        half_widths = self.compute_half_width(coverage) * scales
        if self.target.log:
            return predictions * np.exp(-half_widths), predictions * np.exp(half_widths)
        lower = predictions - half_widths
        return lower.clip(0) if self.target.is_non_negative else lower, predictions + half_widths

    def predict_labels(self, probabilities: FloatArray) -> IntArray:
        """Return each row's predicted class, as an index into `target.classes`."""
        positive = self.target.positive
        if positive is None:
            labels: IntArray = probabilities.argmax(axis=1)
            return labels
        return np.where(probabilities[:, positive] >= self.threshold, positive, 1 - positive)

    def to_arrays(self, suffix: str = "") -> Arrays:
        return {
            key + suffix: np.asarray(getattr(self, name)) for key, name in _FIELDS_BY_KEY.items()
        }

    @classmethod
    def from_arrays(cls, target: Target, arrays: Arrays, suffix: str = "") -> Calibration:
        residuals, residual_scale, threshold = (arrays[key + suffix] for key in _FIELDS_BY_KEY)
        return cls(target, residuals, residual_scale, float(threshold))
