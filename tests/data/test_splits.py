import numpy as np
import pandas as pd
import pytest

from glassnet import GlassnetError


def test_a_random_split_has_the_requested_size_and_follows_the_seed(prepared, sales):
    first, again, other = (prepared(sales(), "price", seed=s, test_size=0.3) for s in (1, 1, 2))
    assert len(first.test_indices) == 60
    assert list(first.test_indices) == list(again.test_indices) != list(other.test_indices)


@pytest.mark.parametrize("seed", range(10))
def test_each_class_gives_its_fraction_and_keeps_a_training_row(prepared, seed):
    rng = np.random.default_rng(seed)
    sizes = [1, 2, *rng.integers(8, 80, 3)]
    labels = rng.permutation(np.repeat(list("abcde"), sizes))
    data = prepared(pd.DataFrame({"x": rng.random(len(labels)), "y": labels}), "y", seed=seed)
    assert (
        np.abs(np.bincount(data.y[data.test_indices], minlength=5) - np.array(sizes) / 4).max() < 1
    )
    assert set(data.y[data.train_indices]) == set(range(5))


def test_new_rows_move_no_id_to_the_other_side(prepared, sales):
    frame = sales(300).assign(house=[f"h{k}" for k in range(300)])
    early = prepared(frame[:200], "price", {"id": "house"})
    later = prepared(frame[::-1], "price", {"id": "house"})
    assert list(later.is_test[::-1][:200]) == list(early.is_test)
    assert 50 < len(later.test_indices) < 100


@pytest.mark.parametrize("seed", range(12))
def test_a_split_by_id_keeps_rare_classes_in_training(prepared, sales, seed):
    frame = sales(40).assign(house=range(100, 140), kind=["rare"] + ["a", "b", "c"] * 13)
    assert not prepared(frame, "kind", {"id": "house"}, seed).is_test[0]


@pytest.mark.parametrize(
    ("data", "settings"), [({}, {"split": {"group": "house"}}), ({"id": "house"}, {})]
)
def test_one_house_stays_on_one_side_of_the_split_and_of_every_fold(
    prepared, sales, data, settings
):
    house = np.random.default_rng(0).integers(0, 40, 200)
    actual = prepared(sales().assign(house=house), "price", data, **settings)
    for train_indices, validation_indices in [*actual.get_outer_splits(), *actual.get_folds()]:
        assert not set(house[train_indices]) & set(house[validation_indices])
    assert "house" not in actual.schema.feature_names


def test_a_time_split_and_its_folds_are_chronological(prepared, sales):
    data = prepared(sales(), "price", split={"time": "sold"})
    for train_indices, validation_indices in [*data.get_outer_splits(), *data.get_folds()]:
        assert (
            data.frame["sold"][train_indices].max() < data.frame["sold"][validation_indices].min()
        )


def test_a_marker_column_decides_and_is_not_a_feature(prepared, sales):
    frame = sales(20).assign(side=["train", "Train ", "TEST", "train"] * 5)
    data = prepared(frame, "price", split={"column": "side"})
    assert list(data.test_indices) == [2, 6, 10, 14, 18]
    assert "side" not in data.schema.feature_names
    frame.loc[3, "side"] = "valid"
    with pytest.raises(GlassnetError, match='"valid" on line 5'):
        prepared(frame, "price", split={"column": "side"})


def test_folds_score_each_training_row_once_and_no_test_row(prepared, sales):
    data = prepared(sales(), "price")
    assert sorted(
        np.concatenate([validation_indices for _, validation_indices in data.get_folds()])
    ) == list(data.train_indices)
    assert all(
        sorted([*train_indices, *validation_indices]) == list(data.train_indices)
        for train_indices, validation_indices in data.get_folds()
    )


def test_with_no_split_every_row_is_tested_once_per_repeat(prepared, sales):
    data = prepared(sales(80), "price", split="none")
    assert len(data.train_indices) == 80
    assert set(
        np.bincount(
            np.concatenate(
                [validation_indices for _, validation_indices in data.get_outer_splits()]
            )
        )
    ) == {3}


def test_targets_that_are_empty_in_different_rows_share_a_split(prepared, sales):
    frame = sales()
    frame.loc[::7, "price"], frame.loc[::5, "area"] = np.nan, np.nan
    price, area = (prepared(frame, target, stratify=False) for target in ("price", "area"))
    both = set(price.line_numbers) & set(area.line_numbers)
    assert (
        set(price.line_numbers[price.test_indices]) & both
        == set(area.line_numbers[area.test_indices]) & both
    )


def test_stratify_does_not_change_a_split_by_id(prepared, sales):
    frame = sales().assign(house=[f"h{index}" for index in range(200)])
    stratified = prepared(frame, "town", {"id": "house"})
    unstratified = prepared(frame, "town", {"id": "house"}, stratify=False)
    assert list(stratified.test_indices) == list(unstratified.test_indices)
