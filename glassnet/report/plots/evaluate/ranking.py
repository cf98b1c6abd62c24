"""Errors as bars: by model, and by a column."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from glassnet.report.plots.artists import draw_bar_labels, draw_bars
from glassnet.report.plots.style import (
    BLUE,
    GRAY,
    ORANGE,
    SKY,
    apply_style,
    create_figure,
    format_numeric_axis,
    truncate_text,
)
from glassnet.utils.formatting import format_number

COLORS = {
    "best network": BLUE,
    "network": SKY,
    "unconstrained network": ORANGE,
    "baseline": "#BBBBBB",
}


@apply_style
def leaderboard(
    table: pd.DataFrame, error: str = "error", validation: str = "cross-validation"
) -> Figure:
    """Plot each model's cross-validated and test error.

    Parameters
    ----------
    table : DataFrame
        Columns `model`, `kind`, `cv error`, `cv standard error`, `test error` and `test standard
        error`.
    error : str
        The x-axis label.
    validation : str
        The name of the method behind `cv error`.

    Returns
    -------
    Figure
    """
    figure, axes = create_figure(1.35 + 0.36 * len(table))
    positions = np.arange(len(table))
    cv, test = table["cv error"].to_numpy(float), table["test error"].to_numpy(float)
    cv_standard_error, test_standard_error = (
        table[f"{side} standard error"].astype(float).fillna(0) for side in ("cv", "test")
    )
    # Clip the axis, so that one very large error does not set the scale.
    upper_bounds = np.maximum(cv + cv_standard_error, test + test_standard_error)
    x_max = min(upper_bounds.max(), 8 * np.median(upper_bounds)) * 1.03 or 1.0
    draw_bars(axes, 0, np.minimum(cv, x_max), [COLORS[kind] for kind in table["kind"]])
    axes.hlines(
        positions - 0.17, cv - cv_standard_error, cv + cv_standard_error, "black", linewidth=1
    )
    axes.hlines(
        positions + 0.17,
        test - test_standard_error,
        test + test_standard_error,
        "black",
        linewidth=1,
    )
    diamond: dict[str, Any] = {
        "marker": "D",
        "markersize": 5,
        "color": "black",
        "mfc": "white",
        "ls": "",
    }
    axes.plot(test, positions + 0.17, **diamond)
    clipped = positions[np.maximum(cv, test) > x_max]
    axes.plot(np.full(len(clipped), 0.985 * x_max), clipped, ">", color="black", markersize=6)
    text_style = {"transform": axes.get_yaxis_transform(), "size": 9}
    axes.text(1.01, -0.5, "error", color=GRAY, va="bottom", **text_style)
    for position, value in zip(positions, cv, strict=True):
        axes.text(1.01, position, format_number(value), va="center", **text_style)
    draw_bar_labels(axes, table["model"])
    axes.set(xlim=(0, x_max), xlabel=truncate_text(error, 70))
    format_numeric_axis(axes.xaxis)
    axes.set_title(f"Error of each model in {validation}")
    kinds = [kind for kind in COLORS if kind in set(table["kind"])]
    handles = [*(Patch(color=COLORS[kind]) for kind in kinds), Line2D([], [], **diamond)]
    figure.legend(handles, [*kinds, "test score"], loc="outside lower center", ncols=5, fontsize=9)
    return figure


@apply_style
def error_by_column(table: pd.DataFrame, column: str, coverage: float = 0.9) -> Figure:
    """Plot the error in each subgroup of a column.

    Parameters
    ----------
    table : DataFrame
        Columns `part`, `rows`, the error under its own name, and `coverage` or `accuracy`.
    column : str
        The column's display name.
    coverage : float
        The nominal coverage, drawn as a reference line.

    Returns
    -------
    Figure
    """
    error, secondary_metric = table.columns[2], "coverage" if "coverage" in table else "accuracy"
    figure, (left, right) = create_figure(1.3 + 0.2 * max(len(table), 4), 1, 2)
    draw_bars(left, 0, table[error], BLUE)
    draw_bars(right, 0, 100 * table[secondary_metric], SKY)
    if secondary_metric == "coverage":
        right.axvline(100 * coverage, color=GRAY, linestyle="--", linewidth=1)
    groups = zip(table["part"], table["rows"], strict=True)
    draw_bar_labels(
        left, [f"{truncate_text(group, 28)} ({row_count:,})" for group, row_count in groups], 40
    )
    left.set(xlabel=error, xlim=(0, 1.04 * table[error].max() or 1))
    right.set(xlabel=f"{secondary_metric} (%)", xlim=(0, 100))
    format_numeric_axis(left.xaxis, 4)
    figure.suptitle(f"Error and {secondary_metric} by {truncate_text(column, 48)}")
    return figure
