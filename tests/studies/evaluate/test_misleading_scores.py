"""Results that would mislead: leaks, medians under a log target, and missing-value codes."""

import numpy as np
import pandas as pd
import pytest

from glassnet.config.bayes import BayesSettings
from glassnet.config.evaluate import BaselineSettings
from glassnet.config.reduce import ReduceSettings
from glassnet.config.train import TrainSettings
from glassnet.studies.bayes import compare_feature_sets
from glassnet.studies.evaluate.baselines import fit_baselines
from glassnet.studies.evaluate.holdout import collect_holdout_predictions
from glassnet.studies.reduce.comparison import compare_reducers
from glassnet.studies.train.selection import train_study

LINEAR = {"networks": {"linear": {"hidden": []}}}
REDUCE = ReduceSettings(methods=["pca"], dimensions=[1], network={"hidden": [], "decay": 0})


def test_a_coin_flip_per_patient_scores_at_chance(run_study):
    rng, patient = np.random.default_rng(0), np.repeat(np.arange(30), 8)
    frame = pd.DataFrame({"patient_id": [f"P{index}" for index in patient]})
    frame["pulse"] = rng.normal(size=len(patient))
    frame["ill"] = rng.choice(["yes", "no"], 30)[patient]
    study = run_study(frame, "ill", train=LINEAR)
    assert study.results["evaluate"]["test"]["accuracy"] < 0.8
    assert '"patient_id" is a repeated identifier' in " ".join(study.findings)


def test_a_cut_at_the_mean_never_sees_the_outer_test_rows(prepared, sales):
    frame = sales(40)
    changed = frame.assign(price=frame["price"].mask(frame.index == 0, 2000))

    def predict_outer_splits(table):
        dataset = prepared(table, "price", split="none", above="mean", folds=1)
        selection = train_study(dataset, TrainSettings(**LINEAR))
        prices = table["price"].to_numpy()
        expected = np.concatenate(
            [prices[test] > prices[train].mean() for train, test in dataset.get_outer_splits()]
        )
        bayes = compare_feature_sets(dataset, BayesSettings()).chosen
        assert (collect_holdout_predictions(dataset, selection, 0.9).y_true == expected).all()
        assert (bayes.y == expected).all()
        baselines = fit_baselines(dataset, BaselineSettings(linear=False, boosted_trees=False), 1)
        network = np.concatenate([split.predicted["linear"] for split in selection.outer_splits])
        is_unseen = np.concatenate(
            [np.full(len(test), 0 in test) for _, test in dataset.get_outer_splits()]
        )
        return np.hstack(
            [network, bayes.probabilities, baselines.test.predictions["majority class"]]
        )[is_unseen]

    np.testing.assert_array_equal(predict_outer_splits(frame), predict_outer_splits(changed))


def test_copies_within_groups_add_no_evidence_against_a_reduction(prepared, sales):
    frame = sales(60)[["area", "noise", "price"]].assign(house=np.arange(60))

    def compute_excess(copy_count):
        dataset = prepared(pd.concat([frame] * copy_count), "price", split={"group": "house"})
        return list(compare_reducers(dataset, REDUCE, seed=1).scores.values())[1].cv_excess

    assert compute_excess(9) == pytest.approx(compute_excess(1), rel=0.01)


def test_a_log_target_reports_medians_and_the_share_of_the_total(run_study):
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    frame = pd.DataFrame({"x": x, "cost": np.exp(5 + x + rng.normal(0, 1.2, 300))})
    study = run_study(frame, "cost", prepare={"log_target": True}, train=LINEAR)
    table = study.table("predictions")
    expected = table["predicted"].sum() / table["actual"].sum()
    assert study.results["evaluate"]["test"]["total_ratio"] == pytest.approx(expected, rel=1e-4)
    assert f"median, not a mean: the predictions sum to {expected:.0%}" in " ".join(study.findings)


def test_a_missing_value_code_is_a_warning_of_the_study(run_study, sales):
    frame = sales(200)
    frame.loc[::9, "area"] = -9999
    study = run_study(frame, "price", train=LINEAR)
    assert any("9999" in warning.replace(",", "") for warning in study.warnings)
