"""The exported form of the feature steps, which every export format shares.

A numeric feature is a chain of elementwise functions. Each takes `ops`, a namespace with NumPy's
function names, and parameters that broadcast, so a backend can evaluate one feature at a time or
all features with the same chain at once. A category's features are a lookup table.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from glassnet.utils.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class NumericFeature:
    column: str
    functions: tuple[Callable[..., Any], ...] = ()
    parameters: tuple[tuple[float, ...], ...] = ()  # of each function
    # If set, the input is the date's phase in this cycle (calendar.compute_phases), not its value.
    cycle: str | None = None

    def append(self, function: Callable[..., Any], *parameters: float) -> NumericFeature:
        functions = (*self.functions, function)
        return replace(self, functions=functions, parameters=(*self.parameters, parameters))

    def evaluate(self, ops: Any, values: Any) -> Any:
        for function, parameters in zip(self.functions, self.parameters, strict=True):
            values = function(ops, values, *parameters)
        return values


@dataclass(frozen=True)
class CategoryTable:
    column: str
    categories: list[str]
    feature_indices: IntArray
    values: FloatArray  # a row per category, then one for unseen and one for missing; [features]


# Each function with its parameters [parameters][features].
type BatchedChain = list[tuple[Callable[..., Any], FloatArray]]


def group_features(
    features: Mapping[int, NumericFeature],
) -> Iterator[tuple[list[int], list[NumericFeature], BatchedChain]]:
    """Yield the indices, the features and the chain of each group that share their functions."""
    groups: dict[tuple[Callable[..., Any], ...], list[int]] = {}
    for index, feature in features.items():
        groups.setdefault(feature.functions, []).append(index)
    for functions, indices in groups.items():
        chain = [
            (function, np.array([features[index].parameters[step] for index in indices]).T)
            for step, function in enumerate(functions)
        ]
        yield indices, [features[index] for index in indices], chain


def standardize(ops: Any, values: Any, offset: Any, scale: Any, scaled_fill_value: Any) -> Any:
    return ops.where(ops.isnan(values), scaled_fill_value, (values - offset) / scale)


def flag_missing(ops: Any, values: Any) -> Any:
    return ops.where(ops.isnan(values), 1.0, 0.0)


def apply_clip(ops: Any, z: Any, lower: Any, upper: Any) -> Any:
    return ops.minimum(ops.maximum(z, lower), upper)


def apply_asinh(ops: Any, z: Any, centre: Any, width: Any) -> Any:
    return ops.arcsinh((z - centre) / width) * width


def apply_segment(ops: Any, z: Any, start: Any, length: Any) -> Any:
    return ops.clip((z - start) / length, 0.0, 1.0)
