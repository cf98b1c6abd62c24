"""Shapley values row by row."""

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from glassnet.report.plots.artists import draw_bar_labels, draw_bars, draw_error_bars
from glassnet.report.plots.style import (
    BLUE,
    GRAY,
    ORANGE,
    RED,
    apply_style,
    create_figure,
    format_numeric_axis,
    truncate_text,
)
from glassnet.utils.arrays import FloatArray
from glassnet.utils.formatting import format_number, format_rounded

VALUE_COLORMAP = LinearSegmentedColormap.from_list("low to high", [BLUE, "#D9C7A0", RED])
SWARM_BINS = 80


@apply_style
def beeswarm(table: pd.DataFrame, outcome: str) -> Figure:
    """Plot every row's Shapley values, by feature.

    Parameters
    ----------
    table : DataFrame
        Columns `input`, `shapley` and `level`: the feature value scaled from 0 to 1, or NaN.
    outcome : str
        The name of the predicted quantity, for labels.

    Returns
    -------
    Figure
    """
    positions, names = pd.factorize(table["input"])
    values, scaled_values = table["shapley"].to_numpy(float), table["level"].to_numpy(float)
    figure, axes = create_figure(1.5 + 0.3 * max(len(names), 3))
    colors = VALUE_COLORMAP.with_extremes(bad=GRAY)(scaled_values)
    size = 24 if len(table) < 40 * len(names) else 9
    axes.axvline(0, color="#BBBBBB", linewidth=0.8, zorder=0)
    axes.scatter(
        values, positions + _compute_swarm_offsets(values, positions), size, colors, linewidths=0
    )
    axes.set(
        ylim=(len(names) - 0.4, -0.6), yticks=[], xlabel=f"Effect on {truncate_text(outcome, 50)}"
    )
    draw_bar_labels(axes, names)
    format_numeric_axis(axes.xaxis)
    keys = {"low value": BLUE, "high value": RED} if np.isfinite(scaled_values).any() else {}
    keys |= {"category, group or missing": GRAY} if np.isnan(scaled_values).any() else {}
    handles = [Line2D([], [], marker="o", ls="", color=color) for color in keys.values()]
    figure.legend(handles, list(keys), loc="outside lower center", ncols=3, fontsize=9)
    figure.suptitle("Each row's Shapley values")
    return figure


@apply_style
def waterfall(table: pd.DataFrame, baseline: float, title: str, outcome: str) -> Figure:
    """Plot one row's Shapley values, from the baseline to the prediction.

    Parameters
    ----------
    table : DataFrame
        Columns `input`, `value` (as text), `shapley` and `standard error`, from the top down.
    baseline : float
        The value that the first bar starts from.
    title : str
        The figure's title.
    outcome : str
        The name of the predicted quantity, for labels.

    Returns
    -------
    Figure
    """
    values = table["shapley"].to_numpy(float)
    ends = baseline + values.cumsum()
    figure, axes = create_figure(1.3 + 0.24 * max(len(table), 3))
    draw_bars(axes, ends - values, ends, np.where(values < 0, ORANGE, BLUE))
    draw_error_bars(axes, ends, table["standard error"])
    positions = np.arange(len(table))
    axes.vlines(ends[:-1], positions[:-1] + 0.36, positions[1:] - 0.36, GRAY, linewidth=0.8)
    axes.axvline(baseline, color=GRAY, linestyle=":", linewidth=1)
    axes.axvline(ends[-1], color="black", linestyle="--", linewidth=1)
    transform = axes.get_yaxis_transform()
    for position, value in enumerate(values):
        text = f"{'−' if value < 0 else '+'}{format_rounded(abs(value))}"
        axes.text(1.01, position, text, transform=transform, va="center", fontsize=9)
    pairs = zip(table["input"], table["value"].fillna(""), strict=True)
    names = [
        f"{truncate_text(n, 26)} = {truncate_text(cell, 18)}" if cell else truncate_text(n)
        for n, cell in pairs
    ]
    draw_bar_labels(axes, names, 48)
    axes.set_xlabel(
        f"{truncate_text(outcome, 60)}\nfrom the baseline {format_number(baseline)} "
        f"(dotted) to {format_number(ends[-1])}"
    )
    format_numeric_axis(axes.xaxis, 4)
    figure.suptitle(truncate_text(title, 80))
    return figure


def _compute_swarm_offsets(values: FloatArray, positions: FloatArray) -> FloatArray:
    """Return vertical offsets that stack the points of each bin alternately above and below."""
    bins = np.round((values - values.min()) / (np.ptp(values) or 1) * SWARM_BINS)
    rank = pd.Series(values).groupby([positions, bins]).cumcount()
    steps = (rank + 1) // 2 * (1 - 2 * (rank % 2))
    max_steps = steps.abs().groupby(positions).transform("max").clip(lower=3)
    offsets: FloatArray = (0.38 * steps / max_steps).to_numpy()
    return offsets
