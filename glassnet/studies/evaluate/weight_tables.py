"""Tables from which a spreadsheet can recompute a network's predictions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from glassnet.models.model import BLOCK_ROWS, Model
from glassnet.preprocessing.dataset import Dataset
from glassnet.preprocessing.operations import flag_missing
from glassnet.studies.evaluate.unit_names import get_unit_names
from glassnet.utils.arrays import FloatArray, IntArray

SCALING_COLUMNS = ["input", "column", "rule", "level", "offset", "scale", "if missing", "if unseen"]


def build_weight_table(model: Model) -> pd.DataFrame:
    """Every weight of every member. Units are numbered from 1 in each layer; 0 is the bias."""
    names, parts = get_unit_names(model), []
    for member, network in enumerate(model.members, 1):
        for layer, (kernel, bias) in enumerate(network.layers, 1):
            weights = np.vstack([bias, kernel]).T
            destination, source = np.indices(weights.shape).reshape(2, -1)
            columns = {
                "member": member,
                "layer": layer,
                "to unit": destination + 1,
                "to": np.array(names[layer], dtype=object)[destination],
                "from unit": source,
                "from": np.array(["(bias)", *names[layer - 1]], dtype=object)[source],
                "weight": weights.ravel(),
            }
            parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def build_scaling_table(model: Model) -> pd.DataFrame:
    """For a plain encoding: a row per feature, in the network's order, and one for the output."""
    encoding, target = model.encoding, model.target
    records: dict[int, dict[str, object]] = {}
    dates = {each.column for each in encoding.preprocessor.number_encoders if each.kind == "date"}
    for index, feature in encoding.export_numeric_features().items():
        record: dict[str, object] = {"rule": "is missing"}
        if feature.functions != (flag_missing,):
            ((offset, scale, _),) = feature.parameters
            rule = "scaled decimal year" if feature.column in dates else "scaled"
            record = {"rule": rule, "offset": offset, "scale": scale}
        if_missing = float(feature.evaluate(np, np.nan))
        records[index] = record | {"column": feature.column, "if missing": if_missing}
    for lookup in encoding.export_category_tables():
        for index, values in zip(lookup.feature_indices.tolist(), lookup.values.T, strict=True):
            *indicators, if_unseen, if_missing = values
            record = {"rule": "is missing"}
            if any(indicators):
                record = {"rule": "is level", "level": lookup.categories[np.argmax(indicators)]}
            defaults = {"if missing": if_missing, "if unseen": if_unseen}
            records[index] = record | {"column": lookup.column} | defaults
    output: dict[str, object] = {"input": "(output)", "column": target.column}
    if target.classes:
        output["rule"] = "logistic" if target.output_count == 1 else "softmax"
        output["level"] = target.classes[1] if target.output_count == 1 else None
    else:
        rule = "unscaled, then exp" if target.has_log_link else "unscaled"
        rule += ", at least 0" * target.is_non_negative
        output |= {"rule": rule, "offset": target.offset, "scale": target.scale}
    features = [{"input": name} | records[index] for index, name in enumerate(encoding.names)]
    table = pd.DataFrame(
        [[each.get(column) for column in SCALING_COLUMNS] for each in [*features, output]],
        columns=SCALING_COLUMNS,
    )
    if target.has_log_link:
        table.loc[len(table) - 1, ["lower bound", "upper bound"]] = target.log_bounds
    return table


def build_forward_pass_table(model: Model, dataset: Dataset, indices: IntArray) -> pd.DataFrame:
    """Return the first member's intermediate values, with a column per row in `indices`."""
    network, target, names = model.members[0], model.target, get_unit_names(model)
    values = model.encoding.encode(dataset.get_features(indices)).T
    records = [
        (name, "input", row_values) for name, row_values in zip(names[0], values, strict=True)
    ]
    outputs = network.compute_activations(values)
    for layer, (kernel, bias) in enumerate(network.layers):
        sums, values = kernel.T @ values + bias[:, None], outputs[layer]
        for name, total, value in zip(names[layer + 1], sums, values, strict=True):
            records.append((name, "bias + Σ weight × value", total))
            if layer < len(model.hidden):
                records.append((name, f"{network.activation} of that sum", value))
    predicted = target.inverse_transform(values.T)
    if target.classes:
        step = "probability"
        records += [(name, step, predicted[:, code]) for code, name in enumerate(target.classes)]
    else:
        rule = "output × scale + offset"
        if target.has_log_link:
            rule = f"exp(clip({rule}))"
        elif target.is_non_negative:
            rule = f"max(0, {rule})"
        y = dataset.get_fit_data(indices).apply_exposure().y
        unit = f" per unit of {target.exposure_column}" if target.exposure_column else ""
        records += [
            (target.column, f"predicted{unit}: {rule}", predicted),
            (target.column, f"actual{unit}", y),
        ]
        if target.loss.metric_is_root:
            scaled_y = target.encode(y)[:, 0]
            records += [
                (target.column, "actual, scaled as the output is", scaled_y),
                (target.column, "(output − scaled actual)² / 2", (values[0] - scaled_y) ** 2 / 2),
            ]
    header = ["unit", "step", *(f"line {number}" for number in dataset.line_numbers[indices])]
    return pd.DataFrame(
        [(name, step, *row_values) for name, step, row_values in records], columns=header
    )


def compute_scaled_half_sse(model: Model, dataset: Dataset) -> float:
    """The first member's SSE/2 over the training rows, on the scale that it was fitted on."""
    total = 0.0
    for x, y in iter_training_batches(model, dataset):
        total += float(np.square(model.members[0].compute_outputs(x) - y).sum()) / 2
    return total


def iter_training_batches(
    model: Model, dataset: Dataset
) -> Iterator[tuple[FloatArray, FloatArray]]:
    """Yield the encoded features and target of the training rows."""
    batch_count = -(-len(dataset.train_indices) // BLOCK_ROWS)
    for indices in np.array_split(dataset.train_indices, batch_count):
        yield (
            model.encoding.encode(dataset.get_features(indices)),
            model.target.encode(dataset.y[indices]),
        )
