"""The Gaussian likelihoods of numeric columns."""

import pandas as pd
from matplotlib.figure import Figure

from glassnet.report.plots.artists import create_panels
from glassnet.report.plots.style import apply_style, format_numeric_axis, truncate_text

MAX_PEAK_RATIO = 8


@apply_style
def class_densities(table: pd.DataFrame) -> Figure:
    """Plot each class's Gaussian likelihood, one panel per column.

    Parameters
    ----------
    table : DataFrame
        Columns `column`, `class`, `value` and `density`.

    Returns
    -------
    Figure
    """
    columns = list(table.groupby("column", sort=False))
    class_count = table["class"].nunique()
    alpha = 0.25 / class_count
    figure, panels = create_panels(
        len(columns), 2 if len(columns) == 4 else 3, 1.8, 0.7 + 0.22 * (class_count // 4)
    )
    for axes, (name, curves) in zip(panels, columns, strict=True):
        for _, curve in curves.groupby("class", sort=False):
            (line,) = axes.plot(curve["value"], curve["density"])
            axes.fill_between(curve["value"], curve["density"], color=line.get_color(), alpha=alpha)
        # Clip a very narrow density, which would otherwise set the scale for all curves.
        peaks = curves.groupby("class")["density"].max()
        top = min(peaks.max(), MAX_PEAK_RATIO * peaks.quantile(0.5, interpolation="lower"))
        axes.set(xlabel=truncate_text(name, 28), yticks=[], ylim=(0, 1.05 * top))
        format_numeric_axis(axes.xaxis, 4)
        axes.tick_params(labelsize=8)
        axes.spines["left"].set_visible(False)
    names = [truncate_text(name, 20) for name in table["class"].unique()]
    figure.legend(panels[0].lines, names, loc="outside lower center", ncols=min(class_count, 4))
    figure.suptitle("How naive Bayes sees each number in each class")
    return figure
