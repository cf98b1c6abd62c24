"""Explain naive Bayes predictions. The score is a sum, so each feature's term is exact."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassnet.data.columns import UNSEEN
from glassnet.models.naive_bayes.likelihoods import CategoricalLikelihood, GaussianLikelihood
from glassnet.models.naive_bayes.model import BayesModel
from glassnet.utils.arrays import BoolArray, FloatArray

MAX_DISCRETE_VALUES = 10
CURVE_POINTS = 120


@dataclass(frozen=True)
class Posterior:
    """One row's calculation, in natural logarithms."""

    priors: FloatArray  # [classes]
    terms: FloatArray  # [features][classes]

    @property
    def products(self) -> FloatArray:
        products: FloatArray = self.priors + self.terms.sum(axis=0)
        return products

    @property
    def log_probabilities(self) -> FloatArray:
        log_probabilities: FloatArray = self.products - np.logaddexp.reduce(self.products)
        return log_probabilities

    @property
    def ranking(self) -> list[int]:
        """The class codes, by descending probability."""
        return [int(code) for code in np.argsort(-self.products, kind="stable")]

    @property
    def evidence(self) -> FloatArray:
        """Each feature's log odds for the predicted class against the runner-up."""
        first, second = self.ranking[:2]
        return self.terms[:, first] - self.terms[:, second]

    @property
    def prior_evidence(self) -> float:
        first, second = self.ranking[:2]
        return float(self.priors[first] - self.priors[second])


def compute_posteriors(model: BayesModel, frame: pd.DataFrame) -> list[Posterior]:
    return [
        Posterior(np.log(model.priors), terms) for terms in model.compute_log_likelihoods(frame)
    ]


def compute_separation(likelihood: GaussianLikelihood, priors: FloatArray) -> float:
    """Return the ratio of between-class to within-class variance."""
    if not likelihood.span:
        return 0.0
    mean, sd = likelihood.mean / likelihood.span, likelihood.sd / likelihood.span
    return float(priors @ (mean - priors @ mean) ** 2 / (priors @ sd**2))


def compute_density_curves(likelihood: GaussianLikelihood) -> tuple[FloatArray, FloatArray]:
    """Return a grid [points], and each class's density on it [classes][points]."""
    low, high = (
        (likelihood.mean - 3.2 * likelihood.sd).min(),
        (likelihood.mean + 3.2 * likelihood.sd).max(),
    )
    # Include the means, or a narrow peak could fall between two grid points.
    points = np.union1d(np.linspace(low, high, CURVE_POINTS), likelihood.mean)
    return points, np.exp(likelihood.compute_log_likelihood(points))


def count_discrete_values(column: pd.Series) -> int:
    """Return the number of distinct values of a low-cardinality integer column, otherwise 0."""
    if column.iloc[:1000].nunique() > MAX_DISCRETE_VALUES:
        return 0
    values = column.dropna().unique()
    is_low_cardinality = 2 <= len(values) <= min(MAX_DISCRETE_VALUES, column.count() / 3)
    return len(values) if is_low_cardinality and not (values % 1).any() else 0


def find_unseen_categories(model: BayesModel, frame: pd.DataFrame) -> dict[str, BoolArray]:
    """Return, by column, a mask of the rows whose category did not occur in training."""
    likelihoods = (each for each in model.likelihoods if isinstance(each, CategoricalLikelihood))
    return {each.column: each.encode(frame[each.column]) == UNSEEN for each in likelihoods}
