"""The data behind the figures and tables of the networks' internals."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from glassnet.models.model import DenseModel
from glassnet.preprocessing.dataset import Dataset
from glassnet.studies.evaluate.learning import (
    build_activation_curves,
    build_learning_curves,
    compute_member_errors,
)
from glassnet.studies.evaluate.network_graph import (
    NetworkGraph,
    build_model_graph,
    get_pixel_weights,
    has_readable_layers,
)
from glassnet.studies.train.result import SelectionResult
from glassnet.utils.seeds import sample_rows

MIN_MEMBER_ERROR_ROWS, MAX_MEMBER_ERROR_ROWS = 1_000, 20_000
MAX_MEMBER_ERROR_PRODUCTS = 10**10  # rows × weights of all members


@dataclass(frozen=True)
class MemberErrors:
    table: pd.DataFrame
    split_name: str  # "test" or "training"
    sample_size: int | None  # None if all rows were used


@dataclass(frozen=True)
class NetworkInspection:
    pixel_weights: pd.DataFrame | None  # of the best network, for images
    member_errors: MemberErrors | None  # of the best network, if it is an ensemble
    graphs: dict[str, list[NetworkGraph]]  # by network with readable layers, then member
    learning_curves: pd.DataFrame
    activation_curves: pd.DataFrame


def inspect_networks(
    dataset: Dataset, selection: SelectionResult, graph_count: int, get_label: Callable[[str], str]
) -> NetworkInspection:
    models, schema = selection.models, dataset.schema
    best, member_errors = models[selection.best], None
    if isinstance(best, DenseModel) and len(best.members) > 1:
        has_test_rows = dataset.is_test.any()
        indices = dataset.test_indices if has_test_rows else dataset.train_indices
        row_limit = MAX_MEMBER_ERROR_PRODUCTS // (best.member_weight_count * len(best.members))
        row_limit = min(max(row_limit, MIN_MEMBER_ERROR_ROWS), MAX_MEMBER_ERROR_ROWS)
        sample = sample_rows(indices, row_limit, schema.seed, "members")
        member_errors = MemberErrors(
            table=compute_member_errors(best, dataset, sample),
            split_name="test" if has_test_rows else "training",
            sample_size=len(sample) if len(sample) < len(indices) else None,
        )
    return NetworkInspection(
        pixel_weights=get_pixel_weights(best, schema.feature_names) if schema.image_shape else None,
        member_errors=member_errors,
        graphs={
            name: [
                build_model_graph(model, member, get_label)
                for member in range(min(graph_count, len(model.members)))
            ]
            for name, model in models.items()
            if has_readable_layers(model)
        },
        learning_curves=build_learning_curves(models, dataset),
        activation_curves=build_activation_curves(),
    )
