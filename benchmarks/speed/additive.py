"""An additive classifier on a million rows by 20 columns, beside scikit-learn's boosted trees.

Each side fits in a new process, whose peak memory includes the table.
"""

import multiprocessing
import resource
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss

from benchmarks.harness import Row, measure_time
from glassnet import AdditiveClassifier

COLUMN_COUNT, PAIR_COUNT, TEST_FRACTION = 20, 10, 0.1


def run(data: Path | None, row_count: int = 1_000_000) -> Iterator[Row]:
    results = []
    for estimator in (AdditiveClassifier(), HistGradientBoostingClassifier(max_iter=1000)):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
            results.append(executor.submit(measure_fit, estimator, row_count).result())
    (seconds, error, gigabytes), (peer_seconds, peer_error, peer_gigabytes) = results
    quality = (
        f"test log loss {error:.4f} against {peer_error:.4f}; "
        f"peak memory {gigabytes:.2f} GB against {peer_gigabytes:.2f} GB"
    )
    size, peer = f"{row_count:,} rows, {COLUMN_COUNT} numbers", "HistGradientBoostingClassifier"
    yield Row("Additive network, fit", size, peer, seconds, peer_seconds, None, quality)


def measure_fit(
    estimator: AdditiveClassifier | HistGradientBoostingClassifier, row_count: int
) -> tuple[float, float, float]:
    """Return the seconds, the test log loss and the peak memory in GB."""
    X, y = make_table(row_count, seed=0)
    seconds, _ = measure_time(lambda: estimator.fit(X, y), 1)
    unit = 1 if sys.platform == "darwin" else 1024  # of ru_maxrss, in bytes
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    X, y = make_table(int(TEST_FRACTION * row_count), seed=1)
    return seconds, log_loss(y, estimator.predict_proba(X)), gigabytes


def make_table(row_count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The log-odds are a curve per column plus PAIR_COUNT products."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(row_count, COLUMN_COUNT))
    log_odds = sum(0.5 * np.sin((1 + k / 10) * X[:, k]) for k in range(COLUMN_COUNT))
    log_odds += sum(0.3 * X[:, k] * X[:, -1 - k] for k in range(PAIR_COUNT))
    return X, log_odds + rng.logistic(size=row_count) > 0
