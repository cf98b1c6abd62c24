"""A network's nodes and edges, pruned to the size of a diagram."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassnet.models.mlp.network import Network
from glassnet.models.model import DenseModel, Model
from glassnet.studies.evaluate.unit_names import (
    get_feature_labels,
    get_hidden_unit_names,
    get_unit_names,
)
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.errors import GlassnetError

MAX_UNGROUPED_FEATURES = 20  # beyond this, a column's inputs share one node
MAX_COLUMNS, PRUNED_COLUMN_COUNT = 40, 20
MAX_UNITS = 16
MAX_READABLE_UNITS = 96  # over all hidden layers


@dataclass(frozen=True)
class NetworkGraph:
    """`edges` has the columns layer, from place, from, to place, to, weight and kind. The kind is
    "weight", "bias", or "bundle" for the root mean square of one column's several weights."""

    edges: pd.DataFrame
    omitted_counts: list[int]  # nodes not shown in each layer, inputs first


def has_readable_layers(model: Model) -> bool:
    """False for an additive network, and for one so wide that single units say nothing."""
    return isinstance(model, DenseModel) and (
        model.encoding.is_plain or sum(model.hidden) <= MAX_READABLE_UNITS
    )


def build_model_graph(
    model: Model, member: int = 0, get_label: Callable[[str], str] = str
) -> NetworkGraph:
    if not isinstance(model, DenseModel):
        raise GlassnetError(
            "An additive network has terms in place of layers. Draw them with figures.draw_terms."
        )
    (kernel, bias), *later_layers = model.members[member].layers
    input_names, kernel, is_bundle = _build_input_nodes(model, kernel, get_label)
    output_names = (
        get_unit_names(model)[-1] if model.target.classes else [get_label(model.target.column)]
    )
    return build_network_graph(
        Network([(kernel, bias), *later_layers]), input_names, output_names, is_bundle
    )


def build_network_graph(
    network: Network,
    input_names: list[str],
    output_names: list[str],
    is_bundle: list[bool] | None = None,
) -> NetworkGraph:
    """Where there are too many nodes, those with the largest weights are kept."""
    layers, names = network.layers, [input_names, *get_hidden_unit_names(network), output_names]
    kernels = [kernel for kernel, _ in layers]
    max_input_count = MAX_COLUMNS if len(names[0]) <= MAX_COLUMNS else PRUNED_COLUMN_COUNT
    kept_indices = [_select_largest_norms(kernels[0], max_input_count)]
    kept_indices += [
        _select_largest_norms(kernel, MAX_UNITS) for kernel in [*kernels[1:], kernels[-1].T]
    ]
    edges: list[tuple[object, ...]] = []
    for depth, (kernel, (_, bias)) in enumerate(zip(kernels, layers, strict=True)):
        for target_position, target_index in enumerate(kept_indices[depth + 1]):
            end = (target_position, names[depth + 1][target_index])
            edges.append((depth + 1, -1, "(bias)", *end, bias[target_index], "bias"))
            for source_position, index in enumerate(kept_indices[depth]):
                kind = "bundle" if depth == 0 and is_bundle and is_bundle[index] else "weight"
                edges.append(
                    (
                        depth + 1,
                        source_position,
                        names[depth][index],
                        *end,
                        kernel[index, target_index],
                        kind,
                    )
                )
    columns = ["layer", "from place", "from", "to place", "to", "weight", "kind"]
    omitted_counts = [
        len(layer) - len(indices) for layer, indices in zip(names, kept_indices, strict=True)
    ]
    return NetworkGraph(pd.DataFrame(edges, columns=columns), omitted_counts)


def get_pixel_weights(model: Model, pixels: list[str], max_count: int = 24) -> pd.DataFrame | None:
    """First-layer weights of the units with the largest norms, a row per pixel; None unless
    each pixel is exactly one input."""
    if not isinstance(model, DenseModel) or sorted(model.encoding.names) != sorted(pixels):
        return None
    kernels = [kernel[0] for kernel, _ in model.stacked_layers]
    units = _select_largest_norms(kernels[1] if model.hidden else kernels[0].T, max_count)
    names = [get_unit_names(model)[1][unit] for unit in units]
    table = pd.DataFrame(kernels[0][:, units], model.encoding.names, names)
    return table.loc[pixels].reset_index(drop=True)


def _build_input_nodes(
    model: Model, kernel: FloatArray, get_label: Callable[[str], str]
) -> tuple[list[str], FloatArray, list[bool]]:
    column_indices = model.encoding.source_column_indices
    if len(kernel) <= MAX_UNGROUPED_FEATURES:
        order, names = (
            np.argsort(column_indices, kind="stable"),
            get_feature_labels(model, get_label),
        )
        return [names[index] for index in order], kernel[order], [False] * len(kernel)
    names, kernel_rows, is_bundle = [], [], []
    feature_labels = get_feature_labels(model, get_label)
    for column_index in np.unique(column_indices):
        feature_indices = np.flatnonzero(column_indices == column_index)
        is_bundle.append(len(feature_indices) > 1)
        bundle = f"{get_label(model.columns[column_index])} (×{len(feature_indices)})"
        names.append(bundle if len(feature_indices) > 1 else feature_labels[feature_indices[0]])
        kernel_rows.append(
            np.sqrt(np.mean(kernel[feature_indices] ** 2, axis=0))
            if len(feature_indices) > 1
            else kernel[feature_indices[0]]
        )
    return names, np.array(kernel_rows), is_bundle


def _select_largest_norms(kernel: FloatArray, max_count: int) -> IntArray:
    return np.sort(np.argsort(-np.linalg.norm(kernel, axis=1), kind="stable")[:max_count])
