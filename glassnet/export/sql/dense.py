"""A dense network in SQL, with a column per feature and per hidden unit."""

from functools import cache
from typing import Any

import numpy as np

from glassnet.export.outputs import ACTIVATIONS
from glassnet.export.sql.inputs import Inputs
from glassnet.export.sql.ops import SqlOps, Value
from glassnet.export.sql.query import build_size_error
from glassnet.models.model import Model
from glassnet.preprocessing.operations import NumericFeature

MAX_WEIGHTS = 20_000  # of all members; planning a longer query takes an engine many seconds


def build_dense_scores(ops: SqlOps, model: Model, inputs: Inputs) -> list[Value]:
    """Return the members' mean output, one value per output unit."""
    if (weight_count := len(model.members) * model.member_weight_count) > MAX_WEIGHTS:
        raise build_size_error(weight_count, "weights", MAX_WEIGHTS)
    features, last_units = _build_features(ops, model, inputs), []
    for number, member in enumerate(model.members, 1):
        values, activate = features, ACTIVATIONS[member.activation]
        for depth, (kernel, biases) in enumerate(member.layers[:-1], 1):
            values = [
                activate(ops, ops.dot(values, weights, bias)).set_name(
                    f"member_{number}_layer_{depth}_unit_{unit}"
                )
                for unit, (weights, bias) in enumerate(zip(kernel.T, biases, strict=True), 1)
            ]
        last_units += values
    kernel = np.vstack([member.layers[-1][0] for member in model.members]) / len(model.members)
    biases = np.mean([member.layers[-1][1] for member in model.members], axis=0)
    return [ops.dot(last_units, *unit) for unit in zip(kernel.T, biases, strict=True)]


def _build_features(ops: SqlOps, model: Model, inputs: Inputs) -> list[Value]:
    @cache  # so that features share the common prefix of their chains
    def evaluate(feature: NumericFeature) -> Any:
        if not feature.functions:
            return inputs.numbers[feature.column, feature.cycle]
        functions, parameters = feature.functions, feature.parameters
        prefix = NumericFeature(feature.column, functions[:-1], parameters[:-1], feature.cycle)
        return functions[-1](ops, evaluate(prefix), *parameters[-1])

    encoding = model.encoding
    features = {i: evaluate(feature) for i, feature in encoding.export_numeric_features().items()}
    for table in encoding.export_category_tables():
        for index, values in zip(table.feature_indices, table.values.T.tolist(), strict=True):
            features[index] = inputs.categories[table.column].look_up(values[:-2], *values[-2:])
    return [
        features[index].set_name(f"feature_{name}") for index, name in enumerate(encoding.names)
    ]
