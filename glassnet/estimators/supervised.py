"""Fitting and predicting with a `Model`, for the regressors and the classifiers."""

from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, column_or_1d

from glassnet.config.prepare import Scaling
from glassnet.config.train import NetworkSettings
from glassnet.data.columns import format_category, get_column_type
from glassnet.data.fit_data import FitData
from glassnet.data.roles import is_identifier
from glassnet.data.row_values import validate_exposure, validate_groups, validate_sample_weight
from glassnet.estimators.base import TableEstimator
from glassnet.estimators.inputs import to_typed_frame
from glassnet.estimators.intervals import LazyCalibration
from glassnet.models.calibration import Calibration
from glassnet.models.fitting import fit_models
from glassnet.models.model import Model
from glassnet.models.request import FitRequest
from glassnet.preprocessing.preprocessor import Preprocessor
from glassnet.preprocessing.target import Target, build_class_target
from glassnet.utils.arrays import FloatArray
from glassnet.utils.errors import GlassnetError, quote_names
from glassnet.utils.parallel import use_jobs
from glassnet.utils.progress import log


class SupervisedEstimator(TableEstimator):
    model_: Model
    n_jobs: int | None

    def _build_settings(self, columns: list[str]) -> tuple[NetworkSettings, Scaling]:
        """Validate the parameters, as the settings of a network in params.yaml."""
        raise NotImplementedError

    def _adapt_target(self, target: Target) -> Target:
        return target

    def _validate_fit_data(
        self, X: Any, y: Any, y_dtype: Any, sample_weight: Any, groups: Any, exposure: Any = None
    ) -> FitData:
        """Rows of zero weight are dropped here, so they take no part in anything that is fitted."""
        frame = to_typed_frame(self, X, reset=True)
        if y is None:
            raise GlassnetError("fit requires y to be passed, but the target y is None.")
        values = check_array(y, ensure_2d=False, dtype=y_dtype, input_name="y")
        check_consistent_length(frame, values)
        if len(frame) < 2:
            raise GlassnetError("A network cannot be fitted to 1 sample. Pass more rows.")
        weights = validate_sample_weight(sample_weight, len(frame))
        data = FitData(
            frame,
            column_or_1d(values, warn=True),
            group_ids=validate_groups(groups, len(frame)),
            sample_weight=weights,
            exposure=validate_exposure(exposure, len(frame)),
        )
        return data if weights is None else data.select_rows(np.flatnonzero(weights))

    def _fit(self, data: FitData, target: Target) -> FitRequest:
        settings, scaling = self._build_settings(list(data.X.columns))
        preprocessor = Preprocessor.fit(self._drop_identifiers(data.X), scaling)
        target = self._adapt_target(target)
        request = FitRequest(data, target, preprocessor, settings, self._derive_seed())
        with use_jobs(self.n_jobs):
            (model,) = fit_models([request])
        if settings.decay == 0:  # the textbook fit, as `plain` is in a study
            target = replace(model.target, is_non_negative=False)
            model = replace(model, target=target, encoding=replace(model.encoding, trend_clips=[]))
        self.model_ = model
        return request

    def _predict(self, X: Any, exposure: Any = None) -> FloatArray:
        frame = self.as_frame(X)
        with use_jobs(self.n_jobs):
            return self.model_.predict(frame, validate_exposure(exposure, len(frame), True))

    def _drop_identifiers(self, frame: pd.DataFrame) -> pd.DataFrame:
        names = [
            name
            for name, column in frame.items()
            if get_column_type(column) == "category" and is_identifier(column)
        ]
        if identifiers := names[: frame.shape[1] - 1]:
            log.warning(
                f"{type(self).__name__} ignores {quote_names(identifiers)}: nearly every row has a "
                "category of its own, as with an identifier. Leave such columns out of X, or "
                "convert them to numbers or dates."
            )
        return frame.drop(columns=identifiers)


class Regressor(RegressorMixin, SupervisedEstimator):  # type: ignore[misc]
    loss: str
    _calibration: LazyCalibration

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like, or pandas, polars or Arrow frame, of shape (rows, columns)
            Numbers, text, dates and missing values.
        y : array-like of shape (rows,)
            The numeric target.
        sample_weight : array-like of shape (rows,), optional
            Non-negative weights. A row of weight 0 is left out.
        groups : array-like of shape (rows,), optional
            A label per row. Rows of one group are never split between training and validation.
        exposure : array-like of shape (rows,), optional
            Positive amounts, such as years insured, that the target is proportional to.

        Returns
        -------
        self
        """
        data = self._validate_fit_data(X, y, np.float64, sample_weight, groups, exposure)
        request = self._fit(data, Target(_get_target_name(y)).with_loss(self.loss, data.y))
        self._calibration = LazyCalibration(request)
        return self

    def predict(self, X: Any, exposure: ArrayLike | None = None) -> FloatArray:
        """Predict the target.

        Parameters
        ----------
        X : array-like or frame of shape (rows, columns)
            A frame's columns are matched by name.
        exposure : array-like of shape (rows,), optional
            Multiplies the predictions, which are otherwise per unit of exposure.

        Returns
        -------
        ndarray of shape (rows,)
        """
        return self._predict(X, exposure)

    def predict_interval(
        self, X: Any, coverage: float = 0.9, exposure: ArrayLike | None = None
    ) -> FloatArray:
        """Predict conformal intervals. The first call cross-validates on the training rows.

        Parameters
        ----------
        X : array-like or frame of shape (rows, columns)
            A frame's columns are matched by name.
        coverage : float, default=0.9
            The expected fraction of targets that lie inside their interval.
        exposure : array-like of shape (rows,), optional
            Each row's exposure. The default is one unit.

        Returns
        -------
        ndarray of shape (rows, 2)
            The lower and upper bounds.
        """
        if not isinstance(coverage, Real) or not 0 < float(coverage) < 1:
            raise GlassnetError(f"coverage is {coverage!r}. Give a fraction between 0 and 1.")
        predictions = self._predict(X, exposure)
        calibration = self._resolve_calibration()
        residual_count = calibration.residuals.shape[-1]
        if coverage > residual_count / (residual_count + 1):
            log.warning(
                f"coverage is {coverage:g}, but {residual_count:,} out-of-fold residuals support "
                f"at most {residual_count / (residual_count + 1):.4g}. Fit on more rows."
            )
        return np.column_stack(calibration.compute_interval(predictions, coverage))

    def _resolve_calibration(self) -> Calibration:
        with use_jobs(self.n_jobs):
            return self._calibration.resolve(self.model_.target)


class Classifier(ClassifierMixin, SupervisedEstimator):  # type: ignore[misc]
    classes_: NDArray[Any]

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like, or pandas, polars or Arrow frame, of shape (rows, columns)
            Numbers, text, dates and missing values.
        y : array-like of shape (rows,)
            The labels, of two or more classes.
        sample_weight : array-like of shape (rows,), optional
            Non-negative weights. A row of weight 0 is left out.
        groups : array-like of shape (rows,), optional
            A label per row. Rows of one group are never split between training and validation.

        Returns
        -------
        self
        """
        data = self._validate_fit_data(X, y, None, sample_weight, groups)
        check_classification_targets(data.y)
        self.classes_, codes = np.unique(data.y, return_inverse=True)
        names = [format_category(label) for label in self.classes_]
        target = build_class_target(pd.Series(data.y, name=_get_target_name(y)), classes=names)
        self._fit(replace(data, y=codes), target)
        return self

    def predict_proba(self, X: Any) -> FloatArray:
        """Predict each class's probability.

        Parameters
        ----------
        X : array-like or frame of shape (rows, columns)
            A frame's columns are matched by name.

        Returns
        -------
        ndarray of shape (rows, classes), in the order of `classes_`
        """
        return self._predict(X)

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the most probable class.

        Parameters
        ----------
        X : array-like or frame of shape (rows, columns)
            A frame's columns are matched by name.

        Returns
        -------
        ndarray of shape (rows,)
        """
        codes = self.predict_proba(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[codes]
        return labels


def _get_target_name(y: Any) -> str:
    return str(getattr(y, "name", None) or "y")
