"""Explanations of images, as images. Tables have one row per pixel, in row-major order."""

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from glassnet.report.plots.artists import create_panels
from glassnet.report.plots.style import BLUE, ORANGE, apply_style, truncate_text

SHAPLEY_COLORMAP = LinearSegmentedColormap.from_list("against to for", [ORANGE, "white", BLUE])


@apply_style
def importance_maps(table: pd.DataFrame, shape: list[int]) -> Figure:
    """Plot pixel importances, each method on its own scale.

    Parameters
    ----------
    table : DataFrame
        One column per method, and one row per pixel.
    shape : list of int
        The image height and width, in pixels.

    Returns
    -------
    Figure
    """
    figure, panels = create_panels(table.shape[1], 3, 2.2, 0.4)
    for axes, (method, values) in zip(panels, table.items(), strict=True):
        axes.imshow(values.to_numpy(float).reshape(shape), cmap="Blues", vmin=0)
        axes.set(title=method, xticks=[], yticks=[])
        axes.spines[:].set(visible=True, color="#BBBBBB")
    figure.suptitle("Which pixels matter, by each method")
    return figure


@apply_style
def shapley_maps(table: pd.DataFrame, shape: list[int], titles: list[str], outcome: str) -> Figure:
    """Plot each pixel's Shapley value, one panel per image.

    Parameters
    ----------
    table : DataFrame
        Columns `pixel <n>` and `shapley <n>` for the n-th title, counted from 1.
    shape : list of int
        The image height and width, in pixels.
    titles : list of str
        One per panel.
    outcome : str
        The name of the predicted quantity, for labels.

    Returns
    -------
    Figure
    """
    figure, panels = create_panels(len(titles), 3 if len(titles) in (5, 6, 9) else 4, 2.1, 0.5)
    limit = float(np.quantile(table.filter(like="shapley").abs(), 0.998)) or 1.0
    for count, (axes, title) in enumerate(zip(panels, titles, strict=True), 1):
        values, pixels = (
            table[f"{kind} {count}"].to_numpy(float).reshape(shape) for kind in ("shapley", "pixel")
        )
        image = axes.imshow(values, cmap=SHAPLEY_COLORMAP, vmin=-limit, vmax=limit)
        pixels = np.nan_to_num(pixels)
        if np.ptp(pixels) and min(shape) > 1:
            axes.contour(pixels, [pixels.min() + np.ptp(pixels) / 2], colors="k", linewidths=0.7)
        axes.set_title("\n".join(truncate_text(line, 24) for line in title.split("\n")), fontsize=9)
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set(visible=True, color="#BBBBBB")
    figure.colorbar(image, ax=panels, label="Shapley value", shrink=0.7, extend="both")
    figure.suptitle(f"How each pixel moves {truncate_text(outcome, 50)}")
    return figure
