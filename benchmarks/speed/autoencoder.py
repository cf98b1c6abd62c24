"""An autoencoder to the same test reconstruction error, beside the same layers under Keras's `fit`.

The peer has Keras's defaults: Adam at 0.001, batches of 32, Glorot weights. It trains until its
error on the test rows is as low as ours, or its time is up. Then the ratio is a lower bound. Its
clock stops while it is scored. Both sides' times include compiling; neither includes imports.
"""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.full_images import DEBIAN_FASHION, PIXELS, read_split
from benchmarks.harness import Row, measure_time
from benchmarks.stage_runs import ROOT
from glassnet import AutoencoderReducer
from glassnet.losses import SquaredError
from glassnet.models.mlp.solvers.adam_step import Architecture, build_keras_model
from glassnet.utils.keras_backend import import_keras

PEER_TIMEOUT_FACTOR = 3  # the peer's timeout, as a multiple of glassnet's time


def run(data: Path | None) -> Iterator[Row]:
    import_keras()
    boston = pd.read_csv(ROOT / "data/raw/boston.csv").drop(columns="medv")
    yield compare("Boston", ((boston - boston.mean()) / boston.std()).to_numpy(), 4, "standard")
    digits = pd.read_csv(ROOT / "data/raw/mnist_5k.csv.gz").drop(columns="digit")
    yield compare("MNIST", digits.to_numpy() / 255, 32, "shared")
    if DEBIAN_FASHION.exists():
        images = read_split(DEBIAN_FASHION, "train", "train").iloc[:30_000, :PIXELS]
        yield compare("Fashion-MNIST", images.to_numpy() / 255, 32, "shared")
    else:
        print("Skipped the large autoencoder: Debian's dataset-fashion-mnist is not installed.")


def compare(name: str, x: np.ndarray, dimensions: int, scaling: str) -> Row:
    """glassnet gets no `image_shape`, so both sides see the same rows."""
    x = np.random.default_rng(0).permutation(x).astype(np.float32)
    test, train = np.split(x, [len(x) // 5])
    seconds, fitted = measure_time(
        lambda: AutoencoderReducer(dimensions, scaling=scaling).fit(train), 1
    )
    error = float(np.mean((fitted.reconstruct(test) - test) ** 2))
    sizes = fitted.reducer_.sizes
    architecture = Architecture(
        (*sizes, *sizes[-2::-1]), tuple(fitted.reducer_.activations), SquaredError(), 32
    )
    peer_seconds, peer_error = fit_keras(
        architecture, train, test, error, PEER_TIMEOUT_FACTOR * seconds
    )
    quality = f"test error {error:.4g} against {peer_error:.4g}"
    if peer_error > error:
        quality += "; the peer was stopped short of ours, so the ratio is a lower bound"
    table = f"{name}, {len(train):,} rows, {'-'.join(map(str, sizes))}"
    return Row(
        "Autoencoder to the same test error",
        table,
        "Keras `fit`",
        seconds,
        peer_seconds,
        2,
        quality,
    )


def fit_keras(
    architecture: Architecture,
    train: np.ndarray,
    test: np.ndarray,
    target_error: float,
    timeout: float,
) -> tuple[float, float]:
    """Return the seconds spent, and the lowest test error after any epoch."""
    keras = import_keras()
    keras.utils.set_random_seed(0)
    errors, scoring_seconds, start = [], 0.0, time.perf_counter()
    model = build_keras_model(architecture)
    model.compile("adam", "mse")

    def score(epoch: int, logs: object) -> None:
        nonlocal scoring_seconds
        scoring_start = time.perf_counter()
        errors.append(float(np.mean((model.predict_on_batch(test) - test) ** 2)))
        model.stop_training = (
            errors[-1] <= target_error or scoring_start - start - scoring_seconds > timeout
        )
        scoring_seconds += time.perf_counter() - scoring_start

    scorer = keras.callbacks.LambdaCallback(on_epoch_end=score)
    model.fit(train, train, epochs=100_000, callbacks=[scorer], verbose=0)
    return time.perf_counter() - start - scoring_seconds, min(errors)
