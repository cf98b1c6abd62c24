"""A regressor's conformal calibration, computed on first use so that `fit` does not pay for it."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np

from glassnet.data.splits import Fold, Splitter
from glassnet.model_selection.calibration import calibrate
from glassnet.model_selection.cross_validate import cross_validate
from glassnet.models.calibration import Calibration
from glassnet.models.fitting import fit_models
from glassnet.models.request import FitRequest
from glassnet.preprocessing.target import Target
from glassnet.utils.arrays import FloatArray
from glassnet.utils.errors import GlassnetError
from glassnet.utils.seeds import derive_seed


class CalibrationUnavailableError(GlassnetError):
    """The training rows are gone, or cannot be cross-validated."""


class LazyCalibration:
    """Holds the training rows until the first `resolve`, and only the calibration afterwards."""

    def __init__(self, source: FitRequest | Calibration | None) -> None:
        if isinstance(source, FitRequest):  # the caller may modify X and y after `fit`
            data = source.data
            source = replace(source, data=replace(data, X=data.X.copy(), y=data.y.copy()))
        self._source = source

    def resolve(self, target: Target) -> Calibration:
        source = self._source
        if source is None:
            raise CalibrationUnavailableError(
                "This regressor was stored without prediction intervals, and without its training "
                "rows. Fit it again, and use save_model, or call predict_interval before pickling."
            )
        if isinstance(source, FitRequest):
            self._source = source = _calibrate_out_of_fold(source, target)
        return source

    def __getstate__(self) -> dict[str, Any]:
        """A pickled model must not disclose training rows."""
        return {"_source": None if isinstance(self._source, FitRequest) else self._source}

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        duplicate = copy(self)
        duplicate._source = self._source  # immutable
        return duplicate


def _calibrate_out_of_fold(request: FitRequest, target: Target) -> Calibration:
    data = request.data

    def fit_predict(folds: list[Fold]) -> Iterator[dict[str, FloatArray]]:
        requests = (replace(request, data=data.select_rows(f[0]), is_fold=True) for f in folds)
        for model, (_, indices) in zip(fit_models(requests, "Calibrating"), folds, strict=True):
            rows = data.select_rows(indices)
            yield {"model": model.predict(rows.X, rows.exposure)}

    result = cross_validate(fit_predict, _make_folds(request), data.y, target.loss)
    rows = data.select_rows(result.row_indices)
    return calibrate(target, rows.y, result.predictions["model"], sample_weight=rows.sample_weight)


def _make_folds(request: FitRequest) -> list[Fold]:
    row_count, group_ids = len(request.data), request.data.group_ids
    splitter = (
        Splitter.create_random(row_count) if group_ids is None else Splitter("group", group_ids)
    )
    try:
        return splitter.make_folds(np.arange(row_count), "auto", derive_seed(request.seed, "folds"))
    except GlassnetError:
        raise CalibrationUnavailableError(
            f"Prediction intervals need cross-validation, but the {row_count:,} training rows hold "
            "too few rows or groups for it. Fit on more."
        ) from None
