"""Everything that the dimension reduction section reports."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassnet.config.reduce import ReduceSettings
from glassnet.models.reducers.pca import Components
from glassnet.preprocessing.dataset import Dataset
from glassnet.studies.reduce import views
from glassnet.studies.reduce.comparison import ReducerComparison, compare_reducers
from glassnet.utils.arrays import IntArray

MAX_COMPONENTS = 8


@dataclass(frozen=True)
class ComponentSummary:
    explained_variance: pd.DataFrame
    loadings: pd.DataFrame  # [features][components] or, for images, [components][pixels]
    feature_order: IntArray  # by descending variance that these components explain


@dataclass(frozen=True)
class ReductionSummary:
    comparison: ReducerComparison
    embedding_map: pd.DataFrame
    reconstruction: pd.DataFrame  # example images or, for other data, each column's error
    dead_units: dict[str, views.DeadUnits]  # by reducer, on the training rows
    components: ComponentSummary | None  # if PCA was fitted


def evaluate_reducers(dataset: Dataset, settings: ReduceSettings, seed: int) -> ReductionSummary:
    comparison = compare_reducers(dataset, settings, seed)
    pixel_indices, components = comparison.pixel_indices, comparison.fitted.components
    dead_units = {
        reducer.name: views.count_dead_units(
            reducer, comparison.embeddings[reducer.name].to_numpy()[dataset.train_indices]
        )
        for reducer in comparison.fitted.reducers
    }
    return ReductionSummary(
        comparison,
        views.build_embedding_map(dataset, comparison, seed),
        views.compute_column_errors(dataset, comparison, seed)
        if pixel_indices is None
        else views.reconstruct_images(dataset, comparison, pixel_indices),
        dead_units,
        _summarize_components(components, pixel_indices) if components else None,
    )


def _summarize_components(
    components: Components, pixel_indices: IntArray | None
) -> ComponentSummary:
    ratios, loadings = components.variance_ratios, components.loadings[:MAX_COMPONENTS]
    explained_variance = pd.DataFrame(
        {"component": np.arange(len(ratios)) + 1, "share": ratios, "cumulative": ratios.cumsum()}
    )
    names = [f"PC{number + 1}" for number in range(len(loadings))]
    if pixel_indices is None:
        table = pd.DataFrame(loadings.T.round(4) + 0.0, columns=names)
    else:
        table = views.build_pixel_table(loadings[:, pixel_indices.ravel()])
        table.insert(0, "component", names)
    feature_order = np.argsort(-ratios[: len(loadings)] @ np.square(loadings), kind="stable")
    return ComponentSummary(explained_variance.round(6), table, feature_order)
