"""Sample weights, exposure and log-link losses, from the table to the report."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from glassnet.utils.errors import GlassnetError

LINEAR = {"linear": {"hidden": []}}
SMALL = {"small": {"hidden": [3], "members": 2}}


def make_policies(row_count=400, seed=0):
    rng = np.random.default_rng(seed)
    age, years = rng.uniform(-1, 1, row_count), rng.uniform(0.2, 2, row_count)
    claims = rng.poisson(0.5 * years * np.exp(age))
    weight = rng.integers(1, 5, row_count)
    return pd.DataFrame({"age": age, "years": years, "weight": weight, "claims": claims})


def read_output(study, name):
    if name.endswith(".json"):
        return json.loads((study.paths.reports / name).read_text())
    return study.table(name.removesuffix(".csv"))


@pytest.mark.parametrize(("loss", "power"), [("poisson", 1), ("tweedie", 1.5), ("gamma", 2)])
def test_scores_equal_scikit_learn_with_weights_and_exposure(run_study, loss, power):
    frame = make_policies()
    frame["claims"] += (loss == "gamma") * 0.1 * frame["years"]
    study = run_study(
        frame,
        "claims",
        {"weight": "weight", "exposure": "years"},
        train={"loss": loss, "networks": LINEAR},
        prepare={"folds": 2},
        evaluate={"by": ["weight"]},
    )
    assert "deviance" in study.figure("by_column_1").axes[0].get_xlabel()
    table = read_output(study, "evaluate/predictions.csv")
    rows = frame.iloc[table["source_line"] - 2].reset_index(drop=True)
    years, weights = rows["years"], rows["weight"] * rows["years"]
    expected = metrics.mean_tweedie_deviance(
        rows["claims"] / years, table["predicted"] / years, sample_weight=weights, power=power
    )
    scores = read_output(study, "evaluate.json")["test"]
    assert scores["deviance"] == pytest.approx(expected, rel=1e-3)
    ratio = (rows["weight"] @ table["predicted"]) / (rows["weight"] @ rows["claims"])
    assert scores["total_ratio"] == pytest.approx(ratio, rel=1e-3)
    deciles = study.table("decile_totals")
    assert deciles["actual"].sum() == pytest.approx(rows["weight"] @ rows["claims"], rel=1e-4)
    assert deciles["predicted"].sum() / deciles["actual"].sum() == pytest.approx(ratio, rel=1e-3)
    errors = read_output(study, "evaluate/leaderboard.csv").set_index("model")["cv error"]
    assert errors["generalized linear model"] == pytest.approx(errors["linear"], rel=0.03)
    assert errors["linear"] < errors["boosted trees"] < 1.05 * errors["training mean"]


def test_weights_shift_the_networks_and_every_baseline(run_study):
    rng = np.random.default_rng(0)
    is_yes = rng.random(300) < 0.5
    frame = pd.DataFrame({"x": rng.normal(size=300), "w": 1 + 8 * is_yes})
    frame["y"] = np.where(is_yes, "yes", "no")
    settings = {"train": {"networks": LINEAR}, "prepare": {"folds": 2}, "evaluate": {}}
    study = run_study(frame, "y", {"weight": "w"}, **settings)
    scores = read_output(study, "evaluate/scores.csv")
    entropy = -(0.9 * np.log(0.9) + 0.1 * np.log(0.1))
    assert scores["log loss"].tolist() == pytest.approx([entropy] * 4, abs=0.06)


def test_zero_weight_equals_a_dropped_row(prepared):
    frame, data = make_policies(60), {"weight": "weight", "exposure": "years"}
    frame.loc[3, "weight"] = frame.loc[7, "years"] = 0
    actual, expected = prepared(frame, "claims", data), prepared(frame.drop([3, 7]), "claims", data)
    pd.testing.assert_frame_equal(actual.frame, expected.frame)
    assert actual.is_test.tolist() == expected.is_test.tolist()
    assert actual.schema.feature_names == ["age"]
    assert actual.target.classes is None


@pytest.mark.parametrize("key", ["weight", "exposure"])
@pytest.mark.parametrize("value", ["-1", "", "heavy"])
def test_invalid_weight_names_its_line(run_study, key, value):
    frame = make_policies(30).astype({"years": object})
    frame.loc[4, "years"] = value
    with pytest.raises(GlassnetError, match="line 6"):
        run_study(frame, "claims", {key: "years"}, stages=["prepare"])


def test_exposure_rejects_a_class_target(prepared):
    frame = make_policies(30).assign(claims=pd.Categorical(["a", "b"] * 15))
    with pytest.raises(GlassnetError, match=r"use data\.weight"):
        prepared(frame, "claims", {"exposure": "years"})


def test_log_link_loss_on_inferred_classes_names_data_types(run_study):
    frame = make_policies(60).assign(claims=[0, 1, 2] * 20)
    with pytest.raises(GlassnetError, match=r"data\.types to \{claims: number\}"):
        run_study(frame, "claims", train={"loss": "poisson"})


@pytest.mark.parametrize("loss", ["squared_error", "tweedie"])
def test_zero_inflated_target_has_no_negative_prediction_or_bound(run_study, loss):
    text = Path(__file__).with_name("zero_inflated.csv").read_text()
    study = run_study(text, "claim", train={"loss": loss, "networks": SMALL}, prepare={"folds": 2})
    table = read_output(study, "evaluate/predictions.csv")
    assert table[["predicted", "lower"]].min(axis=None) >= 0
    assert read_output(study, "evaluate.json")["test"]["coverage"] > 0.8


def test_hour_of_a_timestamp_is_learned(run_study):
    text = Path(__file__).with_name("timestamp_cycles.csv").read_text()
    study = run_study(text, "load", train={"networks": LINEAR | SMALL})
    assert read_output(study, "evaluate.json")["test"]["r2"] > 0.9
