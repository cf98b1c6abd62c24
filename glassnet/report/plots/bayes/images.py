"""Naive Bayes on images: class means, and each pixel's log odds."""

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from glassnet.report.plots.artists import create_panels
from glassnet.report.plots.style import BLUE, ORANGE, apply_style, truncate_text


@apply_style
def class_pictures(table: pd.DataFrame, shape: list[int]) -> Figure:
    """Plot the mean image of each class.

    Parameters
    ----------
    table : DataFrame
        One column per class, and one row per pixel.
    shape : list of int
        The image height and width, in pixels.

    Returns
    -------
    Figure
    """
    figure, panels = create_panels(table.shape[1], 5, 1.5, 0.4)
    pixels = table.to_numpy()
    for axes, name, mean in zip(panels, table.columns, pixels.T, strict=True):
        axes.imshow(mean.reshape(shape), cmap="gray_r", vmin=pixels.min(), vmax=pixels.max())
        axes.set_title(truncate_text(name, 16), fontsize=9)
        axes.set_axis_off()
    figure.suptitle("The mean picture of each class")
    return figure


@apply_style
def evidence_pictures(table: pd.DataFrame, shape: list[int], pictures: list[list[float]]) -> Figure:
    """Plot each pixel's log odds for the predicted class.

    Parameters
    ----------
    table : DataFrame
        One column of log odds per image, and one row per pixel.
    shape : list of int
        The image height and width, in pixels.
    pictures : list of list of float
        Each image's pixel values, drawn as a contour.

    Returns
    -------
    Figure
    """
    figure, panels = create_panels(table.shape[1], 4, 1.9, 0.4)
    colors = LinearSegmentedColormap.from_list("evidence", [ORANGE, "white", BLUE])
    limit = float(np.quantile(table.abs(), 0.995)) or 1.0
    for axes, (title, odds), pixels in zip(panels, table.items(), pictures, strict=True):
        image = axes.imshow(odds.to_numpy().reshape(shape), cmap=colors, vmin=-limit, vmax=limit)
        if max(pixels) > min(pixels) and min(shape) > 1:
            middle = (max(pixels) + min(pixels)) / 2
            axes.contour(np.reshape(pixels, shape), [middle], colors="black", linewidths=0.7)
        axes.set_title("\n".join(truncate_text(line, 22) for line in title.split("\n")), fontsize=9)
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set(visible=True, color="lightgrey")
    figure.colorbar(image, ax=panels, label="Log odds", shrink=0.75, extend="both")
    figure.suptitle("Which pixels speak for each prediction")
    return figure
