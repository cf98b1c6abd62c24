"""Image mosaics. Each is a single `imshow`, because one Axes per image is slow."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import Colormap
from matplotlib.figure import Figure

from glassnet.report.plots.style import DIVERGING, apply_style, create_figure
from glassnet.report.reducer_names import format_reducer_name


@apply_style
def reconstructions(table: pd.DataFrame, shape: Sequence[int]) -> Figure:
    """Plot images and their reconstructions.

    Parameters
    ----------
    table : DataFrame
        Columns `version`, `source_line`, then the pixels. The first version is the original.
    shape : list of int
        The image height and width, in pixels.

    Returns
    -------
    Figure
    """
    versions, line_numbers = table["version"].unique(), table["source_line"].unique()
    images = table.iloc[:, 2:].to_numpy(float).reshape(len(versions), len(line_numbers), *shape)
    figure, axes = _draw_mosaic(images, colormaps["gray_r"], images[0].min(), images[0].max())
    axes.set_yticks(np.arange(len(versions)), [format_reducer_name(name) for name in versions])
    axes.set_xticks(np.arange(len(line_numbers)), [str(line) for line in line_numbers])
    axes.set(title="Test images and their reconstructions", xlabel="Line in the file")
    return figure


@apply_style
def component_images(table: pd.DataFrame, shape: Sequence[int]) -> Figure:
    """Plot each principal component's loadings as an image.

    Parameters
    ----------
    table : DataFrame
        Column `component`, then its loading on each pixel.
    shape : list of int
        The image height and width, in pixels.

    Returns
    -------
    Figure
    """
    images = table.iloc[:, 1:].to_numpy(float).reshape(1, len(table), *shape)
    largest = np.abs(images).max()
    figure, axes = _draw_mosaic(images, DIVERGING, -largest, largest)
    axes.set_xticks(np.arange(len(table)), table["component"])
    axes.set(title="Each pixel's weight in the first principal components", yticks=[])
    return figure


def _draw_mosaic(images: Any, colors: Colormap, low: float, high: float) -> tuple[Figure, Any]:
    """Tile images [rows][columns][height][width], each centered on integer coordinates."""
    row_count, column_count = images.shape[:2]
    padded = np.pad(images, [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=np.nan)
    shape = float(np.clip(padded.shape[2] / padded.shape[3], 0.4, 2))
    figure, axes = create_figure(0.9 + min(row_count * shape * min(5.8 / column_count, 1), 11))
    axes.imshow(
        padded.swapaxes(1, 2).reshape(row_count * padded.shape[2], -1),
        colors.with_extremes(bad="#DDDDDD"),
        vmin=low,
        vmax=high,
        extent=(-0.5, column_count - 0.5, row_count - 0.5, -0.5),
        aspect=shape,
        interpolation="nearest",
    )
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return figure, axes
