"""Learning curves, activation functions and first-layer weights."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from glassnet.report.plots.style import (
    DIVERGING,
    PALETTE,
    apply_style,
    create_figure,
    truncate_text,
)

LINE_STYLES = ["-", "--", ":"]


@apply_style
def learning_curves(table: pd.DataFrame, error: str = "loss") -> Figure:
    """Plot each member's training loss by step.

    Parameters
    ----------
    table : DataFrame
        Columns `network`, `member`, `step` and `loss`.
    error : str
        The y-axis label.

    Returns
    -------
    Figure
    """
    names = list(dict.fromkeys(table["network"]))
    figure, axes = create_figure(max(3.2, 0.8 + 0.2 * len(names)))
    handles, members = {}, table.groupby("network")["member"].nunique()
    for (name, _), points in table.groupby(["network", "member"], sort=False):
        cycle, color = divmod(names.index(name), len(PALETTE))
        style = {
            "color": PALETTE[color],
            "linestyle": LINE_STYLES[cycle % len(LINE_STYLES)],
            "linewidth": 1.2,
        }
        style["zorder"] = 2 + 1 / members[name]  # or an ensemble would hide a single line
        (handles[name],) = axes.plot(points["step"], points["loss"], **style)
    axes.set(xlabel="Step", ylabel=truncate_text(error, 40), title="Training error, step by step")
    if table["step"].max() > 200:
        axes.set_xscale("symlog", linthresh=1, linscale=0.3)
        decades = int(np.log10(table["step"].max()))
        axes.set_xticks([0, *10 ** np.arange(decades, 0, -1 - (decades > 3))])
        axes.set_xlim(left=0)
    else:
        axes.locator_params("x", integer=True)
    if table["loss"].min() > 0:
        axes.set_yscale("log")
    labels = [truncate_text(name, 20) for name in handles]
    figure.legend(handles.values(), labels, loc="outside right upper", fontsize=9)
    return figure


@apply_style
def activation_curves(table: pd.DataFrame, used: list[str] | None = None) -> Figure:
    """Plot activation functions.

    Parameters
    ----------
    table : DataFrame
        Column `sum` (the pre-activation), and one column per activation.
    used : list of str, optional
        The activations with solid lines; the others are dotted. By default, all.

    Returns
    -------
    Figure
    """
    figure, axes = create_figure(2.5)
    axes.axhline(0, color="#DDDDDD", linewidth=0.8)
    for name in table.columns.drop("sum"):
        is_used = used is None or name in used
        axes.plot(table["sum"], table[name], "-" if is_used else ":", label=name)
    axes.set(xlabel="The unit's sum", ylabel="Its value", title="Activation functions")
    axes.set(ylim=(-1.15, 1.6), yticks=[-1, 0, 1], xticks=[-4, -2, 0, 2, 4])
    axes.legend(loc="upper left", fontsize=9)
    return figure


@apply_style
def unit_pictures(table: pd.DataFrame, shape: list[int]) -> Figure:
    """Plot each first-layer unit's weights as an image.

    Parameters
    ----------
    table : DataFrame
        One column per unit, and one row per pixel in row-major order.
    shape : list of int
        The image height and width, in pixels.

    Returns
    -------
    Figure
    """
    (height, width), column_count = shape, 8 if table.shape[1] > 10 else 5
    row_count, label_height = -(-table.shape[1] // column_count), max(height // 4, 1)
    mosaic = np.full((row_count * (height + label_height), column_count * (width + 1)), np.nan)
    figure, axes = create_figure(float(np.clip(0.4 + 6.9 * len(mosaic) / mosaic.shape[1], 1.5, 9)))
    for index, (name, weights) in enumerate(table.items()):
        y, x = (
            index // column_count * (height + label_height) + label_height,
            index % column_count * (width + 1),
        )
        image = weights.to_numpy().reshape(height, width) / (weights.abs().max() or 1)
        mosaic[y : y + height, x : x + width] = image
        axes.text(
            x + width / 2 - 0.5, y - 0.5, truncate_text(name, 12), ha="center", va="bottom", size=8
        )
    axes.imshow(mosaic, cmap=DIVERGING, vmin=-1, vmax=1, interpolation="nearest")
    axes.set_axis_off()
    axes.set_title("What the first layer looks for")
    return figure
