"""The monitor page's figures."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from glassnet.report.plots.style import (
    BLUE,
    GRAY,
    RED,
    apply_style,
    create_figure,
    format_numeric_axis,
    truncate_text,
)

LIGHT_GRAY = "#BBBBBB"


@apply_style
def draw_effects(table: pd.DataFrame, label: str) -> Figure:
    figure, axes = create_figure(1.2 + 0.28 * len(table))
    positions = np.arange(len(table))
    for has_drifted, name, color in ((True, "drift", RED), (False, "no drift", LIGHT_GRAY)):
        if (mask := (table["drift"] == has_drifted).to_numpy()).any():
            axes.barh(positions[mask], table["effect"][mask], color=color, label=name)
    axes.set_yticks(positions, [truncate_text(name) for name in table["column"]])
    axes.set(xlabel=label, xlim=(0, None), ylim=(len(table) - 0.5, -0.5))
    format_numeric_axis(axes.xaxis)
    figure.legend(loc="outside upper right", ncols=2)
    return figure


@apply_style
def draw_shares(table: pd.DataFrame, title: str, reference_name: str) -> Figure:
    figure, axes = create_figure(1.3 + 0.28 * len(table))
    positions = np.arange(len(table))
    axes.barh(positions - 0.2, table["reference"], 0.4, color=LIGHT_GRAY, label=reference_name)
    axes.barh(positions + 0.2, table["new"], 0.4, color=BLUE, label="new rows")
    axes.set_yticks(positions, [truncate_text(name) for name in table["bin"]])
    axes.set(xlabel="Share of rows", ylim=(len(table) - 0.5, -0.5))
    axes.set_title(truncate_text(title, 60), loc="left")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower right", ncols=2)
    return figure


@apply_style
def draw_calibration(table: pd.DataFrame, reference_name: str, is_class: bool) -> Figure:
    figure, axes = create_figure(3.8)
    limits = table[["predicted", "actual"]].stack().agg(["min", "max"])
    axes.plot(limits, limits, ":", color="black", linewidth=1, label="calibrated")
    for sample, name, color in (("reference", reference_name, GRAY), ("new", "new rows", BLUE)):
        points = table[table["sample"] == sample]
        axes.plot(points["predicted"], points["actual"], "o-", color=color, label=name)
    axes.set_xlabel("Predicted probability" if is_class else "Mean prediction")
    axes.set_ylabel("Observed share" if is_class else "Mean actual value")
    format_numeric_axis(axes.xaxis)
    format_numeric_axis(axes.yaxis)
    axes.legend()
    return figure


FIGURE_FUNCTIONS = {
    function.__name__: function for function in (draw_effects, draw_shares, draw_calibration)
}
