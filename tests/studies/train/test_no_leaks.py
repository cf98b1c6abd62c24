"""Nothing fitted or chosen may depend on test rows, on column order, or on other networks."""

import numpy as np
import pandas as pd
import pytest

BY_MARK = {"split": {"column": "side"}}


def add_split_column(frame):
    postcode = np.random.default_rng(9).integers(0, 50, len(frame)).astype(str)
    return frame.assign(side=np.where(frame.index % 4, "train", "test"), postcode=postcode)


def save_and_read(training, directory):
    training.save(directory, {})
    return {path.name: path.read_bytes() for path in directory.glob("network-*")}


@pytest.mark.parametrize(
    ("target", "settings"),
    [("price", {"log_target": True}), ("price", {"above": "mean"}), ("town", {})],
)
def test_changing_test_rows_changes_nothing_fitted(
    prepared, sales, train_networks, tmp_path, target, settings
):
    frame = add_split_column(sales())
    other = add_split_column(sales(seed=1)).assign(postcode="new", noise=np.nan)
    other[["area", "price"]] *= 100
    changed = frame.where(frame["side"] == "train", other)
    first, second = (prepared(rows, target, **BY_MARK, **settings) for rows in (frame, changed))
    assert first.schema == second.schema
    before, after = train_networks(first), train_networks(second)
    assert before.best == after.best
    assert save_and_read(before, tmp_path / "a") == save_and_read(after, tmp_path / "b") != {}
    assert not np.allclose(
        before.outer_splits[0].predicted["small"], after.outer_splits[0].predicted["small"]
    )


def test_column_order_and_other_networks_change_no_result(prepared, sales, train_networks):
    frame, small = add_split_column(sales()), {"hidden": [3], "members": 2}
    alone = train_networks(prepared(frame, "price"), small=small)
    beside = train_networks(
        prepared(frame.iloc[:, ::-1], "price"), first={"hidden": [2]}, small=small
    )
    assert (alone.out_of_fold["small"] == beside.out_of_fold["small"]).all()
    assert (
        alone.outer_splits[0].predicted["small"] == beside.outer_splits[0].predicted["small"]
    ).all()


@pytest.mark.parametrize("target", ["price", "garden"])
def test_a_shuffled_target_scores_at_chance_even_with_hundreds_of_levels(
    prepared, sales, train_networks, target
):
    rng, frame = np.random.default_rng(0), sales(900)
    frame["postcode"] = rng.integers(0, 300, 900).astype(str)
    frame[target] = pd.Series(rng.permutation(frame[target]))
    data = prepared(frame, target)
    cv = train_networks(data).get_cv_result(data)
    chance_error = np.log(2) if data.target.classes else cv.y.std()
    for name in cv.predictions:
        assert cv.compute_error(name) == pytest.approx(chance_error, rel=0.03)


def test_with_no_split_a_row_is_scored_by_models_that_never_saw_it(prepared, sales, train_networks):
    frame, linear = sales(40), {"hidden": []}
    changed = frame.assign(price=frame["price"].mask(frame.index == 0, 1e4))
    before, after = (
        train_networks(prepared(f, "price", split="none"), n=linear) for f in (frame, changed)
    )
    for first, second in zip(before.outer_splits, after.outer_splits, strict=True):
        is_same = (first.predicted["n"] == second.predicted["n"]).all()
        assert is_same == (0 in first.test_indices)
