"""Error and coverage by slice."""

import numpy as np
import pandas as pd
import pytest

from glassnet.losses import SquaredError
from glassnet.studies.evaluate.holdout import HoldoutPredictions
from glassnet.studies.evaluate.slices import compute_slice_scores


def build_holdout(errors, weights=1.0):
    y_true, indices, ones = np.zeros(len(errors)), np.arange(len(errors)), np.ones(len(errors))
    return HoldoutPredictions(
        SquaredError(),
        indices,
        indices * 0 + 1,
        y_true,
        errors,
        errors,
        errors - 2,
        errors + 2,
        weights * ones,
        ones,
    )


def test_slices_give_each_levels_error_and_coverage_worst_first():
    values = pd.Series(["a", "a", "b", None, "b"], dtype="category")
    table = compute_slice_scores(values, build_holdout(np.array([1.0, -1, 1, 3, 7])))
    assert table.to_dict("list") == {
        "part": ["b", "(missing)", "a"],
        "rows": [2, 1, 2],
        "RMSE": [5, 3, 1],
        "mean error": [4, 3, 0],
        "coverage": [0.5, 0, 1],
    }


def test_slice_scores_are_weighted():
    values, errors = pd.Series(["a", "a"], dtype="category"), np.array([1.0, 5])
    table = compute_slice_scores(values, build_holdout(errors, np.array([2, 1])))
    assert table.iloc[0, 1:].tolist() == pytest.approx([2, 3, 7 / 3, 2 / 3])


@pytest.mark.parametrize(
    ("values", "parts"),
    [
        (np.arange(100.0), ["0 to 19", "20 to 39", "40 to 59", "60 to 79", "80 to 99"]),
        (np.arange(10.0), ["0 to 1", "2 to 3", "4 to 5", "6 to 7", "8 to 9"]),
        (np.arange(100.0) % 7, list("0123456")),
        (np.full(4, np.nan), ["(missing)"]),
        (pd.to_datetime(["2020-01-03", None]), ["2020-01-03", "(missing)"]),
    ],
)
def test_numbers_and_dates_are_sliced_into_fifths_unless_they_are_few(values, parts):
    table = compute_slice_scores(pd.Series(values), build_holdout(np.ones(len(values))))
    assert list(table["part"]) == parts
    assert table["rows"].sum() == len(values)
