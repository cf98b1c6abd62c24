"""A pairwise term as a heat map."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from glassnet.report.plots.artists import create_panels
from glassnet.report.plots.style import DIVERGING, apply_style, truncate_text
from glassnet.utils.formatting import format_rounded

NUMERIC_TICK_COUNT = 4
MAX_DOT_AREA = 9  # in square points


@apply_style
def pair_maps(table: pd.DataFrame, unit: str = "Effect", is_factor: bool = False) -> Figure:
    """Plot pairwise terms as heat maps on one colour scale.

    Parameters
    ----------
    table : DataFrame
        One row per cell. Columns `term`, `effect`, `weight`; `x` (the tick label), `x index`,
        `x input` and `x kind`; the same for y; and `class` if there are many.
    unit : str
        The label of the colour bar.
    is_factor : bool
        The effects multiply, so 1 means none.

    Returns
    -------
    Figure
    """
    table = table.assign(effect=np.log(table["effect"])) if is_factor else table
    groups = [rows for _, rows in table.groupby("term", sort=False)]
    figure, panels = create_panels(len(groups), 2, 3.4 if len(groups) == 1 else 2.6, 0.7)
    # Cells without training rows are extrapolated, and must not set the scale.
    limit = float(table["effect"][table["weight"] > 0].abs().quantile(0.99))
    limit = limit if limit > 0 else 1.0
    for axes, rows in zip(panels, groups, strict=True):
        image = _draw_map(axes, rows, limit)
    bar = figure.colorbar(image, ax=panels, location="bottom", aspect=45, shrink=0.7, extend="both")
    ticks = np.linspace(-limit, limit, 5)
    values, digits = (np.exp(ticks), 3) if is_factor else (ticks, 2)
    labels = [format_rounded(value, digits).replace("-", "−") for value in values]
    bar.set_ticks(ticks.tolist(), labels=labels, fontsize=8)
    bar.set_label(truncate_text(unit, 70), fontsize=9)
    return figure


def _draw_map(axes: Any, rows: pd.DataFrame, limit: float) -> Any:
    # Category names are long, so they read best on the y-axis.
    x, y = "yx" if rows["x kind"].iloc[0] == "category" else "xy"
    effects = rows.pivot(index=f"{y} index", columns=f"{x} index", values="effect")
    image = axes.imshow(
        effects,
        DIVERGING,
        vmin=-limit,
        vmax=limit,
        origin="lower",
        aspect="auto",
        interpolation="nearest",
    )
    areas = MAX_DOT_AREA * rows["weight"] / (rows["weight"].max() or 1)
    axes.scatter(rows[f"{x} index"], rows[f"{y} index"], areas, "black", alpha=0.45, linewidths=0)
    for name, axis in ((x, axes.xaxis), (y, axes.yaxis)):
        labels = rows.groupby(f"{name} index")[name].first()
        is_category = rows[f"{name} kind"].iloc[0] in ("category", "weekday")
        if not is_category:
            indices = np.linspace(0, len(labels) - 1, NUMERIC_TICK_COUNT).round().astype(int)
            labels = labels.iloc[np.unique(indices)]
        texts = [truncate_text(label, 16) for label in labels]
        is_slanted = axis is axes.xaxis and sum(map(len, texts)) > 26
        style = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_slanted else {}
        axis.set_ticks(labels.index, texts, fontsize=7.5, **style)
        axis.set_label_text(truncate_text(rows[f"{name} input"].iloc[0], 30), fontsize=9)
    if "class" in rows:
        axes.set_title(f"Class {truncate_text(rows['class'].iloc[0], 26)}", fontsize=9)
    return image
