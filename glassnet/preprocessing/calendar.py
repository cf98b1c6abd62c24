"""The feature steps for dates: calendar cycles, and a trend that stops at the training range."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from glassnet.data.columns import from_decimal_years
from glassnet.preprocessing.column_encoders import NumberEncoder
from glassnet.preprocessing.numeric_transform import differentiate_segments, fill_segments
from glassnet.preprocessing.operations import NumericFeature, apply_segment, standardize
from glassnet.utils.arrays import FloatArray

Cycle = Literal["weekday", "hour", "season"]

SECONDS_PER_DAY = 86_400
EPOCH_WEEKDAY = 3  # 1970-01-01 was a Thursday
DEFAULT_KNOTS: dict[Cycle, list[float]] = {
    "weekday": np.arange(7.0).tolist(),
    "hour": np.arange(25.0).tolist(),
    "season": np.linspace(0, 1, 13).tolist(),
}
# With fewer periods, a cycle cannot be told apart from the trend.
MIN_SPAN_DAYS: dict[Cycle, float] = {"weekday": 20, "hour": 2.9, "season": 690}
MIN_SEGMENT_ROWS = 3  # on average, over the segments that hold any row


def compute_phases(decimal_years: FloatArray, cycle: Cycle) -> FloatArray:
    """Return the weekday (Monday is 0), the hour with its fraction, or the fraction of the year."""
    if cycle == "season":
        return decimal_years % 1
    is_missing = np.isnan(decimal_years)
    seconds = from_decimal_years(np.where(is_missing, 1970, decimal_years)).astype(np.int64)
    days, seconds = np.divmod(seconds, SECONDS_PER_DAY)
    phases = (days + EPOCH_WEEKDAY) % 7 if cycle == "weekday" else seconds / 3600
    return np.where(is_missing, np.nan, phases)


@dataclass(frozen=True)
class CycleFeatures:
    """Piecewise-linear features of a date's phase in one cycle."""

    column: str
    cycle: Cycle
    knots: list[float]
    fill_value: float  # the phase of a missing date

    @property
    def names(self) -> list[str]:
        return [f"{self.column}, {self.cycle} segment {k}" for k in range(1, len(self.knots))]

    def read_phases(self, decimal_years: FloatArray) -> FloatArray:
        phases = compute_phases(decimal_years, self.cycle)
        return np.where(np.isnan(phases), self.fill_value, phases)

    def encode(self, decimal_years: FloatArray, out: FloatArray) -> None:
        fill_segments(self.read_phases(decimal_years), self.knots, out)

    def compute_derivatives(self, decimal_years: FloatArray) -> FloatArray:
        """Return the segments' derivatives by the decimal year. A weekday changes only in steps."""
        years = np.nan_to_num(decimal_years).astype(np.int64)
        is_leap = (years % 4 == 0) & ((years % 100 > 0) | (years % 400 == 0))
        rate = np.where(self.cycle == "hour", 24.0 * (365 + is_leap), float(self.cycle == "season"))
        derivatives = differentiate_segments(self.read_phases(decimal_years), self.knots)
        return np.where(np.isnan(decimal_years), 0.0, derivatives * rate)

    def export(self) -> list[NumericFeature]:
        phase = NumericFeature(self.column, cycle=self.cycle)
        phase = phase.append(standardize, 0, 1, self.fill_value)
        return [phase.append(apply_segment, low, high - low) for low, high in pairwise(self.knots)]


@dataclass(frozen=True)
class TrendClip:
    """Holds a date's scaled value within the training range, so that no trend is extrapolated."""

    feature_index: int
    lower: float
    upper: float

    @classmethod
    def from_encoder(cls, feature_index: int, encoder: NumberEncoder) -> TrendClip:
        ends = (encoder.data_min, encoder.data_max)
        return cls(feature_index, *((end - encoder.offset) / encoder.scale for end in ends))


def fit_cycles(column: str, decimal_years: FloatArray) -> list[CycleFeatures]:
    """Return the cycles that the training dates span often enough, and resolve finely enough."""
    observed = decimal_years[~np.isnan(decimal_years)]
    if len(observed) < 2:
        return []
    days = np.unique(from_decimal_years(observed).astype(np.int64) // SECONDS_PER_DAY)
    span_days, cycles = float(np.ptp(observed)) * 365.25, []
    for cycle, knots in DEFAULT_KNOTS.items():
        phases = compute_phases(observed, cycle)
        occupied_count = len(np.unique(np.searchsorted(knots, phases, side="right")))
        if span_days < MIN_SPAN_DAYS[cycle] or len(observed) < MIN_SEGMENT_ROWS * occupied_count:
            continue
        # Monthly dates fall on any weekday, and one day of the year moves with leap years.
        is_resolved = cycle != "weekday" or np.median(np.diff(days)) < 28
        if is_resolved and np.ptp(phases) > knots[1] / 2:
            fill_value = float(np.quantile(phases, 0.5, method="lower"))
            cycles.append(CycleFeatures(column, cycle, knots, fill_value))
    return cycles
