"""From typed columns to numbers. The preprocessor is fitted on training rows and never reads the
target. Each column is encoded on its own, which keeps explanations per original column."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from glassnet.config.prepare import Scaling
from glassnet.config.reading import ColumnType
from glassnet.data.columns import get_column_type, sort_naturally
from glassnet.data.validation import validate_frame
from glassnet.preprocessing.column_encoders import CategoryEncoder, Encoder, NumberEncoder
from glassnet.utils.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class Preprocessor:
    encoders: list[Encoder]  # in natural order of name, so the file's column order changes nothing
    scaling: Scaling

    @classmethod
    def fit(cls, frame: pd.DataFrame, scaling: Scaling) -> Preprocessor:
        encoders: list[Encoder] = [
            CategoryEncoder.fit(column)
            if get_column_type(column) == "category"
            else NumberEncoder.fit(column, scaling)
            for column in (frame[name] for name in sort_naturally(frame.columns))
        ]
        return cls(_apply_shared_scale(encoders) if scaling == "shared" else encoders, scaling)

    @property
    def columns(self) -> list[str]:
        return [encoder.column for encoder in self.encoders]

    @property
    def kinds(self) -> dict[str, ColumnType]:
        return {encoder.column: encoder.kind for encoder in self.encoders}

    @property
    def names(self) -> list[str]:
        """The name of each encoded feature."""
        return [name for encoder in self.encoders for name in encoder.names]

    @property
    def source_column_indices(self) -> IntArray:
        """For each encoded feature, the index of its column in `columns`."""
        widths = [len(encoder.names) for encoder in self.encoders]
        return np.repeat(np.arange(len(widths)), widths)

    @property
    def number_encoders(self) -> list[NumberEncoder]:
        return [encoder for encoder in self.encoders if isinstance(encoder, NumberEncoder)]

    @property
    def numeric_indices(self) -> list[int]:
        """For each of `number_encoders`, the index of the feature that holds its scaled value."""
        starts = np.searchsorted(self.source_column_indices, np.arange(len(self.encoders))).tolist()
        pairs = zip(starts, self.encoders, strict=True)
        return [start for start, encoder in pairs if encoder.kind != "category"]

    def select_columns(self, columns: Sequence[str]) -> Preprocessor:
        selected = set(columns)
        return replace(self, encoders=[each for each in self.encoders if each.column in selected])

    def encode(self, frame: pd.DataFrame, out: FloatArray | None = None) -> FloatArray:
        """Return a matrix [rows][features] in column-major order, as networks read it."""
        frame = validate_frame(frame, self.columns)
        if out is None:
            out = np.empty((len(frame), len(self.names)), order="F")
        start = 0
        for encoder in self.encoders:
            end = start + len(encoder.names)
            encoder.encode(frame[encoder.column], out.T[start:end])
            start = end
        return out


def _apply_shared_scale(encoders: list[Encoder]) -> list[Encoder]:
    """One 0..1 range for all numbers, so that a pixel that is nearly always blank stays small."""
    numbers = [encoder for encoder in encoders if isinstance(encoder, NumberEncoder)]
    offset = min((encoder.data_min for encoder in numbers), default=0.0)
    scale = max((encoder.data_max for encoder in numbers), default=0.0) - offset or 1.0
    return [
        replace(each, offset=offset, scale=scale) if isinstance(each, NumberEncoder) else each
        for each in encoders
    ]
