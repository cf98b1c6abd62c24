"""Seeded simulations. Each run draws the training rows anew, because they are a sample too."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

from glassnet import load_study
from glassnet.studies.monitor.columns import compare_columns
from glassnet.studies.monitor.performance import compare_performance
from glassnet.studies.monitor.predictions import compare_predictions
from glassnet.studies.monitor.samples import Sample, Samples

LEVELS = pd.CategoricalDtype([f"L{code}" for code in range(2000)])


def as_category(codes):
    return pd.Categorical.from_codes(codes, dtype=LEVELS)


GENERATORS = [
    lambda rng, n: rng.normal(size=n),
    lambda rng, n: rng.lognormal(0, 1.5, n),
    lambda rng, n: rng.poisson(1.5, n).astype(float),
    lambda rng, n: (rng.random(n) < 0.02).astype(float),
    lambda rng, n: np.where(rng.random(n) < 0.3, np.nan, rng.random(n)),
    lambda rng, n: np.where(rng.random(n) < 0.9, 0, rng.exponential(size=n)),
    lambda rng, n: as_category(rng.integers(0, 3, n)),
    lambda rng, n: as_category(rng.geometric(0.6, n) - 2),  # rare levels, and missing values
    lambda rng, n: as_category(rng.integers(0, 300, n)),
    lambda rng, n: as_category((rng.random(n) ** 4 * 2000).astype(int)),
]


def make_features(rng, row_count, column_count):
    columns = {f"x{i}": GENERATORS[i % 10](rng, row_count) for i in range(column_count)}
    return pd.DataFrame(columns)


def make_sample(features, **fields):
    return replace(Sample(features, np.ones(len(features))), **fields)


def find_drift(training, new, rng):
    kinds = {
        name: "category" if dtype == "category" else "number"
        for name, dtype in training.features.dtypes.items()
    }
    return [each for each in compare_columns(training, new, kinds, rng) if each.has_drifted]


def compute_target(rng, features):
    return 3 * features.x0 + features.x2 + rng.standard_t(3, len(features))


@pytest.fixture(scope="module")
def model(train):
    rng = np.random.default_rng(0)
    features = make_features(rng, 300, 3)
    return load_study("study", train(features.assign(y=compute_target(rng, features)), "y")).model


def has_any_alarm(model, rng, column_count, training_count, new_count):
    def draw_sample(row_count):
        features = make_features(rng, row_count, column_count)
        y = compute_target(rng, features).to_numpy()
        return make_sample(features, predictions=model.predict(features), y=y)

    training, test, new = map(draw_sample, (training_count, training_count // 4, new_count))
    return bool(
        find_drift(training, new, rng)
        or compare_predictions(model, Samples(training, test, True, new, []), rng).has_drifted
        or any(each.verdict == "worse" for each in compare_performance(model, test, new, 0.9))
    )


@pytest.mark.parametrize(
    ("column_count", "training_count", "new_count", "run_count"),
    [
        (10, 100, 100, 40),
        (10, 10_000, 100, 20),
        (10, 100, 100_000, 10),
        (10, 10_000, 100_000, 10),
        (100, 100, 100, 10),
        (100, 3000, 100, 10),
        (100, 200, 100_000, 2),
    ],
)
def test_false_alarm_rate_of_all_tests_together(
    model, column_count, training_count, new_count, run_count
):
    alarms = [
        has_any_alarm(model, np.random.default_rng(seed), column_count, training_count, new_count)
        for seed in range(run_count)
    ]
    assert np.mean(alarms) <= 0.05


@pytest.mark.parametrize("design", ["weights", "groups"])
def test_false_alarm_rate_with_weights_or_groups(design):
    def draw_sample(rng):
        features = make_features(rng, 300 if design == "weights" else 60, 10)
        if design == "weights":
            return make_sample(features, weights=rng.lognormal(0, 1.5, 300))
        group_ids = np.arange(60).repeat(20)
        return make_sample(features.iloc[group_ids], group_ids=group_ids)

    rngs = map(np.random.default_rng, range(40))
    alarms = [find_drift(draw_sample(r), replace(draw_sample(r), group_ids=None), r) for r in rngs]
    assert np.mean([bool(columns) for columns in alarms]) <= 0.05


def test_p_value_is_fishers():
    def make_flags(missing_count, row_count):
        values = np.where(np.arange(row_count) < missing_count, np.nan, 1)
        return make_sample(pd.DataFrame({"x": values}))

    rng = np.random.default_rng(0)
    (result,) = compare_columns(make_flags(3, 70), make_flags(9, 40), {"x": "number"}, rng)
    expected = fisher_exact([[3, 67], [9, 31]], alternative="less").pvalue
    assert result.missing.p_value == pytest.approx(2 * expected)


@pytest.mark.parametrize(
    ("draw_before", "draw_after", "has_drifted"),
    [
        (lambda r, n: r.normal(size=n), lambda r, n: r.normal(0.08, size=n), False),
        (lambda r, n: r.normal(size=n), lambda r, n: r.normal(0.35, size=n), True),
        (lambda r, n: r.normal(size=n), lambda r, n: r.normal(0, 1.5, n), True),
        (lambda r, n: np.full(n, 0.1), lambda r, n: np.full(n, 0.1, np.float32), False),
        (lambda r, n: np.zeros(n), lambda r, n: np.ones(n), True),
        (
            lambda r, n: as_category(r.integers(0, 600, n)),
            lambda r, n: as_category(r.integers(0, 400, n)),
            True,
        ),
    ],
    ids=["negligible", "location", "spread", "float32", "constant", "many levels"],
)
def test_large_samples_alarm_only_on_changes_that_matter(draw_before, draw_after, has_drifted):
    rng = np.random.default_rng(0)
    training, new = (
        make_sample(pd.DataFrame({"x": draw(rng, 20_000)})) for draw in (draw_before, draw_after)
    )
    assert bool(find_drift(training, new, rng)) == has_drifted


def test_a_change_of_weights_alone_is_drift():
    rng = np.random.default_rng(0)
    training = make_sample(make_features(rng, 2000, 1))
    new = replace(training, weights=np.where(training.features.x0 > 0, 3.0, 1.0))
    assert find_drift(training, new, rng)
