"""`AdditiveRegressor` and `AdditiveClassifier`: models that can be read in full."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from glassnet.config.params import validate
from glassnet.config.prepare import Scaling
from glassnet.config.train import NetworkSettings
from glassnet.estimators.base import RandomState
from glassnet.estimators.supervised import Classifier, Regressor, SupervisedEstimator
from glassnet.models.additive.model import AdditiveModel
from glassnet.preprocessing.target import Target
from glassnet.utils.arrays import FloatArray
from glassnet.utils.errors import GlassnetError

type Interactions = str | int | Sequence[Sequence[str | int]]
type MonotonicConstraints = Mapping[Any, int] | Sequence[int] | None

DIRECTIONS = {1: "increasing", -1: "decreasing"}


class _AdditiveEstimator(SupervisedEstimator):
    model_: AdditiveModel
    interactions: Interactions
    monotonic_cst: MonotonicConstraints

    @property
    def intercept_(self) -> float | FloatArray:
        """The link-scale prediction before any term; one per class beyond two classes."""
        intercept = self.model_.terms.intercept
        return float(intercept[0]) if len(intercept) == 1 else intercept

    @property
    def term_importances_(self) -> pd.Series:
        """Each term's mean absolute value on the training rows, largest first."""
        importances = [term.importance for term in self.model_.terms.terms]
        series = pd.Series(importances, self.model_.term_names, name="importance")
        return series.sort_values(ascending=False, kind="stable")

    def predict_terms(self, X: Any) -> pd.DataFrame:
        """Evaluate each term on the link scale. A row's values and `intercept_` sum to its output.

        Parameters
        ----------
        X : array-like or frame of shape (rows, columns)
            A frame's columns are matched by name.

        Returns
        -------
        DataFrame with a column per term
            A main effect has its column's name, and a pair is named "a × b". With more than two
            classes, the column labels are (term, class).
        """
        frame, model = self.as_frame(X), self.model_
        values, labels = model.predict_terms(frame), pd.Index(model.term_names)
        if values.shape[1] > 1:
            labels = pd.MultiIndex.from_product([labels, self.classes_], names=["term", "class"])
        return pd.DataFrame(values.reshape(len(labels), len(frame)).T, frame.index, labels)

    def get_term_table(self, name: str | Sequence[str]) -> pd.DataFrame:
        """Return one term as a table, from which its value for any row can be recomputed.

        A number's effect is linear between its knots and constant beyond them.

        Parameters
        ----------
        name : str or pair of str
            A column of `predict_terms`, or the two columns of a pair.

        Returns
        -------
        DataFrame
            The knot or category of each input (empty for a missing value), `class` beyond two
            classes, `effect`, `standard_error`, the 95% band `lower` and `upper`, and the training
            `weight`. A date is a decimal year, repeated as text in a last column.
            `glassnet.figures.draw_terms(estimator, name)` draws the term.
        """
        check_is_fitted(self)
        return self.model_.build_term_table(self.model_.find_term(name))

    def _build_settings(self, columns: list[str]) -> tuple[NetworkSettings, Scaling]:
        def get_name(column: Any) -> str:
            is_index = isinstance(column, Integral) and 0 <= int(column) < len(columns)
            return columns[int(column)] if is_index else str(column)

        interactions = self._get_plain_params()["interactions"]
        if isinstance(interactions, list):
            interactions = [
                list(map(get_name, pair)) if isinstance(pair, list) else pair
                for pair in interactions
            ]
        monotonic = {
            get_name(column): DIRECTIONS[sign]
            for column, sign in self._get_constraints(len(columns)).items()
            if sign
        }
        fields = {"additive": True, "interactions": interactions, "monotonic": monotonic}
        return validate(NetworkSettings, fields, type(self).__name__), "standard"

    def _get_constraints(self, column_count: int) -> Mapping[Any, int]:
        constraints = {} if self.monotonic_cst is None else self.monotonic_cst
        if not isinstance(constraints, Mapping):
            if len(constraints) != column_count:
                raise GlassnetError(
                    f"monotonic_cst has {len(constraints)} values, but X has {column_count} "
                    "columns. Give one per column, or a dict by column name."
                )
            constraints = dict(enumerate(constraints))
        for column, sign in constraints.items():
            if sign not in (-1, 0, 1):
                raise GlassnetError(f"monotonic_cst[{column!r}] is {sign!r}. Use 1, -1 or 0.")
        return constraints


class AdditiveRegressor(Regressor, _AdditiveEstimator):
    """A generalized additive model with pairwise interactions, for a numeric target.

    Parameters
    ----------
    interactions : "auto", int or list of column pairs, default="auto"
        The pairwise terms: those that the data support, at most a given number, or named ones.
    monotonic_cst : dict, array-like or None, default=None
        1 (increasing) or -1 (decreasing) by column name or index. It holds in every row.
    loss : {"squared_error", "poisson", "gamma", "tweedie"}, default="squared_error"
        The last three have a log link, so that terms multiply.
    random_state : int, RandomState or None, default=0
        The seed of the samples behind the confidence bands.
    n_jobs : int or None, default=None
        The maximum number of workers; None uses every core. It changes no result.

    Attributes
    ----------
    intercept_ : float
        The prediction on the link scale before any term.
    term_importances_ : Series
        Each term's mean absolute value on the training rows.
    model_ : AdditiveModel
        The fitted model.
    """

    def __init__(
        self,
        interactions: Interactions = "auto",
        monotonic_cst: MonotonicConstraints = None,
        loss: str = "squared_error",
        random_state: RandomState = 0,
        *,
        n_jobs: int | None = None,
    ) -> None:
        self.interactions = interactions
        self.monotonic_cst = monotonic_cst
        self.loss = loss
        self.random_state = random_state
        self.n_jobs = n_jobs


class AdditiveClassifier(Classifier, _AdditiveEstimator):
    """A generalized additive model with pairwise interactions, for two or more classes.

    The parameters are those of `AdditiveRegressor`, without `loss`. With two classes, terms and
    `monotonic_cst` refer to the log-odds of `classes_[1]`.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The sorted labels.
    intercept_ : float, or ndarray of shape (classes,) beyond two classes
        The prediction on the link scale before any term.
    term_importances_ : Series
        Each term's mean absolute value on the training rows.
    model_ : AdditiveModel
        The fitted model.
    """

    def __init__(
        self,
        interactions: Interactions = "auto",
        monotonic_cst: MonotonicConstraints = None,
        random_state: RandomState = 0,
        *,
        n_jobs: int | None = None,
    ) -> None:
        self.interactions = interactions
        self.monotonic_cst = monotonic_cst
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _adapt_target(self, target: Target) -> Target:
        return target if target.positive is None else replace(target, positive=1)
