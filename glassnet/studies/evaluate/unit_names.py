"""Names of a network's features and units, as diagrams and tables show them."""

from collections.abc import Callable

from glassnet.models.mlp.network import Network
from glassnet.models.model import Model


def get_hidden_unit_names(network: Network) -> list[list[str]]:
    """h2.3 is the third unit of the second hidden layer."""
    return [
        [f"h{layer}.{unit}" for unit in range(1, size + 1)]
        for layer, size in enumerate(network.sizes[1:-1], 1)
    ]


def get_unit_names(model: Model) -> list[list[str]]:
    """Layer by layer, inputs first."""
    target = model.target
    outputs = target.classes[-target.output_count :] if target.classes else [target.column]
    return [model.encoding.names, *get_hidden_unit_names(model.members[0]), outputs]


def get_feature_labels(model: Model, get_label: Callable[[str], str]) -> list[str]:
    """Return the encoded features' names, with each column name replaced by its label."""
    columns = [model.columns[index] for index in model.encoding.source_column_indices]
    pairs = zip(model.encoding.names, columns, strict=True)
    return [name.replace(column, get_label(column), 1) for name, column in pairs]
