"""Fit one logistic network to a matrix scaled to 0..1, with each library."""

import subprocess
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from benchmarks.harness import measure_time
from glassnet import NetworkRegressor
from glassnet.utils.keras_backend import import_keras

SEED = 1


@dataclass(frozen=True)
class FitMeasurement:
    seconds: float
    steps: int
    train: float  # RMSE
    test: float


class Matrix:
    def __init__(self, name: str, x: pd.DataFrame, y: pd.Series, split) -> None:
        values = np.column_stack([x, y]).astype(float)
        values = (values - values[split[0]].min(axis=0)) / np.ptp(values[split[0]], axis=0)
        self.train, self.test = values[split[0]], values[split[1]]
        self.x, self.y = self.train[:, :-1].copy(), self.train[:, -1].copy()
        self.name = f"{name}, {len(self.x):,} × {x.shape[1]}"

    def measure(self, seconds: float, steps: int, predict) -> FitMeasurement:
        errors = [
            np.ravel(predict(values[:, :-1])) - values[:, -1] for values in (self.train, self.test)
        ]
        return FitMeasurement(seconds, steps, *(float(np.sqrt(np.mean(e**2))) for e in errors))


def fit_glassnet(matrix: Matrix, hidden, repeats: int = 5, **settings) -> FitMeasurement:
    """Fit the peers' network: one member, no weight decay and no feature transforms."""
    model = NetworkRegressor(hidden, members=1, activation="logistic", decay=0, scaling="range")
    model.set_params(random_state=SEED, **settings)
    seconds, _ = measure_time(lambda: model.fit(matrix.x, matrix.y), repeats)
    return matrix.measure(seconds, model.model_.histories[0].steps, model.predict)


def fit_r(matrix: Matrix, hidden, package: str) -> FitMeasurement:
    header = ",".join([*(f"x{k}" for k in range(matrix.x.shape[1])), "y"])
    with tempfile.TemporaryDirectory() as directory:
        for name, values in (("train", matrix.train), ("test", matrix.test)):
            np.savetxt(
                Path(directory, f"{name}.csv"), values, delimiter=",", header=header, comments=""
            )
        script = Path(__file__).with_name("r_fit.R")
        command = ["Rscript", script, directory, package, *map(str, [SEED, *hidden])]
        stdout = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    seconds, steps, train, test = map(float, stdout.split())
    return FitMeasurement(seconds, int(steps), train, test)


def fit_scikit_learn(matrix: Matrix, hidden) -> FitMeasurement:
    # At the default tolerance it stops after a few steps, with little more than the mean fitted.
    model = MLPRegressor(activation="logistic", solver="lbfgs", tol=1e-7, random_state=SEED)
    model.set_params(hidden_layer_sizes=hidden)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        seconds, _ = measure_time(lambda: model.fit(matrix.x, matrix.y))
    return matrix.measure(seconds, model.n_iter_, model.predict)


def fit_keras(matrix: Matrix, hidden, epochs: int = 30) -> FitMeasurement:
    keras = import_keras()
    keras.utils.set_random_seed(SEED)
    layers = [keras.layers.Dense(units, "sigmoid") for units in hidden]
    model = keras.Sequential([keras.Input(matrix.x.shape[1:]), *layers, keras.layers.Dense(1)])
    model.compile("adam", "mse")
    seconds, _ = measure_time(lambda: model.fit(matrix.x, matrix.y, epochs=epochs, verbose=0), 1)
    return matrix.measure(seconds, epochs, model)
