"""A column is converted where that is unambiguous and refused otherwise, never misread."""

from datetime import time, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from glassnet import (
    GlassnetError,
    NaiveBayes,
    NetworkRegressor,
    PCAReducer,
    RBMReducer,
    input_gradients,
    partial_dependence,
    read_table,
    shapley,
)

DIRECTORY = Path(__file__).parent
STEPS = np.arange(40)
DATES = pd.Series(pd.date_range("2021-01-01", periods=40))
ZONES = [timezone(timedelta(hours=int(step % 3))) for step in STEPS]
LINEAR_COLUMNS = {
    "decimal_text": [f"{step / 4:.2f}" for step in STEPS],
    "integer_text": [str(step) for step in STEPS],
    "decimal_commas": [f"{step},5" for step in STEPS],
    "unit_text": [f"{step} kg" for step in STEPS],
    "date_text": DATES.dt.strftime("%d.%m.%Y"),
    "decimals": [Decimal(int(step)) / 4 for step in STEPS],
    "arrow_decimals": pd.array(
        [Decimal(int(step)) / 4 for step in STEPS], pd.ArrowDtype(pa.decimal128(9, 2))
    ),
    "periods": DATES.dt.to_period("D"),
    "date32": pd.array(DATES.dt.date, pd.ArrowDtype(pa.date32())),
    "times": [time(8, step) for step in STEPS],
    "arrow_times": pd.array([time(8, step) for step in STEPS], pd.ArrowDtype(pa.time64("us"))),
    "mixed_offsets": [
        date.tz_localize("UTC").tz_convert(zone).to_pydatetime()
        for date, zone in zip(DATES, ZONES, strict=True)
    ],
}


def fit_linear(X, y):
    return NetworkRegressor([], decay=0, scaling="standard").fit(X, y)


def make_frame(values):
    return pd.DataFrame({"value": values, "noise": np.random.default_rng(0).normal(size=40)})


@pytest.mark.parametrize("name", LINEAR_COLUMNS)
def test_a_quantity_is_learned_whatever_its_dtype(name):
    X = make_frame(LINEAR_COLUMNS[name])
    model = fit_linear(X[::2], STEPS[::2])
    assert_allclose(model.predict(X), STEPS, atol=1e-6)
    assert_allclose(model.predict(X[3:4]), [3], atol=1e-6)
    assert_allclose(shapley(model, X, X).values[:, 0], STEPS - STEPS.mean(), atol=1e-6)
    assert_allclose(partial_dependence(model, X, "value", 2).mean(axis=1), [0, 39], atol=1e-3)


def test_a_missing_value_marker_among_numbers_is_a_missing_value():
    numbers = np.where(STEPS == 5, np.nan, STEPS / 4)
    text = make_frame(["?" if np.isnan(number) else str(number) for number in numbers])
    expected = fit_linear(make_frame(numbers), STEPS)
    assert_array_equal(fit_linear(text, STEPS).predict(text), expected.predict(make_frame(numbers)))
    assert_array_equal(expected.model_.predict(text), expected.predict(make_frame(numbers)))


@pytest.mark.parametrize("value", ["about 3", "3 kg", [1, 2]])
def test_an_unreadable_value_is_named(value):
    X = make_frame([*(STEPS[:-1] / 4), value])
    model = fit_linear(make_frame(STEPS / 4), STEPS)
    for call in (lambda: fit_linear(X, STEPS), lambda: model.predict(X)):
        with pytest.raises(GlassnetError, match=r'"value" holds .*onvert the column') as error:
            call()
        assert repr(value) in str(error.value)


def test_text_in_another_unit_than_in_training_is_rejected():
    X = make_frame(LINEAR_COLUMNS["unit_text"])
    with pytest.raises(GlassnetError, match="\"value\" holds '300 g'"):
        fit_linear(X, STEPS).predict(X[:1].assign(value="300 g"))


def test_repeated_integer_text_and_declared_categories_stay_categories():
    X = pd.DataFrame({"shop": (STEPS % 4).astype(str), "dose": (STEPS % 2 / 2).astype(str)})
    tables = NaiveBayes(categories="dose").fit(X, STEPS % 2).tables_
    assert list(tables["shop"]) == ["0", "1", "2", "3"]
    assert list(tables["dose"]) == ["0.0", "0.5"]


def test_an_ignored_identifier_is_reported(caplog):
    fit_linear(make_frame([f"user-{step}" for step in STEPS]), STEPS)
    assert 'ignores "value"' in caplog.text


def test_integer_labels_are_matched_by_label():
    X = make_frame(STEPS).set_axis([10, 20], axis=1)
    assert_allclose(fit_linear(X, STEPS).predict(X[[20, 10]]), STEPS, atol=1e-8)


def build_readers(X):
    network, bayes = fit_linear(X, STEPS), NaiveBayes().fit(X, STEPS > 20)
    return [
        network.predict,
        network.model_.predict,
        bayes.predict_proba,
        PCAReducer().fit(X).transform,
        lambda X_new: shapley(network.model_, X, X_new).values,
        lambda X_new: input_gradients(network.model_, X_new),
    ]


def test_an_instant_is_the_same_in_every_time_zone():
    instants = DATES.dt.tz_localize("Europe/Copenhagen")
    for read in build_readers(make_frame(instants)):
        in_tokyo = make_frame(instants.dt.tz_convert("Asia/Tokyo"))
        assert_array_equal(read(in_tokyo), read(make_frame(instants)))


@pytest.mark.parametrize(
    ("training", "new", "expected"),
    [
        (DATES, 20210101, "dates"),
        (STEPS, DATES, "numbers"),
        (STEPS, pd.to_timedelta(STEPS, "s"), "numbers"),
        (np.resize(["Aby", "Bro", "Cap"], 40), STEPS % 3, "categories"),
    ],
)
def test_another_type_than_in_training_is_rejected(training, new, expected):
    for read in build_readers(make_frame(training)):
        with pytest.raises(GlassnetError, match=f'"value" held {expected} in training'):
            read(make_frame(new))


def test_booleans_match_their_text_categories_in_both_directions():
    path = DIRECTORY / "bool_text_levels.csv"
    booleans, text = pd.read_csv(path), read_table(path)
    integers = booleans.astype({"member": int})
    for training, new in [(booleans, text), (text, booleans), (text, integers), (integers, text)]:
        model = fit_linear(training[["x", "member"]], training["y"])
        assert_allclose(model.predict(new[:2]), [20.4, 30.4], atol=0.5)


def test_numbers_match_zero_padded_categories():
    X = make_frame(np.resize(["0800", "0900", "2100"], 40))
    model = fit_linear(X, STEPS % 3)
    assert_allclose(model.predict(X.astype({"value": int})), STEPS % 3, atol=1e-6)


@pytest.mark.parametrize(
    ("estimator", "method"),
    [
        (NetworkRegressor(members=1), "predict"),
        (NaiveBayes(), "predict_proba"),
        (PCAReducer(1), "transform"),
        (RBMReducer(1, passes=2), "transform"),
    ],
)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_column_constant_up_to_rounding_acts_as_a_constant(estimator, method, dtype):
    X = pd.read_csv(DIRECTORY / "near_constant.csv")
    y = X.pop("y")
    y = y > y.median() if method == "predict_proba" else y
    X = X.astype({"rate": dtype})
    X.loc[0, "rate"] = np.nextafter(dtype(0.3), dtype(0))
    X_new = pd.DataFrame({"x": [0.0], "rate": [0.31]})
    actual = getattr(estimator.fit(X, y), method)(X_new)
    expected = getattr(estimator.fit(X.assign(rate=0.3), y), method)(X_new)
    assert_allclose(actual, expected, atol=1e-6)
