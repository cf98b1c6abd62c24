"""Bar charts of accuracy by feature set, and of the log odds in single rows."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from glassnet.report.plots.artists import create_panels, draw_bars
from glassnet.report.plots.style import BLUE, ORANGE, SKY, apply_style, create_figure, truncate_text

MAX_TWO_COLUMN_LABEL_BYTES = 28


@apply_style
def bayes_accuracies(table: pd.DataFrame) -> Figure:
    """Plot the accuracy of naive Bayes on each feature set.

    Parameters
    ----------
    table : DataFrame
        Columns `set`, `cross-validated accuracy` and `test accuracy`.

    Returns
    -------
    Figure
    """
    figure, axes = create_figure(1.3 + 0.45 * len(table))
    positions = np.arange(len(table))
    for name, shift, color in [("cross-validated", -0.19, BLUE), ("test", 0.19, SKY)]:
        container = axes.barh(
            positions + shift, table[f"{name} accuracy"], 0.36, color=color, label=name
        )
        axes.bar_label(container, fmt="{:.1%}", padding=3, fontsize=8)
    axes.set_yticks(positions, [truncate_text(name) for name in table["set"]])
    axes.set(xlim=(0, 1.09), ylim=(len(table) - 0.5, -0.5), xlabel="Rows predicted correctly")
    axes.set_title("Accuracy of naive Bayes on each input set")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=2)
    return figure


@apply_style
def evidence_bars(table: pd.DataFrame) -> Figure:
    """Plot each feature's log odds for the predicted class, one panel per row.

    Parameters
    ----------
    table : DataFrame
        Columns `row`, `predicted`, `runner-up`, `input` and `log odds`.

    Returns
    -------
    Figure
    """
    groups = list(table.groupby("row", sort=False))
    max_bar_count = max(len(group) for _, group in groups)
    # UTF-8 length approximates width, since non-ASCII characters are mostly wider.
    fits_two = all(
        len(_truncate_label(text).encode()) <= MAX_TWO_COLUMN_LABEL_BYTES for text in table["input"]
    )
    figure, panels = create_panels(
        len(groups), 2 if fits_two else 1, 0.9 + 0.18 * max_bar_count, 0.4
    )
    for axes, (name, group) in zip(panels, groups, strict=True):
        odds, first = group["log odds"].to_numpy(), group.iloc[0]
        draw_bars(axes, 0, odds, np.where(odds >= 0, BLUE, ORANGE))
        axes.axvline(0, color="black", linewidth=0.8)
        # Each label is on the opposite side of zero from its bar, so that they cannot overlap.
        for position, (text, value) in enumerate(zip(group["input"], odds, strict=True)):
            side, shift = ("right", -3) if value >= 0 else ("left", 3)
            style = {"ha": side, "va": "center", "fontsize": 8, "textcoords": "offset points"}
            axes.annotate(_truncate_label(text), (0, position), (shift, 0), **style)
        limit = 1.05 * np.abs(odds).max() or 1.0
        axes.set_xlim(-limit, limit)
        axes.tick_params(labelsize=8)
        axes.locator_params(axis="x", nbins=4)
        axes.spines["left"].set_visible(False)
        axes.set_title(truncate_text(name, 26), fontsize=9, fontweight="bold")
        sides = truncate_text(first["runner-up"], 18), truncate_text(first["predicted"], 18)
        axes.set_xlabel("← for {}      for {} →".format(*sides), fontsize=8)
    figure.suptitle("What speaks for each prediction, in log odds")
    return figure


def _truncate_label(text: str) -> str:
    """Truncate the name and the value separately, so that part of each remains."""
    name, equals, value = text.partition(" = ")
    value = truncate_text(value, max(22 - len(name), 10))
    return truncate_text(name, max(25 - len(value), 15)) + equals + value
