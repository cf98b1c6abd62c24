"""Plots for counts and amounts: totals by decile, and the Lorenz curve."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from glassnet.report.plots.style import (
    BLUE,
    GRAY,
    SKY,
    apply_style,
    create_figure,
    format_numeric_axis,
    truncate_text,
)


@apply_style
def decile_totals(table: pd.DataFrame, target: str) -> Figure:
    """Plot actual and predicted totals by decile of the prediction.

    Parameters
    ----------
    table : DataFrame
        Columns `decile`, `actual` and `predicted`.
    target : str
        The target's display name.

    Returns
    -------
    Figure
    """
    figure, axes = create_figure(3.4)
    for offset, name, color in ((-0.2, "actual", BLUE), (0.2, "predicted", SKY)):
        axes.bar(table["decile"] + offset, table[name], 0.4, color=color, label=name)
    axes.set(
        xticks=table["decile"],
        xlabel="Decile of the prediction, lowest first",
        ylabel=f"Total {truncate_text(target, 30)}",
        title="Actual and predicted totals",
    )
    axes.grid(visible=False, axis="x")
    format_numeric_axis(axes.yaxis)
    axes.legend(loc="upper left")
    return figure


@apply_style
def lorenz_curve(table: pd.DataFrame, target: str, gini: float, unit: str = "rows") -> Figure:
    """Plot the cumulative share of the actual total, with rows ordered by their prediction.

    Parameters
    ----------
    table : DataFrame
        Columns `x` and `y`, the cumulative shares of `unit` and of the target.
    target : str
        The target's display name.
    gini : float
        Twice the area between the curve and the diagonal.
    unit : str
        What `x` is a share of.

    Returns
    -------
    Figure
    """
    figure, axes = create_figure(4.2)
    axes.plot([0, 1], [0, 1], color=GRAY, linewidth=1, label="random order")
    axes.plot(table["x"], table["y"], color=BLUE, label=f"network, Gini {gini:z.3f}")
    axes.fill_between(table["x"], table["y"], table["x"], color=BLUE, alpha=0.1, linewidth=0)
    axes.set(
        xlabel=f"Share of {truncate_text(unit, 30)}, lowest predictions first",
        ylabel=f"Share of actual {truncate_text(target, 30)}",
        title="Lorenz curve",
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="upper left")
    return figure
