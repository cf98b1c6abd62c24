"""Effects against a column's own values, a panel for each column."""

from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from glassnet.report.plots.artists import create_panels
from glassnet.report.plots.style import (
    BLUE,
    GRAY,
    PALETTE,
    apply_style,
    format_numeric_axis,
    truncate_text,
)
from glassnet.utils.arrays import FloatArray

MEAN = "mean"
MAX_CATEGORY_LABELS = 10
CYCLE_TICKS = {
    "weekday": (np.arange(7), ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]),
    "hour": (np.arange(0, 25, 6), ["0", "6", "12", "18", "24"]),
    "season": (np.arange(5) / 4, ["Jan", "Apr", "Jul", "Oct", "Jan"]),
}


@apply_style
def dependence_scatter(table: pd.DataFrame, outcome: str) -> Figure:
    """Plot Shapley values against feature values, one panel per feature.

    Parameters
    ----------
    table : DataFrame
        Columns `input`, `shapley`, `value` (if numeric) and `level` (if categorical).
    outcome : str
        The name of the predicted quantity, for labels.

    Returns
    -------
    Figure
    """
    figure, groups = _create_feature_panels(
        table, "Shapley value against the row's own value", outcome, "Effect on "
    )
    for axes, group in groups:
        x = _compute_x_positions(axes, group, "shapley")
        if group["level"].notna().any():
            x = x + np.resize(np.linspace(-0.2, 0.2, 7), len(x))
        axes.axhline(0, color="#BBBBBB", linewidth=0.8)
        axes.plot(x, group["shapley"], "o", color=BLUE, markersize=3.5, alpha=0.6, mew=0)
        _format_axes(axes, group)
    return figure


@apply_style
def profile_curves(table: pd.DataFrame, outcome: str, title: str, legend: str = "") -> Figure:
    """Plot predictions against feature values, one panel per feature.

    Parameters
    ----------
    table : DataFrame
        Columns `input`, `curve`, `prediction`, `value` (if numeric) and `level` (if categorical).
    outcome : str
        The name of the predicted quantity, for labels.
    title : str
        The figure's title.
    legend : str
        The legend's title. If empty, there is no legend and the curve "mean" is highlighted.

    Returns
    -------
    Figure
    """
    figure, groups = _create_feature_panels(table, title, outcome, "")
    for axes, group in groups:
        x, y = _compute_x_positions(axes, group, "prediction"), group["prediction"].to_numpy(float)
        order = np.argsort(x, kind="stable")
        codes, names = pd.factorize(group["curve"])
        lines = [
            np.column_stack([x, y])[order][codes[order] == index] for index in range(len(names))
        ]
        marker = "o" if group["level"].notna().any() else ""
        if legend:
            shades = colormaps["viridis"](np.linspace(0, 0.85, len(names)))
            colors = PALETTE if legend == "Cluster" else shades
            for line, name, color in zip(lines, names, colors, strict=False):
                axes.plot(*line.T, color=color, label=name, marker=marker, markersize=3)
        else:
            axes.add_collection(LineCollection(lines, colors=GRAY, linewidths=0.5, alpha=0.45))
            mean = lines[names.get_loc(MEAN)]
            axes.plot(*mean.T, color=BLUE, linewidth=2.5, marker=marker, markersize=4)
        _format_axes(axes, group)
    if legend:
        handles, labels = groups[0][0].get_legend_handles_labels()
        layout: dict[str, Any] = {"loc": "outside lower center", "ncols": min(len(labels), 6)}
        figure.legend(handles, labels, title=legend, fontsize=9, title_fontsize=9, **layout)
        figure.set_figheight(figure.get_figheight() + 0.5)
    return figure


@apply_style
def cycle_curves(table: pd.DataFrame, outcome: str) -> Figure:
    """Plot mean predictions over the calendar cycles of dates, one panel per cycle.

    Parameters
    ----------
    table : DataFrame
        Columns `input`, `cycle` ("weekday", "hour" or "season"), `phase` and `prediction`.
    outcome : str
        The name of the predicted quantity, for labels.

    Returns
    -------
    Figure
    """
    by_cycle = table.assign(input=table["input"] + " (" + table["cycle"] + ")", level=None)
    figure, groups = _create_feature_panels(by_cycle, "Calendar cycles", outcome, "")
    for axes, group in groups:
        cycle = group["cycle"].iloc[0]
        marker = "o" if cycle == "weekday" else ""
        axes.plot(group["phase"], group["prediction"], color=BLUE, linewidth=2, marker=marker)
        _format_axes(axes, group)
        axes.set_xticks(*CYCLE_TICKS[cycle], fontsize=8)
    return figure


@apply_style
def pair_curves(table: pd.DataFrame, outcome: str) -> Figure:
    """Plot two-way partial dependence, one panel per pair of features.

    Parameters
    ----------
    table : DataFrame
        Columns `input`, `value` (if numeric), `level` (if categorical), `second input`, `curve`
        (the value of the second input) and `prediction`.
    outcome : str
        The name of the predicted quantity, for labels.

    Returns
    -------
    Figure
    """
    groups = [group for _, group in table.groupby(["input", "second input"], sort=False)]
    figure, panels = create_panels(len(groups), 2, 2.9, 0.5, sharey=True)
    figure.suptitle("Two-way partial dependence")
    figure.supylabel(fill(truncate_text(outcome, 70), 36), fontsize=9, ma="center")
    for axes, group in zip(panels, groups, strict=True):
        points = group.assign(x=_compute_x_positions(axes, group, "prediction"))
        curves = points.groupby("curve", sort=False)
        colors = colormaps["viridis"](np.linspace(0, 0.85, curves.ngroups))
        marker, lines = "o" if group["level"].notna().any() else "", []
        for (_, curve), color in zip(curves, colors, strict=True):
            x, y = curve.sort_values("x")[["x", "prediction"]].to_numpy(float).T
            lines += axes.plot(x, y, color=color, marker=marker, markersize=3)
        axes.legend(
            lines,
            [truncate_text(name, 12) for name in group["curve"].unique()],
            title=truncate_text(group["second input"].iloc[0], 36),
            loc="lower center",
            bbox_to_anchor=(0.5, 1),
            ncols=3,
            fontsize=8,
            title_fontsize=8.5,
            handlelength=1,
            columnspacing=1,
        )
        _format_axes(axes, group)
    return figure


def _create_feature_panels(
    table: pd.DataFrame, title: str, outcome: str, label_prefix: str
) -> tuple[Figure, list[tuple[Any, pd.DataFrame]]]:
    groups = [group for _, group in table.groupby("input", sort=False)]
    height = 2.9 if table["level"].notna().any() else 2.3
    figure, panels = create_panels(
        len(groups), 2 if len(groups) == 4 else 3, height, 0.6, sharey=True
    )
    figure.suptitle(title)
    figure.supylabel(fill(label_prefix + truncate_text(outcome, 56), 34), fontsize=9, ma="center")
    return figure, list(zip(panels, groups, strict=True))


def _compute_x_positions(axes: Any, group: pd.DataFrame, y_column: str) -> FloatArray:
    """Categories are sorted by their mean in the column `y_column`."""
    if group["level"].isna().all():
        values: FloatArray = group["value"].to_numpy(float)
        return values
    categories = group.groupby("level")[y_column].mean().sort_values(kind="stable").index
    labeled_indices = np.unique(
        np.linspace(0, len(categories) - 1, MAX_CATEGORY_LABELS).round().astype(int)
    )
    names = [truncate_text(categories[index], 14) for index in labeled_indices]
    is_long = sum(map(len, names)) > 18
    axes.set_xticks(labeled_indices, names, rotation=90 * is_long, fontsize=8 if is_long else 9)
    axes.set_xlim(-0.6, len(categories) - 0.4)
    positions: FloatArray = categories.get_indexer(group["level"]).astype(float)
    return positions


def _format_axes(axes: Any, group: pd.DataFrame) -> None:
    axes.set_xlabel(truncate_text(group["input"].iloc[0], 26), fontsize=8.5)
    if group["level"].isna().all():
        format_numeric_axis(axes.xaxis, 3)
    format_numeric_axis(axes.yaxis, 5)
