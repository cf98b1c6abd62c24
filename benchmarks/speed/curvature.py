"""Levenberg–Marquardt's hot loop, JᵀJ, against the same arithmetic at the machine's best rate."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import Row, measure_time
from glassnet.data.validation_split import ValidationSplitter
from glassnet.losses import SquaredError
from glassnet.models.mlp.backprop import Backprop
from glassnet.models.mlp.training_data import TrainingConfig, TrainingData

ROW_COUNT = 4096


def run(_: Path | None) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    square = rng.normal(size=(1500, 1500))
    with threadpool_limits(1):
        rate = 2 * len(square) ** 3 / measure_time(lambda: square @ square, 9)[0]
        for feature_count, hidden in [(7, (5, 10)), (60, (10, 12))]:
            x, y = rng.normal(size=(feature_count + 1, ROW_COUNT)), np.zeros((1, ROW_COUNT))
            splitter, penalty_groups = ValidationSplitter(ROW_COUNT), np.arange(feature_count)
            data = TrainingData(x, y, SquaredError(), splitter, penalty_groups)
            backprop = Backprop(data, TrainingConfig(hidden, "tanh", decay=0))
            weights = rng.normal(size=backprop.weight_count)
            seconds = measure_time(partial(backprop.compute_gauss_newton, weights, data), 9)[0]
            # The matrix is symmetric, so half of the multiplications suffice.
            limit = ROW_COUNT * backprop.weight_count**2 / rate
            quality = f"one core, which does {rate / 1e9:.0f} GFLOP/s in double precision"
            description = f"{backprop.weight_count} weights, {ROW_COUNT:,} rows"
            yield Row(
                "JᵀJ, with building J", description, "its arithmetic", seconds, limit, None, quality
            )
