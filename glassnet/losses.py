"""Losses: what a solver minimizes, and the metric that models are compared by.

Solver methods take arrays [outputs][rows], with `outputs` on the link scale. Metric methods take
predictions in the target's units: numbers [rows] or probabilities [rows][classes].
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from glassnet.kernels.activations import apply_logistic
from glassnet.utils.arrays import FloatArray, TargetArray

type Link = Literal["identity", "log", "logit", "softmax"]

# Bounds the log loss of a single confident misclassification.
MIN_PROBABILITY = 1e-15
# These keep a deviance finite under a log link.
MAX_LOG_MEAN, MIN_MEAN = 100.0, 1e-40


@dataclass(frozen=True)
class Loss(ABC):
    """A negative log-likelihood, up to a constant. A perfect prediction has loss 0."""

    name: ClassVar[str]
    link: ClassVar[Link]
    is_classification: ClassVar[bool] = False
    # True if the likelihood has no noise variance to estimate from the residuals.
    has_unit_dispersion: ClassVar[bool] = False
    metric_name: ClassVar[str]  # the key in metrics files
    metric_label: ClassVar[str]  # the name in reports
    metric_is_root: ClassVar[bool] = False  # the metric is the square root of the mean row error

    @abstractmethod
    def inverse_link(self, outputs: FloatArray) -> FloatArray:
        """Return the predicted mean of y."""

    @abstractmethod
    def compute_constant_outputs(self, mean: FloatArray, row_count: float) -> FloatArray:
        """Return finite outputs [outputs] that predict `mean` [outputs]."""

    @abstractmethod
    def compute_pointwise(
        self, outputs: FloatArray, y: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return each row's loss [rows], and its gradient by the outputs."""

    @abstractmethod
    def compute_hessian_diagonal(self, outputs: FloatArray) -> FloatArray:
        """Return the diagonal of each row's expected Hessian by the outputs."""

    @abstractmethod
    def compute_null_loss(self, y: FloatArray, weights: FloatArray | None = None) -> float:
        """Return the mean loss of the best constant prediction."""

    @abstractmethod
    def build_jax_terms(self, jax: Any, outputs: Any, y: Any) -> Any:
        """Return JAX terms [...][outputs] that sum over the last axis to each row's loss."""

    @abstractmethod
    def compute_row_errors(self, y: TargetArray, predictions: FloatArray) -> FloatArray:
        """Return each row's term of the metric."""

    def compute_hessian_factors(self, outputs: FloatArray) -> list[FloatArray]:
        """Return vectors r such that Σ r rᵀ is each row's expected Hessian by the outputs."""
        return [np.sqrt(self.compute_hessian_diagonal(outputs))]

    def compute_total(
        self, outputs: FloatArray, y: FloatArray, weights: FloatArray | None = None
    ) -> tuple[float, FloatArray]:
        """Return the weighted sum of the rows' losses, and its gradient by the outputs."""
        losses, gradient = self.compute_pointwise(outputs, y)
        if weights is None:
            return float(losses.sum()), gradient
        return float(losses @ weights), gradient * weights

    def compute_error(
        self, y: TargetArray, predictions: FloatArray, weights: FloatArray | None = None
    ) -> float:
        """Return the metric."""
        mean = float(np.average(self.compute_row_errors(y, predictions), weights=weights))
        return mean**0.5 if self.metric_is_root else mean


class SquaredError(Loss):
    """Half the squared error."""

    name, link = "squared_error", "identity"
    metric_name, metric_label, metric_is_root = "rmse", "RMSE", True

    def inverse_link(self, outputs: FloatArray) -> FloatArray:
        return outputs

    def compute_constant_outputs(self, mean: FloatArray, row_count: float) -> FloatArray:
        return mean

    def compute_pointwise(
        self, outputs: FloatArray, y: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        residuals = outputs - y
        return 0.5 * np.square(residuals).sum(axis=0), residuals

    def compute_total(
        self, outputs: FloatArray, y: FloatArray, weights: FloatArray | None = None
    ) -> tuple[float, FloatArray]:
        # One dot product, since this is in every solver's inner loop.
        residuals = outputs - y
        gradient = residuals if weights is None else residuals * weights
        return 0.5 * float(np.vdot(residuals, gradient)), gradient

    def compute_hessian_diagonal(self, outputs: FloatArray) -> FloatArray:
        return np.ones_like(outputs)

    def compute_null_loss(self, y: FloatArray, weights: FloatArray | None = None) -> float:
        deviations = y[0] - np.average(y[0], weights=weights)
        return 0.5 * float(np.average(np.square(deviations), weights=weights))

    def build_jax_terms(self, jax: Any, outputs: Any, y: Any) -> Any:
        return 0.5 * jax.numpy.square(outputs - y)

    def compute_row_errors(self, y: TargetArray, predictions: FloatArray) -> FloatArray:
        squares: FloatArray = np.square(y - predictions)
        return squares


class TweedieDeviance(Loss):
    """Half the deviance of a distribution whose variance is mean ** power, with a log link."""

    name, link = "tweedie", "log"
    metric_name, metric_label = "deviance", "Tweedie deviance"
    power: ClassVar[float] = 1.5

    def inverse_link(self, outputs: FloatArray) -> FloatArray:
        return np.exp(outputs.clip(-MAX_LOG_MEAN, MAX_LOG_MEAN))

    def compute_constant_outputs(self, mean: FloatArray, row_count: float) -> FloatArray:
        return np.log(mean.clip(MIN_MEAN))

    def compute_pointwise(
        self, outputs: FloatArray, y: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        outputs = outputs.clip(-MAX_LOG_MEAN, MAX_LOG_MEAN)
        gradient = np.exp((1 - self.power) * outputs) * (np.exp(outputs) - y)
        return self._compute_half_deviance(np, outputs, y).sum(axis=0), gradient

    def compute_hessian_diagonal(self, outputs: FloatArray) -> FloatArray:
        return self.inverse_link(outputs) ** (2 - self.power)

    def compute_null_loss(self, y: FloatArray, weights: FloatArray | None = None) -> float:
        outputs = self.compute_constant_outputs(np.average(y, axis=1, weights=weights), len(y[0]))
        losses = self._compute_half_deviance(np, outputs[:, None], y)[0]
        return float(np.average(losses, weights=weights))

    def build_jax_terms(self, jax: Any, outputs: Any, y: Any) -> Any:
        return self._compute_half_deviance(jax.numpy, outputs.clip(-30, 30), y)

    def compute_row_errors(self, y: TargetArray, predictions: FloatArray) -> FloatArray:
        log_mean = np.log(predictions.clip(MIN_MEAN))
        deviances: FloatArray = 2 * self._compute_half_deviance(np, log_mean, y)
        return deviances

    def _compute_half_deviance(self, ops: Any, log_mean: Any, y: Any) -> Any:
        first, second = 1 - self.power, 2 - self.power
        return (
            y**second / (first * second)
            - y * ops.exp(first * log_mean) / first
            + ops.exp(second * log_mean) / second
        )


class PoissonDeviance(TweedieDeviance):
    name, metric_label, power = "poisson", "Poisson deviance", 1.0

    def _compute_half_deviance(self, ops: Any, log_mean: Any, y: Any) -> Any:
        return y * (ops.log(ops.where(y > 0, y, 1)) - log_mean - 1) + ops.exp(log_mean)


class GammaDeviance(TweedieDeviance):
    name, metric_label, power = "gamma", "gamma deviance", 2.0

    def _compute_half_deviance(self, ops: Any, log_mean: Any, y: Any) -> Any:
        return y * ops.exp(-log_mean) + log_mean - ops.log(y) - 1


REGRESSION_LOSSES: dict[str, Loss] = {
    loss.name: loss
    for loss in (SquaredError(), PoissonDeviance(), GammaDeviance(), TweedieDeviance())
}


class CrossEntropy(Loss):
    """The negative log probability of each row's class. Solvers get y as 0/1 indicators."""

    is_classification = has_unit_dispersion = True
    metric_name, metric_label = "log_loss", "log loss"

    @abstractmethod
    def _compute_log_normalizer(self, outputs: FloatArray, probabilities: FloatArray) -> FloatArray:
        """Derive it from the largest probability, which cannot underflow."""

    def compute_pointwise(
        self, outputs: FloatArray, y: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        probabilities = self.inverse_link(outputs)
        losses = self._compute_log_normalizer(outputs, probabilities) - (outputs * y).sum(axis=0)
        return losses, probabilities - y

    def compute_hessian_diagonal(self, outputs: FloatArray) -> FloatArray:
        probabilities = self.inverse_link(outputs)
        return probabilities * (1 - probabilities)

    def compute_null_loss(self, y: FloatArray, weights: FloatArray | None = None) -> float:
        frequencies = np.average(y, axis=1, weights=weights)
        frequencies = np.append(frequencies, 1 - frequencies.sum())
        observed = frequencies[frequencies > 0]
        return -float(observed @ np.log(observed))

    def compute_row_errors(self, y: TargetArray, predictions: FloatArray) -> FloatArray:
        return -np.log(np.maximum(predictions[np.arange(len(y)), y], MIN_PROBABILITY))


class BinaryCrossEntropy(CrossEntropy):
    """One output: the log-odds of the second class."""

    name, link = "binary_cross_entropy", "logit"

    def inverse_link(self, outputs: FloatArray) -> FloatArray:
        return apply_logistic(outputs.copy())

    def compute_constant_outputs(self, mean: FloatArray, row_count: float) -> FloatArray:
        mean = mean.clip(0.5 / row_count, 1 - 0.5 / row_count)
        return np.log(mean / (1 - mean))

    def build_jax_terms(self, jax: Any, outputs: Any, y: Any) -> Any:
        return jax.nn.softplus(outputs) - outputs * y

    def _compute_log_normalizer(self, outputs: FloatArray, probabilities: FloatArray) -> FloatArray:
        largest = np.maximum(probabilities[0], 1 - probabilities[0])
        normalizer: FloatArray = np.maximum(outputs[0], 0) - np.log(largest)
        return normalizer


class CategoricalCrossEntropy(CrossEntropy):
    """One output per class."""

    name, link = "categorical_cross_entropy", "softmax"

    def inverse_link(self, outputs: FloatArray) -> FloatArray:
        probabilities: FloatArray = np.exp(outputs - outputs.max(axis=0))
        probabilities /= probabilities.sum(axis=0)
        return probabilities

    def compute_constant_outputs(self, mean: FloatArray, row_count: float) -> FloatArray:
        return np.log(mean.clip(0.5 / row_count))

    def compute_hessian_factors(self, outputs: FloatArray) -> list[FloatArray]:
        # diag(p) − p pᵀ = Σ_k p_k (e_k − p)(e_k − p)ᵀ
        probabilities, units = self.inverse_link(outputs), np.eye(len(outputs))[:, :, None]
        pairs = zip(probabilities, units, strict=True)
        return [np.sqrt(probability) * (unit - probabilities) for probability, unit in pairs]

    def build_jax_terms(self, jax: Any, outputs: Any, y: Any) -> Any:
        return -jax.nn.log_softmax(outputs) * y

    def _compute_log_normalizer(self, outputs: FloatArray, probabilities: FloatArray) -> FloatArray:
        normalizer: FloatArray = outputs.max(axis=0) - np.log(probabilities.max(axis=0))
        return normalizer


def get_cross_entropy(output_count: int) -> CrossEntropy:
    return BinaryCrossEntropy() if output_count == 1 else CategoricalCrossEntropy()


def compute_probabilities(outputs: FloatArray) -> FloatArray:
    """Apply the logistic function to one output, or the softmax to several."""
    return get_cross_entropy(len(outputs)).inverse_link(outputs)
