"""Choosing what the what-if panel offers: rows to start from, and columns with their values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassnet.data.columns import (
    as_numbers,
    count_categories,
    format_category,
    get_column_type,
    sort_naturally,
)
from glassnet.models.additive.model import AdditiveModel
from glassnet.models.model import Model
from glassnet.preprocessing.column_encoders import CategoryEncoder
from glassnet.preprocessing.dataset import Dataset
from glassnet.studies.what_if_networks import (
    AdditiveNetwork,
    DenseNetwork,
    Options,
    restrict_additive,
    restrict_dense,
    split_kernel,
)
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.seeds import create_rng

MAX_VALUES = 2_000_000  # 10.7 MB of the page, as float32
MAX_REFERENCE_ROWS, MIN_REFERENCE_ROWS = 200, 6
MAX_REFERENCE_VALUES = 40_000
BACKGROUND_ROW_COUNT = 64
MAX_CONTROLS = 60
MAX_GRID_SIZE = 50
MAX_CATEGORIES = 1_000
MAX_RANKING_ROWS = 100


@dataclass(frozen=True)
class Control:
    column: str
    values: pd.Series  # a category's options, or a slider's stops from the minimum to the maximum
    training_counts: dict[str, int]  # by category
    pooled_categories: set[str]  # too rare to have a feature, so the model cannot tell them apart


@dataclass(frozen=True)
class WhatIfPanel:
    model: Model
    network: DenseNetwork | AdditiveNetwork  # reads the leading controls
    controls: list[Control]  # then the exposure, if there is one
    fixed_column_count: int  # columns without a control
    is_image: bool
    reference_indices: IntArray  # the dataset's rows that the reader can start from
    background_indices: IntArray  # the training rows that contributions are relative to


def build_what_if(
    model: Model, dataset: Dataset, listed_indices: Sequence[int] = ()
) -> WhatIfPanel | None:
    """`listed_indices` are rows to offer besides the test rows. Return None if the model exceeds
    MAX_VALUES even with one column."""
    is_additive = isinstance(model, AdditiveModel)
    width = 0 if is_additive else len(model.members) * model.members[0].sizes[1]
    is_image = _is_drawable(model, dataset)
    row_size = len(model.columns) if is_image else min(len(model.columns), MAX_CONTROLS)
    row_count = MAX_REFERENCE_VALUES // max(row_size, width // 8)
    row_count = int(np.clip(row_count, MIN_REFERENCE_ROWS, MAX_REFERENCE_ROWS))
    candidates = dataset.test_indices if len(dataset.test_indices) else dataset.train_indices
    sampled = _select_rows(dataset, candidates, row_count)
    middle = sampled[len(sampled) // 2]
    reference_indices = pd.unique(np.array([middle, *listed_indices, *np.sort(sampled)]))
    references = dataset.get_features(reference_indices)

    if is_image and len(model.encoding.names) * width + _count_later_weights(model) <= MAX_VALUES:
        columns, background_indices = dataset.schema.feature_names, reference_indices[:0]
        pixels = references.to_numpy(float)
        stops = pd.Series([pixels.min(), pixels.max()])
        controls = [Control(name, stops, {}, set()) for name in columns]
    else:
        is_image = False
        if not (columns := _select_columns(model, dataset, width, len(references))):
            return None
        background_indices = _select_rows(dataset, dataset.train_indices, BACKGROUND_ROW_COUNT)
        row_indices = np.concatenate([reference_indices, background_indices])
        offered = [*columns, *filter(None, [model.target.exposure_column])]
        controls = [_build_control(model, dataset, name, row_indices) for name in offered]

    options: Options = {
        control.column: control.values if get_column_type(control.values) == "category" else None
        for control in controls[: len(columns)]
    }
    network: DenseNetwork | AdditiveNetwork
    if isinstance(model, AdditiveModel):
        network = restrict_additive(model, options, references)
        if sum(term.values.size for term in network.terms) > MAX_VALUES:
            return None
    else:
        network = restrict_dense(model, options, references)
    fixed_count = len(model.columns) - len(columns)
    return WhatIfPanel(
        model, network, controls, fixed_count, is_image, reference_indices, background_indices
    )


def _select_rows(dataset: Dataset, candidates: IntArray, count: int) -> IntArray:
    """Return up to `count` rows at evenly spaced quantiles of the target, in ascending order."""
    ordered = candidates[np.argsort(dataset.y[candidates], kind="stable")]
    ranks = ((np.arange(count) + 0.5) * len(candidates) / count).astype(int)
    selected: IntArray = ordered[np.unique(ranks)]
    return selected


def _is_drawable(model: Model, dataset: Dataset) -> bool:
    names = dataset.schema.feature_names
    if not dataset.schema.image_shape or len(model.columns) < len(names):
        return False
    is_numeric = all(dataset.frame[name].dtype.kind in "iuf" for name in names)
    return is_numeric and not any(dataset.frame[name].hasnans for name in names)


def _count_later_weights(model: Model) -> int:
    if isinstance(model, AdditiveModel):
        return 0
    layers = [layer for member in model.members for layer in member.layers[1:]]
    blocks = [block for kernel, _ in layers for block in split_kernel(kernel)]
    return sum(block.values.size for block in blocks) + sum(bias.size for _, bias in layers)


def _select_columns(model: Model, dataset: Dataset, width: int, row_count: int) -> list[str]:
    """Return the columns that move the prediction most, as far as they fit in MAX_VALUES."""
    if isinstance(model, AdditiveModel):
        importances, paired = dict.fromkeys(model.columns, 0.0), set()
        for term in model.terms.terms:
            names = [model.inputs[index].column for index in term.columns]
            for name in names:
                importances[name] += term.importance / len(names)
            if len(names) > 1:
                paired.update(names)
        ranked = sorted(importances, key=lambda name: -importances[name])
        return [name for rank, name in enumerate(ranked) if rank < MAX_CONTROLS or name in paired]

    budget = MAX_VALUES - _count_later_weights(model) - row_count * width
    if budget < width:
        return []
    indices = dataset.train_indices[:: len(dataset.train_indices) // MAX_RANKING_ROWS + 1]
    features = model.encoding.encode(dataset.get_features(indices))
    source_indices, columns = model.encoding.source_column_indices, []
    feature_counts = np.bincount(source_indices, minlength=len(model.columns))
    for index in _rank_columns(model, features):
        encoder = model.encoding.preprocessor.encoders[index]
        option_count = len(encoder.categories) if isinstance(encoder, CategoryEncoder) else 0
        size = int(feature_counts[index]) * (width + min(option_count, MAX_CATEGORIES))
        if size <= budget:
            columns.append(model.columns[index])
            budget -= size
    return columns


def _rank_columns(model: Model, features: FloatArray) -> list[int]:
    """Select by the variance added to the first layer, and sort by permutation effect."""
    source_indices = model.encoding.source_column_indices
    predictions = model.target.inverse_transform(model.compute_outputs(features))
    squared_weights = sum((member.layers[0][0] ** 2).sum(axis=1) for member in model.members)
    variances = np.bincount(
        source_indices, features.var(axis=0) * squared_weights, len(model.columns)
    )
    permuted = features[create_rng(0, "what if").permutation(len(features))]

    def compute_effect(column_index: int) -> float:
        mixed = np.where(source_indices == column_index, permuted, features)
        changed = model.target.inverse_transform(model.compute_outputs(mixed))
        return float(np.abs(changed - predictions).mean())

    selected = np.argsort(-variances, kind="stable")[:MAX_CONTROLS].tolist()
    return sorted(selected, key=compute_effect, reverse=True)


def _build_control(model: Model, dataset: Dataset, name: str, row_indices: IntArray) -> Control:
    """A category's options include the values of `row_indices`, and last any missing value."""
    training = dataset.frame[name].iloc[dataset.train_indices]
    if get_column_type(training) != "category":
        observed = training.dropna()
        values = observed.iloc[np.unique(as_numbers(observed), return_index=True)[1]]
        ranks = np.linspace(0, len(values) - 1, min(MAX_GRID_SIZE, len(values))).round()
        return Control(name, values.iloc[ranks.astype(int)], {}, set())

    rows, counts = dataset.frame[name].iloc[row_indices], count_categories(training)
    frequent = sorted(counts, key=lambda category: -counts[category])[:MAX_CATEGORIES]
    names = sort_naturally({*frequent, *map(format_category, rows.dropna().tolist())})
    missing = [None] * (training.hasnans or rows.hasnans)
    options = pd.Series([*names, *missing], dtype="str", name=name)
    return Control(name, options, counts, _find_pooled_categories(model, name, counts))


def _find_pooled_categories(model: Model, name: str, counts: dict[str, int]) -> set[str]:
    encoder = model.encoding.preprocessor.encoders[model.columns.index(name)]
    is_target_encoded = any(each.column == name for each in model.encoding.target_encoders)
    if isinstance(model, AdditiveModel) or is_target_encoded:
        return set()
    assert isinstance(encoder, CategoryEncoder)
    # Of two categories, one is encoded as the absence of the other.
    return counts.keys() - encoder.one_hot_categories if len(counts) > 2 else set()
