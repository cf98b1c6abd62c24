"""Validating the per-row values beside X and y: sample weights, exposure and groups."""

from typing import Any

import numpy as np
import pandas as pd

from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.errors import GlassnetError


def validate_sample_weight(values: Any, row_count: int) -> FloatArray | None:
    if values is None:
        return None
    weights = _validate_amounts(values, row_count, "sample_weight", allow_zero=True)
    if not weights.any():
        raise GlassnetError("sample_weight is zero in every row. Give some rows a positive weight.")
    return weights


def validate_exposure(values: Any, row_count: int, allow_zero: bool = False) -> FloatArray | None:
    return None if values is None else _validate_amounts(values, row_count, "exposure", allow_zero)


def validate_groups(values: Any, row_count: int) -> IntArray | None:
    """Return a code per row. Each row with a missing label is a group of its own."""
    if values is None:
        return None
    labels = _check_shape(np.asarray(values), row_count, "groups")
    codes, uniques = pd.factorize(labels)
    return np.where(codes < 0, len(uniques) + np.arange(row_count), codes)


def _validate_amounts(values: Any, row_count: int, name: str, allow_zero: bool) -> FloatArray:
    try:
        amounts = np.array(np.asarray(values), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise GlassnetError(f"{name} must hold numbers ({error}).") from None
    amounts = _check_shape(
        amounts if amounts.ndim else np.full(row_count, amounts), row_count, name
    )
    is_valid = np.isfinite(amounts) & (amounts >= 0 if allow_zero else amounts > 0)
    if not is_valid.all():
        index, expected = int(is_valid.argmin()), "0 or more" if allow_zero else "positive"
        raise GlassnetError(
            f"{name} is {amounts[index]:g} in row {index}, but must be finite and {expected}. "
            "Correct the value, or leave the row out."
        )
    return amounts


def _check_shape[Array: np.ndarray](values: Array, row_count: int, name: str) -> Array:
    if values.shape != (row_count,):
        raise GlassnetError(
            f"{name} has shape {values.shape}, but X has {row_count:,} rows. "
            "Give one value per row."
        )
    return values
