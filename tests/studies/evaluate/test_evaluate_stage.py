"""What the evaluate stage reports, on typical studies and edge cases."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_score, recall_score, roc_auc_score

from glassnet import GlassnetError

ALL_BASELINES = {"evaluate": {}}


def compute_rmse(table):
    return np.sqrt(np.mean((table["predicted"] - table["actual"]) ** 2))


def assert_nothing_undefined(study):
    for path in [*study.paths.reports.rglob("*"), *study.paths.sections.rglob("*")]:
        if path.suffix in (".json", ".csv"):
            assert not re.search(r"(?i)\b(nan|inf|infinity)\b", path.read_text("utf-8")), path
    for name in ("predictions", "evaluate/leaderboard"):
        assert study.table(name).filter(regex="^(?!.*standard)").notna().all(axis=None)


def test_the_metrics_are_those_of_the_listed_predictions(priced):
    table, test = priced.table("predictions"), priced.test
    assert list(table) == ["key", "source_line", "actual", "predicted", "lower", "upper"]
    assert list(table["source_line"]) == list(test.index)
    assert list(table["key"]) == list(test["key"])
    np.testing.assert_array_equal(table["actual"], test["price"])
    np.testing.assert_allclose(table.iloc[:, 3:], priced.predict(test))
    metrics = priced.results["evaluate"]
    assert metrics["best"] == priced.best
    assert metrics["test"]["rmse"] == pytest.approx(compute_rmse(table), rel=1e-4)
    covered = table["actual"].between(table["lower"], table["upper"]).mean()
    assert metrics["test"]["coverage"] == pytest.approx(covered, rel=1e-4)
    assert_nothing_undefined(priced)


def test_the_leaderboard_holds_every_model_in_order_of_cross_validated_error(priced):
    leaderboard = priced.table("evaluate/leaderboard").set_index("model")
    baselines = {"training mean", "linear regression", "boosted trees"}
    assert set(leaderboard.index) == {*priced.models, *baselines}
    assert leaderboard["cv error"].is_monotonic_increasing
    chosen_by = priced.results["train"]["cv"]["rmse"]
    assert leaderboard.loc[priced.best, "cv error"] == pytest.approx(chosen_by, rel=1e-4)
    for name in priced.models:
        predictions = priced.predict(priced.test, name).assign(actual=priced.test["price"])
        assert leaderboard.loc[name, "test error"] == pytest.approx(compute_rmse(predictions))
    verdicts = priced.table("comparisons").set_index("model")["verdict"]
    assert verdicts["training mean"] == verdicts["line"] == "worse"


def test_the_worst_rows_and_the_slices_come_from_the_test_rows(priced):
    table = priced.table("predictions").set_index("source_line")
    absolute_errors = (table["predicted"] - table["actual"]).abs()
    worst = priced.table("worst_rows")
    assert list(worst["source_line"]) == list(absolute_errors.nlargest(10).index)
    np.testing.assert_array_equal(worst["Floor area"], priced.data["area"][worst["source_line"]])
    by_town = priced.table("by_column_1").set_index("part")["RMSE"]
    assert by_town["Bro"] == pytest.approx(compute_rmse(table[priced.test["town"] == "Bro"]))


def test_better_baseline_is_the_first_finding(run_study, sales):
    train = {"networks": {"blind": {"hidden": [], "inputs": ["noise"]}}}
    study = run_study(sales(), "price", train=train)
    assert study.findings[0].startswith("A baseline wins: linear regression beat the best network")
    assert any("does not clearly beat the training mean" in line for line in study.warnings)


@pytest.mark.parametrize("split", ["random", "none"])
def test_a_shuffled_target_scores_at_chance(run_study, sales, split):
    frame = sales(320)
    frame["price"] = np.random.default_rng(1).permutation(frame["price"])
    study = run_study(frame, "price", prepare={"split": split, "folds": 3})
    assert study.results["evaluate"]["test"]["r2"] < 0.03
    assert "worse" not in set(study.table("comparisons")["verdict"])
    assert any("does not clearly beat the training mean" in line for line in study.warnings)


def test_with_no_split_every_row_is_scored_by_models_that_never_saw_it(run_study, sales):
    frame = sales(40)
    frame.loc[7, "price"] += 1000  # only a model that had seen this row could come near it
    study = run_study(frame, "price", prepare={"split": "none", "folds": 2})
    first_repeat, repeats = study.table("predictions"), study.table("predictions_all_repeats")
    assert list(first_repeat["source_line"]) == list(study.train.index) == list(range(2, 42))
    assert set(repeats["source_line"].value_counts()) == {3}
    assert study.results["evaluate"]["test"]["rmse"] == pytest.approx(
        compute_rmse(repeats), rel=1e-4
    )
    assert (repeats.query("source_line == 9").eval("actual - predicted") > 950).all()
    assert any("40 rows in nested cross-validation" in line for line in study.findings)


def test_a_rare_class_is_judged_at_its_threshold_and_by_recall(run_study, sales):
    frame = sales(800)
    is_rare = frame.pop("price") + 40 * frame.pop("noise") > 370
    study = run_study(frame.assign(kind=np.where(is_rare, "fraud", "ok")), "kind")
    table, threshold = study.table("predictions"), study.model.calibration.threshold
    actual, is_predicted = table["actual"] == "fraud", table["predicted"] == "fraud"
    assert threshold < 0.5
    assert is_predicted.equals(table["probability_fraud"] >= threshold)
    expected = {
        "recall": recall_score(actual, is_predicted),
        "precision": precision_score(actual, is_predicted),
        "auc": roc_auc_score(actual, table["probability_fraud"]),
    }
    (headline,) = (line for line in study.findings if line.startswith("The best network"))
    assert (
        "recall {recall:.1%}, precision {precision:.1%} and AUC {auc:.3f}".format(**expected)
        in headline
    )
    assert f"threshold is {threshold:.3g}" in headline
    assert "always guessing" not in " ".join(study.findings)
    for name, value in expected.items():
        assert study.results["evaluate"]["test"][name] == pytest.approx(value, rel=1e-4)
    accuracy = study.results["evaluate"]["test"]["accuracy"]
    assert accuracy == pytest.approx((actual == is_predicted).mean(), rel=1e-4)
    counts = study.table("evaluate/confusion").set_index(["actual", "predicted"])["rows"]
    assert counts["ok", "fraud"] == (is_predicted & ~actual).sum()


def test_intervals_that_fail_on_later_rows_get_a_warning(run_study, sales):
    frame = sales(300)
    frame.loc[frame["sold"] > frame["sold"].quantile(0.75), "price"] += 80
    study = run_study(frame, "price", prepare={"split": {"time": "sold"}})
    assert any("intervals held only" in line for line in study.warnings)


def test_many_rows_from_few_groups_are_too_few_to_conclude_from(run_study, sales):
    frame = sales(200).assign(shop=np.arange(200) % 8)
    study = run_study(frame, "price", prepare={"split": {"group": "shop"}})
    assert any("too little data to be judged" in line for line in study.findings)
    assert any("they come from 2 groups" in line for line in study.warnings)
    assert set(study.table("comparisons")["verdict"]) == {"no clear difference"}


def build_edge_cases():
    rng = np.random.default_rng(0)
    x = rng.normal(size=24)
    marked, last = {"split": {"column": "side"}, "folds": 2}, ["train"] * 23 + ["test"]
    wide = pd.DataFrame(rng.normal(size=(12, 40))).add_prefix("x")
    return {
        "one test row": ({"x": x, "y": x + x**2, "side": last}, marked),
        "one test class": ({"x": x, "y": np.where(x > 0, "a", "b"), "side": last}, marked),
        "one row per class": ({"x": x[:6], "y": list("abcdef")}, {"split": "none", "folds": 2}),
        "more columns than rows": (wide.assign(y=x[:12]), {"folds": 2}),
        "a constant column and an exact fit": ({"x": x, "same": 1, "y": 2 * x}, {"folds": 2}),
        "a target that is nearly constant": ({"x": x, "y": [0.5] * 22 + [1.5] * 2}, {"folds": 2}),
    }


@pytest.mark.parametrize("case", build_edge_cases())
def test_edge_cases_give_defined_results_and_a_warning(run_study, case):
    columns, prepare = build_edge_cases()[case]
    study = run_study(pd.DataFrame(columns), "y", prepare=prepare, **ALL_BASELINES)
    assert_nothing_undefined(study)
    assert any(line.startswith("Too few test rows") for line in study.warnings)


def test_users_names_stay_text_and_never_become_paths(run_study, sales):
    frame = sales(90).assign(actual=[f"=r{row}" for row in range(90)])
    frame["town"] = frame["town"].map({"Aby": "=1+1", "Bro": "$\\frac{$", "Cap": "<script>"})
    frame = frame.rename(columns={"area": "$x_1$", "town": "../a", "garden": "@b"})
    study = run_study(frame, "../a", {"id": ["actual"]}, evaluate={"by": ["@b", "$x_1$"]})
    files = list((study.paths.sections / "evaluate").iterdir())
    assert all(re.fullmatch(r"\w+\.(csv|png|json)", path.name) for path in files)
    for path in files:
        if path.suffix == ".csv":
            assert not re.search(r'(?m)(^|,)"?[=@]', path.read_text("utf-8")), path
    assert list(study.table("predictions"))[:3] == ["actual (id)", "source_line", "actual"]


def test_the_same_study_gives_the_same_bytes(run_study, sales):
    first, second = (
        {path.name: path.read_bytes() for path in (study.paths.sections / "evaluate").iterdir()}
        for study in (run_study(sales(60), "garden", **ALL_BASELINES) for _ in range(2))
    )
    assert "leaderboard.csv" in first
    assert first == second


@pytest.mark.parametrize(
    ("evaluate", "message"),
    [
        ({"by": ["twon"]}, 'evaluate.by: there is no column "twon". Did you mean "town"?'),
        ({"worked_network": "big"}, 'there is no network "big". Choose from "small"'),
    ],
)
def test_an_unknown_name_is_refused_with_the_choices(run_study, sales, evaluate, message):
    with pytest.raises(GlassnetError, match=re.escape(message)):
        run_study(sales(30), "price", evaluate=evaluate)


def test_every_baseline_can_be_turned_off(run_study, sales):
    off = dict.fromkeys(["mean", "linear", "boosted_trees"], False)
    study = run_study(sales(40), "price", evaluate={"baselines": off})
    assert list(study.table("evaluate/leaderboard")["model"]) == ["small"]
