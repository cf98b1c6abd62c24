"""The input and the result of every solver."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Literal

import numpy as np

from glassnet.data.validation_split import ValidationSplitter
from glassnet.losses import Loss
from glassnet.models.mlp.network import Network
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.serialization import stored_as

Trainer = Literal["lm", "rprop", "adam"]
StopReason = Literal["converged", "held_out", "max_steps"]

STOP_REASONS: dict[StopReason, str] = {
    "converged": "the training loss converged",
    "held_out": "early stopping: the validation loss stopped falling",
    "max_steps": "it reached max_steps while still improving; raise max_steps",
}
TRAINER_LABELS = {
    "lm": "Levenberg–Marquardt",
    "rprop": "Rprop+",
    "adam": "Adam",
    "wide": "Muon and AdamW",
    "additive": "penalized Gauss–Newton",
}
MAX_CURVE_POINTS = 60


@dataclass(frozen=True)
class TrainingData:
    x: FloatArray  # [features + 1][rows]; the last feature is all ones, for the biases
    y: FloatArray  # [outputs][rows]; 0/1 for classes
    loss: Loss
    splitter: ValidationSplitter
    penalty_groups: IntArray  # as `FeatureEncoder.penalty_groups`
    sample_weight: FloatArray | None = None

    @property
    def row_count(self) -> int:
        return int(self.x.shape[1])

    @cached_property
    def null_loss(self) -> float:
        return self.loss.compute_null_loss(self.y, self.sample_weight)

    @cached_property
    def dispersion_per_loss(self) -> float:
        """The factor from a mean loss to the noise variance. Under a log link it is Pearson's, at
        the constant prediction: the deviance would underestimate the variance of rare events."""
        if self.loss.link != "log":
            return 2.0
        mean = np.average(self.y, axis=1, weights=self.sample_weight)
        outputs = self.loss.compute_constant_outputs(mean, self.row_count)[:, None]
        gradient = self.loss.compute_pointwise(outputs, self.y)[1]
        pearson = gradient**2 / self.loss.compute_hessian_diagonal(outputs)
        return float(np.average(pearson[0], weights=self.sample_weight)) / (self.null_loss + 1e-12)

    def compute_relative_loss(self, mean_loss: float) -> float:
        """Return `mean_loss` as a fraction of the best constant prediction's, at most 1."""
        return min(mean_loss / (self.null_loss + 1e-12), 1.0)

    def compute_row_losses(self, outputs: FloatArray) -> FloatArray:
        losses = self.loss.compute_pointwise(outputs, self.y)[0]
        weights = self.sample_weight
        return losses if weights is None else losses * (weights / weights.mean())

    def get_sample_weight(self, rows: slice | IntArray) -> FloatArray | None:
        return None if self.sample_weight is None else self.sample_weight[rows]

    def select_rows(self, indices: IntArray) -> TrainingData:
        return replace(
            self,
            x=self.x.take(indices, axis=1),
            y=self.y.take(indices, axis=1),
            splitter=self.splitter.select_rows(indices),
            sample_weight=self.get_sample_weight(indices),
        )


@dataclass(frozen=True)
class TrainingConfig:
    """Minimize Σ loss + ½ decay ‖w‖² over the weights of this network. Biases are not decayed."""

    hidden: tuple[int, ...]
    activation: str
    decay: float | None  # None: the solver regularizes by its own rule, on validation rows
    max_steps: int | None = None  # None: the solver's own limit
    threshold: float = 0.01  # Rprop+ stops once no gradient is larger

    def get_layer_sizes(self, data: TrainingData) -> list[int]:
        return [len(data.x) - 1, *self.hidden, len(data.y)]


@dataclass(frozen=True)
class TrainingHistory:
    trainer: Trainer | Literal["additive", "wide"]
    stop_reason: Annotated[StopReason, stored_as("stopped")]
    steps: int  # updates for lm and rprop, epochs for adam
    loss_curve: Annotated[list[tuple[int, float]], stored_as("curve")]  # (step, mean training loss)
    decay: float  # the value used; the geometric mean where weights have their own


type FitResult = tuple[Network, TrainingHistory]


def sample_curve_indices(length: int) -> list[int]:
    """Return the indices of a learning curve that are stored, densest at the start."""
    indices: list[int] = (
        np.unique(np.geomspace(1, length, MAX_CURVE_POINTS).round().astype(int)) - 1
    ).tolist()
    return indices


def sample_loss_curve(losses: list[float], row_count: int = 1) -> list[tuple[int, float]]:
    """Return a learning curve from the loss at each step, summed over `row_count` rows."""
    return [(step, losses[step] / row_count) for step in sample_curve_indices(len(losses))]
