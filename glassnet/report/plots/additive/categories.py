"""A categorical input's term as bars."""

from itertools import batched
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from glassnet.report.plots.additive.common import (
    add_class_legend,
    format_effect_axis,
    group_by_class,
)
from glassnet.report.plots.artists import create_panels, draw_bar_labels, draw_bars
from glassnet.report.plots.style import ORANGE, SKY, apply_style, truncate_text

BAR_HEIGHT, TITLE_HEIGHT = 0.19, 0.55  # in inches


@apply_style
def category_effects(
    table: pd.DataFrame,
    unit: str = "Effect",
    is_factor: bool = False,
    classes: list[str] | None = None,
) -> Figure:
    """Plot the terms of categorical inputs, one panel per term.

    Parameters
    ----------
    table : DataFrame
        Columns `term`, `level` (in drawing order), `effect`, `lower`, `upper`, `share` of the
        training rows, `level count` before any were omitted and, for many classes, `class`.
    unit : str
        The label of the effect axis.
    is_factor : bool
        The effects multiply, so 1 means none.
    classes : list of str, optional
        All classes, so that each keeps its colour across figures.

    Returns
    -------
    Figure
    """
    groups = [rows for _, rows in table.groupby("term", sort=False)]
    counts = [
        max(rows["level"].nunique() for rows in pair) for pair in batched(groups, 2, strict=False)
    ]
    height = TITLE_HEIGHT + BAR_HEIGHT * (1 + 0.5 * ("class" in table)) * sum(counts) / len(counts)
    figure, panels = create_panels(len(groups), 2, height, 0.4, sharex=True, height_ratios=counts)
    for index, (axes, rows) in enumerate(zip(panels, groups, strict=True)):
        _draw_levels(axes, rows, int(is_factor), classes)
        axes.set(ylim=(counts[index // 2] - 0.4, -0.6), yticks=[])
        axes.tick_params(labelsize=8, labelbottom=True)
    format_effect_axis(panels[0].xaxis, is_factor)
    figure.supxlabel(truncate_text(unit, 70), fontsize=9)
    add_class_legend(figure, table, classes)
    return figure


def _draw_levels(axes: Any, rows: pd.DataFrame, origin: int, classes: list[str] | None) -> None:
    groups = group_by_class(rows, classes)
    for index, (_, color, group) in enumerate(groups):
        y = np.arange(len(group)) + 0.7 * ((index + 0.5) / len(groups) - 0.5)
        if "class" in rows:
            axes.plot(group["effect"], y, "o", color=color, markersize=3.5)
        else:
            draw_bars(
                axes, origin, group["effect"], np.where(group["effect"] < origin, ORANGE, SKY)
            )
        line_color = color if "class" in rows else "black"
        axes.hlines(y, group["lower"], group["upper"], color=line_color, linewidth=0.9)
    axes.axvline(origin, color="black", linewidth=0.6)
    levels = groups[0][2]
    shares = ["<1%" if share < 0.005 else f"{share:.0%}" for share in levels["share"]]
    names = [truncate_text(level, 18) for level in levels["level"]]
    draw_bar_labels(axes, map("{} ({})".format, names, shares, strict=True))
    title, level_count = truncate_text(rows["term"].iloc[0], 30), int(rows["level count"].iloc[0])
    if level_count > len(levels):
        title += f": {len(levels)} of {level_count:,}"
        axes.axhline(len(levels) / 2 - 0.5, color="black", linewidth=0.6, linestyle=":")
    axes.set_title(title, fontsize=9)
