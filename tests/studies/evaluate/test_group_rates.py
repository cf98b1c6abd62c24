"""False-positive, false-negative and selection rates by group."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from glassnet.studies.evaluate.group_rates import compute_group_rates


def generate_decisions(row_count, group_count, seed):
    rng = np.random.default_rng(seed)
    groups = pd.Series(rng.geometric(3 / (group_count + 3), row_count) % group_count)
    is_positive = rng.random(row_count) < 0.3
    is_selected = is_positive ^ (rng.random(row_count) < 0.2)
    return groups.astype(str).astype("category"), is_positive, is_selected


def test_rates_and_intervals_equal_scipy():
    groups, is_positive, is_selected = generate_decisions(300, 3, 0)
    table = compute_group_rates(groups, is_positive, is_selected).table.set_index("part")
    for group in "012":
        is_member = (groups == group).to_numpy()
        for name, events in {
            "false positive rate": is_selected[is_member & ~is_positive],
            "false negative rate": ~is_selected[is_member & is_positive],
            "selection rate": is_selected[is_member],
        }.items():
            interval = binomtest(events.sum(), len(events)).proportion_ci(method="wilson")
            actual = table.loc[group, [name, f"{name} lower", f"{name} upper"]].tolist()
            assert actual == pytest.approx([events.mean(), *interval])


def test_weights_change_rates_but_neither_their_scale_nor_duplicates_narrow_intervals():
    groups, is_positive, is_selected = generate_decisions(100, 2, 0)
    expected = compute_group_rates(groups, is_positive, is_selected).table.iloc[:, 2:]
    indices = np.repeat(np.arange(100), 3)
    duplicated = compute_group_rates(
        groups.iloc[indices], is_positive[indices], is_selected[indices], np.full(300, 50), indices
    )
    pd.testing.assert_frame_equal(duplicated.table.iloc[:, 2:], expected)
    weighted = compute_group_rates(groups, is_positive, is_selected, 1.0 + is_selected).table
    rates = expected["selection rate"]
    assert weighted["selection rate"].tolist() == pytest.approx(list(2 * rates / (1 + rates)))


def test_equal_groups_rarely_get_a_gap():
    results = [compute_group_rates(*generate_decisions(300, 2 + s % 20, s)) for s in range(60)]
    assert sum(bool(result.gaps) for result in results) <= 3


def test_a_group_without_positives_has_no_false_negative_rate():
    groups, is_positive = pd.Series(list("aabb"), dtype="category"), np.array([1, 0, 0, 0]) > 0
    table = compute_group_rates(groups, is_positive, is_positive).table
    assert table["false negative rate"].isna().tolist() == [False, True]


def test_the_report_names_groups_whose_error_rates_differ(run_study):
    rng = np.random.default_rng(0)
    age, score = rng.choice(["old", "young"], 1200), rng.normal(size=1200)
    default = np.where(score + rng.normal(0, 0.3, 1200) > 0.3, "yes", "no")
    frame = pd.DataFrame({"age": age, "x": score - 1.5 * (age == "old"), "default": default})
    study = run_study(
        frame,
        "default",
        {"drop": ["age"]},
        train={"networks": {"linear": {"hidden": []}}},
        evaluate={"by": ["age"], "baselines": {"boosted_trees": False}},
    )
    rates = study.table("evaluate/rates_by_column_1").set_index("part")["false negative rate"]
    expected = f'{rates["old"]:.1%} for "old" against {rates["young"]:.1%} for "young"'
    assert expected in " ".join(study.findings)
    assert len(study.figure("evaluate/rates_by_column_1").axes) == 3
