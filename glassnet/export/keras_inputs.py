"""What an exported model takes: one number for each of the user's columns."""

from typing import Any

from glassnet.models.model import Model
from glassnet.preprocessing.column_encoders import CategoryEncoder, Encoder, NumberEncoder

UNSEEN_LEVEL = -1


def get_encoders(model: Model, columns: list[str]) -> list[Encoder]:
    by_name = {encoder.column: encoder for encoder in model.encoding.preprocessor.encoders}
    return [by_name[name] for name in columns]


def compute_shift(encoder: NumberEncoder) -> float:
    """What the caller subtracts. Keras works in single precision, which would lose the digits
    that distinguish one latitude or date from the next. Small integers are exact."""
    known = (encoder.data_min, encoder.fill_value, encoder.data_max)
    is_exact = all(value.is_integer() and abs(value) < 2**24 for value in known)
    is_narrow = abs(encoder.fill_value) > 2 * (encoder.data_max - encoder.data_min)
    if encoder.kind == "date":
        return round(encoder.fill_value)  # a whole year, so that the fraction is the season
    return round(encoder.fill_value, 4) if is_narrow and not is_exact else 0


def list_hour_columns(model: Model) -> list[str]:
    """The dates whose time of day is a further input: a decimal year is too coarse for it."""
    return [cycle.column for cycle in model.encoding.cycles if cycle.cycle == "hour"]


def describe_inputs(model: Model, columns: list[str]) -> dict[str, Any]:
    """All that a program without glassnet needs to feed the model and read its output."""
    meanings = {
        "number": "the number in the column's own units, less subtract",
        "date": "the decimal year (noon on 2 July 2023 is 2023.5), less subtract",
        "category": f"the position in levels, from 0; {UNSEEN_LEVEL} for any other level",
    }
    inputs: list[dict[str, Any]] = [
        {"column": encoder.column, "type": encoder.kind, "value": meanings[encoder.kind]}
        | (
            {"levels": encoder.categories}
            if isinstance(encoder, CategoryEncoder)
            else {"subtract": compute_shift(encoder)}
        )
        for encoder in get_encoders(model, columns)
    ]
    inputs += [
        {"column": name, "type": "hour", "value": "the time of day in hours (13:30 is 13.5)"}
        for name in list_hour_columns(model)
    ]
    target = model.target
    output: dict[str, Any] = {"column": target.column, "value": "[rows][1], in its own units"}
    if target.log:
        output["value"] += ": the median, not the mean, so sums tend to underestimate the total"
    if target.exposure_column:
        output["value"] += f', per unit of "{target.exposure_column}"'
    if target.classes:
        output |= {"value": "[rows][classes], probabilities", "classes": target.classes}
    if target.classes and target.positive is not None:
        threshold = model.calibration.threshold
        output |= {"positive": target.classes[target.positive], "threshold": threshold}
    shape = "float32 [rows][inputs], with NaN for a missing cell"
    return {"input": shape, "inputs": inputs, "output": output}
