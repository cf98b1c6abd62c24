"""`NaiveBayes`: the bayes stage's model, for scikit-learn."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    column_or_1d,
)

from glassnet.config.bayes import BayesFitSettings
from glassnet.config.params import validate
from glassnet.data.columns import format_category
from glassnet.data.row_values import validate_sample_weight
from glassnet.estimators.base import TableEstimator
from glassnet.estimators.inputs import to_typed_frame
from glassnet.models.naive_bayes.evidence import compute_posteriors
from glassnet.models.naive_bayes.likelihoods import CategoricalLikelihood
from glassnet.models.naive_bayes.model import BayesModel, fit_bayes
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.errors import GlassnetError, find_column


class NaiveBayes(ClassifierMixin, TableEstimator):  # type: ignore[misc]
    """Naive Bayes for tables of categorical, numeric and date columns.

    Text, category and boolean columns get categorical likelihoods; numbers and dates get Gaussian
    ones. Missing values and unseen categories are skipped. See docs/bayes.md.

    Parameters
    ----------
    laplace : float, default=0
        Additive smoothing of the category counts.
    priors : {"training", "equal"}, mapping or sequence of float, default="training"
        Class priors, or positive weights by label or in the order of `classes_`.
    categories : sequence of str or int, default=()
        Names or indices of numeric columns to treat as categorical.
    sd_floor : float or "auto", default="auto"
        The minimum standard deviation, as a fraction of each column's range.

    Attributes
    ----------
    classes_, class_count_, class_prior_ : ndarray of shape (n_classes,)
        The sorted labels, their (weighted) training row counts and their priors.
    tables_ : dict of str to DataFrame
        Each column's likelihood parameters.
    model_ : BayesModel
        The fitted model.
    """

    def __init__(
        self,
        laplace: float = 0.0,
        *,
        priors: str | Mapping[Any, float] | Sequence[float] | None = "training",
        categories: Sequence[str | int] = (),
        sd_floor: float | str = "auto",
    ) -> None:
        self.laplace = laplace
        self.priors = priors
        self.categories = categories
        self.sd_floor = sd_floor

    def fit(
        self, X: ArrayLike | pd.DataFrame, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like, or pandas, polars or Arrow frame, of shape (rows, columns)
            Numbers, text, dates and missing values.
        y : array-like of shape (rows,)
            The labels.
        sample_weight : array-like of shape (rows,), optional
            Non-negative weights. A row of weight 3 counts as three rows, and one of weight 0 is
            left out.

        Returns
        -------
        self
        """
        frame = to_typed_frame(self, X, reset=True, categories=self._list_categories())
        self.classes_, codes = _read_labels(y)
        check_consistent_length(frame, codes)
        weights = validate_sample_weight(sample_weight, len(frame))
        if weights is not None and not weights.all():
            indices = np.flatnonzero(weights)
            frame, weights = frame.iloc[indices], weights[indices]
            present_codes, codes = np.unique(codes[indices], return_inverse=True)
            self.classes_ = self.classes_[present_codes]
        names = [format_category(label) for label in self.classes_.tolist()]
        settings = self._build_settings(list(frame.columns), names)
        self._store_fit(
            fit_bayes(frame, codes, names, settings, weights, keep_unused_categories=True)
        )
        return self

    def _store_fit(self, model: BayesModel) -> None:
        self.model_, self.class_count_, self.class_prior_ = model, model.class_counts, model.priors

    def predict(self, X: ArrayLike | pd.DataFrame) -> NDArray[Any]:
        """Return each row's most probable label."""
        class_codes = self._compute_scores(X).argmax(axis=0)
        labels: NDArray[Any] = self.classes_[class_codes]
        return labels

    def predict_proba(self, X: ArrayLike | pd.DataFrame) -> FloatArray:
        """Return probabilities of shape (n_samples, n_classes)."""
        frame = self.as_frame(X)
        return self.model_.predict(frame)

    def predict_log_proba(self, X: ArrayLike | pd.DataFrame) -> FloatArray:
        """Return log probabilities of shape (n_samples, n_classes), without underflow."""
        scores = self._compute_scores(X)
        scores -= np.log(np.exp(scores).sum(axis=0))
        return scores.T

    def evidence(self, X: ArrayLike | pd.DataFrame) -> pd.DataFrame:
        """Return each feature's log odds for each row's predicted class against the runner-up."""
        frame = self.as_frame(X)
        if len(self.classes_) < 2:
            raise GlassnetError("evidence needs two classes, but y had one. Fit on more classes.")
        log_odds = [posterior.evidence for posterior in compute_posteriors(self.model_, frame)]
        return pd.DataFrame(log_odds, index=frame.index, columns=self.model_.columns)

    @property
    def tables_(self) -> dict[str, pd.DataFrame]:
        """By column, with a row for each class: P(category | class), or the mean and sd."""
        return {
            each.column: pd.DataFrame(each.probabilities, self.classes_, each.categories)
            if isinstance(each, CategoricalLikelihood)
            else pd.DataFrame({"mean": each.mean, "sd": each.sd}, self.classes_)
            for each in self.model_.likelihoods
        }

    def _compute_scores(self, X: ArrayLike | pd.DataFrame) -> FloatArray:
        frame = self.as_frame(X)
        return self.model_.compute_scores(self.model_.encode(frame))

    def _list_categories(self) -> list[str | int]:
        return [self.categories] if isinstance(self.categories, str) else list(self.categories)

    def _build_settings(self, columns: list[str], classes: list[str]) -> BayesFitSettings:
        raw_params = self._get_plain_params()
        priors: Any = "training" if self.priors is None else self.priors
        if not isinstance(priors, str):
            if not hasattr(priors, "items"):
                if np.shape(priors) != (len(classes),):
                    raise GlassnetError(
                        f"priors should hold {len(classes)} weights, one per class."
                    )
                priors = dict(zip(classes, priors, strict=True))
            priors = {format_category(label): float(weight) for label, weight in priors.items()}
        categories = [
            columns[name]
            if not isinstance(name, str) and name in range(len(columns))
            else find_column(str(name), columns, "categories")
            for name in self._list_categories()
        ]
        raw_params |= {"priors": priors, "categories": categories}
        return validate(BayesFitSettings, raw_params, "NaiveBayes")


def _read_labels(y: Any) -> tuple[NDArray[Any], IntArray]:
    """Return the sorted labels, and each row's index among them. Only the distinct labels are
    sorted and checked, which is many times faster on a long text column."""
    if y is None:
        raise GlassnetError("fit requires y to be passed, but the target y is None.")
    codes, unique_labels = pd.factorize(
        y if isinstance(y, pd.Series) else column_or_1d(y, warn=True)
    )
    if (codes < 0).any():
        raise GlassnetError(
            f"Input y contains NaN: row {codes.argmin()} has no class. Leave such rows out."
        )
    labels = check_array(np.asarray(unique_labels), ensure_2d=False, dtype=None, input_name="y")
    if labels.dtype.kind not in "biuU":
        # Repeated, or scikit-learn warns that all-distinct labels may be continuous.
        check_classification_targets(np.tile(labels, 2))
    classes, order = np.unique(labels, return_inverse=True)
    return classes, order[codes]
