"""Diagnostic plots for regression."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from glassnet.report.plots.style import (
    BLUE,
    GRAY,
    ORANGE,
    apply_style,
    create_figure,
    format_numeric_axis,
    truncate_text,
)


@apply_style
def actual_against_predicted(table: pd.DataFrame, target: str, log: bool = False) -> Figure:
    """Plot actual against predicted values.

    Parameters
    ----------
    table : DataFrame
        Columns `actual` and `predicted`, and optionally the interval's `lower` and `upper`.
    target : str
        The target's display name.
    log : bool
        Use log axes if the values are positive and span more than a factor of 10.

    Returns
    -------
    Figure
    """
    figure, axes = create_figure(4.8)
    actual, predicted = table["actual"], table["predicted"]
    is_outside = np.zeros(len(table), dtype=bool)
    if "lower" in table:
        is_outside = ((actual < table["lower"]) | (actual > table["upper"])).to_numpy()
    for mask, color in ((~is_outside, BLUE), (is_outside, ORANGE)):
        axes.plot(predicted[mask], actual[mask], color=color, **_get_marker_style(len(table)))
    limits = [min(actual.min(), predicted.min()), max(actual.max(), predicted.max())]
    axes.plot(limits, limits, color=GRAY, linewidth=1)
    name = truncate_text(target, 44)
    axes.set(xlabel=f"Predicted {name}", ylabel=f"Actual {name}", title="Actual against predicted")
    if log and limits[0] > 0 and limits[1] > 10 * limits[0]:
        axes.set(xscale="log", yscale="log")
    format_numeric_axis(axes.xaxis)
    format_numeric_axis(axes.yaxis)
    return figure


@apply_style
def residuals(table: pd.DataFrame, target: str) -> Figure:
    """Plot residuals by prediction, and their histogram.

    Parameters
    ----------
    table : DataFrame
        Columns `actual` and `predicted`. The histogram is in percent if all actual values are
        positive.
    target : str
        The target's display name.

    Returns
    -------
    Figure
    """
    figure, (left, right) = create_figure(3.2, 1, 2, width_ratios=[3, 2])
    errors, name = table["predicted"] - table["actual"], truncate_text(target, 32)
    left.plot(table["predicted"], errors, color=BLUE, **_get_marker_style(len(table)))
    left.axhline(0, color=GRAY, linewidth=1)
    left.set(xlabel=f"Predicted {name}", ylabel="Predicted − actual", title="Errors by prediction")
    is_percent = (table["actual"] > 0).all()
    if is_percent:
        errors = 100 * errors / table["actual"]
    # Clip at the 99th percentile, so that outliers do not compress the rest into one bin.
    limit = float(np.quantile(errors.abs(), 0.99, method="higher")) or 1.0
    bins = 2 * int(np.clip(len(table) ** 0.5 / 2, 2, 15)) + 1
    right.stairs(*np.histogram(errors.clip(-limit, limit), bins, (-limit, limit)), fill=True)
    right.set(
        xlabel="Error, in % of actual" if is_percent else "Predicted − actual",
        ylabel="Test rows",
        title="Sizes of the errors",
    )
    for axis in (left.xaxis, left.yaxis, right.xaxis):
        format_numeric_axis(axis, 4)
    right.locator_params("y", integer=True, nbins=4)
    return figure


def _get_marker_style(count: int) -> dict[str, object]:
    size, alpha = (5, 0.85) if count < 200 else (3.5, 0.5)
    return {"marker": "o", "linestyle": "", "markersize": size, "alpha": alpha, "mew": 0}
