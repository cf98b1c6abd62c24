"""From `FitData` and a network's settings to an `AdditiveModel`."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from glassnet.config.train import NetworkSettings
from glassnet.data.fit_data import FitData
from glassnet.models.additive.dense import build_feature_encoder
from glassnet.models.additive.fit import (
    Interactions,
    compute_main_log_bayes_factors,
    fit_additive_terms,
)
from glassnet.models.additive.inputs import AdditiveInput, list_inputs, read_inputs
from glassnet.models.additive.model import AdditiveModel
from glassnet.models.additive.terms import AdditiveTerms
from glassnet.models.calibration import Calibration
from glassnet.models.mlp.training_data import TrainingHistory
from glassnet.models.request import FitRequest
from glassnet.preprocessing.column_encoders import CategoryEncoder
from glassnet.preprocessing.feature_encoder import fit_date_cycles
from glassnet.preprocessing.preprocessor import Preprocessor
from glassnet.preprocessing.target import Target
from glassnet.utils.arrays import FloatArray
from glassnet.utils.errors import GlassnetError, find_column

# Weights count rows while they are this near to whole numbers and their mean is this small. From
# the second limit on they are relative, as survey weights are.
FREQUENCY_ROUNDING_LIMITS, FREQUENCY_MEAN_LIMITS = (0, 0.1), (10, 20)
MAX_PAIR_CELL_COUNT = 1_000_000
MIN_CYCLE_LOG_BAYES_FACTOR = 2.0


def fit_additive_model(request: FitRequest) -> AdditiveModel:
    """`request` is resolved."""
    data, preprocessor, settings = request.data, request.preprocessor, request.settings
    # The fit orders rows by a hash of their bits, so the scaling must not depend on the order or
    # the weights of the rows even by rounding.
    target = request.target.fit_scaling(np.unique(data.y), "standard")
    constrained = {
        find_column(name, preprocessor.columns, "monotonic"): direction
        for name, direction in settings.monotonic.items()
    }
    # A cycle would let the prediction fall while a constrained date rises.
    cycles = [c for c in fit_date_cycles(preprocessor, data.X) if c.column not in constrained]
    inputs = list_inputs(preprocessor, cycles)
    y, weights = np.array(target.encode(data.y).T, order="C"), data.sample_weight
    columns, counts = read_inputs(inputs, data.X), _compute_frequency_weights(data)
    groups = None if data.is_time_ordered else data.group_ids
    if cycles:
        # Nobody asked for a cycle, so it needs evidence; otherwise it only adds noise and plots.
        factors = compute_main_log_bayes_factors(columns, y, target.loss, counts, groups)
        paired = _find_paired_inputs(settings, inputs)
        kept = [
            index
            for index, each in enumerate(inputs)
            if not each.cycle or index in paired or factors[index] > MIN_CYCLE_LOG_BAYES_FACTOR
        ]
        inputs, columns = [inputs[index] for index in kept], [columns[index] for index in kept]
    terms = fit_additive_terms(
        columns,
        y,
        target.loss,
        sample_weight=counts,
        groups=groups,
        interactions=_resolve_interactions(settings, inputs),
        monotonic=_resolve_constraints(constrained, preprocessor, target),
        seed=request.seed,
    )
    losses = target.loss.compute_pointwise(terms.predict_outputs(columns), y)[0]
    curve = [
        (0, target.loss.compute_null_loss(y, weights)),
        (1, float(np.average(losses, None, weights))),
    ]
    history = TrainingHistory("additive", "converged", 1, curve, 0.0)
    terms, target = _unscale_terms(terms, target), replace(target, offset=0.0, scale=1.0)
    encoder = build_feature_encoder(inputs, terms.bases)
    return AdditiveModel(encoder, [history], target, Calibration(target), terms, bool(constrained))


def _compute_frequency_weights(data: FitData) -> FloatArray | None:
    """Return weights whose sum is the number of observations that the rows stand for."""
    weights, exposure = data.sample_weight, data.applied_exposure
    if weights is None or exposure is None:
        return weights if weights is None else _rescale_weights(weights)
    # Exposure makes a row more precise, not more rows. The estimated dispersion absorbs its unit.
    counts = _rescale_weights(weights / exposure)
    return counts * exposure / float(np.average(exposure, weights=counts))


def _rescale_weights(weights: FloatArray) -> FloatArray:
    """Interpolate between the weights as they are and Kish's effective sample size."""
    rounding = np.abs(weights - np.maximum(weights.round(), 1)).mean()
    exponent = max(
        np.interp(rounding, FREQUENCY_ROUNDING_LIMITS, (0, 1)),
        np.interp(weights.mean(), FREQUENCY_MEAN_LIMITS, (0, 1)),
    )
    rescaled: FloatArray = weights * (weights.sum() / (weights @ weights)) ** exponent
    return rescaled


def _unscale_terms(terms: AdditiveTerms, target: Target) -> AdditiveTerms:
    scale = target.scale
    scaled = tuple(
        replace(
            term,
            values=term.values * scale,
            standard_errors=term.standard_errors * scale,
            importance=term.importance * scale,
        )
        for term in terms.terms
    )
    return replace(terms, intercept=terms.intercept * scale + target.offset, terms=scaled)


def _resolve_interactions(settings: NetworkSettings, inputs: list[AdditiveInput]) -> Interactions:
    if not isinstance(settings.interactions, list):
        return settings.interactions
    names, pairs = [each.name for each in inputs], []
    for pair in settings.interactions:
        first, second = (names.index(find_column(name, names, "interactions")) for name in pair)
        if first == second:
            raise GlassnetError(
                f'interactions: a pair names "{names[first]}" twice. Name two columns.'
            )
        if (count := inputs[first].max_size * inputs[second].max_size) > MAX_PAIR_CELL_COUNT:
            raise GlassnetError(
                f'interactions: the pair of "{names[first]}" and "{names[second]}" has {count:,} '
                f"cells; the limit is {MAX_PAIR_CELL_COUNT:,}. Merge rare categories, or remove it."
            )
        pairs.append((min(first, second), max(first, second)))
    return list(dict.fromkeys(pairs))


def _find_paired_inputs(settings: NetworkSettings, inputs: list[AdditiveInput]) -> set[int]:
    pairs = _resolve_interactions(settings, inputs)
    return {index for pair in pairs for index in pair} if isinstance(pairs, list) else set()


def _resolve_constraints(
    directions: Mapping[str, str], preprocessor: Preprocessor, target: Target
) -> dict[int, int]:
    """Return 1 or −1 by column index, for the output. Directions refer to the positive class."""
    if directions and target.output_count > 1:
        raise GlassnetError(
            f"monotonic needs a number or two classes, but the target has {target.output_count} "
            "classes. Remove the constraints."
        )
    signs = {}
    for name, direction in directions.items():
        index = preprocessor.columns.index(name)
        if isinstance(preprocessor.encoders[index], CategoryEncoder):
            raise GlassnetError(
                f'monotonic: "{name}" is a category, which has no order. Convert it to a number, '
                "or remove the constraint."
            )
        signs[index] = 1 if (direction == "increasing") != (target.positive == 0) else -1
    return signs
