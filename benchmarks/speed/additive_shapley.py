"""An additive network's Shapley values on the link scale, beside three of its predictions."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Row, measure_time
from glassnet import AdditiveRegressor, shapley

TRAINING_ROWS, BACKGROUND_ROWS = 3000, 100


def run(data: Path | None) -> Iterator[Row]:
    for column_count, pair_count in [(20, 0), (20, 10), (8, 20)]:
        yield time_closed_form(100_000, column_count, pair_count)


def time_closed_form(row_count: int, column_count: int, pair_count: int) -> Row:
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(row_count, column_count))).add_prefix("x")
    training = X[:TRAINING_ROWS]
    names = [(first, second) for first in X for second in X if first < second]
    pairs = [names[index] for index in rng.permutation(len(names))[:pair_count]]
    y = np.sin(training).sum(axis=1) + sum(training[a] * training[b] for a, b in pairs)
    model = AdditiveRegressor(pairs or 0).fit(training, y + rng.normal(size=len(y)))
    prediction_seconds, predictions = measure_time(lambda: model.predict(X), 7)
    seconds, result = measure_time(lambda: shapley(model, X[:BACKGROUND_ROWS], X, scale="link"), 7)
    difference = np.abs(result.baseline + result.values.sum(axis=1) - predictions).max()
    return Row(
        "Closed-form Shapley",
        f"{row_count:,} rows, {column_count} columns, {pair_count} pairs",
        "three predictions",
        seconds,
        3 * prediction_seconds,
        1,
        f"costs {seconds / prediction_seconds:.1f} predictions; sums within {difference:.0e}",
    )
