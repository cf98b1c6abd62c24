"""The feature step that networks with hidden layers apply to a standardized number."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import numpy as np

from glassnet.preprocessing.operations import NumericFeature, apply_asinh, apply_segment
from glassnet.utils.arrays import FloatArray
from glassnet.utils.serialization import stored_as


@dataclass(frozen=True)
class NumericTransform:
    """An asinh transform and piecewise-linear features of one standardized number z.

    z becomes width · asinh((z − centre) / width): linear among the common values and logarithmic
    beyond them, which reduces skew and outliers. Between each two neighbouring knots, a further
    feature rises from 0 to 1.
    """

    feature_index: Annotated[int, stored_as("position")]  # of z among the preprocessor's features
    centre: float
    width: float
    knots: list[float]

    @property
    def segment_count(self) -> int:
        return max(len(self.knots) - 1, 0)

    def apply(self, z: FloatArray, segments: FloatArray) -> None:
        """Fill `segments` [segments][rows], and transform `z` in place."""
        if self.knots:
            fill_segments(z, self.knots, segments)
        z[:] = apply_asinh(np, z, self.centre, self.width)

    def compute_derivatives(self, z: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the derivatives by z of the asinh feature and of the segments."""
        asinh = 1 / np.hypot(1, (z - self.centre) / self.width)
        return asinh, differentiate_segments(z, self.knots)

    def export(self, z: NumericFeature) -> tuple[NumericFeature, list[NumericFeature]]:
        segments = [z.append(apply_segment, low, high - low) for low, high in pairwise(self.knots)]
        return z.append(apply_asinh, self.centre, self.width), segments


def fill_segments(z: FloatArray, knots: list[float], out: FloatArray) -> None:
    """`apply_segment` for all segments, without temporary arrays, which would dominate its time."""
    ends = np.array(knots)[:, None]
    np.subtract(z, ends[:-1], out=out)
    out /= ends[1:] - ends[:-1]
    out.clip(0, 1, out=out)


def differentiate_segments(z: FloatArray, knots: list[float]) -> FloatArray:
    """Return [segments][rows]. At a knot, that is the mean of the one-sided derivatives."""
    ends = np.array(knots)[:, None]
    is_inside = (np.sign(z - ends[:-1]) - np.sign(z - ends[1:])) / 2
    derivatives: FloatArray = is_inside / np.diff(ends, axis=0)
    return derivatives
