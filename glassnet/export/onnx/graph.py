"""A fitted model as an ONNX graph, from the original columns to those of `glassnet predict`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from onnx import ModelProto, TensorProto, helper

from glassnet.export.calendar import compute_date_values
from glassnet.export.names import NameRegistry
from glassnet.export.onnx.inputs import build_category_codes, build_epoch_seconds
from glassnet.export.onnx.ops import OnnxOps, Tensor
from glassnet.export.outputs import ACTIVATIONS, build_outputs
from glassnet.export.request import ExportRequest
from glassnet.preprocessing.operations import group_features
from glassnet.utils.errors import quote_names
from glassnet.utils.outputs import atomic_file, check_output

# The oldest versions that have the string operators.
OPSETS, IR_VERSION = {"": 20, "ai.onnx.ml": 2}, 9
INPUT_DESCRIPTIONS = {
    "number": "double [rows]; NaN if missing",
    "category": "string [rows]; empty if missing",
    "date": "string [rows], ISO 8601, such as 2024-05-31 or 2024-05-31T13:30:00; empty if missing",
}

# Each numeric value [rows][1], by column and cycle.
type NumericInputs = Mapping[tuple[str, str | None], Tensor]


def export_onnx(request: ExportRequest, path: Path, force: bool = False) -> list[str]:
    """Write the model, and return sentences on how to use it."""
    check_output(path, force)
    model = build_onnx_model(request)
    with atomic_file(path) as temporary_path:
        temporary_path.write_bytes(model.SerializeToString())
    outputs = [output.name for output in model.graph.output]
    return [
        f"Inputs, each of shape [rows]: {quote_names(request.input_kinds)}. Numbers are doubles; "
        "categories and ISO 8601 dates are strings.",
        f"Outputs: {quote_names(outputs)}.",
    ]


def build_onnx_model(request: ExportRequest) -> ModelProto:
    kinds, target = request.input_kinds, request.model.target
    names = NameRegistry(kinds)
    ops, inputs = OnnxOps(names), []
    numbers: dict[tuple[str, str | None], Tensor] = {}
    for name, kind in kinds.items():
        dtype = TensorProto.DOUBLE if kind == "number" else TensorProto.STRING
        inputs.append(
            helper.make_tensor_value_info(name, dtype, ["rows"], INPUT_DESCRIPTIONS[kind])
        )
        if kind == "number":
            numbers[name, None] = ops.add_node("Unsqueeze", Tensor(ops, name), [1])
        elif kind == "date":
            values = compute_date_values(ops, build_epoch_seconds(ops, Tensor(ops, name)))
            numbers |= {(name, cycle): value for cycle, value in values.items()}

    mean = _build_ensemble(ops, request, numbers)
    scores = [ops.take(mean, [index], axis=1) for index in range(target.output_count)]
    exposure = numbers[target.exposure_column, None] if target.exposure_column else None
    outputs = []
    for key, value in build_outputs(ops, request.model, scores, request.coverage, exposure).items():
        name, axes = names.register(key), ops.add_constant([1])
        ops.nodes.append(helper.make_node("Squeeze", [value.name, axes.name], [name]))
        dtype = TensorProto.STRING if target.classes and key == "predicted" else TensorProto.DOUBLE
        outputs.append(helper.make_tensor_value_info(name, dtype, ["rows"]))

    model = helper.make_model(
        helper.make_graph(ops.nodes, "glassnet", inputs, outputs, ops.initializers),
        opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
        ir_version=IR_VERSION,
        producer_name="glassnet",
    )
    metadata = _build_metadata(request) | {"outputs": [output.name for output in outputs]}
    helper.set_model_props(model, {"glassnet": json.dumps(metadata, ensure_ascii=False)})
    return model


def _build_ensemble(ops: OnnxOps, request: ExportRequest, numbers: NumericInputs) -> Any:
    """Return the members' mean output, [rows][outputs]."""
    values: Any
    model, blocks, feature_indices = request.model, [], []
    for indices, features, chain in group_features(model.encoding.export_numeric_features()):
        values = ops.concatenate([numbers[each.column, each.cycle] for each in features], axis=1)
        for function, parameters in chain:
            values = function(ops, values, *parameters.astype(float))
        blocks.append(values)
        feature_indices += indices
    # A table with more features than the first layer has units is multiplied into that layer.
    unit_count, folded_tables = len(model.members) * model.members[0].sizes[1], []
    for table in model.encoding.export_category_tables():
        spellings = request.list_spellings(table.column)
        codes = build_category_codes(ops, Tensor(ops, table.column), spellings)
        if len(table.feature_indices) > unit_count:
            folded_tables.append((table, codes))
        else:
            blocks.append(ops.take(table.values, codes, axis=0))
            feature_indices += table.feature_indices.tolist()
    encoded = ops.concatenate(blocks, axis=1) if blocks else None

    outputs = []
    for member in model.members:
        (kernel, bias), *later_layers = member.layers
        values = (
            bias
            if encoded is None
            else ops.add_node("Gemm", encoded, kernel[feature_indices], bias)
        )
        for table, codes in folded_tables:
            values = values + ops.take(table.values @ kernel[table.feature_indices], codes, axis=0)
        for layer in later_layers:
            values = ops.add_node("Gemm", ACTIVATIONS[member.activation](ops, values), *layer)
        outputs.append(values)
    return sum(outputs[1:], outputs[0]) / len(outputs)


def _build_metadata(request: ExportRequest) -> dict[str, Any]:
    target = request.model.target
    inputs = [
        {"name": name, "type": kind, "format": INPUT_DESCRIPTIONS[kind]}
        | ({"levels": request.list_spellings(name).levels} if kind == "category" else {})
        for name, kind in request.input_kinds.items()
    ]
    metadata: dict[str, Any] = {"target": target.column, "inputs": inputs}
    if not target.classes:
        return metadata | {
            "statistic": "median" if target.log else "mean",
            "coverage": request.coverage,
            "exposure": target.exposure_column,
        }
    if target.positive is not None:
        threshold = request.model.calibration.threshold
        metadata |= {"positive": target.classes[target.positive], "threshold": threshold}
    return metadata | {"classes": target.classes}
