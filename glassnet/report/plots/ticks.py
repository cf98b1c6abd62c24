"""Tick locators and formatters that avoid overlaps and offset notation."""

from collections.abc import Sequence
from math import ceil
from typing import Any

from matplotlib.axis import Axis, XAxis
from matplotlib.ticker import Formatter, LogFormatterMathtext, LogLocator, MaxNLocator, NullLocator


class NonOverlappingLocator(MaxNLocator):
    """Like MaxNLocator, but skips ticks where long labels would overlap."""

    def __init__(self, max_intervals: int) -> None:
        super().__init__(max_intervals, steps=[1, 2, 2.5, 5, 10])

    def __call__(self) -> Sequence[float]:
        ticks = super().__call__()
        if (
            not isinstance(self.axis, XAxis)
            or not 1e4 <= (end := get_max_abs_limit(self.axis)) < 1e9
        ):
            return ticks
        low, high = sorted(self.axis.get_view_interval())
        # matplotlib counts the space in labels of three ems; a digit takes 0.6.
        ems = 3 * self.axis.get_tick_space() * (ticks[1] - ticks[0]) / (high - low)
        stride = ceil((0.6 * len(f"{end:,.0f}") + 0.3) / max(ems, 1))
        visible = [tick for tick in ticks if low <= tick <= high]
        return visible[visible.index(0) % stride if 0 in visible else 0 :: stride]


class FullNumberFormatter(Formatter):
    """Thousands separators (250,000) from 1e-3 to 1e9, and scientific notation otherwise."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        assert isinstance(self.axis, Axis)
        end = get_max_abs_limit(self.axis)
        if abs(x) < 1e-12 * end and self.axis.get_scale() != "log":
            return "0"
        if 1e-3 <= end < 1e9 and abs(x) >= 1e-4:
            return f"{x:,.10g}".replace("-", "−")
        digits, power = f"{x:.8e}".split("e")
        return f"{digits.rstrip('0').rstrip('.')}e{int(power)}".replace("-", "−")


def get_max_abs_limit(axis: Any) -> float:
    return float(max(abs(end) for end in axis.get_view_interval()))


def format_log_axis(axis: Axis) -> None:
    """matplotlib labels a log axis with mathtext, which STYLE does not parse."""
    if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
        low, high = sorted(axis.get_view_interval())
        if axis.get_scale() == "log" and high < 10 * low:
            axis.set_major_locator(NonOverlappingLocator(5))
        elif axis.get_scale() == "log" and high < 300 * low:
            # Long labels need at least a third of a decade each.
            is_tight = isinstance(axis, XAxis) and high >= 1e5 and high > 30 * low
            axis.set_major_locator(LogLocator(subs=(1, 3) if is_tight else (1, 2, 5)))
        axis.set_major_formatter(FullNumberFormatter())
        axis.set_minor_locator(NullLocator())
