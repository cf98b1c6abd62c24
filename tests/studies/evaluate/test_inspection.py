"""Diagrams and weight tables appear only for networks whose layers can be read."""

import numpy as np
import pytest
from sklearn.metrics import mean_tweedie_deviance

from glassnet import GlassnetError

ADDITIVE = {"additive": True, "interactions": [["area", "town"]]}


def list_tables(study):
    return {path.stem for path in (study.paths.sections / "evaluate").glob("*.csv")}


def test_additive_and_wide_networks_get_no_diagram_or_weight_table(run_study, sales):
    wide = {"hidden": [64, 64], "members": 1, "trainer": "rprop", "max_steps": 2}
    train = {"networks": {"additive": ADDITIVE, "wide": wide}}
    study = run_study(sales(60), "price", prepare={"folds": 2}, train=train)
    assert not [name for name in list_tables(study) if name.startswith(("diagram", "weights"))]
    assert "forward_pass" not in list_tables(study)
    assert set(study.table("learning_curves")["network"]) == {"wide"}


def test_additive_network_is_rejected_as_worked_network(run_study, sales):
    train, evaluate = {"networks": {"a": ADDITIVE}}, {"worked_network": "a"}
    with pytest.raises(GlassnetError, match='"a" is additive'):
        run_study(sales(40), "price", prepare={"folds": 2}, train=train, evaluate=evaluate)


def test_scaling_table_names_the_class_of_the_output(run_study, sales):
    train = {"networks": {"p": {"hidden": [], "plain": True}}}
    study = run_study(sales(60), "garden", {"positive": "no"}, train=train)
    assert study.table("scaling_p").iloc[-1][["rule", "level"]].tolist() == ["logistic", "yes"]


def test_tables_follow_a_log_link(run_study, sales):
    network = {"hidden": [], "plain": True, "decay": 0}
    train = {"loss": "poisson", "networks": {"p": network}}
    study = run_study(sales(60), "price", train=train)
    assert study.table("scaling_p")["rule"].iloc[-1] == "unscaled, then exp"
    predicted = study.models["p"].predict(study.train)
    steps = study.table("forward_pass").set_index("step").drop(columns="unit")
    actual = steps.loc["predicted: exp(clip(output × scale + offset))"]
    np.testing.assert_allclose(actual, predicted[:3])
    expected = mean_tweedie_deviance(study.train["price"], predicted, power=1)
    assert study.table("learning_curves")["loss"].iloc[-1] == pytest.approx(expected, rel=1e-3)
