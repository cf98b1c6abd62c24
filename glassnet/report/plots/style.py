"""The style that all figures share."""

from collections.abc import Callable
from functools import wraps
from itertools import accumulate
from typing import Any, ParamSpec
from unicodedata import east_asian_width

import matplotlib as mpl
import pandas as pd
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from glassnet.report.plots.canvas import StyledFigure, style_context
from glassnet.report.plots.fonts import find_font_families
from glassnet.report.plots.ticks import (
    FullNumberFormatter,
    NonOverlappingLocator,
    format_log_axis,
    get_max_abs_limit,
)

Arguments = ParamSpec("Arguments")
# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, YELLOW, GRAY = "#CC79A7", "#56B4E9", "#F0E442", "#777777"
PALETTE = [BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GRAY, "#000000", YELLOW, "#7B3F00"]
DIVERGING = LinearSegmentedColormap.from_list("diverging", [RED, "#F7F7F7", BLUE])
WIDTH = 7.0

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a column called $x_1$ stays text
    "font.size": 10,
    "text.usetex": False,
    "axes.titlesize": 11,
    "axes.titley": 1.0,  # a fixed position; the automatic one measures every tick label again
    "figure.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 9),
    "legend.frameon": False,
    "svg.hashsalt": "glassnet",
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
}


def apply_style[**Arguments](draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    """Decorate a figure function, so that it draws with STYLE and fonts that cover its text."""

    @wraps(draw)
    def draw_in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        with style_context(STYLE):
            mpl.rcParams["font.family"] = find_font_families(_collect_text([args, kwargs]))
            figure = draw(*args, **kwargs)
            for axes in figure.axes:
                format_log_axis(axes.xaxis)
                format_log_axis(axes.yaxis)
            return figure

    return draw_in_style


def create_figure(
    height: float = 4.0, row_count: int = 1, column_count: int = 1, **grid: Any
) -> tuple[Figure, Any]:
    """A figure and its axes, as from `subplots`."""
    figure = StyledFigure(STYLE | {"font.family": mpl.rcParams["font.family"]}, (WIDTH, height))
    return figure, figure.subplots(row_count, column_count, **grid)


def format_numeric_axis(axis: Axis, max_intervals: int = 6) -> None:
    """Limit the ticks, and use thousands separators. Call this after the data are plotted."""
    if axis.get_scale() == "linear":
        axis.set_major_locator(NonOverlappingLocator(max_intervals))
        # matplotlib would put a power of ten at the axis's end, where the label may be.
        if not 1e-3 <= get_max_abs_limit(axis) < 1e4:
            axis.set_major_formatter(FullNumberFormatter())


def measure_text_width(text: str) -> int:
    """Return the width in characters; East Asian wide characters count twice."""
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


def truncate_text(text: object, max_width: int = 32) -> str:
    """Replace the middle of `text` with an ellipsis if it is wider than `max_width`."""
    text = " ".join(str(text).split())
    text = "".join(character for character in text if character >= " ")
    widths = list(map(measure_text_width, text))
    if sum(widths) <= max_width:
        return text
    head = sum(width <= max_width // 2 for width in accumulate(widths))
    tail = sum(width < max_width // 2 for width in accumulate(reversed(widths)))
    return f"{text[:head]}…{text[len(text) - tail :]}"


def _collect_text(value: object) -> str:
    """Concatenate all strings in a figure function's arguments."""
    if isinstance(value, pd.DataFrame):
        strings = [
            column.unique().tolist() for _, column in value.items() if column.dtype.kind == "O"
        ]
        return _collect_text([list(value.columns), strings])
    if isinstance(value, dict):
        return _collect_text(list(value.items()))
    if isinstance(value, list | tuple):
        return "".join(map(_collect_text, value))
    return value if isinstance(value, str) else ""
