"""Lek profiles, and partial dependence with individual conditional expectation (ICE) curves.

Both vary one column over a grid. They differ only in the reference rows that fix the others.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from glassnet.data.columns import (
    as_numbers,
    count_categories,
    encode_categories,
    get_column_type,
    is_constant,
)
from glassnet.data.validation import normalize_dtypes, wrap_for_native_frames
from glassnet.explain.adapters import (
    ModelLike,
    is_glassnet_model,
    is_keras,
    unwrap_estimator,
    unwrap_keras,
)
from glassnet.explain.black_box import get_prediction_function
from glassnet.explain.frames import from_numbers, to_model_frame
from glassnet.explain.validation import TableLike, validate_class_index, validate_table
from glassnet.models.mlp.network import Network
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.errors import GlassnetError, find_column

QUANTILES = (0, 0.2, 0.4, 0.6, 0.8, 1)
MAX_CATEGORIES = 30
MAX_CLUSTERED_ROWS = 5000


def lek_profile(
    model: ModelLike,
    rows: TableLike,
    column: str | int,
    steps: int = 100,
    quantiles: Sequence[float] = QUANTILES,
    clusters: int | None = None,
    of_class: int = -1,
) -> pd.DataFrame:
    """Compute Lek's profiles: predictions as `column` varies and the other columns are fixed.

    Parameters
    ----------
    model : any model that `shapley` takes
    rows : array or frame of shape (rows, columns)
        Sets the range of `column` and the values of the other columns.
    column : str or int
        The name or index of the column to vary.
    steps : int, default=100
        The number of grid points for a numeric or date column.
    quantiles : sequence of float, default=(0, 0.2, 0.4, 0.6, 0.8, 1)
        Each profile fixes the other numeric columns at one quantile, and categories at their mode.
    clusters : int, optional
        Fix the other columns at the centres of this many k-means clusters instead.
    of_class : int, default=-1
        For a classifier, the index of the class whose probability is returned.

    Returns
    -------
    DataFrame of shape (grid points, profiles)
    """
    predict, table = _validate_inputs(model, rows)
    return compute_ice_curves(
        predict, table, build_reference_rows(table, quantiles, clusters), column, steps, of_class
    )


def partial_dependence(
    model: ModelLike, rows: TableLike, column: str | int, steps: int = 100, of_class: int = -1
) -> pd.DataFrame:
    """Compute each row's individual conditional expectation (ICE) curve.

    Parameters
    ----------
    model, rows, column, steps, of_class
        As for `lek_profile`.

    Returns
    -------
    DataFrame of shape (grid points, rows)
        Its `.mean(axis=1)` is the partial dependence.
    """
    predict, table = _validate_inputs(model, rows)
    return compute_ice_curves(predict, table, table, column, steps, of_class)


def _validate_inputs(model: Any, rows: Any) -> tuple[Callable[[Any], Any], pd.DataFrame]:
    """Return a prediction function, and the typed frame it takes, with the caller's labels."""
    validated = validate_table(rows, "rows")
    table = pd.DataFrame(validated).infer_objects()
    if is_glassnet_model(model):
        typed, labels = to_model_frame(model, validated), table.columns
        # An array's columns, or integer labels, have other names inside the model.
        is_named = set(typed.columns) <= set(map(str, labels))
        names = list(map(str, labels)) if is_named else list(typed.columns)
        unused = table.set_axis(names, axis=1).drop(columns=typed.columns)
        table = pd.concat([typed, unused], axis=1)[names].set_axis(labels, axis=1)
        predictor = unwrap_estimator(model)
        return lambda frame: predictor.predict(frame.set_axis(names, axis=1)), table
    predict = get_prediction_function(unwrap_keras(model))
    if hasattr(validated, "columns") and not (is_keras(model) or isinstance(model, Network)):
        return wrap_for_native_frames(predict, rows), normalize_dtypes(table)
    return lambda frame: predict(frame.to_numpy()), normalize_dtypes(table)


def compute_ice_curves(
    model: Any,
    rows: Any,
    reference_rows: pd.DataFrame,
    column: str | int,
    steps: int,
    of_class: int,
) -> pd.DataFrame:
    """Predict each reference row as `column` varies over its range in `rows`."""
    names = [str(name) for name in reference_rows.columns]
    is_index = not isinstance(column, str) and 0 <= column < len(names)
    column_index = (
        int(column) if is_index else names.index(find_column(str(column), names, "column"))
    )
    if steps < 2:
        raise GlassnetError(f"steps is {steps}, but it should be at least 2.")
    grid = _build_grid(
        pd.DataFrame(validate_table(rows, "rows")).iloc[:, column_index].infer_objects(), steps
    )
    grid_rows = reference_rows.iloc[np.tile(np.arange(len(reference_rows)), len(grid))].reset_index(
        drop=True
    )
    grid_rows.isetitem(column_index, grid.repeat(len(reference_rows)).array)
    predictions = get_prediction_function(model)(
        grid_rows if hasattr(rows, "columns") else grid_rows.to_numpy()
    )
    by_class = np.asarray(predictions).reshape(len(grid), len(reference_rows), -1)
    curves = by_class[..., validate_class_index(of_class, by_class.shape[2])]
    return pd.DataFrame(curves, pd.Index(grid, name=names[column_index]), reference_rows.index)


def build_reference_rows(
    frame: pd.DataFrame, quantiles: Sequence[float], clusters: int | None
) -> pd.DataFrame:
    if clusters is None:
        if not len(quantiles) or not all(0 <= quantile <= 1 for quantile in quantiles):
            raise GlassnetError(f"quantiles is {quantiles!r}, but each should be from 0 to 1.")
        reference_rows = pd.DataFrame(
            {name: _summarize_column(series, quantiles) for name, series in frame.items()}
        )
        return reference_rows.set_axis(list(quantiles))
    if clusters < 1:
        raise GlassnetError(f"clusters is {clusters}, but it should be at least 1, or None.")
    frame = frame.iloc[:: len(frame) // MAX_CLUSTERED_ROWS + 1]
    labels = _assign_clusters(frame, clusters)
    centres = [
        pd.DataFrame(
            {
                name: _summarize_column(series, None)
                for name, series in frame[labels == label].items()
            }
        )
        for label in pd.Series(labels).value_counts().index
    ]
    return pd.concat(centres).set_axis(range(1, len(centres) + 1))


def _build_grid(series: pd.Series, steps: int) -> pd.Series:
    if get_column_type(series) == "category":
        counts = count_categories(series)
        top_categories = set(
            sorted(counts, key=lambda category: -counts[category])[:MAX_CATEGORIES]
        )
        codes = encode_categories(
            series, [category for category in counts if category in top_categories]
        )
        unique_codes, first_indices = np.unique(codes, return_index=True)
        return series.iloc[first_indices[unique_codes >= 0]]
    if not series.count():
        raise GlassnetError(f'Column "{series.name}" is empty, so it has no profile.')
    values = as_numbers(series)
    return from_numbers(series, np.linspace(np.nanmin(values), np.nanmax(values), steps))


def _summarize_column(series: pd.Series, quantiles: Sequence[float] | None) -> pd.Series:
    """Return the quantiles, or the mean if `quantiles` is None; for categories, the mode."""
    count = 1 if quantiles is None else len(quantiles)
    if not series.count():
        return series.iloc[[0] * count].reset_index(drop=True)
    if get_column_type(series) == "category":
        counts = count_categories(series)
        first = encode_categories(
            series, [max(counts, key=lambda category: counts[category])]
        ).argmax()
        return series.iloc[[first] * count].reset_index(drop=True)
    values = as_numbers(series.dropna())
    statistics = values.mean(keepdims=True) if quantiles is None else np.quantile(values, quantiles)
    return from_numbers(series, statistics)


def _assign_clusters(frame: pd.DataFrame, clusters: int) -> IntArray:
    """Return k-means labels, computed on standardized and one-hot features."""
    from sklearn.cluster import KMeans

    features: list[FloatArray] = []
    for _, series in frame.items():
        if get_column_type(series) == "category":
            features += [
                1.0 * (series == category).fillna(False).to_numpy(bool)
                for category in _build_grid(series, 0)
            ]
        elif not is_constant(values := as_numbers(series), series.dtype):
            features.append(np.nan_to_num((values - np.nanmean(values)) / np.nanstd(values)))
    points = np.column_stack([np.zeros(len(frame)), *features])
    count = min(clusters, len(np.unique(points, axis=0)))
    labels: IntArray = KMeans(count, n_init=4, random_state=0).fit_predict(points)
    return labels
