"""The wide ensemble's features: finer segments and more categories than a narrow network takes."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
import pandas as pd

from glassnet.data.fit_data import FitData
from glassnet.preprocessing.column_encoders import CategoryEncoder, Encoder
from glassnet.preprocessing.feature_encoder import FeatureEncoder, add_date_steps
from glassnet.preprocessing.numeric_fitting import fit_uniform_transforms
from glassnet.preprocessing.preprocessor import Preprocessor
from glassnet.preprocessing.target_encoding import add_log_counts, fit_target_encoders
from glassnet.utils.arrays import FloatArray, IntArray

# The budgets are per table, and are divided among its columns within these bounds.
SEGMENT_BUDGET, MIN_SEGMENTS, MAX_SEGMENTS = 1536, 4, 32
ONE_HOT_BUDGET, MIN_ONE_HOT, MAX_ONE_HOT = 2048, 32, 128
MIN_TARGET_ENCODED_CATEGORIES = 9


class FeatureKind(IntEnum):
    VALUE = 0  # a number, a target encoding or a log count
    INDICATOR = 1  # 0 or 1
    SEGMENT = 2  # rises from 0 to 1 between two knots


@dataclass(frozen=True)
class TrainingFeatures:
    """Encodes training rows on demand, with their cross-fitted target encodings."""

    encoder: FeatureEncoder
    X: pd.DataFrame
    cross_fitted: FloatArray  # [target encodings][rows]

    @property
    def kinds(self) -> IntArray:
        encoder = self.encoder
        kinds = np.where(encoder.is_piecewise_linear, FeatureKind.SEGMENT, FeatureKind.INDICATOR)
        kinds[[each.feature_index for each in encoder.numeric_transforms]] = FeatureKind.VALUE
        kinds[self._target_encoding_span] = FeatureKind.VALUE
        return kinds

    @property
    def _target_encoding_span(self) -> slice:
        start = len(self.encoder.preprocessor.names)
        return slice(start, start + len(self.cross_fitted))

    def encode_rows(self, indices: IntArray) -> FloatArray:
        features = self.encoder.encode(self.X.iloc[indices])
        features[:, self._target_encoding_span] = self.cross_fitted[:, indices].T
        return features


def fit_features(
    preprocessor: Preprocessor, data: FitData, y: FloatArray, seed: int
) -> TrainingFeatures:
    """`y` is [rows][outputs]."""
    categories = [each for each in preprocessor.encoders if isinstance(each, CategoryEncoder)]
    high_cardinality_count = sum(each.is_high_cardinality for each in categories)
    one_hot_count = np.clip(
        ONE_HOT_BUDGET // (high_cardinality_count or 1), MIN_ONE_HOT, MAX_ONE_HOT
    )
    encoders = [_adapt_encoder(each, data.X, int(one_hot_count)) for each in preprocessor.encoders]
    preprocessor = Preprocessor(encoders, "standard")
    transforms = fit_uniform_transforms(
        preprocessor, data.X, SEGMENT_BUDGET, MIN_SEGMENTS, MAX_SEGMENTS
    )
    encoded = [
        each
        for each in encoders
        if isinstance(each, CategoryEncoder)
        if len(each.categories) >= MIN_TARGET_ENCODED_CATEGORIES
    ]
    # No linear fit is subtracted first: a category's marginal mean is the stronger feature here.
    fitted = fit_target_encoders(encoded, data, np.empty((len(data), 0)), y, seed)
    fitted = [add_log_counts(encoder, values, data) for encoder, values in fitted]
    encoder = FeatureEncoder(preprocessor, [each for each, _ in fitted], transforms)
    cross_fitted = np.vstack([np.empty((0, len(data))), *(values for _, values in fitted)])
    return TrainingFeatures(add_date_steps(encoder, data.X), data.X, cross_fitted)


def _adapt_encoder(encoder: Encoder, X: pd.DataFrame, one_hot_count: int) -> Encoder:
    if not isinstance(encoder, CategoryEncoder):
        # A number with two values becomes 0 or 1. The others are standardized later.
        scale = encoder.data_max - encoder.data_min or 1.0
        return replace(encoder, offset=encoder.data_min, scale=scale)
    if encoder.is_high_cardinality:
        return CategoryEncoder.fit(X[encoder.column], one_hot_count)
    return encoder
