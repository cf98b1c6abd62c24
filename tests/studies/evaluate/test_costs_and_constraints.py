"""`train.costs`, `train.monotonic`, and how the report words the comparison of models."""

import json

import numpy as np
import pandas as pd
import pytest

from glassnet import GlassnetError

LINEAR = {"linear": {"hidden": []}}
ADDITIVE = {"additive": {"additive": True, "interactions": 0}}


def read_metrics(study):
    return json.loads((study.paths.reports / "evaluate.json").read_text())


def make_loans(row_count=300, slope=2):
    rng = np.random.default_rng(0)
    debt = rng.normal(size=row_count)
    is_default = rng.random(row_count) < 1 / (1 + np.exp(1 - slope * debt))
    return pd.DataFrame({"debt": debt, "default": np.where(is_default, "yes", "no")})


def test_costs_set_the_threshold_and_the_mean_cost(run_study):
    train = {"networks": LINEAR, "costs": {"false_negative": 4}}
    study = run_study(make_loans(), "default", train=train, prepare={"folds": 1})
    table = study.table("predictions")
    is_flagged, is_positive = table["probability_yes"] >= 0.2, table["actual"] == "yes"
    assert (table["predicted"] == "yes").tolist() == is_flagged.tolist()
    expected = ((is_flagged & ~is_positive) + 4 * (~is_flagged & is_positive)).mean()
    assert read_metrics(study)["test"]["mean_cost"] == pytest.approx(expected, rel=1e-4)
    text = " ".join(study.findings)
    assert "train.costs sets the threshold to 0.2" in text
    assert "cross-valid" not in text.lower()
    assert "validation log loss" in study.table("networks")
    worst = study.table("worst_rows")
    assert len(worst) == 10
    assert (worst["actual"] != worst["predicted"]).all()


def test_correctly_classified_rows_are_not_listed_as_worst(run_study):
    frame = pd.DataFrame({"x": np.r_[0:30, 100:130] / 7, "y": ["no"] * 30 + ["yes"] * 30})
    assert run_study(frame, "y", train={"networks": LINEAR}).table("worst_rows").empty


@pytest.mark.parametrize(
    ("target", "train", "message"),
    [
        ("default", {"costs": {}, "decision_threshold": 0.3}, "both set the threshold"),
        ("debt", {"costs": {}}, "needs a target with two classes"),
        ("default", {"monotonic": {"debt": "increasing"}}, "no network can guarantee"),
        ("default", {"monotonic": {"dept": "increasing"}}, r"train\.monotonic.*debt"),
        ("default", {"networks": {"a": {"monotonic": {"debt": "increasing"}}}}, "only an additive"),
    ],
)
def test_conflicting_settings_are_rejected(run_study, target, train, message):
    with pytest.raises(GlassnetError, match=message):
        run_study(make_loans(40), target, train={"networks": LINEAR} | train)


def test_only_a_constrained_network_is_chosen_and_its_gap_is_reported(run_study):
    train = {"networks": LINEAR | ADDITIVE, "monotonic": {"debt": "decreasing"}}
    study = run_study(make_loans(), "default", train=train, prepare={"folds": 2})
    metrics, table = read_metrics(study), study.table("leaderboard").set_index("model")
    assert metrics["best"] == "additive"
    assert table.loc["linear", "kind"] == "unconstrained network"
    expected = table.loc["additive", "test error"] / table.loc["linear", "test error"] - 1
    assert expected > 0.2
    assert metrics["additive_gap"]["test"] == pytest.approx(expected, rel=1e-3)
    assert metrics["additive_gap"]["significant"] is True
    assert f"{expected:.1%} higher on the test rows. The difference is real." in str(study.findings)
