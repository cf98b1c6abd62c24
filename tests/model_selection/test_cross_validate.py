import numpy as np
import pytest

from glassnet.losses import BinaryCrossEntropy, SquaredError
from glassnet.model_selection.cross_validate import cross_validate

Y = np.array([1.0, 2.0, 4.0, 9.0])
LEAVE_ONE_OUT = [(np.delete(np.arange(4), index), np.array([index])) for index in (2, 0, 3, 1)]


def test_leave_one_out_error_of_the_mean_matches_its_closed_form():
    def fit_predict(folds):
        return [{"mean": Y[train].mean(keepdims=True), "zero": np.zeros(1)} for train, _ in folds]

    result = cross_validate(fit_predict, LEAVE_ONE_OUT, Y, SquaredError())
    assert result.row_indices.tolist() == [2, 0, 3, 1]
    assert result.compute_error("mean") == pytest.approx(Y.std() * 4 / 3)
    assert result.compute_row_errors("zero").tolist() == [16, 1, 81, 4]


def test_fitted_target_comes_from_each_folds_training_rows():
    result = cross_validate(
        lambda folds: [{"constant": np.array([[0.8, 0.2]])} for _ in folds],
        LEAVE_ONE_OUT,
        lambda train: (np.median(Y[train]) < Y).astype(int),
        BinaryCrossEntropy(),
    )
    assert result.y.tolist() == [1, 0, 1, 0]
    assert result.compute_error("constant") == pytest.approx(-np.log(0.8 * 0.2) / 2)
