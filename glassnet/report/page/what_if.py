"""Serializing a `WhatIfPanel` as the JSON that the panel's scripts read."""

from base64 import b64encode
from dataclasses import is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from glassnet.data.columns import as_numbers, encode_categories, get_column_type
from glassnet.models.model import Model
from glassnet.preprocessing.column_encoders import MIN_CATEGORY_COUNT
from glassnet.preprocessing.dataset import Dataset
from glassnet.report.page.stored_sections import StoredSections
from glassnet.report.sections.row_names import get_row_names
from glassnet.studies.what_if import Control, WhatIfPanel
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.formatting import format_count, format_number

MAX_FLOAT64_VALUES = 60_000  # a larger network is stored as float32


def find_listed_rows(sections: StoredSections, dataset: Dataset) -> list[int]:
    """Return the rows that the page's tables show: the explained ones, then the worst-predicted."""
    lines = [
        int(row[block["header"].index("source_line")])
        for stage in ("explain", "evaluate")
        for block in sections[stage]["blocks"]
        if "source_line" in block.get("header", ())
        for row in block["rows"]
    ]
    return [int(np.argmax(dataset.line_numbers == line)) for line in dict.fromkeys(lines)]


def serialize_what_if(
    panel: WhatIfPanel | None, dataset: Dataset, labels: dict[str, str], coverage: float
) -> dict[str, Any]:
    """Return an empty dict if `panel` is None, which means that the model is too large.

    A row has one value per control: an option's index, a number, a date in milliseconds since
    1970, or null for a missing number or date.
    """
    if panel is None:
        return {}
    arrays: list[FloatArray] = []
    network = _extract_arrays(panel.network, arrays)
    values = np.concatenate(arrays)
    values = values.astype("<f8" if len(values) <= MAX_FLOAT64_VALUES else "<f4")
    return {
        "network": network,
        "values": b64encode(values.tobytes()).decode(),
        "arraySizes": [len(array) for array in arrays],
        "itemSize": values.itemsize,
        "controls": [_serialize_control(control, labels) for control in panel.controls],
        "hasExposure": bool(panel.model.target.exposure_column) and not panel.is_image,
        "fixedCount": panel.fixed_column_count,
        "image": dataset.schema.image_shape if panel.is_image else None,
        "references": _serialize_rows(panel.controls, dataset, panel.reference_indices),
        "referenceNames": _format_reference_names(dataset, panel.reference_indices),
        "background": _serialize_rows(panel.controls, dataset, panel.background_indices),
        "hasTestRows": bool(len(dataset.test_indices)),
        "target": _serialize_target(panel.model, labels, coverage),
    }


def _extract_arrays(value: Any, arrays: list[FloatArray]) -> Any:
    """Return `value` as JSON values, with each array replaced by its index in `arrays`."""
    if isinstance(value, np.ndarray):
        arrays.append(value.ravel())
        return {"arrayIndex": len(arrays) - 1}
    if is_dataclass(value):
        return {name: _extract_arrays(child, arrays) for name, child in vars(value).items()}
    if isinstance(value, list | tuple):
        return [_extract_arrays(child, arrays) for child in value]
    return value


def _serialize_control(control: Control, labels: dict[str, str]) -> dict[str, Any]:
    values, label = control.values, labels.get(control.column, control.column)
    label += " (days)" * (values.dtype.kind == "m")
    fields = {"label": label, "type": get_column_type(values)}
    if fields["type"] != "category":
        return fields | {"stops": _serialize_numbers(values)}
    notes = {
        index: note
        for index, name in enumerate(values.dropna())
        if (note := _describe_rarity(control, name))
    }
    return fields | {"options": values.fillna("(missing)").tolist(), "notes": notes}


def _describe_rarity(control: Control, category: str) -> str:
    if not (count := control.training_counts.get(category, 0)):
        return "In no training row, so it is predicted as an average level."
    rows = format_count(count, "training row")
    if category in control.pooled_categories:
        return f"Too rare to have an input of its own ({rows}): all such levels predict alike."
    return f"Its effect rests on only {rows}." if count < MIN_CATEGORY_COUNT else ""


def _serialize_numbers(column: pd.Series) -> list[float | None]:
    if get_column_type(column) == "date":
        naive = column if column.dt.tz is None else column.dt.tz_convert(None)
        values = (naive.to_numpy("datetime64[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "ms")
    else:
        values = as_numbers(column)
    return [None if np.isnan(value) else value for value in values.tolist()]


def _serialize_rows(controls: list[Control], dataset: Dataset, row_indices: IntArray) -> list[Any]:
    rows, columns = dataset.frame.iloc[row_indices], []
    for control in controls:
        if get_column_type(control.values) == "category":
            codes = encode_categories(rows[control.column], control.values.dropna().tolist())
            columns.append((codes % len(control.values)).tolist())  # missing is the last option
        else:
            columns.append(_serialize_numbers(rows[control.column]))
    return list(zip(*columns, strict=True))


def _format_reference_names(dataset: Dataset, row_indices: IntArray) -> list[str]:
    y, target = dataset.y[row_indices], dataset.target
    actual = target.get_class_names(y) if target.classes else [format_number(v, 6) for v in y]
    lines = [f"line {line}" for line in dataset.line_numbers[row_indices]]
    names = [
        name if name == line else f"{name}, {line}"
        for name, line in zip(get_row_names(dataset, row_indices), lines, strict=True)
    ]
    return [f"{name} (actual: {value})" for name, value in zip(names, actual, strict=True)]


def _serialize_target(model: Model, labels: dict[str, str], coverage: float) -> dict[str, Any]:
    target, calibration = model.target, model.calibration
    label = labels.get(target.column, target.column)
    if target.classes:
        return {
            "label": label,
            "classes": target.classes,
            "positive": target.positive,
            "threshold": calibration.threshold,
        }
    fields = {
        "label": label,
        "offset": target.offset,
        "scale": target.scale,
        "log": target.log,
        "hasLogLink": target.has_log_link,
        "isNonNegative": target.is_non_negative,
        "logBounds": list(target.log_bounds),
        "coverage": coverage,
    }
    if target.loss.link == "log":
        return fields | {"intervalFactors": calibration.compute_interval_factors(coverage).tolist()}
    return fields | {
        "halfWidth": calibration.compute_half_width(coverage),
        "residualScale": calibration.residual_scale.tolist(),
    }
