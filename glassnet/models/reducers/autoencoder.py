"""An autoencoder: a dense network trained to reconstruct its input through a bottleneck.

The bottleneck is linear, so it cannot have dead units as a ReLU layer can. A validation set
controls early stopping.
"""

from collections.abc import Sequence
from math import ceil, sqrt

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from glassnet.config.reduce import AutoencoderSettings
from glassnet.data.validation_split import ValidationSplitter
from glassnet.losses import SquaredError
from glassnet.models.mlp.dense import Layers, apply_layers, compute_log_odds, initialize_layers
from glassnet.models.mlp.solvers.adam_step import Architecture, Penalties
from glassnet.models.mlp.solvers.adam_trainer import AdamConfig, AdamTrainer, get_stall_updates
from glassnet.models.reducers.reducer import Reducer, ReducerHistory
from glassnet.utils.arrays import FloatArray, IntArray

BATCH_SIZE = 128
VALIDATION_FRACTION, MAX_VALIDATION_ROWS = 0.1, 2_000
AUGMENTATION_ROW_LIMIT = 10_000
MIN_DECAY, DECAY_PER_FEATURE = 0.1, 0.0025  # the loss is a sum over the features
MIN_EPOCHS = 15


def fit_autoencoder(
    x: FloatArray,
    dimensions: int,
    settings: AutoencoderSettings,
    seed: int,
    splitter: ValidationSplitter,
    pixel_indices: IntArray | None = None,
) -> Reducer:
    """For images, `pixel_indices` [height][width] is each pixel's column in `x`."""
    rng, x = np.random.default_rng(seed), np.ascontiguousarray(x, np.float32)
    architecture = choose_architecture(x, dimensions, settings)
    validation_count = min(ceil(len(x) * VALIDATION_FRACTION), MAX_VALIDATION_ROWS)
    train_indices, validation_indices = splitter.split(rng, validation_count)
    if not len(validation_indices):  # all rows are in one group, so only rows can be split
        train_indices, validation_indices = ValidationSplitter(len(x)).split(rng, validation_count)

    # Centre the features, and scale the largest standard deviation to 1.
    mean, validation_x = x.mean(axis=0, dtype=float).astype(np.float32), x[validation_indices]
    scale = np.float32(x.std(axis=0, dtype=float).max() or 1)
    shift = int(len(x) < AUGMENTATION_ROW_LIMIT) if settings.shift == "auto" else settings.shift
    shift_indices = (
        build_shift_indices(pixel_indices, shift) if pixel_indices is not None and shift else None
    )

    def get_batches(batch_indices: IntArray) -> tuple[FloatArray, FloatArray]:
        y = x.take(batch_indices, axis=0)
        if shift_indices is not None:
            # Data augmentation: translate half of each batch.
            for batch, indices in zip(y, rng.choice(shift_indices, len(y)), strict=True):
                batch[: BATCH_SIZE // 2] = batch[: BATCH_SIZE // 2].take(indices, axis=1)
        return (y - mean) / scale, y

    def score_layers(layers: Layers) -> float:
        reconstructed = apply_layers(
            layers, architecture.activations, (validation_x - mean) / scale
        )
        return float(np.square((reconstructed - validation_x) / scale).mean(dtype=float))

    # The loss converges slowly, so the number of updates is capped by the weight count.
    update_count = np.clip(1.2e9 / architecture.weight_count, 2_000, 8_000)
    max_epochs = settings.max_passes
    if max_epochs == "auto":
        max_epochs = max(ceil(update_count * BATCH_SIZE / len(train_indices)), MIN_EPOCHS)
    decay = max(MIN_DECAY, DECAY_PER_FEATURE * x.shape[1])
    config = AdamConfig(
        architecture=architecture,
        row_indices=train_indices,
        get_batches=get_batches,
        score=score_layers,
        max_epochs=max_epochs,
        learning_rate=min(0.01, 0.1 / sqrt(max(architecture.sizes))),
        stall_updates=get_stall_updates(architecture, len(train_indices)),
        tolerance=5e-3,
        penalties=Penalties([decay / len(train_indices)] * len(architecture.activations)),
    )
    trainer = AdamTrainer(config, _initialize_at_mean(architecture, mean, rng), rng)
    trainer.run_all_phases()
    (kernel, bias), *later_layers = trainer.best_layers
    layers = [(kernel / scale, bias - mean @ kernel / scale), *later_layers]
    history = ReducerHistory(len(x), trainer.epochs, trainer.stalled)
    return Reducer("autoencoder", layers, list(architecture.activations), history)


def choose_architecture(
    x: FloatArray, dimensions: int, settings: AutoencoderSettings
) -> Architecture:
    feature_count = x.shape[1]
    hidden: Sequence[int] = [max(int(np.clip(4 * feature_count, 32, 256)), 2 * dimensions)]
    if settings.hidden != "auto":
        hidden = settings.hidden
    hidden_activations = (settings.activation,) * len(hidden)
    return Architecture(
        sizes=(feature_count, *hidden, dimensions, *hidden[::-1], feature_count),
        activations=(
            *hidden_activations,
            "linear",
            *hidden_activations,
            "logistic" if _is_pixel_like(x) else "linear",
        ),
        loss=SquaredError(),
        batch_size=BATCH_SIZE,
    )


def _is_pixel_like(x: FloatArray) -> bool:
    """Return whether all values lie in 0..1 and many near 0 or 1, as logistic outputs do."""
    return bool(x.min() >= 0 and x.max() <= 1 and np.mean((x < 0.05) | (x > 0.95)) > 0.4)


def _initialize_at_mean(
    architecture: Architecture, mean: FloatArray, rng: np.random.Generator
) -> Layers:
    """Return layers that output `mean` for every row."""
    *first_layers, (kernel, _) = initialize_layers(architecture.sizes, rng)
    bias = compute_log_odds(mean, 0.01) if architecture.activations[-1] == "logistic" else mean
    return [*first_layers, (np.zeros_like(kernel), bias)]


def build_shift_indices(pixel_indices: IntArray, shift: int) -> IntArray:
    """Return the gather indices [translations][features] of every translation by up to `shift`."""
    windows = sliding_window_view(np.pad(pixel_indices, shift, mode="edge"), pixel_indices.shape)
    shift_indices: IntArray = windows.reshape(-1, pixel_indices.size)[
        :, np.argsort(pixel_indices.ravel())
    ]
    return shift_indices
