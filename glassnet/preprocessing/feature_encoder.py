"""A model's features: the study's preprocessor, and the steps that each fit adds to it.

Every encoded feature is a function of one source column. That keeps explanations per column, and
lets Shapley values add up first-layer contributions.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import Annotated

import numpy as np
import pandas as pd

from glassnet.data.fit_data import FitData
from glassnet.data.validation import read_numbers, validate_frame
from glassnet.preprocessing.calendar import CycleFeatures, TrendClip, fit_cycles
from glassnet.preprocessing.column_encoders import CategoryEncoder
from glassnet.preprocessing.numeric_transform import NumericTransform
from glassnet.preprocessing.operations import CategoryTable, NumericFeature, apply_clip
from glassnet.preprocessing.preprocessor import Preprocessor
from glassnet.preprocessing.target_encoding import TargetEncoder, fit_target_encoders
from glassnet.utils.arrays import BoolArray, FloatArray, IntArray
from glassnet.utils.serialization import omitted_if, stored_as


@dataclass(frozen=True)
class FeatureEncoder:
    """Features in order: the preprocessor's, target encodings, the numbers' piecewise-linear
    segments, and those of the dates' cycles."""

    preprocessor: Annotated[Preprocessor, stored_as("transform")]
    target_encoders: Annotated[list[TargetEncoder], stored_as("effects")] = field(
        default_factory=list
    )
    numeric_transforms: Annotated[list[NumericTransform], stored_as("curves")] = field(
        default_factory=list
    )
    cycles: Annotated[list[CycleFeatures], omitted_if([])] = field(default_factory=list)
    trend_clips: Annotated[list[TrendClip], omitted_if([])] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        names = self.preprocessor.names
        segments = [
            f"{names[transform.feature_index]}, segment {number + 1}"
            for transform in self.numeric_transforms
            for number in range(transform.segment_count)
        ]
        segments += [name for cycle in self.cycles for name in cycle.names]
        return names + [name for each in self.target_encoders for name in each.names] + segments

    @property
    def source_column_indices(self) -> IntArray:
        """For each encoded feature, the index of its column in `preprocessor.columns`."""
        sources, columns = self.preprocessor.source_column_indices, self.preprocessor.columns
        encoded = [columns.index(each.column) for each in self.target_encoders for _ in each.names]
        segments = [
            sources[transform.feature_index]
            for transform in self.numeric_transforms
            for _ in range(transform.segment_count)
        ]
        cycles = [columns.index(cycle.column) for cycle in self.cycles for _ in cycle.names]
        return np.array([*sources, *encoded, *segments, *cycles], dtype=np.int64)

    @property
    def penalty_groups(self) -> IntArray:
        """Features with one number share a weight decay: a column's, its segments', a cycle's.
        The number is odd for segments."""
        groups = self.source_column_indices
        cycle_spans = self.get_segment_spans()[len(self.numeric_transforms) :]
        for number, span in enumerate(cycle_spans, len(self.preprocessor.encoders)):
            groups[span] = number
        return 2 * groups + self.is_piecewise_linear

    @property
    def is_piecewise_linear(self) -> BoolArray:
        count = len(self.names)
        return np.arange(count) >= count - self._segment_count

    @property
    def continuous_indices(self) -> list[int]:
        """The features that have a scale of their own: numbers and target encodings."""
        start = len(self.preprocessor.names)
        encoded = range(start, start + sum(len(each.names) for each in self.target_encoders))
        is_shared = self.preprocessor.scaling == "shared"
        return [*([] if is_shared else self.preprocessor.numeric_indices), *encoded]

    @property
    def is_plain(self) -> bool:
        """Whether the features are just the preprocessor's."""
        steps = (self.target_encoders, self.numeric_transforms, self.cycles, self.trend_clips)
        return not any(steps)

    @property
    def _segment_counts(self) -> list[int]:
        counts = [transform.segment_count for transform in self.numeric_transforms]
        return counts + [len(cycle.knots) - 1 for cycle in self.cycles]

    @property
    def _segment_count(self) -> int:
        return sum(self._segment_counts)

    def get_segment_spans(self, feature_count: int | None = None) -> list[slice]:
        """Return the features of each numeric transform, and then of each cycle."""
        start = (feature_count or len(self.names)) - self._segment_count
        return [slice(*ends) for ends in pairwise(accumulate(self._segment_counts, initial=start))]

    def encode(self, frame: pd.DataFrame, out: FloatArray | None = None) -> FloatArray:
        """Return a matrix [rows][features] in column-major order, as networks read it."""
        if self.target_encoders or self.cycles or not isinstance(frame, pd.DataFrame):
            frame = validate_frame(frame, self.preprocessor.columns)  # else the preprocessor does
        if out is None:
            out = np.empty((len(frame), len(self.names)), order="F")
        features, start = out.T, len(self.preprocessor.names)
        self.preprocessor.encode(frame, out[:, :start])
        for encoder in self.target_encoders:
            features[start : start + len(encoder.names)] = encoder.transform(frame[encoder.column])
            start += len(encoder.names)
        self._apply_steps(features, lambda name: read_numbers(frame[name], "date"))
        return out

    def encode_numbers(self, values: FloatArray) -> FloatArray:
        """Return [features][rows] for `values` [columns][rows], without the cost of a DataFrame.
        All columns must be numeric, with no missing value."""
        encoders = self.preprocessor.number_encoders
        count = len(encoders) + sum(encoder.has_missing_indicator for encoder in encoders)
        features = np.zeros((count + self._segment_count, values.shape[1]))
        offsets, scales = np.array([(each.offset, each.scale) for each in encoders]).T[..., None]
        indices = self.preprocessor.numeric_indices if count > len(encoders) else slice(count)
        features[indices] = (values - offsets) / scales
        self._apply_steps(features, lambda name: values[self.preprocessor.columns.index(name)])
        return features

    def compute_derivatives(self, frame: pd.DataFrame) -> FloatArray:
        """Return each feature's derivative by its own column's value, [features][rows]. It is 0
        for categories and missing values."""
        preprocessor = self.preprocessor
        scaled, derivatives = preprocessor.encode(frame).T, np.zeros((len(self.names), len(frame)))
        pairs = zip(preprocessor.numeric_indices, preprocessor.number_encoders, strict=True)
        for index, encoder in pairs:
            derivatives[index] = encoder.compute_derivative(frame[encoder.column])
        for clip in self.trend_clips:
            z = scaled[clip.feature_index]
            derivatives[clip.feature_index] *= (clip.lower <= z) & (z <= clip.upper)
        spans = iter(self.get_segment_spans())
        for transform in self.numeric_transforms:
            index = transform.feature_index
            asinh, segments = transform.compute_derivatives(scaled[index])
            derivatives[next(spans)] = segments * derivatives[index]
            derivatives[index] *= asinh
        for cycle in self.cycles:
            dates = read_numbers(frame[cycle.column], "date")
            derivatives[next(spans)] = cycle.compute_derivatives(dates)
        return derivatives

    def export_numeric_features(
        self, origins: Mapping[str, float] | None = None
    ) -> dict[int, NumericFeature]:
        """Return the numeric columns' features by index, as functions of each column's value minus
        its entry in `origins`."""
        preprocessor, features = self.preprocessor, dict[int, NumericFeature]()
        pairs = zip(preprocessor.numeric_indices, preprocessor.number_encoders, strict=True)
        for index, encoder in pairs:
            features.update(
                enumerate(encoder.export((origins or {}).get(encoder.column, 0)), index)
            )
        for clip in self.trend_clips:
            index = clip.feature_index
            features[index] = features[index].append(apply_clip, clip.lower, clip.upper)
        spans = iter(self.get_segment_spans())
        for transform in self.numeric_transforms:
            index = transform.feature_index
            features[index], segments = transform.export(features[index])
            features.update(enumerate(segments, next(spans).start))
        for cycle in self.cycles:
            features.update(enumerate(cycle.export(), next(spans).start))
        return features

    def export_category_tables(self) -> list[CategoryTable]:
        """Return a lookup table for each categorical column that has features."""
        tables, sources = [], self.source_column_indices
        for column_index, encoder in enumerate(self.preprocessor.encoders):
            if isinstance(encoder, CategoryEncoder) and encoder.names:
                name = encoder.column
                own_encoder = FeatureEncoder(
                    self.preprocessor.select_columns([name]),
                    [each for each in self.target_encoders if each.column == name],
                )
                values = pd.Series([*encoder.categories, "\x00unseen", None], dtype="str")
                table = own_encoder.encode(values.to_frame(name))
                indices = np.flatnonzero(sources == column_index)
                tables.append(CategoryTable(name, encoder.categories, indices, table))
        return tables

    def _apply_steps(self, features: FloatArray, read_dates: Callable[[str], FloatArray]) -> None:
        for clip in self.trend_clips:
            z = features[clip.feature_index]
            z.clip(clip.lower, clip.upper, out=z)
        spans = iter(self.get_segment_spans(len(features)))
        for transform in self.numeric_transforms:
            transform.apply(features[transform.feature_index], features[next(spans)])
        for cycle in self.cycles:
            cycle.encode(read_dates(cycle.column), features[next(spans)])


def fit_date_cycles(preprocessor: Preprocessor, frame: pd.DataFrame) -> list[CycleFeatures]:
    dates = [encoder for encoder in preprocessor.number_encoders if encoder.kind == "date"]
    return [c for each in dates for c in fit_cycles(each.column, each.read(frame[each.column]))]


def add_date_steps(encoder: FeatureEncoder, frame: pd.DataFrame) -> FeatureEncoder:
    preprocessor = encoder.preprocessor
    numbers = zip(preprocessor.numeric_indices, preprocessor.number_encoders, strict=True)
    clips = [TrendClip.from_encoder(i, each) for i, each in numbers if each.kind == "date"]
    return replace(encoder, cycles=fit_date_cycles(preprocessor, frame), trend_clips=clips)


def fit_feature_encoder(
    preprocessor: Preprocessor,
    data: FitData,
    y: FloatArray,
    numeric_transforms: list[NumericTransform],
    is_plain: bool,
    seed: int,
) -> tuple[FeatureEncoder, FloatArray]:
    """Return the encoder, and the training rows as [features + 1][rows] with a last row of ones.
    Their target encodings are cross-fitted."""
    columns = [
        encoder
        for encoder in preprocessor.encoders
        if not is_plain and isinstance(encoder, CategoryEncoder)
        if encoder.is_high_cardinality
    ]
    fitted = (
        fit_target_encoders(columns, data, preprocessor.encode(data.X), y, seed) if columns else []
    )
    encoder = FeatureEncoder(preprocessor, [each for each, _ in fitted], numeric_transforms)
    encoder = encoder if is_plain else add_date_steps(encoder, data.X)
    x = np.ones((len(encoder.names) + 1, len(data)))
    encoder.encode(data.X, x[:-1].T)
    start = len(preprocessor.names)
    for _, cross_fitted in fitted:
        x[start : start + len(cross_fitted)] = cross_fitted
        start += len(cross_fitted)
    return encoder, x
