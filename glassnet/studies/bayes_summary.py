"""Everything that the naive Bayes section reports: scores, likelihoods and example posteriors."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassnet.config.bayes import BayesSettings
from glassnet.data.columns import get_column_type
from glassnet.models.naive_bayes.evidence import (
    Posterior,
    compute_density_curves,
    compute_posteriors,
    compute_separation,
    count_discrete_values,
)
from glassnet.models.naive_bayes.likelihoods import GaussianLikelihood, Likelihood
from glassnet.preprocessing.dataset import Dataset
from glassnet.studies.bayes import BayesComparison, compare_feature_sets, select_example_rows
from glassnet.utils.arrays import FloatArray, IntArray

MAX_DENSITY_CURVES = 6


@dataclass(frozen=True)
class ColumnSummary:
    likelihood: Likelihood
    missing_count: int
    unseen_count: int
    discrete_value_count: int  # nonzero if a Gaussian models a low-cardinality integer column
    is_forced_category: bool  # numeric in the dataset, and listed in `bayes.categories`


@dataclass(frozen=True)
class ExampleRows:
    indices: IntArray
    features: pd.DataFrame
    actual: list[str]  # class names
    posteriors: list[Posterior]  # the best set's, for each row
    first_posteriors: dict[str, Posterior]  # by feature set, for the first row


@dataclass(frozen=True)
class BayesSummary:
    comparison: BayesComparison
    columns: list[ColumnSummary]  # of all feature sets
    is_image: bool  # the best set is exactly the pixels, all with Gaussian likelihoods
    # By column, the grid and the class densities; by descending class separation.
    density_curves: dict[str, tuple[FloatArray, FloatArray]]
    examples: ExampleRows


def evaluate_bayes(dataset: Dataset, settings: BayesSettings) -> BayesSummary:
    example_indices = select_example_rows(dataset, settings.rows)
    comparison = compare_feature_sets(dataset, settings)
    best = comparison.models[comparison.best]
    # Only a column's sd floor can differ between sets, and the best set's takes precedence.
    models = [*comparison.models.values(), best]
    likelihoods = {each.column: each for model in models for each in model.likelihoods}.values()
    is_image = (
        dataset.schema.image_shape is not None
        and best.columns == dataset.schema.feature_names
        and all(isinstance(each, GaussianLikelihood) for each in best.likelihoods)
    )
    gaussians = [each for each in likelihoods if isinstance(each, GaussianLikelihood) and each.span]
    plotted = [] if is_image else gaussians
    plotted.sort(key=lambda each: -compute_separation(each, best.priors))
    return BayesSummary(
        comparison,
        [_summarize_column(dataset, comparison, each) for each in likelihoods],
        is_image,
        {each.column: compute_density_curves(each) for each in plotted[:MAX_DENSITY_CURVES]},
        _explain_rows(dataset, comparison, example_indices),
    )


def _summarize_column(
    dataset: Dataset, comparison: BayesComparison, likelihood: Likelihood
) -> ColumnSummary:
    column, discrete_value_count = dataset.frame[likelihood.column], 0
    is_varying = isinstance(likelihood, GaussianLikelihood) and likelihood.span
    if is_varying and likelihood.kind == "number" and not dataset.schema.image_shape:
        discrete_value_count = count_discrete_values(column.iloc[dataset.train_indices])
    return ColumnSummary(
        likelihood,
        int(np.count_nonzero(column.isna())),
        comparison.unseen_counts[likelihood.column],
        discrete_value_count,
        likelihood.kind == "category" and get_column_type(column) != "category",
    )


def _explain_rows(dataset: Dataset, comparison: BayesComparison, indices: IntArray) -> ExampleRows:
    features, target, models = dataset.get_features(indices), comparison.target, comparison.models
    class_codes = target.read(dataset.frame[target.column].iloc[indices])
    return ExampleRows(
        indices,
        features,
        target.get_class_names(class_codes.astype(np.int64)),
        compute_posteriors(models[comparison.best], features),
        {name: compute_posteriors(model, features.iloc[:1])[0] for name, model in models.items()},
    )
