"""Rates by group, as points with intervals."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from glassnet.report.plots.artists import draw_bar_labels
from glassnet.report.plots.style import BLUE, ORANGE, RED, apply_style, create_figure, truncate_text

COLORS = {"false positive": ORANGE, "false negative": RED, "selection": BLUE}


@apply_style
def rates_by_column(table: pd.DataFrame, column: str) -> Figure:
    """Plot each subgroup's false positive, false negative and selection rates.

    Parameters
    ----------
    table : DataFrame
        Columns `part`, `rows`, `false positive rate`, `false negative rate` and `selection rate`,
        and for each rate `<rate> lower` and `<rate> upper`.
    column : str
        The column's display name.

    Returns
    -------
    Figure
    """
    figure, panels = create_figure(1.3 + 0.22 * max(len(table), 4), 1, len(COLORS))
    positions = np.arange(len(table))
    for axes, (name, color) in zip(panels, COLORS.items(), strict=True):
        rates, lower, upper = (
            100 * table[f"{name} rate{suffix}"].to_numpy(float)
            for suffix in ("", " lower", " upper")
        )
        axes.hlines(positions, lower, upper, color, linewidth=1.5)
        axes.plot(rates, positions, "o", color=color, markersize=5, clip_on=False)
        x_max = min(100.0, 1.1 * np.nan_to_num(upper).max()) or 100.0
        axes.set(xlabel=f"{name} rate (%)", xlim=(0, x_max), ylim=(len(table) - 0.5, -0.5))
        axes.set_yticks([])
        axes.locator_params("x", nbins=4)
    groups = zip(table["part"], table["rows"], strict=True)
    labels = [f"{truncate_text(group, 22)} ({row_count:,})" for group, row_count in groups]
    draw_bar_labels(panels[0], labels, 34)
    figure.suptitle(f"Error and selection rates by {truncate_text(column, 40)}")
    return figure
