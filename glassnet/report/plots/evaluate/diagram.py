"""A network as nodes and weighted edges."""

from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from glassnet.report.plots.style import BLUE, GRAY, RED, apply_style, create_figure, truncate_text
from glassnet.utils.arrays import FloatArray
from glassnet.utils.formatting import format_number

# Between two layers, more edges than this leave no space for their labels.
MAX_LABELED_EDGES = 20
MAX_LABELED_NODES = 12


@apply_style
def network_diagram(
    table: pd.DataFrame, title: str = "Network", left_out: list[int] | None = None
) -> Figure:
    """Plot a network's nodes and weighted edges.

    Parameters
    ----------
    table : DataFrame
        Columns `layer`, `from place`, `from`, `to place`, `to`, `weight` and `kind` ("weight",
        "bias" or "bundle").
    title : str
        The figure's title.
    left_out : list of int, optional
        The number of omitted nodes in each layer, inputs first.

    Returns
    -------
    Figure
    """
    is_bias = table["kind"] == "bias"
    biases, connections = table[is_bias], table[~is_bias]
    input_names = (
        connections[connections["layer"] == 1].drop_duplicates("from place")["from"].tolist()
    )
    sizes = [len(input_names), *biases.groupby("layer").size()]
    span = max(0.19 * sizes[0], 0.42 * max(sizes[1:]), min(0.55 * max(sizes), 3.2), 1.0)
    figure, axes = create_figure(span + 0.75)
    heights = [(np.arange(size) + 0.5) / size for size in sizes]
    has_numbers = max(sizes[1:]) <= MAX_LABELED_NODES

    for layer, edges in connections.groupby("layer"):
        _draw_edges(axes, edges, layer, heights[layer - 1], heights[layer])
    for layer, positions in enumerate(heights):
        points = min(72 * span / len(positions) * 0.88, 27 if has_numbers else 14) if layer else 6
        style = {"mfc": "white" if layer else "#444444", "mec": "#444444", "clip_on": False}
        axes.plot(np.full(len(positions), layer), positions, "o", ms=points, zorder=3, **style)
    if has_numbers:
        for layer, position, bias in biases[["layer", "to place", "weight"]].itertuples(
            index=False
        ):
            _draw_number(axes, layer, heights[layer][position], bias, zorder=4)

    last = len(sizes) - 1
    for name, height in zip(input_names, heights[0], strict=True):
        _draw_name(axes, truncate_text(name, 30), 0, height, -8)
    for name, height in zip(biases.loc[biases["layer"] == last, "to"], heights[-1], strict=True):
        text = fill(truncate_text(name, 36), 13) if sizes[-1] == 1 else truncate_text(name, 20)
        _draw_name(axes, text, last, height, 17)
    for layer, count in enumerate(left_out or ()):
        if count:
            axes.text(layer, 1.01, f"and {count:,} more", ha="center", va="top", size=8, c=GRAY)
    axes.set(xlim=(-0.02 * last, 1.02 * last), ylim=(1, 0))
    axes.set_axis_off()
    figure.suptitle(truncate_text(title, 80))
    if has_numbers:
        figure.supxlabel("The number in a circle is the unit's bias.", size=8, color=GRAY)
    return figure


def _draw_edges(
    axes: Any, edges: pd.DataFrame, layer: int, starts: FloatArray, ends: FloatArray
) -> None:
    edges = edges.iloc[np.argsort(edges["weight"].abs().to_numpy(), kind="stable")]
    weights = edges["weight"].to_numpy()
    # Against a high quantile, so that one huge weight does not make all the others vanish.
    reference_weight = np.quantile(
        np.abs(weights), 0.97, method="lower" if len(edges) > 20 else "higher"
    )
    strength = np.minimum(np.abs(weights) / (reference_weight or 1), 1)
    start, end = starts[edges["from place"]], ends[edges["to place"]]
    x_coordinates = np.broadcast_to([layer - 1.0, layer], (len(edges), 2))
    segments = np.stack([x_coordinates, np.column_stack([start, end])], axis=2)
    palette = to_rgba_array([BLUE, RED, GRAY])
    colors = palette[np.where(edges["kind"] == "bundle", 2, weights < 0)]
    is_sparse = len(edges) <= MAX_LABELED_EDGES
    colors[:, 3] = 0.45 + 0.5 * strength if is_sparse else 0.15 + 0.75 * strength
    widths = 0.4 + (3 if len(edges) <= 100 else 1.8) * strength
    axes.add_collection(LineCollection(list(segments), colors=colors, linewidths=widths), False)
    # Edges to or from a single node are labeled where they are farthest apart.
    is_fan = min(len(starts), len(ends)) == 1
    if is_fan or len(edges) <= 6:
        label_fraction = 0.5 if len(edges) == 1 else 0.3 if len(starts) >= len(ends) else 0.68
        if is_fan and layer > 1 and len(starts) > 1:
            label_fraction = 0.4  # avoids the nodes when layers are close
        label_fraction = 0.13 if len(starts) > MAX_LABELED_EDGES else label_fraction
        box = {"facecolor": "white", "edgecolor": "none", "pad": 0.6, "alpha": 0.85}
        for height, weight in zip(start + label_fraction * (end - start), weights, strict=True):
            _draw_number(axes, layer - 1 + label_fraction, height, weight, bbox=box)


def _draw_number(axes: Any, x: float, y: float, value: float, **style: Any) -> None:
    text = f"{value:z.2f}" if abs(value) < 10 else format_number(value, 3)
    text = text.replace("-", "−")  # a hyphen is lost against a line
    axes.text(x, y, text, ha="center", va="center", size=7, in_layout=False, **style)


def _draw_name(axes: Any, name: str, x: float, y: float, shift: float) -> None:
    side = "right" if shift < 0 else "left"
    axes.annotate(
        name, (x, y), (shift, 0), textcoords="offset points", ha=side, va="center", size=9
    )
