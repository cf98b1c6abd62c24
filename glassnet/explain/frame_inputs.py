"""Build an `ExplainerInput` from typed frames, for glassnet's models and for other functions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from glassnet.data.columns import as_numbers, count_categories, encode_categories, get_column_type
from glassnet.data.validation import normalize_dtypes
from glassnet.explain.adapters import ModelLike, build_member_networks, unwrap_estimator
from glassnet.explain.black_box import BlackBox, get_block_size, wrap_with_link
from glassnet.explain.frames import from_numbers, to_model_frame
from glassnet.explain.scales import Scale, outputs_to_link
from glassnet.explain.shapley.game import Batch, ExplainerInput
from glassnet.explain.shapley.kernels.batched_ensemble import BatchedEnsemble
from glassnet.models.base import LayeredPredictor
from glassnet.utils.arrays import BoolArray, FloatArray


@dataclass(frozen=True)
class ModelTables:
    """A caller's tables as the typed frames that a glassnet model reads."""

    background: pd.DataFrame
    rows: pd.DataFrame
    names: list[str]  # the model's columns among any others of the caller's
    caller_names: list[str]  # the same columns, as the caller labelled them

    @classmethod
    def from_caller(cls, model: ModelLike, background: Any, rows: Any) -> ModelTables:
        labels = [str(name) for name in getattr(rows, "columns", [])]
        background, rows = (to_model_frame(model, table) for table in (background, rows))
        is_named = set(unwrap_estimator(model).columns) <= set(labels)
        names = labels if is_named else [str(name) for name in rows.columns]
        return cls(background, rows, names, labels if len(labels) == len(names) else names)


def build_glassnet_input(
    model: ModelLike, background: Any, rows: Any, scale: Scale
) -> ExplainerInput:
    predictor, tables = unwrap_estimator(model), ModelTables.from_caller(model, background, rows)
    if isinstance(predictor, LayeredPredictor):
        result = build_model_input(
            predictor, tables.background, tables.rows, tables.names, scale=scale
        )
    else:  # naive Bayes, explained through its probabilities
        columns = [str(name) for name in tables.rows.columns]
        predict = wrap_with_link(predictor.predict) if scale == "link" else predictor.predict
        result = build_black_box_input(
            predict, tables.background[columns], tables.rows, columns, predictor.classes
        )
        column_indices = np.array([tables.names.index(name) for name in columns])
        result = replace(result, column_indices=column_indices)
    return replace(result, names=tables.caller_names)


def build_model_input(
    model: LayeredPredictor,
    background: pd.DataFrame,
    rows: pd.DataFrame,
    names: list[str],
    include_members: bool = False,
    scale: Scale = "response",
) -> ExplainerInput:
    """Columns in `names` that `model` does not read are ignored, also for conditioning."""
    encoding = model.encoding
    features = [np.ascontiguousarray(encoding.encode(frame).T) for frame in (background, rows)]
    is_category = np.array([e.kind == "category" for e in encoding.preprocessor.encoders])
    values = _encode_values(background[model.columns], rows[model.columns], is_category)
    target = model.target
    transform = partial(outputs_to_link, target) if scale == "link" else target.inverse_transform
    ensemble = BatchedEnsemble.from_networks(
        build_member_networks(model), transform, features[0].mean(axis=1)
    )
    ensemble = replace(ensemble, encode=encoding.encode_numbers)
    ensemble = ensemble.with_members() if include_members else ensemble
    name_indices = {name: index for index, name in enumerate(names)}
    return ExplainerInput(
        ensemble,
        background=Batch.from_features(ensemble, values[0], features[0]),
        foreground=Batch.from_features(ensemble, values[1], features[1]),
        names=names,
        column_indices=np.array([name_indices[name] for name in model.columns]),
        source_column_indices=encoding.source_column_indices,
        is_category=is_category,
        classes=model.target.classes,
    )


def build_black_box_input(
    function: Callable[[Any], Any],
    background: Any,
    rows: Any,
    names: list[str],
    classes: list[str] | None,
) -> ExplainerInput:
    """Each feature value is the index of its source row, so that `function` receives the caller's
    original values and dtypes."""
    labels = getattr(background, "columns", getattr(rows, "columns", None))
    frames = [pd.DataFrame(table).set_axis(names, axis=1) for table in (background, rows)]
    if labels is None:
        function = partial(_call_with_array, function, np.result_type(background, rows))
        frames = [frame.infer_objects() for frame in frames]
    combined = _concatenate_frames(*frames).set_axis(names if labels is None else labels, axis=1)
    typed = normalize_dtypes(combined)
    is_category = np.array([get_column_type(column) == "category" for _, column in typed.items()])
    black_box = BlackBox(
        function,
        from_features=partial(_gather_values, combined),
        from_values=partial(_build_sampled_frame, typed.iloc[:0]),
        block_size=get_block_size(len(names)),
    )
    row_indices = np.broadcast_to(np.arange(len(combined), dtype=np.float64), combined.shape[::-1])
    split = len(background)
    values = _encode_values(typed.iloc[:split], typed.iloc[split:], is_category)
    return ExplainerInput(
        black_box,
        background=Batch.from_features(black_box, values[0], row_indices[:, :split]),
        foreground=Batch.from_features(black_box, values[1], row_indices[:, split:]),
        names=names,
        column_indices=np.arange(len(names)),
        source_column_indices=np.arange(len(names)),
        is_category=is_category,
        classes=classes,
    )


def _encode_values(
    background: pd.DataFrame, foreground: pd.DataFrame, is_category: BoolArray
) -> list[FloatArray]:
    """Return `Batch.values` for both frames."""
    arrays = [np.empty(frame.shape[::-1]) for frame in (background, foreground)]
    pairs = zip(background.items(), foreground.items(), strict=True)
    for index, ((_, first), (_, second)) in enumerate(pairs):
        if is_category[index]:
            # Sorted by name, so that no code depends on the order of the rows.
            categories = sorted({*count_categories(first), *count_categories(second)})
            arrays[0][index] = encode_categories(first, categories)
            arrays[1][index] = encode_categories(second, categories)
        else:
            arrays[0][index], arrays[1][index] = as_numbers(first), as_numbers(second)
    return arrays


def _concatenate_frames(background: pd.DataFrame, foreground: pd.DataFrame) -> pd.DataFrame:
    combined = pd.concat([background, foreground], ignore_index=True)
    # `concat` drops the categorical dtype if the two frames have different categories.
    for name, dtype in background.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype) and combined[name].dtype != dtype:
            categories = dtype.categories.union(combined[name].dropna().unique(), sort=False)
            combined[name] = combined[name].astype(pd.CategoricalDtype(categories, dtype.ordered))
    return combined


def _gather_values(frame: pd.DataFrame, row_indices: FloatArray) -> pd.DataFrame:
    columns = {
        name: pd.Series(column.array.take(indices), dtype=column.dtype, copy=False)
        for (name, column), indices in zip(frame.items(), row_indices.astype(np.intp), strict=True)
    }
    return pd.DataFrame(columns, copy=False)


def _build_sampled_frame(template: pd.DataFrame, values: FloatArray) -> pd.DataFrame:
    pairs = zip(template.items(), values, strict=True)
    return pd.DataFrame({name: from_numbers(column, sampled) for (name, column), sampled in pairs})


def _call_with_array(function: Callable[[Any], Any], dtype: Any, frame: pd.DataFrame) -> Any:
    is_sampled = dtype.kind in "biu" and frame.dtypes.iloc[0].kind == "f"
    return function(frame.to_numpy(dtype=np.float64 if is_sampled else dtype, copy=True))
