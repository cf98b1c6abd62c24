"""A fitted model as a Keras model of built-in layers: encoding, members and target units."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from glassnet.export.keras_calendar import build_phases
from glassnet.export.keras_inputs import compute_shift, describe_inputs, list_hour_columns
from glassnet.export.outputs import compute_probabilities, invert_target_transform
from glassnet.models.model import Model
from glassnet.preprocessing.operations import group_features
from glassnet.utils.arrays import FloatArray
from glassnet.utils.errors import quote_names
from glassnet.utils.files import write_json
from glassnet.utils.keras_backend import import_keras, use_float32
from glassnet.utils.outputs import atomic_file, check_output

# A tensor [rows][n], and the index among the encoded features of each of its n values.
FeatureBlock = tuple[Any, list[int]]


def export_model(model: Model, columns: list[str], path: Path, force: bool = False) -> list[str]:
    """Write the model and, beside it, a description of its inputs. Returns how to feed it."""
    description_path = path.with_suffix(".inputs.json")
    check_output(path, force)
    check_output(description_path, force)
    with (
        atomic_file(path) as temporary_path,
        atomic_file(description_path) as temporary_description_path,
        warnings.catch_warnings(),
    ):
        # Keras's own variables draw this from NumPy 2 as they are saved.
        warnings.filterwarnings("ignore", "__array__ implementation", DeprecationWarning)
        to_keras(model, columns).save(temporary_path)
        write_json(temporary_description_path, description := describe_inputs(model, columns))
    shifts = [
        f'{i["subtract"]} from "{i["column"]}"' for i in description["inputs"] if i.get("subtract")
    ]
    messages = [
        f"It takes one number for each of {quote_names(columns)}, as {description_path} describes."
    ]
    if hour_columns := list_hour_columns(model):
        messages.append(f"After those, it takes the time of day of {quote_names(hour_columns)}.")
    return messages + [f"First subtract {', '.join(shifts)}."] * bool(shifts)


@use_float32()
def to_keras(model: Model, columns: list[str]) -> Any:
    """A Keras model from [rows][columns], as `describe_inputs` sets them out, to predictions."""
    keras = import_keras()
    ops, layers, target = keras.ops, keras.layers, model.target
    inputs = keras.Input((len(columns) + len(list_hour_columns(model)),), name="rows")
    blocks = [
        *_build_numeric_features(ops, inputs, model, columns),
        *_build_category_features(keras, inputs, model, columns),
    ]
    encoded = ops.concatenate([tensor for tensor, _ in blocks], axis=1)
    feature_indices = [index for _, indices in blocks for index in indices]
    assert sorted(feature_indices) == list(range(len(model.encoding.names)))

    outputs = []
    for number, member in enumerate(model.members, 1):
        values = encoded
        for depth, (kernel, bias) in enumerate(member.layers, 1):
            activation = member.activation if depth < len(member.layers) else "linear"
            layer = layers.Dense(
                len(bias),
                {"logistic": "sigmoid", "square": "linear"}.get(activation, activation),
                kernel_initializer="zeros",
                name=f"member_{number}_layer_{depth}",
            )
            values = ops.square(layer(values)) if activation == "square" else layer(values)
            layer.set_weights([kernel[feature_indices] if depth == 1 else kernel, bias])
        outputs.append(values)
    mean = layers.Average()(outputs) if len(outputs) > 1 else outputs[0]

    if target.classes:
        scores = [mean[:, index : index + 1] for index in range(target.output_count)]
        predictions = ops.concatenate(compute_probabilities(ops, scores), axis=1)
    else:
        predictions = invert_target_transform(ops, target, mean)
    return keras.Model(inputs, predictions, name="glassnet")


def _to_row(values: Any) -> FloatArray:
    return np.array([values], dtype=np.float32)


def _build_numeric_features(
    ops: Any, inputs: Any, model: Model, columns: list[str]
) -> list[FeatureBlock]:
    encoders = model.encoding.preprocessor.number_encoders
    # Most of each offset is subtracted first and exactly, so that single precision loses no digits.
    heads = {each.column: float(np.float32(each.offset - compute_shift(each))) for each in encoders}
    origins = {each.column: compute_shift(each) + heads[each.column] for each in encoders}
    blocks = []
    keys: list[tuple[str, str | None]] = [(name, None) for name in columns]
    tensors, hour_columns = [inputs[:, : len(columns)]], list_hour_columns(model)
    for cycle in model.encoding.cycles:
        name, hours = cycle.column, None
        if name in hour_columns:
            hours = ops.take(inputs, [len(columns) + hour_columns.index(name)], axis=1)
        origin = next(compute_shift(each) for each in encoders if each.column == name)
        years = ops.take(inputs, [columns.index(name)], axis=1)
        tensors.append(build_phases(ops, years, origin, hours)[cycle.cycle])
        keys.append((name, cycle.cycle))
    tensor = ops.concatenate(tensors, axis=1)
    for indices, features, chain in group_features(model.encoding.export_numeric_features(origins)):
        sources = [keys.index((each.column, each.cycle)) for each in features]
        values = ops.take(tensor, sources, axis=1)
        values = values - _to_row([0 if each.cycle else heads[each.column] for each in features])
        for function, parameters in chain:
            values = function(ops, values, *map(_to_row, parameters))
        blocks.append((values, indices))
    return blocks


def _build_category_features(
    keras: Any, inputs: Any, model: Model, columns: list[str]
) -> list[FeatureBlock]:
    ops, blocks = keras.ops, []
    for table in model.encoding.export_category_tables():
        index, count = columns.index(table.column), len(table.categories)
        code = inputs[:, index]
        is_known = ops.logical_and(ops.greater_equal(code, 0), ops.less(code, count))
        code = ops.where(ops.isnan(code), count + 1.0, ops.where(is_known, code, float(count)))
        layer = keras.layers.Embedding(*table.values.shape, "zeros", name=f"levels_{index + 1}")
        blocks.append((layer(ops.cast(code, "int32")), table.feature_indices.tolist()))
        layer.set_weights([table.values])
    return blocks
