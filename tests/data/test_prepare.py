import numpy as np
import pandas as pd
import pytest

from glassnet import GlassnetError
from glassnet.config.data import DataSettings
from glassnet.config.prepare import PrepareSettings
from glassnet.io.reader import Table
from glassnet.preprocessing.dataset import Dataset
from glassnet.preprocessing.preprocessor import Preprocessor
from glassnet.studies.data_summary import NumericSummary
from glassnet.studies.prepare import prepare_dataset, prepare_study


@pytest.mark.parametrize("part", ["train", "test", "edge"])
def test_the_preprocessor_equals_r_with_nothing_clipped(reference, prepared, part):
    recipe = reference("recipe_houses")
    parts = {name: pd.DataFrame(recipe[name]) for name in ("train", "test", "edge")}
    for X in parts.values():
        X["sale_date"] = pd.to_datetime(X["sale_date"])
    table = pd.concat([parts[side].assign(side=side) for side in ("train", "test")])
    drop = {"drop": ["street", "house_number"]}
    data = prepared(table, "price", drop, split={"column": "side"}, scaling="range")
    preprocessor, expected = (
        data.schema.preprocessor,
        pd.DataFrame(recipe["scaled_unclipped"][part]),
    )
    actual = pd.DataFrame(preprocessor.encode(parts[part]), columns=preprocessor.names)
    actual["price"] = data.target.encode(parts[part]["price"].to_numpy())
    actual = actual.rename(
        columns={"sale_date": "sale_date_decimal", "sold_before = yes": "sold_before"}
    )
    # R leaves missing cells missing, and gives an unknown level the code -1.
    comparable = expected.notna()
    comparable["sold_before"] &= expected["sold_before"] >= 0
    np.testing.assert_allclose(actual[expected.columns][comparable], expected[comparable], 0, 1e-11)


def test_missing_values_are_imputed_with_the_median_and_flagged():
    X = pd.DataFrame({"x": [0, 1, np.nan, 10], "c": ["a", None, "b", "a"]})
    preprocessor = Preprocessor.fit(X, "range")
    assert preprocessor.names == ["c = b", "c is missing", "x", "x is missing"]
    expected = [[0, 0, 0, 0], [0, 1, 0.1, 0], [1, 0, 0.1, 1], [0, 0, 1, 0]]
    np.testing.assert_allclose(preprocessor.encode(X), expected)


def test_an_unseen_category_gets_the_training_frequencies():
    preprocessor = Preprocessor.fit(pd.DataFrame({"c": list("aaabbbcccc")}), "robust")
    assert preprocessor.encode(pd.DataFrame({"c": ["z"]})).tolist() == [[0.3, 0.3, 0.4]]


def test_pixels_share_one_scale():
    X = pd.DataFrame({"dark": [0, 0, 1], "bright": [0, 200, 100]})
    assert Preprocessor.fit(X, "shared").encode(X).max(axis=0).tolist() == [1, 0.005]


def test_every_excluded_row_is_listed_with_its_line_and_reason(sales):
    frame = sales(60).assign(house=range(500, 560), town="Aby", area=np.linspace(50, 60, 60))
    frame.loc[1, "area"], frame.loc[2, "town"], frame.loc[3, "price"] = 999, "Bro", np.nan
    keep = {"area": [None, 60], "town": ["aby"]}
    source = DataSettings(path="t.csv", target="PRICE", id="house", keep=keep)
    data, exclusions = prepare_dataset(
        Table(frame, np.arange(60) + 2, [], [], {}), source, PrepareSettings(), 0
    )
    assert exclusions.rows.to_numpy().tolist() == [
        [501, 3, "area is not in the range any to 60"],
        [502, 4, "town is not a kept level"],
        [503, 5, "price is empty"],
    ]
    assert len(data.frame) == 57
    assert exclusions.columns["town"] == "it has only one value"


def test_a_derived_class_is_binarized_at_the_training_mean(prepared, sales):
    data = prepared(sales(), "price", above="mean")
    price = data.frame["price"]
    assert data.target.binarize_threshold == pytest.approx(price[data.train_indices].mean())
    assert list(data.y) == list(price > data.target.binarize_threshold)


def test_labels_1_2_3_are_classes_unless_typed_as_numbers(prepared, sales):
    frame = sales().assign(grade=lambda X: X["town"].cat.codes + 1.0)
    assert prepared(frame, "grade").target.classes == ["1", "2", "3"]
    assert prepared(frame, "grade", {"types": {"grade": "number"}}).target.classes is None


@pytest.mark.parametrize(
    ("y", "settings", "message"),
    [
        ([5.5] * 12, {}, "5.5 in every training row"),
        (["a"] * 12, {}, "only one class"),
        (list("abcdefghijkl"), {}, "too few rows per class"),
        ([*range(11, 22), 0], {"log_target": True}, "is 0 on line 13"),
        ([-2, *range(11, 22)], {"log_target": True}, "is -2 on line 2"),
        (["a", "b"] * 6, {"log_target": True}, "only a number takes prepare.log_target"),
        (range(12), {"above": 99.0}, "on one side of 99"),
        ([1.5, 2.5] + [None] * 10, {}, "Only 2 rows remain"),
        ([np.inf, *range(11)], {}, "infinite value"),
    ],
)
def test_a_target_that_cannot_be_learned_is_an_error(prepared, y, settings, message):
    with pytest.raises(GlassnetError, match=message):
        prepared(pd.DataFrame({"x": np.sin(range(12)), "y": y}), "y", **settings)


def test_a_prepared_study_loads_as_it_was_saved(prepared, sales, tmp_path):
    before = prepared(sales(), "town")
    before.save(tmp_path / "table")
    after = Dataset.load(tmp_path / "table")
    assert after.schema == before.schema
    pd.testing.assert_frame_equal(after.frame, before.frame)
    assert list(after.get_folds()[0][1]) == list(before.get_folds()[0][1])


def test_the_summary_describes_the_target_of_training_rows_only():
    frame = pd.DataFrame(
        {
            "x": [0.5, np.nan, 2.5, 1.5, 4.5, 3.5, 9.5, np.nan],
            "y": [20, 50, 30, np.nan, 70, 80, 900, 800],
            "side": ["train"] * 6 + ["test"] * 2,
        }
    )
    summary = prepare_study(
        Table(frame, np.arange(8) + 2, [], [], {}),
        DataSettings(path="t.csv", target="y"),
        PrepareSettings(split={"column": "side"}),
        seed=0,
    ).summary
    assert summary.target_distribution == NumericSummary(minimum=20, maximum=80, mean=50)
    assert summary.missing_counts == {"x": 2}
    assert summary.exclusion_counts == {"y is empty": 1}
