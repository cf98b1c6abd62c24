"""A `Model` as a stored record."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from glassnet.models.additive.model import AdditiveModel
from glassnet.models.additive.storage import deserialize_terms, serialize_terms
from glassnet.models.calibration import Calibration
from glassnet.models.mlp.network import Network
from glassnet.models.mlp.training_data import TrainingHistory
from glassnet.models.model import DenseModel, Model
from glassnet.preprocessing.feature_encoder import FeatureEncoder
from glassnet.preprocessing.target import Target
from glassnet.utils.serialization import (
    RecordFormat,
    keep_defaults,
    load_record,
    omitted_if,
    save_record,
    stored_as,
)

# Format 2 only adds fields with defaults, and additive models.
MODEL_FORMAT = RecordFormat("model", 2, {1: keep_defaults})


@dataclass(frozen=True)
class _ModelRecord:
    encoding: FeatureEncoder
    target: Target
    activation: str
    depth: int
    histories: Annotated[list[TrainingHistory], stored_as("fits")]
    file_format: Annotated[dict[str, Any], stored_as("reading")]
    is_additive: Annotated[bool, omitted_if(False)] = False  # terms are stored in place of layers
    is_constrained: Annotated[bool, omitted_if(False)] = False


def save_model(model: Model, directory: Path, name: str, file_format: dict[str, Any]) -> None:
    """`file_format` says how the training file was read, so that new files are read alike."""
    arrays = dict(model.calibration.to_arrays())
    record = _ModelRecord(model.encoding, model.target, "square", 0, model.histories, file_format)
    if isinstance(model, AdditiveModel):
        arrays |= serialize_terms(model.terms)
        record = replace(record, is_additive=True, is_constrained=model.is_constrained)
    else:
        layers = model.stacked_layers
        for depth, (kernels, biases) in enumerate(layers):
            arrays |= {f"kernel_{depth}": kernels, f"bias_{depth}": biases}
        record = replace(record, activation=model.activation, depth=len(layers))
    save_record(directory, name, record, arrays, MODEL_FORMAT)


def load_model(directory: Path, name: str) -> tuple[Model, dict[str, Any]]:
    """Return the model, and how its training file was read."""
    record, arrays = load_record(directory, name, _ModelRecord, MODEL_FORMAT)
    calibration = Calibration.from_arrays(record.target, arrays)
    fields = (record.encoding, record.histories, record.target, calibration)
    if record.is_additive:
        terms = deserialize_terms(arrays)
        return AdditiveModel(*fields, terms, record.is_constrained), record.file_format
    layers = [(arrays[f"kernel_{depth}"], arrays[f"bias_{depth}"]) for depth in range(record.depth)]
    members = [
        Network([(kernels[index], biases[index]) for kernels, biases in layers], record.activation)
        for index in range(len(record.histories))
    ]
    return DenseModel(*fields, members), record.file_format
