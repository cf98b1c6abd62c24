"""Calendar cycles and the trend's limit, through the estimators and the Keras export."""

import numpy as np
import pandas as pd
import pytest

from glassnet import AdditiveRegressor, NetworkRegressor, input_gradients
from glassnet.data.columns import as_numbers
from glassnet.export.keras import to_keras
from glassnet.export.keras_inputs import describe_inputs
from glassnet.preprocessing.calendar import compute_phases, fit_cycles

ESTIMATORS = [NetworkRegressor([]), NetworkRegressor([3], members=1), AdditiveRegressor()]


def make_demand(frequency, row_count):
    dates = pd.Series(pd.date_range("2019-11-30", periods=row_count, freq=frequency), name="When")
    signal = 3.0 * (dates.dt.day_of_week >= 5) + np.sin(dates.dt.hour / 24 * 2 * np.pi)
    signal += np.cos(dates.dt.day_of_year / 365 * 2 * np.pi) * (frequency == "D")
    return dates.to_frame(), signal + np.random.default_rng(0).normal(5, 0.1, row_count)


def test_phases_equal_pandas():
    seconds = np.random.default_rng(0).integers(-3e9, 5e9, 2000)
    dates = pd.Series(pd.to_datetime(np.r_[seconds, seconds // 86400 * 86400], unit="s"))
    years, hours = as_numbers(dates), (dates - dates.dt.normalize()) / pd.Timedelta(hours=1)
    np.testing.assert_array_equal(compute_phases(years, "weekday"), dates.dt.day_of_week)
    np.testing.assert_allclose(compute_phases(years, "hour"), hours, atol=1e-9)


@pytest.mark.parametrize(
    ("frequency", "row_count", "expected"),
    [
        ("D", 14, []),
        ("D", 100, ["weekday"]),
        ("D", 800, ["weekday", "season"]),
        ("h", 100, ["hour"]),
        ("h", 600, ["weekday", "hour"]),
        ("MS", 60, ["season"]),
        ("7D", 200, ["season"]),
        ("YS", 60, []),
    ],
)
def test_only_spanned_and_resolved_cycles_are_used(frequency, row_count, expected):
    X, _ = make_demand(frequency, row_count)
    assert [each.cycle for each in fit_cycles("When", as_numbers(X["When"]))] == expected


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("frequency", ["D", "h"])
def test_cycles_continue_past_the_training_range(estimator, frequency):
    X, y = make_demand(frequency, 1200)
    assert estimator.fit(X[:900], y[:900]).score(X[900:], y[900:]) > 0.95


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_trend_stops_at_the_training_range(estimator):
    X = pd.DataFrame({"When": pd.date_range("1950-01-01", periods=100, freq="YS")})
    predictions = estimator.fit(X[:60], np.arange(60.0)).predict(X[59:])
    np.testing.assert_allclose(predictions, predictions[0], atol=1e-9)
    assert predictions[0] > 50


@pytest.mark.parametrize("estimator", [ESTIMATORS[1], AdditiveRegressor(1, loss="gamma")])
@pytest.mark.parametrize("frequency", ["D", "37min"])
def test_keras_export_computes_the_cycles(estimator, frequency):
    X, y = make_demand(frequency, 1200)
    model = estimator.fit(X[:900], y[:900]).model_
    X.loc[3, "When"] = pd.NaT
    dates = X["When"]
    inputs = [
        as_numbers(dates) - entry["subtract"]
        if entry["type"] == "date"
        else dates.dt.hour + dates.dt.minute / 60
        for entry in describe_inputs(model, ["When"])["inputs"]
    ]
    actual = to_keras(model, ["When"])(np.column_stack(inputs))
    np.testing.assert_allclose(np.asarray(actual)[:, 0], estimator.predict(X), rtol=1e-5)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_gradient_includes_the_hour_cycle(estimator):
    X, y = make_demand("h", 1200)
    rows, step = X[900:930] + pd.Timedelta(minutes=20), pd.Timedelta(minutes=1)
    estimator.fit(X, y)
    expected = (estimator.predict(rows + step) - estimator.predict(rows - step)) * 30 * 24 * 366
    np.testing.assert_allclose(input_gradients(estimator, rows)["When"], expected, rtol=1e-4)


def test_an_additive_network_keeps_only_the_cycles_that_matter():
    X, _ = make_demand("D", 1200)
    y = (X["When"].dt.day_of_week >= 5) + np.random.default_rng(1).normal(size=1200)
    assert list(AdditiveRegressor().fit(X, y).predict_terms(X)) == ["When", "When (weekday)"]
