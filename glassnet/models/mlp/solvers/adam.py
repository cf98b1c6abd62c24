"""Adam through Keras, for networks too large for Levenberg–Marquardt.

With a given decay it minimizes the stated objective on all rows. Without one, validation rows stop
it early and, where rows are few for the weights, choose among a few kinds of regularization: each
candidate runs until it stalls, and the best continue at lower learning rates.
"""

from dataclasses import dataclass
from math import ceil, log, sqrt
from operator import attrgetter

import numpy as np

from glassnet.models.mlp.dense import Layers, apply_layers, initialize_layers
from glassnet.models.mlp.network import Network
from glassnet.models.mlp.solvers.adam_step import MAX_UPDATES_PER_CALL, Architecture, Penalties
from glassnet.models.mlp.solvers.adam_trainer import AdamConfig, AdamTrainer, get_stall_updates
from glassnet.models.mlp.training_data import (
    FitResult,
    StopReason,
    TrainingConfig,
    TrainingData,
    TrainingHistory,
    sample_curve_indices,
)
from glassnet.utils.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class SearchConfig:
    max_updates: int = 60_000
    max_scored_rows: int = 20_000
    small_validation_rows: int = 200
    max_validation_rows: int = 10_000
    generalization_gap_weight: float = 2.0
    # After each phase, candidates within this factor of the best score continue.
    pruning_margins: tuple[float, ...] = (1.12, 1.03, 1.0)
    # With more rows per weight, early stopping is regularization enough.
    max_rows_per_weight: int = 10


SEARCH = SearchConfig()


@dataclass(frozen=True)
class _Regularization:
    decay: float  # on the sum over rows, as in `TrainingConfig`
    input_noise: float = 0.0  # as a fraction of a row's typical norm
    group_lasso: float = 0.0  # per row; shrinks all weights of a useless feature together
    adversarial_epsilon: float = 0.0  # for classes; a fraction of a row's norm too


def fit_adam(data: TrainingData, config: TrainingConfig, seed: int) -> FitResult:
    rng = np.random.default_rng(seed)
    problem = _AdamProblem(data, config, rng)
    layers = problem.initialize_layers(rng)
    candidates = problem.list_regularizations()
    trainers = [AdamTrainer(problem.build_config(each, rng), layers, rng) for each in candidates]
    best = _prune_candidates(trainers)
    (kernel, bias), *later = best.best_layers
    network = Network([(kernel.astype(float) / problem.scale, bias), *later], config.activation)
    stall_reason: StopReason = "held_out" if problem.validation else "converged"
    curve = [best.loss_curve[index] for index in sample_curve_indices(len(best.loss_curve))]
    stop_reason = stall_reason if best.stalled else "max_steps"
    decay = candidates[trainers.index(best)].decay
    return network, TrainingHistory("adam", stop_reason, best.epochs, curve, decay)


def _prune_candidates(trainers: list[AdamTrainer]) -> AdamTrainer:
    by_score = attrgetter("best_score")
    for margin in SEARCH.pruning_margins:
        for index, trainer in enumerate(trainers):
            trainer.run_phase(incumbent=min(trainers[:index], key=by_score, default=None))
        trainers = sorted(trainers, key=by_score)
        trainers = [each for each in trainers if each.best_score <= trainers[0].best_score * margin]
    return trainers[0]


class _NoisePool:
    """Standard normal values, sliced from one pool: drawing them anew costs as much as training."""

    def __init__(self, max_size: int, rng: np.random.Generator) -> None:
        self._pool, self._rng = rng.standard_normal(max_size + 65_536, np.float32), rng

    def add_noise(self, x: FloatArray, scale: float) -> FloatArray:
        start = self._rng.integers(len(self._pool) - x.size)
        noisy: FloatArray = self._pool[start : start + x.size].reshape(x.shape) * np.float32(scale)
        noisy += x
        return noisy


# x [rows][features], y [outputs][rows] and the sample weights.
type _ScoredRows = tuple[FloatArray, FloatArray, FloatArray | None]


class _AdamProblem:
    """`TrainingData` as Adam reads it: row-major, in single precision."""

    def __init__(
        self, data: TrainingData, config: TrainingConfig, rng: np.random.Generator
    ) -> None:
        self.data, self.config = data, config
        # Features on a shared scale can have a small variance, and one rate should suit any table.
        deviations = np.array([values.std() for values in data.x])
        self.scale = float(deviations.max()) or 1.0
        self.row_norm = float(np.linalg.norm(deviations)) / self.scale
        self.x = np.ascontiguousarray(data.x[:-1].T, np.float32)
        self.x /= np.float32(self.scale)
        self.y = np.ascontiguousarray(data.y.T, np.float32)
        self.train_indices: IntArray = rng.permutation(data.row_count)
        self.validation: _ScoredRows | None = None
        if config.decay is None:
            count = max(
                min(data.row_count // 10, SEARCH.max_validation_rows),
                min(data.row_count // 5, SEARCH.small_validation_rows),
            )
            self.train_indices, indices = data.splitter.split(rng, count)
            self.validation = self._select_rows(indices) if len(indices) else None
        sample_size = 500 if self.validation else SEARCH.max_scored_rows
        self._train_sample = self._select_rows(self.train_indices[:sample_size])
        row_count = len(self.train_indices)
        self.architecture = Architecture(
            sizes=tuple(config.get_layer_sizes(data)),
            activations=(config.activation,) * len(config.hidden) + ("linear",),
            loss=data.loss,
            batch_size=128 if row_count < 20_000 else 256 if row_count < 200_000 else 512,
            is_weighted=data.sample_weight is not None,
        )

    def initialize_layers(self, rng: np.random.Generator) -> Layers:
        """Return a network that predicts the mean, so that no checkpoint is worse than that."""
        *hidden, (kernel, _) = initialize_layers(self.architecture.sizes, rng)
        weights = self.data.get_sample_weight(self.train_indices)
        mean = np.average(self.y[self.train_indices].astype(float), axis=0, weights=weights)
        bias = self.data.loss.compute_constant_outputs(mean, self.data.row_count)
        return [*hidden, (np.zeros_like(kernel), bias.astype(np.float32))]

    def list_regularizations(self) -> list[_Regularization]:
        if self.config.decay is not None:
            return [_Regularization(self.config.decay)]
        row_count, feature_count = self.data.row_count, self.architecture.sizes[0]
        if row_count > SEARCH.max_rows_per_weight * self.architecture.weight_count:
            return [_Regularization(0.01)]
        candidates = [
            _Regularization(1.0, input_noise=0.045),
            _Regularization(0.01),
            _Regularization(0.01, group_lasso=0.25 * sqrt(log(feature_count + 1) / row_count)),
        ]
        if self.data.loss.is_classification:
            candidates.append(_Regularization(0.1, input_noise=0.045, adversarial_epsilon=0.15))
        return candidates

    def build_config(self, regularization: _Regularization, rng: np.random.Generator) -> AdamConfig:
        config, architecture, row_count = self.config, self.architecture, len(self.train_indices)
        decay = [regularization.decay / row_count] * len(architecture.activations)
        if config.decay is not None:
            decay[0] /= self.scale**2  # the stated decay applies to the unscaled features
        noise_scale = regularization.input_noise * self.row_norm
        call_size = MAX_UPDATES_PER_CALL * architecture.batch_size * architecture.sizes[0]
        noise = _NoisePool(call_size * bool(regularization.input_noise), rng)

        def get_batches(indices: IntArray) -> tuple[FloatArray, FloatArray]:
            x, y = self.x.take(indices, axis=0), self.y.take(indices, axis=0)
            if (weights := self.data.get_sample_weight(indices)) is not None:
                y = np.concatenate([y, weights[..., None]], axis=-1, dtype=np.float32)
            return noise.add_noise(x, noise_scale) if regularization.input_noise else x, y

        def score_layers(layers: Layers) -> float:
            if self.validation:
                return self._score_validation(layers, self.validation)
            squares = [float(np.square(kernel, dtype=float).sum()) for kernel, _ in layers]
            penalty = 0.5 * float(np.dot(decay, squares))
            return self._compute_loss(layers, self._train_sample) + penalty

        epsilon = regularization.adversarial_epsilon * self.row_norm
        max_epochs = ceil(SEARCH.max_updates * architecture.batch_size / row_count)
        return AdamConfig(
            architecture=architecture,
            row_indices=self.train_indices,
            get_batches=get_batches,
            score=score_layers,
            max_epochs=config.max_steps or max_epochs,
            learning_rate=min(0.02, 0.1 / sqrt(max(architecture.sizes))),
            stall_updates=get_stall_updates(architecture, row_count),
            tolerance=2e-3 if config.decay is None else 1e-4,
            penalties=Penalties(decay, regularization.group_lasso, epsilon),
        )

    def _score_validation(self, layers: Layers, validation: _ScoredRows) -> float:
        """Among many overfitted checkpoints, one will suit a small validation set by chance. So
        there, part of the gap to the training loss is added."""
        loss, count = self._compute_loss(layers, validation), len(validation[0])
        if count > SEARCH.small_validation_rows:
            return loss
        gap = max(loss - self._compute_loss(layers, self._train_sample), 0)
        return loss + SEARCH.generalization_gap_weight / sqrt(count) * gap

    def _select_rows(self, indices: IntArray) -> _ScoredRows:
        weights = self.data.get_sample_weight(indices)
        return self.x[indices], self.y[indices].T.astype(float), weights

    def _compute_loss(self, layers: Layers, rows: _ScoredRows) -> float:
        x, y, weights = rows
        outputs = apply_layers(layers, self.architecture.activations, x).T.astype(float)
        return self.data.loss.compute_total(outputs, y, weights)[0] / len(x)
