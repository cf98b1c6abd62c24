"""Selects and builds the tables for recomputing a prediction."""

from dataclasses import dataclass

import pandas as pd

from glassnet.losses import SquaredError
from glassnet.models.model import DenseModel, Model
from glassnet.preprocessing.dataset import Dataset
from glassnet.studies.evaluate.least_squares import (
    LeastSquaresComparison,
    compare_with_least_squares,
)
from glassnet.studies.evaluate.network_graph import has_readable_layers
from glassnet.studies.evaluate.weight_tables import (
    build_forward_pass_table,
    build_scaling_table,
    build_weight_table,
    compute_scaled_half_sse,
)
from glassnet.utils.errors import GlassnetError

EXAMPLE_ROW_COUNT = 3
MAX_WEIGHTS, MAX_PLAIN_WEIGHTS = 30_000, 500_000
MAX_LEAST_SQUARES_FEATURES = 500


@dataclass(frozen=True)
class WorkedExamples:
    """The dictionaries are by network, and omit those that are too large or not applicable."""

    network_name: str | None  # of the forward pass; None if no network has readable layers
    forward_pass: pd.DataFrame | None
    scaled_half_sse: float | None  # None unless the loss is the unweighted squared error
    least_squares: dict[str, LeastSquaresComparison]
    weights: dict[str, pd.DataFrame]
    scalings: dict[str, pd.DataFrame]


def build_worked_examples(
    dataset: Dataset, models: dict[str, Model], network_name: str | None
) -> WorkedExamples:
    if network_name and not isinstance(models[network_name], DenseModel):
        raise GlassnetError(
            f'evaluate.worked_network: "{network_name}" is additive, and has no layers to pass '
            "through. Name another network; the explanation has its terms as tables."
        )
    models = {name: model for name, model in models.items() if isinstance(model, DenseModel)}
    readable = [name for name, model in models.items() if has_readable_layers(model)]
    network_name = network_name or min(
        readable, key=lambda name: (_rank_model(models[name]), name), default=None
    )
    is_unweighted = dataset.sample_weight is None and dataset.exposure is None
    is_squared_error = is_unweighted and isinstance(dataset.target.loss, SquaredError)
    least_squares, weights, scalings = {}, {}, {}
    for name, model in models.items():
        is_small = len(model.encoding.names) <= MAX_LEAST_SQUARES_FEATURES
        if is_squared_error and is_small and not model.hidden:
            least_squares[name] = compare_with_least_squares(model, dataset)
        max_weights = MAX_PLAIN_WEIGHTS if model.encoding.is_plain else MAX_WEIGHTS
        if name in readable and model.member_weight_count * len(model.members) <= max_weights:
            weights[name] = build_weight_table(model)
            if model.encoding.is_plain:
                scalings[name] = build_scaling_table(model)
    if network_name is None:
        return WorkedExamples(None, None, None, least_squares, weights, scalings)
    example, indices = models[network_name], dataset.train_indices[:EXAMPLE_ROW_COUNT]
    forward_pass = build_forward_pass_table(example, dataset, indices)
    half_sse = compute_scaled_half_sse(example, dataset) if is_squared_error else None
    return WorkedExamples(network_name, forward_pass, half_sse, least_squares, weights, scalings)


def _rank_model(model: Model) -> tuple[bool, bool, bool, int]:
    """The best example is plain, has one member, has a hidden layer, and is small."""
    is_ensemble = len(model.members) > 1
    return not model.encoding.is_plain, is_ensemble, not model.hidden, model.member_weight_count
