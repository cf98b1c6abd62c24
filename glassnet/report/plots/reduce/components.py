"""Principal components: explained variance and loadings."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from glassnet.report.plots.style import (
    BLUE,
    DIVERGING,
    SKY,
    apply_style,
    create_figure,
    truncate_text,
)

MAX_INPUTS = 20


@apply_style
def explained_variance(table: pd.DataFrame, marked: Sequence[int] = ()) -> Figure:
    """Plot the explained variance ratio of the principal components.

    Parameters
    ----------
    table : DataFrame
        Columns `component`, `share` and `cumulative`.
    marked : sequence of int
        The component counts to annotate.

    Returns
    -------
    Figure
    """
    figure, axes = create_figure(3.2)
    axes.stairs(table["share"], np.arange(len(table) + 1) + 0.5, fill=True, color=SKY, label="Each")
    axes.plot(table["component"], table["cumulative"], color=BLUE, label="Together")
    for row in table[table["component"].isin(marked)].itertuples():
        point = row.component, row.cumulative
        axes.plot(*point, "o", color=BLUE)
        text = f"{row.component}: {row.cumulative:.1%}"
        axes.annotate(text, point, (6, -12), textcoords="offset points")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel="Principal components", ylabel="Share of the variance", ylim=(0, 1.04))
    axes.set_title("Variance that the principal components keep")
    axes.legend(loc="center right")
    return figure


@apply_style
def loadings(table: pd.DataFrame) -> Figure:
    """Plot principal component loadings as a heatmap.

    Parameters
    ----------
    table : DataFrame
        Column `input`, then one column per component. The first 20 rows are drawn.

    Returns
    -------
    Figure
    """
    visible = table.head(MAX_INPUTS)
    values = visible.iloc[:, 1:].to_numpy(float)
    figure, axes = create_figure(1.3 + 0.24 * len(visible))
    image = axes.imshow(values, DIVERGING, vmin=-1, vmax=1, aspect="auto")
    for (row, column), value in np.ndenumerate(values):
        if abs(value) >= 0.2:
            color = "white" if abs(value) > 0.75 else "black"
            axes.text(column, row, f"{value:.2f}", ha="center", va="center", size=8, color=color)
    axes.set_yticks(range(len(visible)), [truncate_text(name) for name in visible["input"]])
    axes.set_xticks(range(values.shape[1]), visible.columns[1:])
    axes.spines[:].set_visible(False)
    figure.colorbar(image, label="Loading")
    figure.suptitle("Each input's weight in the first principal components")
    return figure
