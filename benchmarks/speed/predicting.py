"""Predicting one row and a million, beside Keras and scikit-learn holding the same weights."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPRegressor

from benchmarks.harness import Row, measure_time
from glassnet import Network
from glassnet.utils.keras_backend import import_keras

MILLION = 1_000_000
SHAPES = [([7, 5, 10, 1], "logistic"), ([20, 10, 10, 1], "tanh"), ([30, 64, 32, 1], "relu")]
LARGE_BATCH = 65_536
Predict = Callable[[np.ndarray], np.ndarray]


def run(data: Path | None) -> Iterator[Row]:
    for sizes, activation in SHAPES:
        rng = np.random.default_rng(0)
        layers = [
            (rng.normal(0, fan_in**-0.5, (fan_in, fan_out)), rng.normal(0, 0.3, fan_out))
            for fan_in, fan_out in pairwise(sizes)
        ]
        network = Network(layers, activation)
        keras = partial(build_keras_model(network).predict, verbose=0)
        peers = {
            "scikit-learn MLP": (build_scikit_learn_model(network).predict, 2),
            "Keras predict": (keras, 20),
        }
        batched = {
            f"Keras predict, batches of {LARGE_BATCH:,}": (
                partial(keras, batch_size=LARGE_BATCH),
                2,
            )
        }
        X = rng.normal(size=(MILLION, sizes[0]))
        for batch, compared_peers in ((X[:1], peers), (X, peers | batched)):
            name = f"{len(batch):,} × {sizes[0]}, hidden {sizes[1:-1]}, {activation}"
            seconds, predictions = time_per_call(network.predict, batch)
            for peer, (predict, target) in compared_peers.items():
                peer_seconds, expected = time_per_call(predict, batch)
                quality = f"largest difference {np.abs(predictions - expected.ravel()).max():.0e}"
                yield Row("Predict", name, peer, seconds, peer_seconds, target, quality)


def time_per_call(predict: Predict, batch: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the seconds, excluding compilation. One row is timed over many calls."""
    call_count = 50 if len(batch) == 1 else 1
    predict(batch[:LARGE_BATCH])
    seconds, predictions = measure_time(
        lambda: [predict(batch) for _ in range(call_count)], repeats=5
    )
    return seconds / call_count, predictions[0]


def build_keras_model(network: Network):
    keras = import_keras()
    activation = {"logistic": "sigmoid"}.get(network.activation, network.activation)
    feature_count, *hidden, output_count = network.sizes
    dense = [
        *(keras.layers.Dense(units, activation) for units in hidden),
        keras.layers.Dense(output_count),
    ]
    model = keras.Sequential([keras.Input((feature_count,)), *dense])
    model.set_weights([array for layer in network.layers for array in layer])
    return model


def build_scikit_learn_model(network: Network) -> MLPRegressor:
    feature_count, *hidden, _ = network.sizes
    model = MLPRegressor(hidden_layer_sizes=hidden, activation=network.activation)
    model.partial_fit(np.zeros((2, feature_count)), np.zeros(2))
    model.coefs_, model.intercepts_ = map(list, zip(*network.layers, strict=True))
    return model
