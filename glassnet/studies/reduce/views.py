"""Diagnostics of fitted reducers: dead units, a 2-D embedding and reconstructions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassnet.models.reducers.pca import fit_components
from glassnet.models.reducers.reducer import Reducer
from glassnet.preprocessing.dataset import Dataset
from glassnet.preprocessing.decoding import unscale_features
from glassnet.studies.reduce.comparison import ReducerComparison
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.seeds import sample_rows

MAX_POINTS = 1_500
MAX_ERROR_ROWS = 5_000
IMAGE_COUNT = 10
TOLERANCE = 0.01


@dataclass(frozen=True)
class DeadUnits:
    """The number of embedding units that carry almost no information."""

    saturated: int  # RBM units near 0, or near 1, for almost every row
    constant: int  # other units with almost no variance


def count_dead_units(reducer: Reducer, embedding: FloatArray) -> DeadUnits:
    sd = embedding.std(axis=0, dtype=float)
    if reducer.method != "rbm":
        return DeadUnits(0, int(np.sum(sd <= 1e-5 * max(sd.max(), 1e-3))))
    is_saturated = (
        np.maximum((embedding < TOLERANCE).mean(axis=0), (embedding > 1 - TOLERANCE).mean(axis=0))
        >= 1 - TOLERANCE
    )
    return DeadUnits(int(is_saturated.sum()), int(np.sum(~is_saturated & (sd < TOLERANCE))))


def build_embedding_map(dataset: Dataset, comparison: ReducerComparison, seed: int) -> pd.DataFrame:
    """Return sampled rows in each method's smallest embedding of two or more dimensions. A larger
    embedding is projected onto its first two principal components."""
    indices = (
        comparison.test_indices
        if len(comparison.test_indices) >= 200
        else np.arange(len(dataset.frame))
    )
    indices = sample_rows(np.sort(indices), MAX_POINTS, seed, "map")
    y = (
        dataset.target.get_class_names(dataset.y[indices])
        if dataset.target.classes
        else dataset.y[indices]
    )
    parts = {}
    for reducer in comparison.fitted.reducers:
        if reducer.dimensions >= 2 and reducer.method not in parts:
            embedding = comparison.embeddings[reducer.name].iloc[indices].to_numpy(float)
            if reducer.dimensions > 2 and reducer.method != "pca":
                embedding = fit_components(embedding).to_reducer(2).encode(embedding)
            first, second = embedding[:, :2].round(4).T
            parts[reducer.method] = pd.DataFrame(
                {"method": reducer.method, "dimensions": reducer.dimensions, "target": y}
            ).assign(first=first, second=second)
    return pd.concat(parts.values(), ignore_index=True) if parts else pd.DataFrame()


def reconstruct_images(
    dataset: Dataset, comparison: ReducerComparison, pixel_indices: IntArray
) -> pd.DataFrame:
    """Return some test images and each reducer's reconstructions, one image per row."""
    indices = np.sort(comparison.test_indices)
    if dataset.target.classes:  # the first of each class, then the second, and so on
        rank_in_class = pd.Series(dataset.y[indices]).groupby(dataset.y[indices]).cumcount()
        indices = indices[np.lexsort((dataset.y[indices], rank_in_class))]
    indices = indices[:IMAGE_COUNT]
    preprocessor = comparison.fitted.preprocessor
    x = preprocessor.encode(dataset.get_features(indices))
    versions = {"original": x} | {r.name: r.decode(r.encode(x)) for r in comparison.fitted.reducers}
    pixels = np.vstack([unscale_features(preprocessor, v) for v in versions.values()])[
        :, pixel_indices.ravel()
    ]
    keys = pd.MultiIndex.from_product(
        [versions, dataset.line_numbers[indices]], names=["version", "source_line"]
    )
    return pd.concat([keys.to_frame(index=False), build_pixel_table(pixels)], axis=1)


def build_pixel_table(pixels: FloatArray) -> pd.DataFrame:
    digits = 3 - int(np.log10(np.abs(pixels).max() or 1) // 1)
    return pd.DataFrame(pixels.round(digits) + 0.0).add_prefix("pixel ")


def compute_column_errors(
    dataset: Dataset, comparison: ReducerComparison, seed: int
) -> pd.DataFrame:
    """Return the unexplained fraction of each column's variance, [columns][reducers]."""
    preprocessor = comparison.fitted.preprocessor
    indices = sample_rows(comparison.test_indices, MAX_ERROR_ROWS, seed, "columns")
    x = preprocessor.encode(dataset.get_features(indices))
    variance = np.bincount(preprocessor.source_column_indices, x.var(axis=0))
    errors = {
        r.name: np.bincount(
            preprocessor.source_column_indices, np.square(r.decode(r.encode(x)) - x).mean(axis=0)
        )
        for r in comparison.fitted.reducers
    }
    has_variance = variance > 1e-12
    return pd.DataFrame(errors, index=preprocessor.columns)[has_variance].div(
        variance[has_variance], axis=0
    )
