"""Reference implementations, and small models to explain."""

from itertools import combinations, pairwise
from math import comb

import numpy as np
import pandas as pd
import pytest

from glassnet import Network, NetworkClassifier, NetworkRegressor


@pytest.fixture(scope="session")
def shapley_formula():
    """Shapley's formula, term by term, for a function of a tuple of players."""

    def compute_values(compute_value, players):
        subsets = [s for size in range(players + 1) for s in combinations(range(players), size)]
        coalition_values = {subset: compute_value(subset) for subset in subsets}
        return np.array(
            [
                sum(
                    (coalition_values[tuple(sorted([*s, i]))] - coalition_values[s])
                    / comb(players - 1, len(s))
                    for s in subsets
                    if i not in s
                )
                / players
                for i in range(players)
            ]
        )

    return compute_values


@pytest.fixture(scope="session")
def brute_force(shapley_formula):
    """Marginal values by building every mixed table. `players` lists each one's columns."""

    def compute_values(predict, background, rows, players=None):
        is_frame = isinstance(rows, pd.DataFrame)
        players = players or [[name] for name in (rows if is_frame else range(rows.shape[1]))]

        def compute_value(row, subset):
            mixed = background.copy()
            for name in (name for player in subset for name in players[player]):
                if is_frame:
                    mixed[name] = rows[name].iloc[[row] * len(mixed)].array
                else:
                    mixed[:, name] = rows[row, name]
            return np.mean(predict(mixed), axis=0)

        row_indices = range(len(rows))
        return np.array(
            [
                shapley_formula(lambda s, row=row: compute_value(row, s), len(players))
                for row in row_indices
            ]
        )

    return compute_values


@pytest.fixture(scope="session")
def random_network():
    def make(sizes, seed=0, activation="tanh", output="linear"):
        rng = np.random.default_rng(seed)
        layers = [
            (rng.normal(0, 1.5 / n**0.5, (n, m)), rng.normal(0, 0.5, m)) for n, m in pairwise(sizes)
        ]
        return Network(layers, activation, output)

    return make


@pytest.fixture(scope="session")
def correlated():
    def make(row_count, column_count, seed=0):
        rng = np.random.default_rng(seed)
        return rng.normal(size=(row_count, column_count)) + 0.7 * rng.normal(size=(row_count, 1))

    return make


@pytest.fixture(scope="session")
def r_network():
    return lambda record: Network(
        [
            (layer["kernel"], layer["bias"])
            for layer in record.get("weights") or record["final_weights"]
        ],
        record["activation"],
    )


@pytest.fixture(scope="session")
def table(sales):
    """Numbers, categories and a date, with missing values, in no alphabetical order."""
    frame = sales(300)
    frame.loc[::17, "noise"] = np.nan
    return frame.drop(columns="price"), frame["price"]


@pytest.fixture(scope="session")
def regressor(table):
    return NetworkRegressor([4], members=3, max_steps=15).fit(*table)


@pytest.fixture(scope="session", params=[2, 3])
def classifier(table, request):
    classes = pd.qcut(table[1], request.param, ["low", "mid", "top"][: request.param]).astype(str)
    return NetworkClassifier([3], members=2, max_steps=8, decay=0.3).fit(table[0], classes)
