"""Comparing reducers: scores by number of dimensions, and their embeddings."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from glassnet.report.plots.style import (
    BLUE,
    GRAY,
    GREEN,
    ORANGE,
    PALETTE,
    apply_style,
    create_figure,
    truncate_text,
)
from glassnet.report.reducer_names import METHOD_NAMES
from glassnet.utils.formatting import format_number

METHOD_STYLES = {"pca": (BLUE, "o"), "autoencoder": (ORANGE, "s"), "rbm": (GREEN, "^")}
OTHER_CLASSES = "#CCCCCC"


@apply_style
def reduction_scores(table: pd.DataFrame, score: str = "Score") -> Figure:
    """Plot the test score and reconstruction error by number of dimensions.

    Parameters
    ----------
    table : DataFrame
        Columns `method`, `dimensions`, `score` and `reconstruction_mse`. The method "unreduced" is
        drawn as a reference line.
    score : str
        The score's axis label.

    Returns
    -------
    Figure
    """
    figure, (left, right) = create_figure(3.5, column_count=2)
    reduced = table[table["method"] != "unreduced"]
    for method, group in reduced.groupby("method", sort=False):
        color, marker = METHOD_STYLES[method]
        style = {"color": color, "marker": marker, "label": METHOD_NAMES[method]}
        left.plot(group["dimensions"], group["score"], **style)
        right.plot(group["dimensions"], group["reconstruction_mse"], **style)
    for row in table[table["method"] == "unreduced"].itertuples():
        left.axhline(row.score, color=GRAY, ls="--", label=f"All {row.dimensions:,} inputs")
    sizes = sorted(set(reduced["dimensions"]))
    for axes in (left, right):
        if sizes[-1] > 10 * sizes[0]:
            axes.set_xscale("log")
            axes.minorticks_off()
        axes.set_xticks(sizes, [str(size) for size in sizes])
        axes.set_xlabel("Dimensions")
        axes.yaxis.set_major_formatter(lambda value, _: format_number(value))
    left.set(title="The network's score on test rows", ylabel=truncate_text(score, 40))
    right.set(title="Reconstruction of test rows", ylabel="Mean squared error")
    right.set_ylim(bottom=0)
    figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


@apply_style
def code_map(
    table: pd.DataFrame, target: str = "Target", classes: list[str] | None = None
) -> Figure:
    """Plot two-dimensional embeddings, one panel per method.

    Parameters
    ----------
    table : DataFrame
        Columns `method`, `dimensions`, `first`, `second` and `target`.
    target : str
        The target's display name.
    classes : list of str, optional
        The classes in legend order. If omitted, the target is numeric.

    Returns
    -------
    Figure
    """
    groups = list(table.groupby("method", sort=False))
    figure, grid = create_figure(
        4.6 if len(groups) == 1 else 3.4,
        column_count=len(groups),
        squeeze=False,
        gridspec_kw={"wspace": 0.08},
    )
    figure.suptitle(f"Rows placed by their codes, coloured by {truncate_text(target)}")
    if classes:
        frequent_classes = table["target"].value_counts().index[: len(PALETTE)]
        colors = dict(zip([c for c in classes if c in frequent_classes], PALETTE, strict=False))
    else:
        low, high = table["target"].quantile([0.02, 0.98])
    for axes, (method, group) in zip(grid[0], groups, strict=True):
        if classes:
            style = {"c": [colors.get(name, OTHER_CLASSES) for name in group["target"]]}
        else:
            style = {"c": group["target"], "vmin": low, "vmax": high}
        size = 5 if len(group) > 400 else 16
        points = axes.scatter(group["first"], group["second"], size, linewidths=0, **style)
        dimensions = group["dimensions"].iloc[0]
        axis_name = "Code" if dimensions == 2 or method == "pca" else "Direction"
        axes.set(
            title=f"{METHOD_NAMES[method]} {dimensions}",
            xlabel=f"{axis_name} 1",
            ylabel=f"{axis_name} 2",
        )
        axes.set(xticks=[], yticks=[])
        axes.margins(0.08)
    if classes:
        if table["target"].nunique() > len(colors):
            colors = colors | {"other classes": OTHER_CLASSES}
        handles = [Line2D([], [], color=color, marker="o", ls="") for color in colors.values()]
        labels = [truncate_text(name, 20) for name in colors]
        column_count = max(95 // (max(map(len, labels)) + 8), 1)
        spacing = {"columnspacing": 0.8, "handletextpad": 0.1}
        figure.legend(handles, labels, loc="outside lower center", ncols=column_count, **spacing)
    else:
        bar = figure.colorbar(points, ax=grid[0], label=truncate_text(target), extend="both")
        bar.ax.yaxis.set_major_formatter(lambda value, _: format_number(value))
    return figure
