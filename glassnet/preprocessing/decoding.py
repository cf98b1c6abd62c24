"""The inverse of a `Preprocessor`: from reconstructed features back to source columns."""

from typing import Any

import numpy as np
import pandas as pd

from glassnet.data.columns import from_decimal_years
from glassnet.preprocessing.column_encoders import CategoryEncoder
from glassnet.preprocessing.preprocessor import Preprocessor
from glassnet.utils.arrays import FloatArray


def unscale_features(preprocessor: Preprocessor, x: FloatArray) -> FloatArray:
    """Return the encoded features with the scaling of numeric columns inverted."""
    encoders = preprocessor.number_encoders
    offset, scale = np.zeros(x.shape[1]), np.ones(x.shape[1])
    offset[preprocessor.numeric_indices] = [encoder.offset for encoder in encoders]
    scale[preprocessor.numeric_indices] = [encoder.scale for encoder in encoders]
    return x * scale + offset


def decode_columns(preprocessor: Preprocessor, x: FloatArray) -> pd.DataFrame:
    """Return numbers and dates in their original units, and the most probable categories."""
    values, start = unscale_features(preprocessor, x), 0
    columns: dict[str, Any] = {}
    for encoder in preprocessor.encoders:
        if isinstance(encoder, CategoryEncoder):
            columns[encoder.column] = _decode_categories(
                encoder, values[:, start : start + len(encoder.names)]
            )
        elif encoder.kind == "date":
            columns[encoder.column] = from_decimal_years(values[:, start])
        else:
            columns[encoder.column] = values[:, start]
        start += len(encoder.names)
    return pd.DataFrame(columns)


def _decode_categories(encoder: CategoryEncoder, indicators: FloatArray) -> pd.Categorical:
    """Invert a one-hot encoding. 1 − Σ indicators scores the categories with no indicator; if
    there are several, the result is ambiguous and the value is missing."""
    pooled_categories = [
        category for category in encoder.categories if category not in encoder.one_hot_categories
    ]
    names = [*encoder.one_hot_categories, *[None] * encoder.has_missing_indicator]
    if pooled_categories:
        names.append(pooled_categories[0] if len(pooled_categories) == 1 else None)
        indicators = np.column_stack([indicators, 1 - indicators.sum(axis=1)])
    if not names:
        return pd.Categorical([None] * len(indicators))
    return pd.Categorical(np.array(names, object)[indicators.argmax(axis=1)], encoder.categories)
