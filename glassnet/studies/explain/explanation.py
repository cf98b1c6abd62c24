"""Apply every explanation method to one network."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassnet.config.explain import ExplainSettings, ProfileSettings
from glassnet.explain import agreement
from glassnet.explain.agreement import Importance
from glassnet.explain.column_weights import ColumnWeights, remove_pairs
from glassnet.explain.gradients import compute_column_gradients
from glassnet.explain.partial_dependence import build_reference_rows, compute_ice_curves
from glassnet.explain.permutation import compute_permutation_importance
from glassnet.explain.shapley.kernels.batched_ensemble import BatchedEnsemble
from glassnet.explain.weights import garson, olden
from glassnet.models.model import Model
from glassnet.preprocessing.dataset import Dataset
from glassnet.studies.explain.approaches import ApproachResult, run_approaches
from glassnet.studies.explain.context import ExplanationContext, count_affordable_rows
from glassnet.studies.explain.effects import Effects, compute_effects
from glassnet.studies.explain.summaries import (
    GradientSummary,
    MsevSummary,
    OldenSummary,
    RankingSummary,
)
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.errors import find_column

MAX_GRADIENT_ROWS, MIN_ICE_ROWS, MAX_ICE_ROWS = 200, 25, 200
ICE_PRODUCTS = 1e10  # multiplications for all profiles


@dataclass(frozen=True)
class Profile:
    """Each table has a row per grid value of the column, and a column per curve."""

    column: str
    lek: pd.DataFrame
    individual: pd.DataFrame

    @property
    def partial_dependence(self) -> pd.Series:
        return self.individual.mean(axis=1)


@dataclass(frozen=True)
class Explanation:
    context: ExplanationContext
    approach_results: list[ApproachResult]  # the first is the one that the figures show
    msev: MsevSummary | None  # if there are several approaches
    importances: dict[str, Importance]
    ranking: RankingSummary
    olden: OldenSummary
    weights_by_feature: pd.DataFrame  # Garson and Olden per encoded feature, as in NeuralNetTools
    gradients: GradientSummary
    profiles: list[Profile]
    effects: Effects | None  # None for an image

    @property
    def member_count(self) -> int:
        return len(self.importances[agreement.SHAPLEY].members)

    @property
    def shared_sample_size(self) -> int:
        return min(result.sample_size for result in self.approach_results)

    @property
    def approach_importances(self) -> dict[str, Importance]:
        """Each approach's importance on the rows that all of them explain."""
        return {
            result.approach: result.compute_importance(self.shared_sample_size)
            for result in self.approach_results
        }

    @property
    def predicted_classes(self) -> IntArray:
        """For a classifier, the predicted class of each of the first approach's rows."""
        probabilities = self.approach_results[0].shapley.predictions
        return self.context.model.calibration.predict_labels(probabilities)


def explain_model(
    dataset: Dataset, model: Model, settings: ExplainSettings, seed: int
) -> Explanation:
    profile_columns = settings.profiles.columns
    if not isinstance(profile_columns, int):
        profile_columns = [
            find_column(name, model.columns, "explain.profiles.columns") for name in profile_columns
        ]
    context = ExplanationContext.build(dataset, model, settings, seed)
    results, msev = run_approaches(context, settings, seed)
    weights = ColumnWeights.from_model(
        model, context.explainer_input.background.features, context.column_players
    )
    products = weights.compute_olden()
    gradients, gradient_importance = _compute_gradients(context)
    importances = {
        agreement.SHAPLEY: results[0].compute_importance(),
        agreement.PERMUTATION: _compute_permutation(context, weights, seed),
        agreement.GARSON: _average_members(weights.compute_garson(False)),
        agreement.GARSON_WEIGHTED: _average_members(weights.compute_garson(True)),
        agreement.OLDEN: Importance.from_models(np.abs(products).mean(axis=2)),
        agreement.GRADIENT: gradient_importance,
    }
    output = context.profile_class if products.shape[2] > 1 else 0
    # The one output of a two-class network points to the last class.
    is_reversed = model.target.positive is not None and context.profile_class == 0
    if is_reversed:
        products = np.where(weights.has_sign[:, None], -products, products)
    ranking = RankingSummary.from_importances(importances)
    if isinstance(profile_columns, int):
        ranked_names = (context.player_names[index] for index in ranking.order)
        columns = [name for name in ranked_names if name not in context.groups]
        profile_columns = [] if context.is_image else columns[:profile_columns]
    return Explanation(
        context=context,
        approach_results=results,
        msev=MsevSummary.from_rows(msev) if msev else None,
        importances=importances,
        ranking=ranking,
        olden=OldenSummary.from_importance(
            Importance.from_models(products[..., output]), weights.has_sign
        ),
        weights_by_feature=_compute_weights_by_feature(model, output, -1 if is_reversed else 1),
        gradients=GradientSummary(gradients),
        profiles=_compute_profiles(
            context, list(dict.fromkeys(profile_columns)), settings.profiles
        ),
        effects=None
        if context.is_image
        else compute_effects(context, ranking.order, weights.feature_indices, seed),
    )


def _average_members(members: FloatArray) -> Importance:
    return Importance(members.mean(axis=0), members)


def _compute_permutation(
    context: ExplanationContext, weights: ColumnWeights, seed: int
) -> Importance:
    ensemble = context.explainer_input.predictor
    features = context.explainer_input.foreground.features[:, : context.scored_count]
    assert isinstance(ensemble, BatchedEnsemble)
    y, row_weights = context.get_targets(context.row_indices[: context.scored_count])
    return Importance.from_models(
        compute_permutation_importance(
            ensemble,
            context.model.target.loss,
            features,
            y,
            weights.feature_indices,
            seed,
            row_weights,
        )
    )


def _compute_gradients(context: ExplanationContext) -> tuple[pd.DataFrame, Importance]:
    """Return the gradients, and their mean magnitude per standard deviation of the column."""
    row_count, explainer_input = (
        min(context.sampled_count, MAX_GRADIENT_ROWS),
        context.explainer_input,
    )
    frame = context.dataset.get_features(context.row_indices[:row_count])
    names, gradients = compute_column_gradients(
        context.model, frame, context.class_indices[:row_count]
    )
    numeric_indices = np.flatnonzero(~explainer_input.is_category)
    stds = (
        pd.DataFrame(explainer_input.background.values[numeric_indices].T)
        .std(ddof=0)
        .fillna(0)
        .to_numpy()
    )
    magnitudes = np.full((len(gradients), len(context.player_names)), np.nan)
    is_ungrouped = np.bincount(context.column_players)[context.column_players[numeric_indices]] == 1
    magnitudes[:, context.column_players[numeric_indices[is_ungrouped]]] = (
        np.abs(gradients).mean(axis=2) * stds
    )[:, is_ungrouped]
    table = pd.DataFrame(gradients[0].T, columns=names)
    return table[[name for name in explainer_input.names if name in table]], Importance.from_models(
        magnitudes
    )


def _compute_weights_by_feature(model: Model, output: int, sign: int) -> pd.DataFrame:
    by_member = [
        [
            garson(member),
            garson(member, True),
            sign * olden(member).reshape(member.sizes[0], -1)[:, output],
        ]
        for member in remove_pairs(model).members
    ]
    return pd.DataFrame(
        np.mean(by_member, axis=0).T, model.encoding.names, list(agreement.WEIGHT_METHODS)
    )


def _compute_profiles(
    context: ExplanationContext, columns: list[str], settings: ProfileSettings
) -> list[Profile]:
    if not columns:
        return []
    frame = context.dataset.frame[context.model.columns].iloc[context.background_indices]
    products = ICE_PRODUCTS / (len(columns) * settings.steps)
    row_count = count_affordable_rows(context.model, products, MIN_ICE_ROWS, MAX_ICE_ROWS)
    ice_rows = frame.iloc[:: -(-len(frame) // row_count)]
    reference_rows = build_reference_rows(frame, settings.quantiles, settings.clusters)
    options = (settings.steps, context.profile_class)
    return [
        Profile(
            column,
            *(
                compute_ice_curves(
                    _build_trend_predictor(context, column, reference),
                    frame,
                    reference,
                    column,
                    *options,
                )
                for reference in (reference_rows, ice_rows)
            ),
        )
        for column in columns
    ]


def _build_trend_predictor(
    context: ExplanationContext, column: str, reference_rows: pd.DataFrame
) -> Callable[[pd.DataFrame], FloatArray]:
    """Return a prediction function for repetitions of `reference_rows`, in which a date keeps each
    row's own cycles. Otherwise the grid's spacing would alias the weekday and the hour."""
    model, cycles = context.model, context.get_cycle_features(column)
    if not cycles:
        return model.predict
    indices = np.concatenate(list(cycles.values()))
    cycle_features = model.encoding.encode(reference_rows)[:, indices]

    def predict(rows: pd.DataFrame) -> FloatArray:
        features = model.encoding.encode(rows)
        features[:, indices] = np.tile(cycle_features, (len(rows) // len(reference_rows), 1))
        return model.target.inverse_transform(model.compute_outputs(features))

    return predict
