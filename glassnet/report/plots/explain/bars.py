"""Importances as sorted bars."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from glassnet.report.plots.artists import create_panels, draw_bar_labels, draw_bars, draw_error_bars
from glassnet.report.plots.style import (
    BLUE,
    ORANGE,
    SKY,
    apply_style,
    create_figure,
    format_numeric_axis,
    truncate_text,
)

MAX_BARS = 20


@apply_style
def importance_bars(
    table: pd.DataFrame, title: str, methods: dict[str, str], same_scale: bool = False
) -> Figure:
    """Plot feature importances, one panel per method.

    Parameters
    ----------
    table : DataFrame
        Column `input`, and for each method `<name>` and optionally `<name> spread`.
    title : str
        The figure's title.
    methods : dict of str to str
        Axis labels by method name. The first method sets the order.
    same_scale : bool
        Share the x-axis between panels.

    Returns
    -------
    Figure
    """
    visible = table.sort_values(next(iter(methods)), ascending=False, kind="stable")[:MAX_BARS]
    figure, panels = create_panels(
        len(methods), 4, 0.22 * max(len(visible), 3), 1.2, sharex=same_scale
    )
    for axes, (method, label) in zip(panels, methods.items(), strict=True):
        draw_bars(axes, 0, visible[method], SKY)
        draw_error_bars(axes, visible[method], visible.get(f"{method} spread", 0 * visible[method]))
        axes.set_xlabel("\n".join(truncate_text(line, 60) for line in label.split("\n")))
        format_numeric_axis(axes.xaxis, 5 if len(methods) == 1 else 3)
    for axes, method in zip(panels, methods, strict=True):
        axes.set_xlim(left=min(visible[method].min() * 1.05, 0))
    draw_bar_labels(panels[0], visible["input"])
    figure.suptitle(title + _format_truncation_note(visible, table))
    return figure


@apply_style
def signed_bars(table: pd.DataFrame, outcome: str) -> Figure:
    """Plot Olden's signed importances.

    Parameters
    ----------
    table : DataFrame
        Columns `input`, `signed` (from -1 to 1), `spread` and `has sign`.
    outcome : str
        The name of the predicted quantity, for labels.

    Returns
    -------
    Figure
    """
    visible = table.loc[table["signed"].abs().nlargest(MAX_BARS).index]
    visible = visible.sort_values("signed", ascending=False, kind="stable")
    figure, axes = create_figure(1.35 + 0.22 * max(len(visible), 3))
    colors = np.where(visible["has sign"], np.where(visible["signed"] < 0, ORANGE, BLUE), "#BBBBBB")
    draw_bars(axes, 0, visible["signed"], colors)
    draw_error_bars(axes, visible["signed"], visible["spread"])
    axes.axvline(0, color="black", linewidth=0.8)
    limit = min(max(1.05, (visible["signed"].abs() + visible["spread"].astype(float)).max()), 2)
    axes.set(xlim=(-limit, limit), xticks=[-1, -0.5, 0, 0.5, 1])
    axes.set_xlabel(
        f"Relative effect on {truncate_text(outcome, 60)}\n← lowers it      raises it →"
    )
    draw_bar_labels(axes, visible["input"])
    figure.suptitle("Olden's signed importance" + _format_truncation_note(visible, table))
    return figure


@apply_style
def category_bars(table: pd.DataFrame, outcome: str) -> Figure:
    """Plot the effect of each level, one panel per categorical column.

    Parameters
    ----------
    table : DataFrame
        Columns `input`, `level` and `effect`, in the order of the bars.
    outcome : str
        The name of the predicted quantity, for labels.

    Returns
    -------
    Figure
    """
    groups = [group for _, group in table.groupby("input", sort=False)]
    height = 0.2 * len(table) + 0.4 * len(groups) + 0.9
    ratios = [len(group) + 0.4 for group in groups]
    figure, panels = create_figure(
        height, len(groups), 1, squeeze=False, sharex=True, height_ratios=ratios
    )
    for axes, group in zip(panels.flat, groups, strict=True):
        draw_bars(axes, 0, group["effect"], np.where(group["effect"] < 0, ORANGE, BLUE))
        draw_bar_labels(axes, group["level"])
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set_title(truncate_text(group["input"].iloc[0], 60), fontsize=9, loc="left")
    format_numeric_axis(axes.xaxis, 5)
    axes.set_xlabel(f"Change in {truncate_text(outcome, 60)}")
    figure.suptitle("Which levels raise the prediction")
    return figure


def _format_truncation_note(visible: pd.DataFrame, table: pd.DataFrame) -> str:
    return f": the top {len(visible)} of {len(table):,} inputs" if len(visible) < len(table) else ""
