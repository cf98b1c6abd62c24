"""The effect axis and the class colours that the term figures share."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, NullLocator

from glassnet.report.plots.style import BLUE, PALETTE, format_numeric_axis, truncate_text
from glassnet.utils.formatting import format_number

LIGHT_GRAY = "#CCCCCC"


def group_by_class(
    table: pd.DataFrame, classes: list[str] | None
) -> list[tuple[str, Any, pd.DataFrame]]:
    """Return each class's name, colour and rows. `classes` fixes the colours across figures."""
    if "class" not in table:
        return [("", BLUE, table)]
    classes = classes or list(table["class"].unique())
    count = len(classes)
    colors: Any = PALETTE
    if count > len(PALETTE):
        colors = [colormaps["turbo"](index / (count - 1)) for index in range(count)]
    groups = [(name, colors[i], table[table["class"] == name]) for i, name in enumerate(classes)]
    return [group for group in groups if len(group[2])]


def add_class_legend(figure: Figure, table: pd.DataFrame, classes: list[str] | None) -> None:
    if "class" in table:
        handles = [
            Patch(color=color, label=truncate_text(name, 16))
            for name, color, _ in group_by_class(table, classes)
        ]
        figure.legend(handles=handles, loc="outside upper center", ncols=6, fontsize=9)
        figure.set_figheight(figure.get_figheight() + 0.25 * -(-len(handles) // 6))


def format_effect_axis(axis: Any, is_factor: bool) -> None:
    """Call this after plotting. A factor gets a log scale, so that 2 and 1/2 are equally far."""
    if not is_factor:
        format_numeric_axis(axis, 5)
        return
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    low, high = axis.get_view_interval()
    logarithms = MaxNLocator(4 if axis.axis_name == "x" else 6).tick_values(
        np.log(low), np.log(high)
    )
    # Enough digits to keep neighbouring ticks apart.
    digits = max(1, 1 - int(np.floor(np.log10(0.99 * (logarithms[1] - logarithms[0])))))
    ticks = {float(f"{value:.{digits}g}") for value in np.exp(logarithms)}
    visible = sorted(tick for tick in ticks if low <= tick <= high)
    axis.set_ticks(visible, [f"×{format_number(tick, digits)}" for tick in visible])
    axis.set_minor_locator(NullLocator())
