"""Shapley values for each of a study's approaches, on as many rows as its cost budget allows."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from glassnet.config.explain import ExplainSettings
from glassnet.explain.agreement import Importance
from glassnet.explain.shapley.engine import estimate_cost, estimate_shapley
from glassnet.explain.shapley.imputers.base import Imputer, ImputerOptions
from glassnet.explain.shapley.imputers.registry import APPROACHES, create_imputer
from glassnet.explain.shapley.msev import compute_msev
from glassnet.explain.shapley.values import MIN_EFFECTIVE_NEIGHBOURS, ShapleyValues
from glassnet.studies.explain.context import ExplanationContext
from glassnet.utils.arrays import BoolArray, FloatArray, IntArray
from glassnet.utils.errors import GlassnetError

# With `sample: auto`, each approach gets this many approximate nanoseconds, within the row limits.
COST_BUDGET, MIN_ROWS, MAX_ROWS = 1e9, 20, 200
# If MIN_ROWS would cost more than this, marginal imputes from fewer rows.
MAX_COST, MIN_BACKGROUND_ROWS = 4e9, 20
MAX_MSEV_ROWS = 50


@dataclass(frozen=True)
class ApproachResult:
    """Value arrays are [rows][players], each row for its class in `class_indices`."""

    approach: str
    shapley: ShapleyValues
    indices: IntArray  # sorted foreground indices, so the sample comes first
    sample_size: int
    class_indices: IntArray
    background_size: int  # rows

    def select_class(self, array: FloatArray) -> FloatArray:
        """Pick each row's class from [rows]...[classes]."""
        if not self.shapley.classes:
            return array
        return array[np.arange(len(array)), ..., self.class_indices]

    @property
    def values(self) -> FloatArray:
        return self.select_class(self.shapley.values)

    @property
    def baselines(self) -> FloatArray:
        baselines: FloatArray = np.atleast_1d(self.shapley.baseline)[self.class_indices]
        return baselines

    @property
    def errors(self) -> FloatArray:
        return self.select_class(self.shapley.errors)

    @property
    def predictions(self) -> FloatArray:
        return self.select_class(self.shapley.predictions)

    @property
    def value_sums(self) -> FloatArray:
        sums: FloatArray = self.values.sum(axis=1)
        return sums

    @property
    def draws_samples(self) -> bool:
        return APPROACHES[self.approach].draws_samples

    @property
    def median_relative_error(self) -> float:
        """The median over rows of the largest standard error divided by the largest value."""
        largest = np.abs(self.values).max(axis=1)
        return float(np.median(self.errors.max(axis=1) / np.where(largest > 0, largest, 1)))

    @property
    def neighbour_median_and_min(self) -> tuple[float, float] | None:
        counts = self.shapley.neighbours
        return None if counts is None else (float(np.median(counts)), float(counts.min()))

    @property
    def has_few_neighbours(self) -> BoolArray:
        if self.shapley.neighbours is None:
            return np.zeros(len(self.indices), dtype=bool)
        return self.shapley.neighbours < MIN_EFFECTIVE_NEIGHBOURS

    def compute_importance(self, row_count: int | None = None) -> Importance:
        """Return the mean absolute value over the sample, or over its first `row_count` rows."""
        members: Iterable[FloatArray] = () if self.shapley.members is None else self.shapley.members
        model_values = np.array(
            [self.select_class(values) for values in (self.shapley.values, *members)]
        )
        return Importance.from_models(
            np.abs(model_values[:, : row_count or self.sample_size]).mean(axis=1)
        )


def run_approaches(
    context: ExplanationContext, settings: ExplainSettings, seed: int
) -> tuple[list[ApproachResult], dict[str, FloatArray]]:
    """Return the results and, if there are several, each one's MSEv on the rows they share."""
    baseline = _resolve_baseline(context, settings)
    settings = _limit_background(context, settings)
    # Create every imputer first, so that one that rejects the table fails before any work.
    sample_sizes = {
        name: _choose_sample_size(context, name, settings) for name in settings.approaches
    }
    results = []
    for name, sample_size in sample_sizes.items():
        foreground_indices = np.union1d(np.arange(sample_size), context.selected_indices)
        imputer = _create_imputer(context, foreground_indices, name, settings)
        estimate = estimate_shapley(imputer, settings.coalitions, settings.tolerance, "auto", seed)
        values = ShapleyValues.from_estimate(imputer, estimate, baseline)
        class_indices, background_size = (
            context.class_indices[foreground_indices],
            len(imputer.background),
        )
        results.append(
            ApproachResult(
                name, values, foreground_indices, sample_size, class_indices, background_size
            )
        )
    if len(results) == 1 or len(context.player_names) == 1:
        return results, {}
    shared_indices = np.arange(min(*sample_sizes.values(), MAX_MSEV_ROWS))
    return results, {
        name: compute_msev(_create_imputer(context, shared_indices, name, settings), seed)
        for name in sample_sizes
    }


def _create_imputer(
    context: ExplanationContext, foreground_indices: IntArray, name: str, settings: ExplainSettings
) -> Imputer:
    samples = settings.samples if APPROACHES[name].is_conditional else settings.background
    explainer_input = context.select_rows(foreground_indices)
    return create_imputer(
        explainer_input, name, context.groups, ImputerOptions(samples, settings.sigma, settings.eta)
    )


def _limit_background(context: ExplanationContext, settings: ExplainSettings) -> ExplainSettings:
    if settings.sample != "auto" or "marginal" not in settings.approaches:
        return settings
    imputer = _create_checked_imputer(context, MIN_ROWS, "marginal", settings)
    cost = MIN_ROWS * estimate_cost(imputer, settings.coalitions)
    if cost <= MAX_COST:
        return settings
    size = max(int(len(imputer.background) * MAX_COST / cost) // 10 * 10, MIN_BACKGROUND_ROWS)
    return settings.model_copy(update={"background": min(size, settings.background)})


def _create_checked_imputer(
    context: ExplanationContext, row_count: int, name: str, settings: ExplainSettings
) -> Imputer:
    sample = np.arange(min(row_count, context.sampled_count))
    try:
        return _create_imputer(
            context, np.union1d(sample, context.selected_indices), name, settings
        )
    except GlassnetError as error:
        raise GlassnetError(f"explain: {error}") from None


def _choose_sample_size(context: ExplanationContext, name: str, settings: ExplainSettings) -> int:
    max_rows = min(
        MAX_ROWS if settings.sample == "auto" else settings.sample, context.sampled_count
    )
    imputer = _create_checked_imputer(context, max_rows, name, settings)
    if settings.sample != "auto":
        return max_rows
    affordable = COST_BUDGET / max(estimate_cost(imputer, settings.coalitions), 1)
    return int(min(max(affordable // 10 * 10, MIN_ROWS), max_rows))


def _resolve_baseline(
    context: ExplanationContext, settings: ExplainSettings
) -> FloatArray | float | None:
    classes = context.model.target.classes
    if settings.baseline == "mean_prediction":
        return None
    if settings.baseline == "mean_target":
        y, weights = context.get_targets(context.dataset.train_indices)
        if not classes:
            return float(np.average(y, weights=weights))
        totals = np.bincount(y, weights, minlength=len(classes))
        return totals / float(totals.sum())
    if classes:
        raise GlassnetError(
            "explain.baseline is a number, but the target has classes. "
            "Use mean_prediction or mean_target."
        )
    return settings.baseline
