"""Shape functions: a numeric input's term, with its band and the training distribution."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.figure import Figure

from glassnet.data.columns import from_decimal_years
from glassnet.report.plots.additive.common import (
    LIGHT_GRAY,
    add_class_legend,
    format_effect_axis,
    group_by_class,
)
from glassnet.report.plots.artists import create_panels
from glassnet.report.plots.style import apply_style, format_numeric_axis, truncate_text
from glassnet.report.plots.ticks import FullNumberFormatter
from glassnet.utils.arrays import FloatArray

BIN_COUNT, CURVE_POINT_COUNT = 30, 100
HISTOGRAM_HEIGHT = 0.16  # as a fraction of the panel
# An axis is logarithmic if 90% of the rows would otherwise lie in this fraction of it.
MAX_CROWDED_FRACTION = 0.25
MISSING_POSITION = 1.13  # as a fraction of the knots' range


@apply_style
def shape_functions(
    table: pd.DataFrame,
    unit: str = "Effect",
    is_factor: bool = False,
    classes: list[str] | None = None,
) -> Figure:
    """Plot the terms of numeric inputs, one panel per term.

    Parameters
    ----------
    table : DataFrame
        Columns `term`, `kind` ("number", "date", "hour" or "season"), `value` (ascending; a
        decimal year for a date; empty for missing), `effect`, `lower`, `upper`, `share` of the
        training rows and, for many classes, `class`.
    unit : str
        The label of the effect axis.
    is_factor : bool
        The effects multiply, so 1 means none.
    classes : list of str, optional
        All classes, so that each keeps its colour across figures.

    Returns
    -------
    Figure
    """
    groups = list(table.groupby("term", sort=False))
    count = len(groups)
    figure, panels = create_panels(
        count, 2 if count == 4 else 3, 3.0 if count == 1 else 1.9, 0.3, sharey=True
    )
    for axes, (term, rows) in zip(panels, groups, strict=True):
        axes.axhline(int(is_factor), color=LIGHT_GRAY, linewidth=0.8)
        _draw_shape(axes, rows.astype({"value": float}), classes)
        axes.set_xlabel(truncate_text(term, 30), fontsize=9)
        axes.tick_params(labelsize=8)
    panels[0].set_ymargin(0.15)
    format_effect_axis(panels[0].yaxis, is_factor)
    figure.supylabel(truncate_text(unit, 60), fontsize=9 if count == 1 or count > 3 else 7)
    add_class_legend(figure, table, classes)
    return figure


def _draw_shape(axes: Any, rows: pd.DataFrame, classes: list[str] | None) -> None:
    groups, kind = group_by_class(rows, classes), rows["kind"].iloc[0]
    known = groups[0][2].dropna(subset="value")
    if known.empty:
        return
    knots, weights = known["value"].to_numpy(), known["share"].to_numpy(float)
    if kind == "date":
        knots = dates.date2num(from_decimal_years(knots))  # type: ignore[no-untyped-call]
    if kind == "number":
        _set_scale(axes, knots, weights)
    scale = axes.xaxis.get_transform()
    start, end = scale.transform(knots[[0, -1]])

    def locate(fractions: Any) -> FloatArray:
        values: FloatArray = scale.inverted().transform(start + (end - start) * np.array(fractions))
        return values

    # A straight segment is a curve on a logarithmic axis.
    x = np.union1d(knots, locate(np.linspace(0, 1, CURVE_POINT_COUNT)))
    for _, color, group in groups:
        is_missing = group["value"].isna()
        effect, lower, upper = (
            np.interp(x, knots, group[name][~is_missing]) for name in ("effect", "lower", "upper")
        )
        axes.fill_between(x, lower, upper, color=color, alpha=0.2, linewidth=0)
        axes.plot(x, effect, color=color, linewidth=1.6)
        for row in group[is_missing].itertuples():
            position = locate([MISSING_POSITION] * 2)
            axes.plot(position, [row.lower, row.upper], color=color, alpha=0.4, linewidth=2)
            axes.plot(position[0], row.effect, "o", color=color, markersize=4)
    if rows["value"].hasnans:
        position, style = locate([MISSING_POSITION])[0], {"ha": "center", "va": "bottom"}
        transform = axes.get_xaxis_transform()
        axes.text(position, 0.02, "missing", transform=transform, rotation=90, size=7, **style)
    _draw_histogram(axes, knots, weights, locate(np.linspace(0, 1, BIN_COUNT + 1)))
    _format_value_axis(axes, kind, knots)


def _set_scale(axes: Any, knots: FloatArray, weights: FloatArray) -> None:
    fractions = np.cumsum(weights) / weights.sum()
    low, high = knots[np.searchsorted(fractions, [0.05, 0.95])]
    if len(knots) > BIN_COUNT // 2 and high - low < MAX_CROWDED_FRACTION * np.ptp(knots):
        if knots[0] > 0:
            axes.set_xscale("log")
        elif high - low < MAX_CROWDED_FRACTION / 2 * np.ptp(knots):  # harder to read
            magnitude = np.quantile(np.abs(knots[knots != 0]), 0.25)
            axes.set_xscale("symlog", linthresh=10 ** np.ceil(np.log10(magnitude)))


def _draw_histogram(axes: Any, knots: FloatArray, weights: FloatArray, edges: FloatArray) -> None:
    style = {"color": LIGHT_GRAY, "transform": axes.get_xaxis_transform(), "zorder": 0}
    if len(knots) <= BIN_COUNT:
        heights = HISTOGRAM_HEIGHT * weights / weights.max()
        axes.vlines(knots, 0, heights, linewidth=min(6, 70 / len(knots)), **style)
        return
    # A knot's weight is spread between the midpoints to its neighbours.
    midpoints = np.concatenate([knots[:1], (knots[1:] + knots[:-1]) / 2, knots[-1:]])
    counts = np.diff(np.interp(edges, midpoints, np.append(0, np.cumsum(weights))))
    heights = HISTOGRAM_HEIGHT * np.append(counts, 0) / counts.max()
    axes.fill_between(edges, heights, step="post", linewidth=0, **style)


def _format_value_axis(axes: Any, kind: str, knots: FloatArray) -> None:
    if kind == "date":
        locator = dates.AutoDateLocator(minticks=2, maxticks=5)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    elif kind == "season":
        axes.set_xticks(np.array([0, 90, 181, 273]) / 365, ["Jan", "Apr", "Jul", "Oct"])
    elif kind == "hour":
        axes.set_xticks([0, 6, 12, 18], ["00:00", "06:00", "12:00", "18:00"])
    elif len(knots) <= 3:
        axes.set_xticks(knots, [f"{knot:.4g}" for knot in knots])
    elif axes.get_xscale() == "linear":
        format_numeric_axis(axes.xaxis, 4)
    else:
        # Decades only, since a panel has room for about four labels.
        low, high = axes.get_xlim()
        ticks = [tick for tick in axes.get_xticks() if low <= tick <= high]
        if len(ticks) > 1:
            axes.set_xticks(ticks[:: -(-len(ticks) // 3)])
            axes.xaxis.set_major_formatter(FullNumberFormatter())
            axes.minorticks_off()
