import numpy as np
import pandas as pd
import pytest

from glassnet.data.roles import IDENTIFIER
from glassnet.report.sections.prepare.warnings import add_data_warnings
from glassnet.report.sections.section import Section
from glassnet.studies.diagnostics import compute_diagnostics


def get_warnings(data, excluded_columns=None):
    section = Section("prepare", "Data", {})
    add_data_warnings(section, data, compute_diagnostics(data), excluded_columns or {})
    return " ".join(section.warnings)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("target", ["price", "town", "noise"])
def test_an_ordinary_table_raises_no_warning(prepared, sales, seed, target):
    assert not get_warnings(prepared(sales(seed=seed), target))


@pytest.mark.parametrize("draw", ["exponential", "lognormal", "uniform", "laplace"])
def test_skewed_targets_are_not_outliers(prepared, sales, draw):
    y = getattr(np.random.default_rng(0), draw)(size=2000)
    assert not len(
        compute_diagnostics(prepared(sales(2000).assign(price=y), "price")).target_outliers
    )


@pytest.mark.parametrize(
    "copy",
    [lambda y: y * 1.25, np.log, lambda y: pd.qcut(y, 20).astype(str)],
)
def test_leakage_of_a_numeric_target_is_detected_in_any_form(prepared, sales, copy):
    frame = sales(2000)
    data = prepared(frame.assign(tax=copy(frame["price"])), "price")
    assert list(compute_diagnostics(data).leakage_suspects) == ["tax"]
    assert "tax alone accounts for" in get_warnings(data)


def test_leakage_of_a_class_is_detected(prepared, sales):
    frame = sales(400)
    frame = frame.assign(dear=frame["price"] > 200, band=np.where(frame["price"] > 200, "A", "B"))
    assert set(compute_diagnostics(prepared(frame, "dear")).leakage_suspects) == {"price", "band"}


@pytest.mark.parametrize("value", [1, 0, -999, 1e6])
def test_a_target_outlier_is_named_with_its_line(prepared, sales, value):
    frame = sales()
    frame.loc[10, "price"] = value
    assert " on line 12. " in get_warnings(prepared(frame, "price"))


def test_correlated_features_are_named(prepared, sales):
    frame = sales()
    frame["feet"] = (frame["area"] * -10.8).mask(frame.index < 3)
    assert "area with feet (-0.99)" in get_warnings(prepared(frame, "price"))


def test_test_rows_that_repeat_a_training_row_are_detected(prepared, sales):
    frame = pd.concat([sales(100), sales(100)[:4], sales(20, seed=1)])
    frame["side"] = ["train"] * 100 + ["test"] * 24
    data = prepared(frame, "price", split={"column": "side"})
    assert list(compute_diagnostics(data).duplicate_rows) == [100, 101, 102, 103]
    assert "In 4 test rows, the first on line 102" in get_warnings(data)


def test_rows_that_must_repeat_by_chance_are_not_reported(prepared, sales):
    assert not get_warnings(prepared(sales()[["town", "garden"]], "garden"))


def test_identifiers_are_not_features_unless_given_a_type(prepared, sales):
    frame = sales().sort_values("price")
    frame = frame.assign(
        Nr=range(1, 201),
        parcel_id=np.arange(200) * 7 + 5000,
        address=[f"Street {k}" for k in range(200)],
        year=range(1800, 2000),
    )
    data = prepared(frame, "price")
    assert data.schema.feature_names == ["area", "town", "garden", "sold", "noise", "year"]
    assert "value of its own: Nr." in get_warnings(data, {"Nr": IDENTIFIER})
    assert "Nr" in prepared(frame, "price", {"types": {"Nr": "number"}}).schema.feature_names
