"""Rows whose columns have the distributions that a model recorded in training."""

from typing import Any

import numpy as np
import pandas as pd

from glassnet.data.columns import from_decimal_years
from glassnet.models.additive.model import AdditiveModel
from glassnet.models.base import LayeredPredictor
from glassnet.preprocessing.column_encoders import CategoryEncoder, NumberEncoder
from glassnet.utils.arrays import FloatArray
from glassnet.utils.seeds import create_rng

ROW_COUNT = 2000
QUANTILE_LEVELS = (np.arange(ROW_COUNT) + 0.5) / ROW_COUNT


def build_synthetic_frame(model: LayeredPredictor) -> pd.DataFrame:
    """Only each column's own distribution is meaningful, not the joint one."""
    encoding, columns = model.encoding, {}
    sources = encoding.preprocessor.source_column_indices
    knots = {sources[each.feature_index]: each.knots for each in encoding.numeric_transforms}
    cyclic_columns = {cycle.column for cycle in encoding.cycles}
    values: Any
    for index, encoder in enumerate(encoding.preprocessor.encoders):
        if isinstance(encoder, NumberEncoder) and encoder.column in cyclic_columns:
            values = create_rng(0, "dates").uniform(encoder.data_min, encoder.data_max, ROW_COUNT)
        elif isinstance(model, AdditiveModel):
            entries = model.inputs[index].list_entries(model.terms.bases[index]).to_numpy()
            values = _repeat_by_weight(entries, model.terms.terms[index].weights[: len(entries)])
        elif isinstance(encoder, CategoryEncoder):
            values = _build_categories(encoder)
        else:
            values = _build_numbers(encoder, knots.get(index, []), encoding.preprocessor.scaling)
        columns[encoder.column] = from_decimal_years(values) if encoder.kind == "date" else values
    return pd.DataFrame(columns)


def _build_numbers(encoder: NumberEncoder, knots: list[float], scaling: str) -> FloatArray:
    if len(knots) > 2:  # they are quantiles, and two points would miss a curve between them
        scaled = np.interp(QUANTILE_LEVELS, np.linspace(0, 1, len(knots)), knots)
        return encoder.offset + encoder.scale * scaled
    bounds = [encoder.offset - encoder.scale, encoder.offset + encoder.scale]
    if scaling in ("range", "shared") or not bounds[0] < bounds[1]:
        bounds = [encoder.data_min, encoder.data_max]
    is_varying = encoder.data_max > encoder.data_min
    return np.resize(bounds if is_varying else encoder.fill_value, ROW_COUNT)


def _build_categories(encoder: CategoryEncoder) -> Any:
    one_hot = [*encoder.one_hot_categories, *[None] * encoder.has_missing_indicator]
    infrequent = [name for name in encoder.categories if name not in encoder.one_hot_categories]
    remainders = [(1 - sum(encoder.frequencies)) / len(infrequent) for _ in infrequent]
    frequencies = np.array(encoder.frequencies + remainders)
    return _repeat_by_weight(np.array(one_hot + infrequent, object), frequencies)


def _repeat_by_weight(values: Any, weights: FloatArray) -> Any:
    return values[(weights.cumsum() / weights.sum()).searchsorted(QUANTILE_LEVELS)]
