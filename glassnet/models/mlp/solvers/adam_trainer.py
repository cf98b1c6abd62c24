"""The Adam training loop that networks and autoencoders share.

1. Run a round of updates, about one epoch (less on a large table).
2. Score a moving average of the weights, which is free of most of the minibatch noise.
3. Keep the best checkpoint. When the score stalls, restore it and lower the learning rate.
4. Stop when the lowest learning rate has stalled too, or at `max_epochs`.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from glassnet.models.mlp.dense import Layers
from glassnet.models.mlp.solvers.adam_step import (
    MAX_UPDATES_PER_CALL,
    Architecture,
    Penalties,
    get_compiled_step,
)
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.progress import LOG_INTERVAL_SECONDS, log


@dataclass(frozen=True)
class AdamConfig:
    architecture: Architecture
    row_indices: IntArray  # of the training rows
    # From row indices [updates][batch] to x and y, in float32.
    get_batches: Callable[[IntArray], tuple[FloatArray, FloatArray]]
    score: Callable[[Layers], float]  # lower is better
    max_epochs: int
    learning_rate: float
    stall_updates: int  # this many updates without a gain are a stall
    tolerance: float  # a smaller relative decrease of the score is no gain
    penalties: Penalties

    learning_rate_factor: float = 0.3
    # The fraction of `max_epochs` at which each learning rate ends, even without a stall.
    phase_ends: tuple[float, ...] = (0.7, 0.9, 1.0)
    max_round_updates: int = 512
    # After this many updates, a candidate whose score is this factor worse is pruned.
    min_pruning_updates: int = 3_000
    pruning_factor: float = 1.15


class AdamTrainer:
    def __init__(self, config: AdamConfig, layers: Layers, rng: np.random.Generator) -> None:
        self.config, self.best_layers, self.best_score = config, layers, config.score(layers)
        self.updates, self.stalled = 0, False
        self.loss_curve: list[tuple[int, float]] = []  # (epoch, mean loss of its batches)
        self._step, self._rng = get_compiled_step(config.architecture), rng
        self._optimizer_state = self._step.initial_optimizer_state
        self._queue: IntArray = np.empty(0, np.int64)
        self._updates_per_epoch = len(config.row_indices) / config.architecture.batch_size
        self._phase, self._last_log_time = 0, time.monotonic()

    @property
    def epochs(self) -> int:
        return min(ceil(self.updates / self._updates_per_epoch), self.config.max_epochs)

    def run_all_phases(self) -> None:
        while self._phase < len(self.config.phase_ends):
            self.run_phase()

    def run_phase(self, incumbent: AdamTrainer | None = None) -> None:
        """Continue from the best checkpoint at the next learning rate, until the score stalls or
        cannot reach the incumbent's."""
        config = self.config
        learning_rate = config.learning_rate * config.learning_rate_factor**self._phase
        end = ceil(config.phase_ends[self._phase] * config.max_epochs * self._updates_per_epoch)
        stall_updates = config.stall_updates / (2 if self._phase else 1)
        self._phase, self._last_log_time = self._phase + 1, time.monotonic()
        weights = [np.asarray(array, np.float32) for layer in self.best_layers for array in layer]
        average = [array.copy() for array in weights]
        reference_score, last_gain_update = self.best_score, self.updates
        while self.updates < end:
            round_start, loss = self.updates, 0.0
            for count in self._iter_call_lengths(end):
                weights, call_loss = self._run_updates(weights, count, learning_rate)
                loss += call_loss
                # The average spans about a twentieth of the updates so far.
                fraction = np.float32(min(1.0, max(20 * count / self.updates, 0.02)))
                for mean, array in zip(average, weights, strict=True):
                    mean += fraction * (np.asarray(array) - mean)
            if not np.isfinite(loss):  # the learning rate was too high
                self._optimizer_state = self._step.initial_optimizer_state
                return
            self._record_loss(loss / (self.updates - round_start))
            layers: Layers = list(zip(average[::2], average[1::2], strict=True))
            score = config.score(layers)
            if score < self.best_score:
                self.best_layers = [(kernel.copy(), bias.copy()) for kernel, bias in layers]
                self.best_score = score
            # The absolute term stops a score that decays toward zero indefinitely.
            if score < reference_score * (1 - config.tolerance) - 1e-6:
                reference_score, last_gain_update, self.stalled = score, self.updates, False
            elif self.updates - last_gain_update >= max(stall_updates, self.updates / 8):
                self.stalled = True
                return
            if incumbent and self._should_prune(incumbent):
                return

    def _should_prune(self, incumbent: AdamTrainer) -> bool:
        """Still worse after twice its updates or, in a long run, much worse after half."""
        if self.updates > 2 * incumbent.updates:
            return self.best_score > incumbent.best_score
        is_late = self.updates > max(incumbent.updates / 2, self.config.min_pruning_updates)
        return is_late and self.best_score > self.config.pruning_factor * incumbent.best_score

    def _iter_call_lengths(self, end: int) -> Iterator[int]:
        """Split one round into calls. Early rounds are short, since a wide table overfits fast."""
        epoch = MAX_UPDATES_PER_CALL * ceil(max(self._updates_per_epoch, 32) / MAX_UPDATES_PER_CALL)
        count = min(
            epoch, self.config.max_round_updates, max(4, self.updates // 2), end - self.updates
        )
        for start in range(0, count, MAX_UPDATES_PER_CALL):
            yield min(MAX_UPDATES_PER_CALL, count - start)

    def _run_updates(
        self, weights: list[Any], count: int, learning_rate: float
    ) -> tuple[list[Any], float]:
        config, batch_size = self.config, self.config.architecture.batch_size
        # Epochs are concatenated, so every batch is full.
        if (shortfall := count * batch_size - len(self._queue)) > 0:
            epochs = np.tile(config.row_indices, (ceil(shortfall / len(config.row_indices)), 1))
            self._queue = np.append(self._queue, self._rng.permuted(epochs, axis=1))
        indices, self._queue = np.split(self._queue, [count * batch_size])
        x, y = config.get_batches(np.resize(indices, (MAX_UPDATES_PER_CALL, batch_size)))
        # Warm-up: Adam's first updates have full size whatever the gradient.
        learning_rate *= min(1.0, (self.updates + count) / 32)
        scalars = np.int32(count), np.float32(learning_rate), config.penalties.as_arrays()
        weights, self._optimizer_state, loss = self._step.run(
            weights, self._optimizer_state, x, y, *scalars
        )
        self.updates += count
        return weights, float(loss)

    def _record_loss(self, loss: float) -> None:
        if self.loss_curve and self.loss_curve[-1][0] == self.epochs:
            self.loss_curve.pop()
        self.loss_curve.append((self.epochs, loss))
        if time.monotonic() - self._last_log_time > LOG_INTERVAL_SECONDS:
            sizes = "-".join(map(str, self.config.architecture.sizes))
            log.info("Adam, layers %s: epoch %d, loss %.4g", sizes, self.epochs, loss)
            self._last_log_time = time.monotonic()


def get_stall_updates(architecture: Architecture, row_count: int) -> int:
    """Four epochs or more. Small networks cross long plateaus, and their updates are cheap."""
    updates = max(4 * row_count / architecture.batch_size, 1e7 / architecture.weight_count)
    return int(np.clip(updates, 200, 2000))
