"""The published tables suffice to redo a prediction, with none of the library's code."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LinearRegression


def to_decimal_year(date):
    return date.year + (date.day_of_year - 1) / (365 + date.is_leap_year)


def compute_feature(rule, row):
    raw_value = row[rule["column"]]
    if pd.isna(raw_value):
        return rule["if missing"]
    if rule["rule"] == "is missing":
        return 0
    if rule["rule"] == "is level":
        return raw_value == rule["level"]
    value = to_decimal_year(raw_value) if rule["rule"] == "scaled decimal year" else raw_value
    return (value - rule["offset"]) / rule["scale"]


def recompute_prediction(study, name, activation, row):
    *inputs, output = study.table(f"scaling_{name}").to_dict("records")
    values = [compute_feature(rule, row) for rule in inputs]
    for _, weights in study.table(f"weights_{name}").groupby("layer"):
        terms = weights["weight"] * np.array([1, *values])[weights["from unit"]]
        sums = terms.groupby(weights["to unit"]).sum().to_numpy()
        values = activation(sums)
    return {
        "unscaled": lambda: sums[0] * output["scale"] + output["offset"],
        "unscaled, then exp": lambda: np.exp(
            np.clip(
                sums[0] * output["scale"] + output["offset"],
                output["lower bound"],
                output["upper bound"],
            )
        ),
        "logistic": lambda: [1 - expit(sums[0]), expit(sums[0])],
        "softmax": lambda: softmax(sums),
    }[output["rule"]]()


def test_the_weight_and_scaling_tables_give_the_predictions_also_with_missing_cells(priced):
    X = pd.concat([priced.test[:3], priced.test[priced.test.isna().any(axis=1)][:8]])
    assert X[["area", "town"]].isna().any().all()
    expected = [recompute_prediction(priced, "plain", expit, row) for _, row in X.iterrows()]
    np.testing.assert_allclose(priced.predict(X, "plain")["predicted"], expected, rtol=1e-10)


@pytest.mark.parametrize(
    ("target", "prepare"), [("price", {"log_target": True}), ("garden", {}), ("town", {})]
)
def test_the_tables_give_the_predictions_for_every_kind_of_target(
    run_study, sales, target, prepare
):
    train = {"networks": {"p": {"hidden": [2], "plain": True}}}
    study = run_study(sales(80), target, prepare=prepare, train=train)
    reported = study.table("predictions")[:3]
    X = study.data.loc[reported["source_line"]]
    expected = [recompute_prediction(study, "p", np.tanh, row) for _, row in X.iterrows()]
    actual = reported["predicted"] if target == "price" else reported.filter(like="probability_")
    np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-12)


def test_the_worked_pass_ends_in_the_prediction_and_its_share_of_the_error(priced):
    worked, X = priced.table("forward_pass").set_index("step"), priced.train[:3]
    values = worked[[f"line {line}" for line in X.index]]
    predicted = np.array(
        [recompute_prediction(priced, "plain", expit, row) for _, row in X.iterrows()]
    )
    np.testing.assert_allclose(values.loc["predicted: output × scale + offset"], predicted)
    scaled_errors = (predicted - X["price"]) / np.ptp(priced.train["price"])
    np.testing.assert_allclose(values.iloc[-1], scaled_errors**2 / 2)
    sums = values.loc["bias + Σ weight × value"][:-1]
    np.testing.assert_allclose(values.loc["logistic of that sum"], expit(sums))


def test_no_hidden_layer_and_no_decay_gives_the_coefficients_of_least_squares(priced):
    train, table = priced.train, priced.table("least_squares_line")
    x = np.column_stack(
        [train["garden"] == "yes", train["noise"], train["sold"].map(to_decimal_year)]
    )
    reference = LinearRegression().fit(x, train["price"])
    for column in ("network, own units", "least squares, own units"):
        np.testing.assert_allclose(
            table[column], [reference.intercept_, *reference.coef_], rtol=1e-8
        )
    np.testing.assert_allclose(table["network"], table["least squares"], atol=1e-8)


def test_a_diagram_shows_its_members_own_weights(priced):
    for member, name in enumerate(["diagram_ensemble", "diagram_ensemble.2"]):
        edges = priced.table(name).query("layer == 2 and kind == 'weight'")
        kernel, _ = priced.models["ensemble"].members[member].layers[1]
        np.testing.assert_array_equal(edges["weight"], kernel[:, 0])
    assert {"Floor area (×2)", "Price (€)"} <= {*priced.table(name)["from"], *edges["to"]}
