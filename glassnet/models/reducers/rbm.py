"""Stacked restricted Boltzmann machines, each fitted to the previous one's hidden probabilities.

The decoder is the same stack in reverse, with transposed weights.
"""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np

from glassnet.config.reduce import RBMSettings
from glassnet.models.mlp.dense import Layers, apply_layers, compute_log_odds
from glassnet.models.reducers.reducer import Reducer, ReducerHistory, scale_to_bounds
from glassnet.utils.arrays import FloatArray
from glassnet.utils.seeds import create_rng

BATCH_SIZE = 32
MIN_EPOCHS = 4
DECAY, DECAY_INTERVAL = 1e-3, 16
CLIP_QUANTILE = 0.05  # the fraction of each tail that is clipped to 0 or 1


def fit_cascades(
    x: FloatArray, dimensions: Sequence[int], settings: RBMSettings, seed: int, is_shared: bool
) -> list[Reducer]:
    """Return one reducer for each entry of `dimensions`. They share every RBM but the last.

    `is_shared` means that all features already lie on one scale from 0 to 1, as pixels do.
    """
    bounds = np.empty((0, 0)) if is_shared else _compute_clip_bounds(x)
    values: FloatArray = np.asarray(x if is_shared else scale_to_bounds(x, bounds), np.float32)
    encoder_layers: Layers = []
    decoder_layers: Layers = []
    for depth, unit_count in enumerate(settings.hidden):
        (encoder_layer, decoder_layer), _ = _fit_rbm(
            values, unit_count, settings, create_rng(seed, depth)
        )
        encoder_layers, decoder_layers = (
            [*encoder_layers, encoder_layer],
            [decoder_layer, *decoder_layers],
        )
        values = apply_layers([encoder_layer], ["logistic"], values)
    reducers = []
    for unit_count in dimensions:
        last_layers, epochs = _fit_rbm(
            values, unit_count, settings, create_rng(seed, "last", unit_count)
        )
        layers = [*encoder_layers, *last_layers, *decoder_layers]
        history = ReducerHistory(len(x), epochs)
        reducers.append(Reducer("rbm", layers, ["logistic"] * len(layers), history, bounds))
    return reducers


def _fit_rbm(
    x: FloatArray, unit_count: int, settings: RBMSettings, rng: np.random.Generator
) -> tuple[Layers, int]:
    """Return the encoder and decoder layers, and the number of epochs."""
    from sklearn.neural_network import BernoulliRBM

    row_count, feature_count = x.shape
    epochs = settings.passes
    if epochs == "auto":
        epochs = max(ceil(2_000 * BATCH_SIZE / row_count), MIN_EPOCHS)
    # Initialize at the mean row, with hidden probabilities of 0.5. From scikit-learn's
    # initialization, the first updates share one direction and leave many dead units.
    rbm, mean = BernoulliRBM(unit_count, batch_size=BATCH_SIZE), x.mean(axis=0, dtype=float)
    weights = rng.standard_normal((feature_count, unit_count), np.float32).T / feature_count**0.5
    rbm.components_ = weights
    rbm.intercept_visible_ = compute_log_odds(mean, 0.01)
    rbm.intercept_hidden_ = (-weights @ mean).astype(np.float32)
    rbm.h_samples_ = np.zeros((BATCH_SIZE, unit_count), np.float32)

    order = np.concatenate([rng.permutation(row_count) for _ in range(epochs)])
    batches = np.resize(order, (ceil(len(order) / BATCH_SIZE), BATCH_SIZE))
    means = mean.astype(np.float32), np.full(unit_count, 0.5, np.float32)
    for step, batch in enumerate(batches):
        rbm.learning_rate = settings.learning_rate * min(1, 2 - 2 * step / len(batches))
        apply_centred_update(rbm, x.take(batch, axis=0), means, rng)
        if step % DECAY_INTERVAL == 0:
            weights *= 1 - DECAY * DECAY_INTERVAL * rbm.learning_rate
    encoder_layer = weights.T, rbm.intercept_hidden_
    return [encoder_layer, (np.ascontiguousarray(weights), rbm.intercept_visible_)], epochs


def apply_centred_update(
    rbm: Any,
    batch: FloatArray,
    means: tuple[FloatArray, FloatArray],
    rng: np.random.Generator,
) -> None:
    """Apply scikit-learn's update, corrected for visible and hidden units centred on `means` (the
    centring trick). Uncentred weights also absorb the biases' gradient, which dominates on dense
    images."""
    weights, (visible_mean, hidden_mean) = rbm.components_, means
    visible_bias, hidden_bias = rbm.intercept_visible_, rbm.intercept_hidden_
    old_visible_bias, old_hidden_bias = visible_bias.copy(), hidden_bias.copy()
    old_hidden_shift, old_visible_shift = weights @ visible_mean, hidden_mean @ weights
    # `partial_fit` would cast to float64 and take twice as long. A test guards this private call.
    rbm._fit(batch, rng)
    visible_factors = np.column_stack([visible_bias - old_visible_bias, visible_mean])
    weights -= (visible_factors @ np.stack([hidden_mean, hidden_bias - old_hidden_bias])).T
    hidden_bias -= weights @ visible_mean - old_hidden_shift
    visible_bias -= hidden_mean @ weights - old_visible_shift
    hidden_mean += 0.02 * (rbm.h_samples_.mean(axis=0) - hidden_mean)


def _compute_clip_bounds(x: FloatArray) -> FloatArray:
    """Return the values [2][features] that map to 0 and 1. An RBM reads features as
    probabilities, and min-max scaling would let outliers compress the other values."""
    bounds = np.quantile(x, [CLIP_QUANTILE, 1 - CLIP_QUANTILE], axis=0, method="nearest")
    return np.where(bounds[0] < bounds[1], bounds, [x.min(axis=0), x.max(axis=0)])
