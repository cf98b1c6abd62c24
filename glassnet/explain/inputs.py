"""Build an `ExplainerInput` from a caller's model and tables. Float arrays need no pandas."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from glassnet.explain.adapters import (
    ModelLike,
    as_network,
    is_glassnet_model,
    is_keras,
    unwrap_keras,
)
from glassnet.explain.black_box import BlackBox, get_block_size, get_prediction_function
from glassnet.explain.scales import Scale, logits_to_link
from glassnet.explain.shapley.game import Batch, BatchPredictor, ExplainerInput
from glassnet.explain.shapley.kernels.batched_ensemble import BatchedEnsemble
from glassnet.explain.validation import (
    TableLike,
    get_shared_column_names,
    require_no_dates,
    validate_table,
)
from glassnet.losses import compute_probabilities
from glassnet.models.mlp.network import Network
from glassnet.utils.arrays import FloatArray
from glassnet.utils.errors import GlassnetError, quote_names


def build_explainer_input(
    model: ModelLike,
    raw_background: TableLike,
    raw_rows: TableLike,
    scale: Scale = "response",
    library_sample: Any = None,
) -> ExplainerInput:
    """A function receives frames of the library of `library_sample`; by default, of
    `raw_background`."""
    background = validate_table(raw_background, "background")
    rows = validate_table(raw_rows, "rows")
    if is_glassnet_model(model):
        from glassnet.explain.frame_inputs import build_glassnet_input

        return build_glassnet_input(model, background, rows, scale)
    names = get_shared_column_names(background, rows)
    classes = [str(name) for name in model.classes_] if hasattr(model, "classes_") else None
    library_sample = raw_background if library_sample is None else library_sample
    if is_keras(model := unwrap_keras(model)):
        try:
            model = as_network(model)
        except GlassnetError:  # any other Keras model is explained through its predictions
            model, library_sample = partial(model.predict, batch_size=8192, verbose=0), None
    if isinstance(model, Network):
        return replace(_build_network_input(model, background, rows, names, scale), classes=classes)
    function = get_prediction_function(model, scale)
    if any(hasattr(table, "columns") or table.dtype.kind != "f" for table in (background, rows)):
        from glassnet.data.validation import wrap_for_native_frames
        from glassnet.explain.frame_inputs import build_black_box_input

        function = wrap_for_native_frames(function, library_sample)
        return build_black_box_input(function, background, rows, names, classes)
    to_rows = partial(_to_row_major, dtype=np.result_type(background, rows))
    black_box = BlackBox(function, to_rows, to_rows, get_block_size(len(names)))
    arrays = _to_feature_major(background), _to_feature_major(rows)
    return _build_array_input(black_box, *arrays, names, classes)


def _build_network_input(
    network: Network, background: Any, rows: Any, names: list[str], scale: Scale
) -> ExplainerInput:
    if len(names) != network.sizes[0]:
        raise GlassnetError(
            f"The network takes {network.sizes[0]} inputs, but the rows have {len(names)} columns."
        )
    for table in (background, rows):
        require_no_dates(table)
    try:
        arrays = _to_feature_major(background), _to_feature_major(rows)
    except (TypeError, ValueError) as error:
        raise GlassnetError(f"A Network reads only numbers, but {error}.") from None
    for array in arrays:
        if (invalid_indices := np.flatnonzero(~np.isfinite(array).all(axis=1))).size:
            raise GlassnetError(
                f"A Network cannot read the missing or infinite values in "
                f"{quote_names(names[index] for index in invalid_indices)}. Impute them first."
            )
    inverse_link: Callable[[FloatArray], FloatArray] = _apply_identity
    if network.output == "probability" and scale == "response":
        inverse_link = _to_probabilities
    elif network.output == "probability" and network.sizes[-1] > 1:
        inverse_link = logits_to_link
    ensemble = BatchedEnsemble.from_networks([network], inverse_link, arrays[0].mean(axis=1))
    return _build_array_input(ensemble, *arrays, names, None)


def _build_array_input(
    predictor: BatchPredictor,
    background: FloatArray,
    foreground: FloatArray,
    names: list[str],
    classes: list[str] | None,
) -> ExplainerInput:
    return ExplainerInput(
        predictor,
        foreground=Batch.from_features(predictor, foreground, foreground),
        background=Batch.from_features(predictor, background, background),
        names=names,
        column_indices=np.arange(len(names)),
        source_column_indices=np.arange(len(names)),
        is_category=np.zeros(len(names), dtype=bool),
        classes=classes,
    )


def _to_feature_major(table: Any) -> FloatArray:
    return np.ascontiguousarray(np.asarray(table, dtype=np.float64).T)


def _to_row_major(features: FloatArray, dtype: Any) -> FloatArray:
    # Always a copy: the caller's function may modify its argument.
    return np.array(features.T, dtype=dtype)


def _apply_identity(outputs: FloatArray) -> FloatArray:
    return outputs


def _to_probabilities(outputs: FloatArray) -> FloatArray:
    return compute_probabilities(outputs.T).T
