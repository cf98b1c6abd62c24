"""The training rows as the wide ensemble's solvers read them: standardized, in single precision."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from glassnet.losses import Loss
from glassnet.models.mlp.dense import Layers, apply_layers
from glassnet.models.wide.features import FeatureKind, TrainingFeatures
from glassnet.utils.arrays import FloatArray, IntArray

MAX_CHUNK_CELLS = 2**22
# Larger tables are encoded batch by batch.
MAX_CACHED_CELLS = 2e8
MAX_MOMENT_ROWS = 50_000


@dataclass(frozen=True)
class Problem:
    """A network's outputs plus `base_outputs` are compared with `targets`.

    The model's outputs are `target_scale * (outputs + base_outputs) + target_offset`.
    """

    features: TrainingFeatures
    feature_mean: FloatArray
    feature_scale: FloatArray  # the standard deviation of a VALUE, and 1 for other kinds
    loss: Loss
    targets: FloatArray  # [rows][outputs]
    base_outputs: FloatArray  # [outputs]: the best constant
    weights: FloatArray  # [rows], with mean 1
    folds: IntArray  # [rows]: the validation fold, from 0; -1 is never validated
    target_offset: float
    target_scale: float
    cached_features: FloatArray | None = None

    @property
    def row_count(self) -> int:
        return len(self.targets)

    @property
    def fold_count(self) -> int:
        return int(self.folds.max()) + 1

    @property
    def output_count(self) -> int:
        return int(self.targets.shape[1])

    @property
    def fold_weights(self) -> FloatArray:
        """The training weights [folds][rows], which are 0 on a fold's own rows."""
        weights: FloatArray = self.weights * (self.folds != np.arange(self.fold_count)[:, None])
        return weights

    def read_features(self, indices: IntArray) -> FloatArray:
        """Return standardized features [rows][features]."""
        if self.cached_features is not None:
            return self.cached_features[indices]
        features = self.features.encode_rows(indices)
        features -= self.feature_mean
        features /= self.feature_scale
        return features.astype(np.float32, order="C")

    def compute_loss(self, outputs: FloatArray, indices: IntArray) -> float:
        return self.compute_loss_and_gradient(outputs, indices)[0]

    def compute_loss_and_gradient(
        self, outputs: FloatArray, indices: IntArray
    ) -> tuple[float, FloatArray]:
        """Return the weighted mean loss of `outputs` [rows][outputs], and its gradient."""
        weights = self.weights[indices] / self.weights[indices].sum(dtype=np.float64)
        outputs = np.add(outputs, self.base_outputs, dtype=np.float64)
        loss, gradient = self.loss.compute_total(outputs.T, self.targets[indices].T, weights)
        return loss, gradient.T

    def predict_out_of_fold(self, members: Sequence[Layers], indices: IntArray) -> FloatArray:
        """Return, for each row, the mean output of the members that were validated on it."""
        outputs = np.zeros((len(indices), self.output_count), np.float32)
        fold_count, folds = self.fold_count, self.folds[indices]
        width = max(max(kernel.shape) for kernel, _ in members[0])
        activations = ["silu"] * (len(members[0]) - 1) + ["linear"]
        for fold in range(fold_count):
            for chunk in _iter_chunks(np.flatnonzero(folds == fold), width):
                x, fold_members = self.read_features(indices[chunk]), members[fold::fold_count]
                outputs[chunk] = np.mean([apply_layers(m, activations, x) for m in fold_members], 0)
        return outputs

    def restore_units(self, layers: Layers) -> Layers:
        """Fold the standardization of the features and of the targets into the outer layers."""
        (kernel, bias), *middle, (last_kernel, last_bias) = layers
        kernel = kernel / self.feature_scale[:, None]
        last_bias = self.target_scale * (last_bias + self.base_outputs) + self.target_offset
        first = kernel, bias - self.feature_mean @ kernel
        return [first, *middle, (self.target_scale * last_kernel, last_bias)]


def build_problem(
    features: TrainingFeatures,
    y: FloatArray,
    loss: Loss,
    sample_weight: FloatArray | None,
    folds: IntArray,
) -> Problem:
    weights = np.ones(len(y)) if sample_weight is None else sample_weight / sample_weight.mean()
    offset, scale = 0.0, 1.0
    if loss.link == "identity":
        offset = float(np.average(y[:, 0], weights=weights))
        scale = float(np.average((y[:, 0] - offset) ** 2, weights=weights)) ** 0.5 or 1.0
    y = (y - offset) / scale
    kinds, indices = features.kinds, np.arange(len(y))
    mean, deviation = _compute_moments(features, indices[:: len(y) // MAX_MOMENT_ROWS + 1])
    problem = Problem(
        features=features,
        feature_mean=mean,
        feature_scale=np.where((kinds == FeatureKind.VALUE) & (deviation > 0), deviation, 1),
        loss=loss,
        targets=y.astype(np.float32),
        base_outputs=loss.compute_constant_outputs(np.average(y, 0, weights), len(y)),
        weights=weights.astype(np.float32),
        folds=folds,
        target_offset=offset,
        target_scale=scale,
    )
    if len(y) * len(kinds) > MAX_CACHED_CELLS:
        return problem
    cached = np.empty((len(y), len(kinds)), np.float32)
    for chunk in _iter_chunks(indices, len(kinds)):
        cached[chunk] = problem.read_features(chunk)
    return replace(problem, cached_features=cached)


def _compute_moments(
    features: TrainingFeatures, indices: IntArray
) -> tuple[FloatArray, FloatArray]:
    """Return the means and standard deviations. Subtracting one row avoids cancellation."""
    shift = features.encode_rows(indices[:1])[0]
    sums = np.zeros((2, len(shift)))
    for chunk in _iter_chunks(indices, len(shift)):
        shifted = features.encode_rows(chunk) - shift
        sums += shifted.sum(axis=0), np.einsum("ij,ij->j", shifted, shifted)
    mean, mean_square = sums / len(indices)
    return shift + mean, np.sqrt(np.maximum(mean_square - np.square(mean), 0))


def _iter_chunks(indices: IntArray, width: int) -> Iterator[IntArray]:
    size = max(MAX_CHUNK_CELLS // width, 1)
    for start in range(0, len(indices), size):
        yield indices[start : start + size]
