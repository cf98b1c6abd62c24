"""How far each column's change moves the predictions.

One column at a time is mapped back to its training distribution with the least change to each row:
numbers keep their ranks, and only the surplus rows of a level get another. The difference between
the predictions before and after is that column's effect.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassnet.data.columns import as_numbers
from glassnet.models.model import Model
from glassnet.studies.monitor.distributions import Levels
from glassnet.studies.monitor.samples import Sample
from glassnet.utils.arrays import FloatArray, IntArray

MAX_DISTRIBUTION_ROWS = 20_000
MIN_PREDICTED_ROWS, MAX_PREDICTED_ROWS = 100, 2_000
MAX_MULTIPLICATIONS = 5e10  # over all columns; it sets the row count for a large model


@dataclass(frozen=True)
class Effect:
    """In the target's units, or as a probability. Over several classes, the probability moved."""

    mean_absolute: float
    mean: float | None  # None with more than two classes


def estimate_effects(
    model: Model, training: Sample, new: Sample, rng: np.random.Generator
) -> dict[str, Effect]:
    training, new = (sample.draw_rows(MAX_DISTRIBUTION_ROWS, rng) for sample in (training, new))
    row_cost = len(model.columns) * len(model.members) * model.member_weight_count
    count = int(np.clip(MAX_MULTIPLICATIONS / row_cost, MIN_PREDICTED_ROWS, MAX_PREDICTED_ROWS))
    restored = {
        name: _restore_column(training, new, name, kind == "category", rng).iloc[:count]
        for name, kind in model.encoding.preprocessor.kinds.items()
    }
    features = model.encoding.encode(new.features.iloc[:count])
    restored_features = model.encoding.encode(pd.DataFrame(restored))
    weights, sources, target = (
        new.weights[:count],
        model.encoding.source_column_indices,
        model.target,
    )
    predictions = target.inverse_transform(model.compute_outputs(features))
    effects = {}
    for index, name in enumerate(model.columns):
        # Each column is encoded on its own, so its features can be exchanged.
        mixed = np.where(sources == index, restored_features, features)
        shifts = predictions - target.inverse_transform(model.compute_outputs(mixed))
        if target.positive is not None:
            shifts = shifts[:, target.positive]
        sizes = np.abs(shifts) if shifts.ndim == 1 else np.abs(shifts).sum(axis=1) / 2
        mean = float(np.average(shifts, weights=weights)) if shifts.ndim == 1 else None
        effects[name] = Effect(float(np.average(sizes, weights=weights)), mean)
    return effects


def _restore_column(
    training: Sample, new: Sample, name: str, is_category: bool, rng: np.random.Generator
) -> pd.Series:
    before, after = training.features[name], new.features[name]
    if is_category:
        levels = Levels.from_columns(before, after)
        codes = _couple_codes(training, new, levels.reference_codes, levels.new_codes, rng)
        codes[codes == len(levels.names)] = -1
        return pd.Series(pd.Categorical.from_codes(codes, levels.names))
    values, new_values = as_numbers(before), as_numbers(after)
    is_missing, is_new_missing = np.isnan(values), np.isnan(new_values)
    stays_missing = _couple_codes(training, new, is_missing * 1, is_new_missing * 1, rng) == 1
    quantiles = rng.random(len(new))  # kept for missing values; it also breaks ties
    order = np.lexsort((quantiles, new_values))[: (~is_new_missing).sum()]
    weights = new.weights[order]
    quantiles[order] = (weights.cumsum() - weights / 2) / weights.sum()
    order = np.argsort(values)[: (~is_missing).sum()]
    indices = np.full(len(new), is_missing.argmax())
    if len(order):
        cumulative = training.weights[order].cumsum()
        present_indices = order[cumulative.searchsorted(quantiles * cumulative[-1])]
        indices = np.where(stays_missing, indices, present_indices)
    return before.iloc[indices].reset_index(drop=True)


def _couple_codes(
    training: Sample, new: Sample, codes: IntArray, new_codes: IntArray, rng: np.random.Generator
) -> IntArray:
    """Return `new_codes`, with the fewest changes that give them the distribution of `codes`."""
    count = int(max(codes.max(), new_codes.max())) + 1
    before: FloatArray = np.bincount(codes, training.weights, count) / training.weights.sum()
    after: FloatArray = np.bincount(new_codes, new.weights, count) / new.weights.sum()
    deficits = (before - after).clip(0)
    if not deficits.any():
        return new_codes.copy()
    is_kept = rng.random(len(new_codes)) * after[new_codes] <= before[new_codes]
    replacements = rng.choice(count, len(new_codes), p=deficits / deficits.sum())
    return np.where(is_kept, new_codes, replacements)
