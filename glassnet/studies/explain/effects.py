"""Mean effects of the leading columns: directions, categories, calendar cycles and pairs."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby, product

import numpy as np
import pandas as pd

from glassnet.data.columns import as_numbers, count_categories, encode_categories, get_column_type
from glassnet.explain.dependence_evaluator import DependenceEvaluator, get_replacement_cost
from glassnet.explain.interactions import rank_interactions
from glassnet.explain.scales import outputs_to_link
from glassnet.explain.shapley.kernels.batched_ensemble import BatchedEnsemble
from glassnet.models.additive.model import AdditiveModel
from glassnet.preprocessing.calendar import Cycle, compute_phases
from glassnet.studies.explain.context import ExplanationContext
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.seeds import sample_rows

# Approximate nanoseconds: for the ranking of pairs, and for each grid point of an effect.
INTERACTION_BUDGET, POINT_BUDGET = 2e8, 1e6
MIN_ROWS, MAX_ROWS = 30, 300
LEADING_COUNT, MAX_CATEGORY_RANK, MAX_DATES, MAX_PAIRS = 3, 12, 2, 4
GRID_SIZE, CURVE_COUNT, MAX_CATEGORIES = 24, 5, 30
TAIL_FRACTION = 0.025
MIN_STRENGTH = 0.02  # weaker pairs get no figure
MIN_REVERSAL = 0.15  # of an effect's range; smaller reversals do not count as a change of direction


@dataclass(frozen=True)
class Axis:
    """Grid points, taken from training rows, of a column or of one cycle of a date."""

    column: str
    cycle: Cycle | None
    values: pd.Series  # numbers, dates or phases in increasing order, or categories
    counts: FloatArray | None  # for categories, of the training rows
    feature_indices: IntArray
    features: FloatArray  # [features][points]

    def select_points(self, count: int) -> Axis:
        """Keep the most frequent categories, or evenly spaced points."""
        size = len(self.values)
        indices = np.arange(min(count, size))
        if self.counts is None:
            count = 7 if self.cycle == "weekday" else count
            indices = np.unique(np.linspace(0, size - 1, count).round().astype(int))
        counts = None if self.counts is None else self.counts[indices]
        values, features = self.values.iloc[indices], self.features[:, indices]
        return replace(self, values=values, counts=counts, features=features)


@dataclass(frozen=True)
class Effect:
    """The partial dependence of the context's profile class on one axis."""

    axis: Axis
    predictions: FloatArray

    @property
    def deviations(self) -> FloatArray:
        return self.predictions - np.average(self.predictions, weights=self.axis.counts)

    @property
    def directions(self) -> list[int]:
        """The signs of the successive rises and falls."""
        threshold, signs = MIN_REVERSAL * np.ptp(self.predictions), []
        low = high = self.predictions[0]
        for value in self.predictions:
            low, high = min(low, value), max(high, value)
            if high - low > threshold:
                signs.append(1 if value == high else -1)
                low = high = value
        return [sign for sign, _ in groupby(signs)]


@dataclass(frozen=True)
class PairEffect:
    first: Axis
    second: Axis
    predictions: FloatArray  # on the link scale, [first's points][second's points]

    @property
    def interaction_std(self) -> float:
        centred = self.predictions - self.predictions.mean(axis=0)
        return float((centred - centred.mean(axis=1, keepdims=True)).std())


@dataclass(frozen=True)
class Effects:
    leading: list[Effect]  # for a date, its trend or cycle with the largest range
    categories: list[Effect]
    cycles: list[Effect]
    interactions: pd.DataFrame  # as from `compute_interaction_strength`
    pairs: list[PairEffect]


def compute_effects(
    context: ExplanationContext, order: IntArray, feature_indices: list[IntArray], seed: int
) -> Effects:
    """`order` ranks the players, and `feature_indices` has each player's encoded features."""
    ensemble, features = (
        context.explainer_input.predictor,
        context.explainer_input.background.features,
    )
    assert isinstance(ensemble, BatchedEnsemble)
    ensemble = replace(ensemble, model_count=1)
    on_link = replace(ensemble, inverse_transform=partial(outputs_to_link, context.model.target))
    row_count = int(np.clip(POINT_BUDGET / get_replacement_cost(ensemble), MIN_ROWS, MAX_ROWS))
    reference = features[:, sample_rows(np.arange(features.shape[1]), row_count, seed, "effects")]
    evaluator, output = DependenceEvaluator(ensemble, reference), context.profile_class

    def compute_column_effects(column: str) -> list[Effect]:
        return [
            Effect(axis, evaluator.compute_dependence(axis.feature_indices, axis.features)[output])
            for axis in _build_axes(context, column)
        ]

    names = [context.player_names[player] for player in order]
    columns = [name for name in names if name not in context.groups]
    kinds = context.model.encoding.preprocessor.kinds
    categorical = [name for name in columns[:MAX_CATEGORY_RANK] if kinds[name] == "category"]
    cyclic = {cycle.column for cycle in context.model.encoding.cycles}
    dates = [name for name in context.model.columns if name in cyclic][:MAX_DATES]
    if isinstance(context.model, AdditiveModel):  # its own section draws each cycle's term
        dates = []
    leading, categorical = columns[:LEADING_COUNT], categorical[:LEADING_COUNT]
    drawn = list(dict.fromkeys([*leading, *categorical, *dates]))
    effects = dict(zip(drawn, evaluator.map_items(compute_column_effects, drawn), strict=True))

    groups = {
        name: indices
        for name, indices in zip(context.player_names, feature_indices, strict=True)
        if len(indices)
    }
    interactions = rank_interactions(on_link, features, groups, INTERACTION_BUDGET, seed)
    is_drawn = interactions["strength"].ge(MIN_STRENGTH)
    is_drawn &= interactions[["feature_1", "feature_2"]].isin(columns).all(axis=1)
    link_evaluator = DependenceEvaluator(on_link, reference)

    def compute_strongest_pair(pair: list[str]) -> PairEffect | None:
        candidates = product(_build_axes(context, pair[0]), _build_axes(context, pair[1]))
        by_axes = [_compute_pair_effect(link_evaluator, axes, output) for axes in candidates]
        return max(by_axes, key=lambda effect: effect.interaction_std, default=None)

    drawn_pairs = interactions.loc[is_drawn, ["feature_1", "feature_2"]].head(MAX_PAIRS)
    pairs = link_evaluator.map_items(compute_strongest_pair, drawn_pairs.to_numpy().tolist())
    return Effects(
        leading=[
            max(effects[name], key=lambda effect: np.ptp(effect.predictions))
            for name in leading
            if effects[name]
        ],
        categories=[effect for name in categorical for effect in effects[name]],
        cycles=[effect for name in dates for effect in effects[name] if effect.axis.cycle],
        interactions=interactions,
        pairs=[pair for pair in pairs if pair],
    )


def _compute_pair_effect(
    evaluator: DependenceEvaluator, axes: tuple[Axis, Axis], output: int
) -> PairEffect:
    """The axis with fewer points gets a curve for each."""
    first, second = sorted(axes, key=lambda axis: (axis.counts is not None, -len(axis.values)))
    first = first.select_points(GRID_SIZE if first.counts is None else 2 * CURVE_COUNT)
    second = second.select_points(CURVE_COUNT)
    shape = len(first.values), len(second.values)
    points = np.vstack(
        [first.features.repeat(shape[1], axis=1), np.tile(second.features, shape[0])]
    )
    indices = np.concatenate([first.feature_indices, second.feature_indices])
    means = evaluator.compute_dependence(indices, points)[output]
    return PairEffect(first, second, means.reshape(shape))


def _build_axes(context: ExplanationContext, column: str) -> list[Axis]:
    """Return the column's axis, then one per cycle. Axes of fewer than two points are omitted."""
    series = context.dataset.frame[column].iloc[context.background_indices]
    features, encoding = context.explainer_input.background.features, context.model.encoding
    indices = np.flatnonzero(encoding.source_column_indices == context.model.columns.index(column))
    if get_column_type(series) == "category":
        counts = pd.Series(count_categories(series), dtype=float).nlargest(MAX_CATEGORIES)
        codes = encode_categories(series, list(counts.index))
        rows = np.array([np.argmax(codes == code) for code in range(len(counts))], dtype=int)
        points = features[np.ix_(indices, rows)]
        axes = [Axis(column, None, series.iloc[rows], counts.to_numpy(), indices, points)]
    else:
        numbers, cycle_indices = as_numbers(series), context.get_cycle_features(column)
        for each in cycle_indices.values():
            indices = np.setdiff1d(indices, each)
        rows = _select_grid_rows(numbers, TAIL_FRACTION)
        points = features[np.ix_(indices, rows)]
        axes = [Axis(column, None, series.iloc[rows], None, indices, points)]
        for cycle, each in cycle_indices.items():
            phases = compute_phases(numbers, cycle)
            rows = _select_grid_rows(phases, 0)
            points = features[np.ix_(each, rows)]
            axes.append(Axis(column, cycle, pd.Series(phases[rows]), None, each, points))
    return [axis for axis in axes if len(axis.values) > 1]


def _select_grid_rows(values: FloatArray, tail_fraction: float) -> IntArray:
    """Return a row for each distinct value if there are few, and otherwise for each quantile."""
    observed = np.flatnonzero(~np.isnan(values))
    distinct, first_indices = np.unique(values[observed], return_index=True)
    if len(distinct) > GRID_SIZE:
        levels = np.linspace(tail_fraction, 1 - tail_fraction, GRID_SIZE)
        quantiles = np.unique(np.quantile(values[observed], levels, method="nearest"))
        if len(quantiles) == 1:
            quantiles = distinct[[0, -1]]
        first_indices = first_indices[distinct.searchsorted(quantiles)]
    return observed[first_indices]
