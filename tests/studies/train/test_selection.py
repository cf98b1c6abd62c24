import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, precision_recall_curve

from glassnet import GlassnetError
from glassnet.model_selection.calibration import calibrate
from glassnet.models.calibration import Calibration
from glassnet.preprocessing.target import Target
from glassnet.report.sections.section import Section
from glassnet.report.sections.train.section import describe_training
from glassnet.studies.train.result import SelectionResult
from glassnet.studies.train.selection import choose_best
from glassnet.studies.train.summary import summarize_training


def test_cross_validation_picks_the_network_that_can_fit_the_table(prepared, sales, train_networks):
    assert train_networks(prepared(sales(), "price")).best == "small"


def test_a_near_tie_goes_to_the_smaller_network(prepared, sales, train_networks):
    models = train_networks(prepared(sales(40), "price")).models
    assert choose_best({"small": 1.0, "linear": 1.004}, models) == "linear"
    assert choose_best({"small": 1.0, "linear": 1.006}, models) == "small"


def test_a_tie_goes_to_linear_then_additive_then_dense(prepared, sales, train_networks):
    networks = {"dense": {"hidden": [1], "members": 1}, "linear": {"hidden": [], "members": 9}}
    networks["terms"] = {"additive": True, "interactions": 0}
    models = train_networks(prepared(sales(60), "price", folds=2), **networks).models
    assert models["terms"].member_weight_count > models["dense"].member_weight_count
    assert choose_best({"dense": 1.0, "terms": 1.003, "linear": 1.004}, models) == "linear"
    assert choose_best({"dense": 1.0, "terms": 1.003, "linear": 1.006}, models) == "terms"
    assert choose_best({"dense": 1.0, "terms": 1.006, "linear": 1.006}, models) == "dense"


def test_a_network_reads_only_the_inputs_it_lists(prepared, sales, train_networks):
    data = prepared(sales(), "price")
    model = train_networks(data, area={"hidden": [], "inputs": ["AREA"], "decay": 0}).models["area"]
    line = np.polyfit(data.frame["area"][data.train_indices], data.y[data.train_indices], 1)
    np.testing.assert_allclose(
        model.predict(pd.DataFrame({"area": [0, 99]})), np.polyval(line, [0, 99])
    )
    with pytest.raises(GlassnetError, match=r'networks.n.inputs: there is no column "price"'):
        train_networks(data, n={"inputs": ["price"]})


def test_an_ensemble_under_a_log_target_is_its_members_geometric_mean(
    prepared, sales, train_networks
):
    data = prepared(sales(), "price", log_target=True)
    model = train_networks(data).models["small"]
    first, second = (model.select_member(k).predict(data.frame) for k in range(2))
    assert not np.allclose(first, second)
    np.testing.assert_allclose(model.predict(data.frame), np.sqrt(first * second))


@pytest.mark.parametrize("log", [False, True])
def test_intervals_cover_their_share_of_new_rows(prepared, sales, train_networks, log):
    model = train_networks(prepared(sales(1500), "price", log_target=log)).models["small"]
    new = sales(3000, seed=5)
    lower, upper = model.calibration.compute_interval(model.predict(new), 0.9)
    assert 0.87 < new["price"].between(lower, upper).mean() < 0.93


def test_intervals_widen_where_errors_grow():
    rng = np.random.default_rng(0)
    predicted = rng.uniform(100, 1000, 12_000)
    y = predicted * rng.normal(1, 0.1, 12_000)
    calibration = calibrate(Target("y"), y[:2000], predicted[:2000])
    lower, upper = calibration.compute_interval(predicted[2000:], 0.9)
    is_inside = pd.Series((lower <= y[2000:]) & (y[2000:] <= upper))
    assert is_inside.groupby(pd.qcut(predicted[2000:], 5)).mean().between(0.86, 0.94).all()


def test_the_conformal_width_is_the_right_order_statistic():
    assert Calibration(Target("y"), np.arange(1.0, 20)).compute_half_width(0.9) == 18


def test_a_rare_class_gets_a_threshold_at_which_it_is_predicted():
    rng = np.random.default_rng(0)
    probability = rng.beta(1, 15, 4000)
    y, both = (
        (rng.random(4000) < probability).astype(int),
        np.column_stack([1 - probability, probability]),
    )
    labels = calibrate(Target("y", ["no", "yes"], positive=1), y, both).predict_labels(both)
    assert (probability[y == 1] > 0.5).mean() < 0.02
    precision, recall, _ = precision_recall_curve(y, probability)
    assert f1_score(y, labels) == pytest.approx(
        max(2 * precision * recall / (precision + recall + 1e-12))
    )


def test_a_fit_that_did_not_converge_is_a_warning(prepared, sales, train_networks):
    data, section = prepared(sales(), "price"), Section("train", "Networks", {})
    selection = train_networks(data, cut={"hidden": [3], "max_steps": 2}, line={"hidden": []})
    describe_training(section, summarize_training(data, selection))
    (warning,) = section.warnings
    assert "train.networks.cut.max_steps" in warning


@pytest.mark.parametrize("target", ["price", "town"])
def test_a_saved_study_loads_with_the_same_results(
    prepared, sales, train_networks, tmp_path, target
):
    data = prepared(sales(), target)
    before = train_networks(data, auto={"members": 2})
    before.save(tmp_path / "networks", {})
    after = SelectionResult.load(tmp_path / "networks")
    assert (
        after.models["auto"].predict(data.frame) == before.models["auto"].predict(data.frame)
    ).all()
    assert (after.out_of_fold["auto"] == before.out_of_fold["auto"]).all()
    assert after.models["auto"].histories == before.models["auto"].histories
