"""Parsing an ONNX graph's string inputs: category levels and ISO 8601 dates."""

from typing import Any

import numpy as np
from onnx import TensorProto

from glassnet.data.columns import MISSING
from glassnet.export.calendar import count_epoch_days
from glassnet.export.onnx.ops import OnnxOps, Tensor
from glassnet.export.request import CategorySpellings
from glassnet.preprocessing.calendar import SECONDS_PER_DAY

# ONNX has no null, and ONNX Runtime converts Python's missing values with `str`.
NULL_TEXTS = ("nan", "None", "<NA>", "NaT")
EPOCH = "1970-01-01"
ISO_DATE = (
    r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
    r"([T ]([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?(Z|[+-]\d\d(:\d\d)?)?)?"
)


def build_category_codes(ops: OnnxOps, texts: Tensor, spellings: CategorySpellings) -> Tensor:
    """Return each text's row index in a `CategoryTable`."""
    unseen_index, codes = len(spellings.levels), dict(spellings.codes)
    if spellings.ignores_case:  # StringNormalizer would depend on the system's locales
        for text, code in spellings.codes.items():
            for variant in (text.lower(), text.upper(), text.title(), text.capitalize()):
                codes.setdefault(variant, code)
    codes = dict.fromkeys(NULL_TEXTS, MISSING) | codes
    return ops.add_node(
        "LabelEncoder",
        texts,
        domain="ai.onnx.ml",
        keys_strings=list(codes),
        values_int64s=[unseen_index + 1 if code == MISSING else code for code in codes.values()],
        default_int64=unseen_index,
    )


def build_epoch_seconds(ops: OnnxOps, texts: Tensor) -> Tensor:
    """Return the seconds since 1970 in UTC, [rows][1], with NaN for a missing date."""
    error_name = f'The input "{texts.name}" must hold ISO 8601 dates, such as 2024-05-31'
    # One extra row, because StringSplit yields no columns for an empty batch.
    texts = ops.concatenate([texts, [EPOCH]], axis=0)
    texts = ops.add_node("Unsqueeze", texts, [1])
    is_missing = ops.add_node("RegexFullMatch", texts, pattern="|".join(("", *NULL_TEXTS)))
    texts = ops.where(is_missing, EPOCH, texts)
    # ONNX has no assertion. A failing Cast makes the runtime report the node's name.
    is_valid = ops.add_node("RegexFullMatch", texts, pattern=ISO_DATE)
    zeros = ops.add_node(
        "Cast", ops.where(is_valid, "0", "invalid"), to=TensorProto.DOUBLE, name=error_name
    )
    (texts,) = _split_text(ops, ops.where(is_valid, texts, EPOCH), "Z", 1)
    date_and_time, time = _split_text(ops, texts, "T", 2)
    texts = ops.add_node("StringConcat", ops.add_node("StringConcat", date_and_time, " "), time)
    date, time = _split_text(ops, texts, " ", 2)
    time, positive_offset = _split_text(ops, time, "+", 2)
    time, negative_offset = _split_text(ops, time, "-", 2)
    seconds = (
        count_epoch_days(ops, *_parse_numbers(ops, date, "-")) * SECONDS_PER_DAY
        + _parse_seconds(ops, time)
        - _parse_seconds(ops, positive_offset)
        + _parse_seconds(ops, negative_offset)
    )
    return ops.add_node("Slice", ops.where(is_missing, np.nan, seconds + zeros), [0], [-1], [0])


def _split_text(ops: OnnxOps, texts: Tensor, delimiter: str, field_count: int) -> list[Tensor]:
    """Return the first `field_count` fields, with "0" for any that a text lacks."""
    padded = ops.add_node("StringConcat", texts, f"{delimiter}0" * field_count)
    fields = ops.add_node("StringSplit", padded, output_count=2, delimiter=delimiter)
    return [ops.take(fields, np.array(index), axis=2) for index in range(field_count)]


def _parse_numbers(ops: OnnxOps, texts: Tensor, delimiter: str) -> list[Tensor]:
    fields = _split_text(ops, texts, delimiter, 3)
    return [ops.add_node("Cast", field, to=TensorProto.DOUBLE) for field in fields]


def _parse_seconds(ops: OnnxOps, times: Tensor) -> Any:
    hours, minutes, seconds = _parse_numbers(ops, times, ":")
    return hours * 3600 + minutes * 60 + ops.floor(seconds)
