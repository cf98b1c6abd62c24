"""Conversions between a caller's tables and the typed frames that glassnet's models read."""

from typing import Any

import pandas as pd

from glassnet.data.columns import from_decimal_years, get_column_type
from glassnet.data.validation import coerce_types, validate_frame
from glassnet.explain.adapters import Estimator, ModelLike, unwrap_estimator
from glassnet.models.base import LayeredPredictor
from glassnet.utils.arrays import FloatArray
from glassnet.utils.errors import GlassnetError, quote_names


def to_model_frame(model: ModelLike, table: Any) -> pd.DataFrame:
    """Return `table` with the column names and types that `model` was trained on."""
    predictor = unwrap_estimator(model)
    is_layered = isinstance(predictor, LayeredPredictor)
    column_types = (predictor.encoding.preprocessor if is_layered else predictor).kinds
    frame = validate_frame(_assign_column_names(model, table), list(column_types))
    return coerce_types(frame, column_types)


def from_numbers(template: pd.Series, values: FloatArray) -> pd.Series:
    """Return `values` as a column. If `template` holds dates, `values` are decimal years."""
    if get_column_type(template) != "date":
        return pd.Series(values, copy=True)
    dates = pd.Series(from_decimal_years(values))
    return dates.dt.tz_localize("UTC").dt.tz_convert(template.dt.tz)


def _assign_column_names(model: ModelLike, table: Any) -> pd.DataFrame:
    if isinstance(model, Estimator):
        return model.as_frame(table)
    if isinstance(table, pd.DataFrame):
        return table.rename(columns=str)
    if table.shape[1] != len(model.columns):
        raise GlassnetError(
            f"The model reads the {len(model.columns)} columns {quote_names(model.columns)}, but "
            f"the array has {table.shape[1]}. Give those, in that order, or a DataFrame."
        )
    return pd.DataFrame(table, columns=model.columns).infer_objects()
