"""Terms as the tables that the figures draw, in the user's units."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from glassnet.models.additive.inputs import AdditiveInput
from glassnet.models.additive.model import PAIR_SEPARATOR, AdditiveModel, TermGrid
from glassnet.preprocessing.target import Target
from glassnet.utils.arrays import FloatArray, IntArray

type PanelKind = Literal["shape_functions", "category_effects", "pair_maps"]

MAX_CLASSES_PER_PANEL = 4
MAX_BARS, MAX_MAP_CATEGORIES, MAX_MAP_KNOTS = 30, 12, 24


@dataclass(frozen=True)
class Panel:
    kind: PanelKind  # the name of the figure function
    table: pd.DataFrame


def get_input_label(each: AdditiveInput, get_label: Callable[[str], str]) -> str:
    return get_label(each.column) + each.name.removeprefix(each.column)


def get_term_label(grid: TermGrid, get_label: Callable[[str], str]) -> str:
    return PAIR_SEPARATOR.join(get_input_label(each, get_label) for each in grid.inputs)


def format_effect_unit(model: AdditiveModel, get_label: Callable[[str], str]) -> str:
    """Return the label of an effect axis."""
    target, label = model.target, get_label(model.target.column)
    if target.classes and target.positive is not None:
        return f"Log-odds of {label} = {target.classes[target.positive]}"
    if target.classes:
        return f"Log-probability score of each {label}"
    if target.exposure_column:
        label += f" per {get_label(target.exposure_column)}"
    return f"{'Factor' if target.has_log_link else 'Effect'} on {label}"


def get_figure_options(kind: PanelKind, target: Target, unit: str) -> dict[str, object]:
    options: dict[str, object] = {"unit": unit, "is_factor": target.has_log_link}
    has_class_colors = target.output_count > 1 and kind != "pair_maps"
    return options | {"classes": target.classes} if has_class_colors else options


def build_panel(model: AdditiveModel, grid: TermGrid, get_label: Callable[[str], str]) -> Panel:
    """Under a log link, effects become factors. Of many classes, the most affected are kept."""
    outputs = np.argsort(-grid.compute_output_importances(), kind="stable")
    kind: PanelKind
    if len(grid.inputs) == 2:
        kind, table = "pair_maps", _build_map_table(grid, int(outputs[0]), get_label)
    else:
        outputs = np.sort(outputs[:MAX_CLASSES_PER_PANEL])
        is_discrete = grid.inputs[0].kind in ("category", "weekday")
        kind = "category_effects" if is_discrete else "shape_functions"
        table = _build_main_table(grid, outputs, is_discrete)
    outputs = table.pop("output").to_numpy()
    if model.target.output_count > 1:
        table["class"] = model.target.get_class_names(outputs)
    if model.target.has_log_link:
        names = table.columns.intersection(["effect", "lower", "upper"])
        table[names] = np.exp(table[names].clip(-100, 100))
    table.insert(0, "term", get_term_label(grid, get_label))
    return Panel(kind, table)


def _build_main_table(grid: TermGrid, outputs: IntArray, is_discrete: bool) -> pd.DataFrame:
    (each,), (entries,) = grid.inputs, grid.entries
    indices: IntArray = np.flatnonzero(grid.weights)
    keys: dict[str, object] = {"level count": len(indices)} if is_discrete else {"kind": each.kind}
    if each.kind == "category":
        leading = outputs[grid.compute_output_importances()[outputs].argmax()]
        indices = _select_extremes(indices, grid.effects[:, leading], MAX_BARS // len(outputs))
    cells = np.tile(indices, len(outputs)), outputs.repeat(len(indices))
    if is_discrete:
        keys["level"] = [each.format_entry(entry) for entry in entries.array[cells[0]]]
    else:
        keys["value"] = entries.to_numpy()[cells[0]]
    effects, margins = grid.effects[cells], grid.margins[cells]
    band = {"effect": effects, "lower": effects - margins, "upper": effects + margins}
    shares = grid.weights[cells[0]] / grid.weights.sum()
    return pd.DataFrame(keys | band | {"share": shares, "output": cells[1]})


def _select_extremes(indices: IntArray, values: FloatArray, max_count: int) -> IntArray:
    """Sort by descending value, and keep both ends."""
    indices = indices[np.argsort(-values[indices], kind="stable")]
    half = max(max_count // 2, 5)
    return indices if len(indices) <= 2 * half else np.append(indices[:half], indices[-half:])


def _build_map_table(grid: TermGrid, output: int, get_label: Callable[[str], str]) -> pd.DataFrame:
    effects, weights, indices = grid.effects[..., output], grid.weights, []
    for axis, each in enumerate(grid.inputs):
        totals = grid.weights.sum(axis=1 - axis)
        kept = np.flatnonzero(totals)
        if each.kind == "category":
            strengths = (np.abs(effects) * grid.weights).sum(axis=1 - axis)[kept]
            kept = np.sort(kept[np.argsort(-strengths, kind="stable")[:MAX_MAP_CATEGORIES]])
            weights = weights.take(kept, axis)
        else:
            # A cell holds the weight of its run of knots; a missing value stays a cell of its own.
            is_missing = kept == len(totals) - 1
            knots = kept[~is_missing]
            runs = np.array_split(knots, min(len(knots), MAX_MAP_KNOTS) or 1)
            runs = [run for run in (*runs, kept[is_missing]) if len(run)]
            kept = np.array([run[len(run) // 2] for run in runs])
            weights = np.add.reduceat(weights, [run[0] for run in runs], axis)
        indices.append(kept)
    cells = np.indices(weights.shape).reshape(2, -1)
    columns: dict[str, object] = {}
    for name, each, entries, kept, cell in zip(
        "xy", grid.inputs, grid.entries, indices, cells, strict=True
    ):
        labels = np.array([each.format_entry(entry) for entry in entries.array[kept]], object)
        columns |= {f"{name} input": get_input_label(each, get_label), f"{name} kind": each.kind}
        columns |= {f"{name} index": cell, name: labels[cell]}
    values = {"effect": effects[np.ix_(*indices)].ravel(), "weight": weights.ravel()}
    return pd.DataFrame(columns | values | {"output": output})
