"""Standard errors and verdicts, against closed forms and simulation."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from glassnet.model_selection.significance import (
    SELECTION_Z,
    Estimate,
    compare_models,
    estimate_error,
    estimate_mean,
    estimate_paired_difference,
    get_cluster_ids,
)


@pytest.mark.parametrize("cluster_count", [10, 15, 100, 10_000])
@pytest.mark.parametrize("z", [1.96, SELECTION_Z])
def test_the_margin_is_students_t(cluster_count, z):
    expected = stats.t.ppf(stats.norm.cdf(z), cluster_count - 1)
    assert Estimate(0, 1, cluster_count, z).half_width == pytest.approx(expected)


def test_paired_log_losses_give_the_paired_t_tests_interval():
    first, second = np.random.default_rng(0).exponential(size=(2, 40))
    estimate = estimate_paired_difference(first, second, np.arange(40), is_root=False)
    interval = estimate.value - estimate.half_width, estimate.value + estimate.half_width
    assert interval == pytest.approx(stats.ttest_rel(first, second).confidence_interval(), abs=1e-4)


def test_the_standard_errors_of_rmse_match_its_scatter_over_new_rows():
    rng, cluster_ids, estimates = np.random.default_rng(0), np.arange(300), []
    for _ in range(600):
        errors = 3 * rng.normal(size=300)
        losses, others = errors**2, (errors + rng.normal(size=300)) ** 2
        pair = (
            estimate_error(losses, cluster_ids, True),
            estimate_paired_difference(losses, others, cluster_ids, True),
        )
        assert pair[1].value == pytest.approx(losses.mean() ** 0.5 - others.mean() ** 0.5)
        estimates.append([(estimate.value, estimate.standard_error) for estimate in pair])
    values, errors = np.transpose(estimates)
    np.testing.assert_allclose(errors.mean(axis=1), values.std(axis=1), rtol=0.1)


def test_repeating_rows_adds_no_certainty():
    values = np.random.default_rng(0).normal(size=30)
    repeated = estimate_mean(np.tile(values, 3), np.tile(np.arange(30), 3))
    assert repeated.standard_error == pytest.approx(stats.sem(values))


def test_each_group_or_time_block_is_one_cluster(prepared, sales):
    frame = sales(400).assign(shop=np.arange(400) % 16)
    grouped = prepared(frame, "price", split={"group": "shop"})
    assert (
        get_cluster_ids(grouped, grouped.test_indices).max() + 1
        == frame["shop"][grouped.test_indices].nunique()
    )
    timed = prepared(frame, "price", split={"time": "sold"})
    block_ids = get_cluster_ids(timed, timed.test_indices)
    assert block_ids.max() + 1 == 20
    assert (np.diff(block_ids[np.argsort(frame["sold"][timed.test_indices].to_numpy())]) >= 0).all()


def test_selection_among_ten_equal_networks_keeps_false_positives_rare():
    rng, false_positive_count = np.random.default_rng(0), 0
    for _ in range(1000):
        networks, baseline = rng.normal(size=(10, 200)), rng.normal(size=200)
        chosen = networks[networks.mean(axis=1).argmin()]
        cv = estimate_paired_difference(baseline + 9, chosen + 9, np.arange(200), False)
        test = estimate_paired_difference(*rng.normal(9, 1, (2, 60)), np.arange(60), False)
        false_positive_count += compare_models([test, replace(cv, z=SELECTION_Z)], 0) == "worse"
    assert false_positive_count <= 40


@pytest.mark.parametrize(
    ("differences", "expected"),
    [
        ([Estimate(-5, 1, 50), Estimate(-1, 1, 50)], "better"),
        ([Estimate(1, 1, 50), Estimate(5, 1, 50)], "worse"),
        ([Estimate(-1, 1, 50), Estimate(5, 1, 50)], "unclear"),  # they disagree
        ([Estimate(5, 0.1, 9)], "unclear"),  # too few clusters
        ([Estimate(5, None, 1)], "unclear"),
        ([Estimate(0.01, 0.0001, 10**6)], "unclear"),  # certain, but too small to matter
    ],
)
def test_a_difference_is_real_only_if_it_is_clear_and_consistent(differences, expected):
    assert compare_models(differences, min_difference=0.1) == expected
