"""Repeated identifiers and duplicate rows stay on one side of every split by default."""

import numpy as np
import pandas as pd
import pytest

from glassnet.preprocessing.dataset import Dataset


def make_visits(patient_count=60, visit_count=6, positive_fraction=0.5, seed=0):
    rng = np.random.default_rng(seed)
    patient = np.repeat(np.arange(patient_count), visit_count)
    is_ill = rng.permutation(patient_count) < positive_fraction * patient_count
    return pd.DataFrame(
        {
            "patient_id": [f"P{index:03}" for index in patient],
            "pulse": rng.normal(70, 9, patient_count)[patient] + rng.random(len(patient)),
            "ill": np.where(is_ill, "yes", "no")[patient],
        }
    )


def make_noise(row_count):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(row_count, 3)), columns=list("aby"))


def assert_groups_are_whole(data, groups):
    groups = np.asarray(groups)
    inner_folds = [
        fold
        for train_indices, _ in data.get_outer_splits()
        for fold in data.get_folds(train_indices)
    ]
    for train_indices, validation_indices in [*data.get_outer_splits(), *inner_folds]:
        assert not set(groups[train_indices]) & set(groups[validation_indices])


@pytest.mark.parametrize("name", ["patient_id", "deviceId", "Subject", "patient no."])
@pytest.mark.parametrize("settings", [{}, {"split": "none"}, {"folds": 1}, {"stratify": False}])
def test_a_repeated_identifier_groups_rows_and_is_not_a_feature(prepared, name, settings):
    frame = make_visits().rename(columns={"patient_id": name})
    data = prepared(frame, "ill", **settings)
    assert data.schema.feature_names == ["pulse"]
    assert_groups_are_whole(data, frame[name])


@pytest.mark.parametrize("source", [{"id": "visit"}, {"drop": ["patient_id", "visit"]}])
def test_a_row_id_or_a_drop_does_not_turn_grouping_off(prepared, source):
    frame = make_visits().assign(visit=[f"v{index}" for index in range(360)])
    assert_groups_are_whole(prepared(frame, "ill", source), frame["patient_id"])


@pytest.mark.parametrize("seed", range(8))
def test_inferred_groups_keep_the_class_balance(prepared, tmp_path, seed):
    data = prepared(make_visits(100, 3, 0.2, seed), "ill", seed=seed)
    assert_groups_are_whole(data, data.frame["patient_id"])
    data.save(tmp_path / "prepared")
    assert np.bincount(data.y[data.test_indices]).tolist() == [60, 15]
    for _, validation_indices in Dataset.load(tmp_path / "prepared").get_folds():
        assert np.bincount(data.y[validation_indices]).tolist() == [36, 9]


@pytest.mark.parametrize(
    ("name", "level_count", "row_count"),
    [("store_id", 20, 120), ("store_id", 45, 4500), ("heat_index", 60, 360), ("postcode", 60, 360)],
)
def test_a_category_stays_a_feature(prepared, name, level_count, row_count):
    data = prepared(make_noise(row_count).assign(**{name: np.arange(row_count) % level_count}), "y")
    assert name in data.schema.feature_names
    assert data.schema.split == "random"


def test_an_explicit_setting_overrides_the_inference(prepared):
    frame = make_visits().assign(day=np.arange(360) % 6)
    typed = prepared(frame, "ill", {"types": {"patient_id": "category"}})
    by_time = prepared(frame, "ill", split={"time": "day"})
    assert (typed.schema.split, by_time.schema.split) == ("stratified", "time")
    assert "patient_id" in typed.schema.feature_names
    assert "patient_id" in by_time.schema.feature_names


def test_a_marker_column_sets_the_test_rows_and_the_folds_are_grouped(prepared):
    frame = make_visits().assign(side=["train"] * 300 + ["test"] * 60)
    data = prepared(frame, "ill", split={"column": "side"})
    assert data.test_indices.tolist() == list(range(300, 360))
    assert_groups_are_whole(data, frame["patient_id"])


def test_nested_identifiers_merge_and_crossed_ones_do_not(prepared):
    frame = make_visits(120, 3)
    frame["household_id"] = np.arange(360) // 6
    frame["product_id"] = np.random.default_rng(0).integers(0, 50, 360)
    data = prepared(frame, "ill")
    assert data.schema.feature_names == ["pulse", "product_id"]
    assert_groups_are_whole(data, frame["household_id"])


@pytest.mark.parametrize("seed", range(8))
def test_a_placeholder_identifier_does_not_become_the_test_set(prepared, seed):
    frame = make_visits()
    frame.loc[:179, "patient_id"] = "unknown"
    data = prepared(frame, "pulse", seed=seed)
    assert data.test_indices.min() >= 180
    assert_groups_are_whole(data, frame["patient_id"])


@pytest.mark.parametrize("copied_count", [3, 80])
@pytest.mark.parametrize("source", [{}, {"id": "key"}])
@pytest.mark.parametrize("settings", [{}, {"split": "none"}, {"above": 0.0}, {"folds": 1}])
def test_duplicate_rows_stay_together(prepared, copied_count, source, settings):
    originals = np.concatenate([np.arange(200), np.tile(np.arange(copied_count), 3)])
    frame = make_noise(200).iloc[originals].assign(key=[f"k{i}" for i in range(len(originals))])
    assert_groups_are_whole(prepared(frame, "y", source, **settings), originals)


def test_a_few_duplicates_move_no_other_row(prepared):
    frame = make_noise(200)
    copied = frame.copy()
    copied.iloc[195:] = frame.iloc[:5].to_numpy()
    assert (prepared(frame, "y").is_test == prepared(copied, "y").is_test)[:195].all()


def test_rows_equal_by_chance_are_not_grouped(prepared, sales):
    assert prepared(sales()[["town", "garden"]], "garden").schema.split == "stratified"


def test_a_column_constant_up_to_rounding_is_not_a_feature(prepared):
    frame = make_noise(40).assign(rate=[0.3, 0.1 + 0.2] * 20)
    assert prepared(frame, "y").schema.feature_names == ["a", "b"]
