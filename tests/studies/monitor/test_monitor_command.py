import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from sklearn import metrics

from glassnet import load_study
from glassnet.utils.errors import GlassnetError


def test_next_month_raises_no_alarm_and_is_scored_like_scikit_learn(credit, make_loans, monitor):
    table = make_loans(2000, 1, "2026-01-01", 30)
    result, study = monitor(credit, table), load_study("study", credit)
    assert (result["exit_code"], result["alarm"]) == (0, False)
    for name, rows in (("new", table), ("reference", study.test)):
        predicted = study.predict(rows)
        log_loss = metrics.log_loss(rows["status"] == "bad", predicted["probability_bad"])
        accuracy = np.mean(predicted["predicted"].astype(str) == rows["status"].astype(str))
        assert result["performance"]["log_loss"][name] == pytest.approx(log_loss)
        assert result["performance"]["accuracy"][name] == pytest.approx(accuracy)


def test_halved_incomes_and_larger_loans_are_named_first(credit, make_loans, monitor):
    table = make_loans(500, 2).drop(columns="status")
    table = table.assign(income=table.income / 2, loan=table.loan * 1.3, noise=table.noise + 2)
    result = monitor(credit, table)
    assert result["exit_code"] == 3
    # The noise column moved furthest, but the model hardly uses it.
    assert result["drifted_columns"] == ["income", "loan", "noise"] == list(result["columns"])[:3]
    assert result["predictions"]["drift"]
    assert not result["performance"]
    study = load_study("study", credit)
    column = f"probability_{study.model.target.classes[study.model.target.positive]}"
    shift = (
        study.predict(table)[column] - study.predict(table.assign(income=table.income * 2))[column]
    )
    assert result["columns"]["income"]["mean_shift"] == pytest.approx(shift.mean(), abs=0.03)


def test_a_changed_relationship_degrades_without_drift(credit, make_loans, monitor):
    table = make_loans(1000, 3)
    table.loc[::3, "status"] = "bad"
    table.loc[1, "status"], table.loc[2, "status"] = None, "unknown class"
    result = monitor(credit, table)
    assert (result["exit_code"], result["drift"], result["degraded"]) == (3, False, True)
    assert result["performance"]["log_loss"]["verdict"] == "worse"
    assert result["performance"]["bias"]["verdict"] == "worse"
    assert result["rows"]["scored"] == 999
    assert "a class that the model does not know" in result["stdout"]


def test_new_levels_and_missing_values_are_reported_as_text(credit, make_loans, monitor):
    level, table = "<script>alert(1)</script> $x_1$", make_loans(400, 4)
    table.loc[:99, "region"], table.loc[:79, "age"], table["applied"] = level, np.nan, None
    result = monitor(credit, table.rename(columns=str.upper), sep=";", decimal=",")
    assert set(result["drifted_columns"]) == {"region", "age", "applied"}
    assert result["columns"]["region"]["new_levels"] == {
        "count": 1,
        "share": 0.25,
        "examples": [level],
    }
    assert result["columns"]["age"]["missing"] == {"reference": 0, "new": 0.2}
    assert result["rows"]["scored"] == 400
    page = BeautifulSoup(result["page"], "html.parser")
    assert level in page.get_text()
    assert not page.find("script")


def test_only_its_own_files_are_replaced(credit, make_loans, monitor, tmp_path):
    table, output = make_loans(1, 5), tmp_path / "output"
    output.mkdir()
    for name in ("index.html", "notes.txt"):
        (output / name).write_text("mine")
    with pytest.raises(GlassnetError, match=r"index\.html exists.*--force"):
        monitor(credit, table)
    assert (output / "index.html").read_text() == "mine"
    assert monitor(credit, table, "--force") == monitor(credit, table)
    assert (output / "notes.txt").read_text() == "mine"


def test_later_dates_move_predictions_without_an_alarm(train, sales, monitor):
    def make_table(seed):
        table = sales(400, seed)
        return table.assign(price=table.price + (table.sold - pd.Timestamp("2020")).dt.days / 2)

    root = train(make_table(0), "price", prepare={"split": "none"})
    result = monitor(root, make_table(1).assign(sold="2024-03-01").drop(columns="price"))
    assert result["predictions"]["change"]["effect_size"] > 1
    assert (result["exit_code"], result["reference"]) == (0, "out_of_fold")


def test_noisier_targets_lose_coverage(train, sales, monitor):
    root, table = train(sales(400), "price"), sales(500, 1)
    table["price"] += np.random.default_rng(0).normal(0, 30, len(table))
    result, predicted = monitor(root, table), load_study("study", root).predict(table)
    coverage, rmse = result["performance"]["coverage"], result["performance"]["rmse"]
    assert coverage["new"] == pytest.approx(
        table.price.between(predicted.lower, predicted.upper).mean()
    )
    assert rmse["new"] == pytest.approx(
        metrics.root_mean_squared_error(table.price, predicted.predicted)
    )
    assert (coverage["verdict"], rmse["verdict"], result["exit_code"]) == ("worse", "worse", 3)


def test_a_shift_between_several_classes_is_drift(train, sales, monitor):
    def make_table(seed):
        table = sales(300, seed)
        return table.assign(price=np.digitize(table.price, [150, 250]))

    table = make_table(1)
    root = train(make_table(0), "price", {"types": {"price": "category"}})
    result = monitor(root, table[table.area > 150])
    assert result["drifted_columns"] == ["area"]
    assert result["predictions"]["drift"]
    assert result["performance"]["accuracy"]["new"] > 0.7


def test_weights_exposure_and_loss_are_honoured(train, monitor):
    def make_policies(seed, frequency=1.0):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame({"age": rng.normal(size=600), "weight": rng.integers(0, 4, 600)})
        table["years"] = rng.uniform(0.5, 8, 600).round(2)
        return table.assign(claims=rng.poisson(frequency * table.years * np.exp(table.age / 2)))

    networks = {"net": {"hidden": [3], "members": 1}}
    data, training = {"weight": "weight", "exposure": "years"}, {"loss": "poisson"}
    root = train(make_policies(0), "claims", data, train=training | {"networks": networks})
    table, model = make_policies(1), load_study("study", root).model
    result, rates = monitor(root, table), model.predict(table)
    deviance = metrics.mean_poisson_deviance(
        table.claims / table.years, rates, sample_weight=table.weight * table.years
    )
    bounds = model.calibration.compute_interval(rates * table.years.to_numpy(), 0.9)
    coverage = np.average(table.claims.between(*bounds), weights=table.weight)
    assert result["performance"]["deviance"]["new"] == pytest.approx(deviance)
    assert result["performance"]["coverage"]["new"] == pytest.approx(coverage)
    assert result["exit_code"] == 0
    assert monitor(root, make_policies(1, 1.5))["performance"]["bias"]["verdict"] == "worse"
    with pytest.raises(GlassnetError, match='the model needs "years"'):
        monitor(root, table.drop(columns="years"))
    with pytest.raises(GlassnetError, match=r'line 2, column "claims".*0 or more'):
        monitor(root, table.assign(claims=-1))
