"""Panel grids and artists that the figures of several stages share."""

from collections.abc import Iterable
from math import ceil
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from glassnet.report.plots.style import create_figure, truncate_text


def create_panels(
    count: int, column_count: int, height: float, extra_height: float, **grid: Any
) -> tuple[Figure, list[Any]]:
    """Create `count` panels in a grid: `height` inches for each row, and `extra_height`
    for the title and legend."""
    column_count = min(column_count, count)
    row_count = ceil(count / column_count)
    figure, panels = create_figure(
        row_count * height + extra_height, row_count, column_count, squeeze=False, **grid
    )
    for unused in panels.flat[count:]:
        unused.remove()
    return figure, list(panels.flat[:count])


def draw_bars(axes: Any, starts: Any, ends: Any, colors: Any) -> None:
    """Draw horizontal bars from the top down. One collection renders faster than `barh`."""
    positions = np.arange(len(ends))
    starts, low, high = np.broadcast_to(starts, positions.shape), positions - 0.36, positions + 0.36
    corners = np.array([[starts, low], [ends, low], [ends, high], [starts, high]], dtype=float)
    axes.add_collection(PolyCollection(list(corners.transpose(2, 0, 1)), facecolors=colors))
    axes.autoscale_view()
    axes.set(ylim=(len(positions) - 0.4, -0.6), yticks=[])


def draw_error_bars(axes: Any, centers: Any, half_widths: Any) -> None:
    centers, half_widths = np.asarray(centers, float), np.asarray(half_widths, float)
    if (visible := np.flatnonzero(half_widths > 0)).size:
        axes.hlines(
            visible,
            (centers - half_widths)[visible],
            (centers + half_widths)[visible],
            "black",
            linewidth=1,
        )


def draw_bar_labels(axes: Any, names: Iterable[object], max_width: int = 32) -> None:
    """Use Text artists instead of tick labels, because each tick creates five artists."""
    offset = ScaledTranslation(-0.08, 0, axes.figure.dpi_scale_trans)
    transform = axes.get_yaxis_transform() + offset
    for position, name in enumerate(names):
        axes.text(
            0,
            position,
            truncate_text(name, max_width),
            transform=transform,
            ha="right",
            va="center",
            fontsize=9,
        )
