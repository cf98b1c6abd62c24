import numpy as np
import pytest

from glassnet import shapley
from glassnet.explain.shapley.kernels.neighbours import find_neighbours
from glassnet.explain.shapley.kernels.reference import compute_neighbour_weights

DISTRIBUTIONS = {
    "smooth": lambda rng, shape: -4 * rng.chisquare(3, shape),
    "steep": lambda rng, shape: 1e6 - 1e4 * rng.chisquare(3, shape),
    "tied": lambda rng, shape: -0.7 * rng.integers(0, 6, shape),
    "apart only in double precision": lambda rng, shape: (
        -1.1 * rng.integers(0, 3, shape) - 2e-9 * rng.integers(0, 9, shape)
    ),
}


@pytest.mark.parametrize("kind", DISTRIBUTIONS)
@pytest.mark.parametrize("seed", range(12))
def test_neighbours_and_their_means_equal_the_reference(kind, seed):
    rng = np.random.default_rng(seed)
    row_count, background_size = rng.integers(1, 9), rng.integers(1, 700)
    samples = rng.choice([1, background_size, rng.integers(1, background_size + 1)])
    eta = rng.choice([1, rng.uniform(0.3, 0.999)], p=[0.25, 0.75])
    log_weights, outcomes = (
        DISTRIBUTIONS[kind](rng, (row_count, background_size)),
        rng.normal(size=(row_count, background_size)),
    )
    weights = np.array(
        [compute_neighbour_weights(row_values, samples, eta) for row_values in log_weights]
    )

    neighbours = find_neighbours(
        log_weights, np.empty((row_count, background_size), np.float32), samples, eta
    )

    def predict(counts, background_indices):
        return outcomes[np.arange(row_count).repeat(counts), background_indices][None]

    mass = weights.sum(axis=1)
    assert neighbours.effective_number == pytest.approx(
        mass**2 / (weights**2).sum(axis=1), rel=1e-12
    )
    means = (weights * outcomes).sum(axis=1) / mass
    assert neighbours.average_predictions(predict, block_size=37)[0] == pytest.approx(
        means, abs=1e-12
    )


def test_rows_that_agree_in_some_columns_get_the_values_that_each_gets_alone():
    rng = np.random.default_rng(0)
    table = np.column_stack([rng.integers(0, 3, (300, 3)), rng.normal(size=300)])
    rows = table[[0, 1, 2, 3, 4, 5, 6, 7, 2, 0]]

    def explain(subset):
        return shapley(
            lambda x: np.sin(x).prod(axis=1), table, subset, "empirical", sigma=0.5
        ).values

    assert explain(rows) == pytest.approx(np.vstack([explain(row) for row in rows]), abs=1e-12)
