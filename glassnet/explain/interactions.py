"""Friedman's H statistic for pairs of columns, on the link scale."""

from collections.abc import Mapping
from itertools import combinations
from math import comb
from typing import Literal, get_args

import numpy as np
import pandas as pd

from glassnet.explain.adapters import ModelLike
from glassnet.explain.dependence_evaluator import DependenceEvaluator, get_replacement_cost
from glassnet.explain.inputs import build_explainer_input
from glassnet.explain.shapley.game import ENSEMBLE, BatchPredictor
from glassnet.explain.validation import TableLike, take_rows, validate_table
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.errors import GlassnetError, quote_names
from glassnet.utils.seeds import create_rng, sample_rows

Normalization = Literal["prediction", "pair"]

COST_BUDGET = 2e9  # approximate nanoseconds
MIN_ROWS, MAX_ROWS = 40, 500
MIN_COLUMNS, MAX_COLUMNS = 6, 20
SCREENING_ROWS = 200
ROUNDING_TOLERANCE = 1e-11  # relative to the root mean square of the predictions


def compute_interaction_strength(
    model: ModelLike, X: TableLike, *, normalize: Normalization = "prediction", seed: int = 0
) -> pd.DataFrame:
    """Rank pairs of columns by Friedman's H statistic, on the link scale.

    A pair's interaction is its joint partial dependence minus the two columns' own, each centred
    and evaluated at the rows of X. A log link or a softmax alone creates none.

    Parameters
    ----------
    model : any model that `shapley` takes
    X : array or frame of shape (rows, columns)
        Up to 500 rows are used; as few as 40 if the model is costly.
    normalize : {"prediction", "pair"}, default="prediction"
        `strength` is the interaction's standard deviation divided by that of the prediction, or
        of the pair's joint partial dependence. The latter is Friedman and Popescu's H, which can
        be large for two columns that hardly affect the prediction.
    seed : int, default=0
        Seeds the sample of rows.

    Returns
    -------
    DataFrame with columns `feature_1`, `feature_2` and `strength`
        Strongest first. Of more than 20 columns (as few as 6 if the model is costly), only those
        that interact most with all the others are paired.
    """
    if normalize not in get_args(Normalization):
        raise GlassnetError(
            f"normalize is {normalize!r}, but it should be one of "
            f"{quote_names(get_args(Normalization))}."
        )
    table = validate_table(X, "X")
    sample = take_rows(table, sample_rows(np.arange(len(table)), MAX_ROWS, seed, "interactions"))
    explainer_input = build_explainer_input(model, sample, sample, "link", library_sample=X)
    sources = explainer_input.column_indices[explainer_input.source_column_indices]
    feature_groups = {
        explainer_input.names[index]: np.flatnonzero(sources == index)
        for index in np.unique(sources)
    }
    features = explainer_input.background.features
    return rank_interactions(
        explainer_input.predictor, features, feature_groups, COST_BUDGET, seed, normalize
    )


def rank_interactions(
    predictor: BatchPredictor,
    features: FloatArray,
    feature_groups: Mapping[str, IntArray],
    cost_budget: float,
    seed: int,
    normalize: Normalization = "prediction",
) -> pd.DataFrame:
    """`predictor` is on the link scale, and `features` is [features][rows]."""
    order = create_rng(seed, "interaction rows").permutation(features.shape[1])[:MAX_ROWS]
    features, affordable = features[:, order], cost_budget / get_replacement_cost(predictor)
    column_count = MAX_COLUMNS
    while column_count > MIN_COLUMNS and comb(column_count + 1, 2) * MIN_ROWS**2 > affordable:
        column_count -= 1
    names = list(feature_groups)
    if len(names) > column_count:
        scores = _screen_columns(predictor, features[:, :SCREENING_ROWS], feature_groups)
        names = [names[i] for i in np.sort(np.argsort(-scores, kind="stable")[:column_count])]
    row_count = max(int((affordable / max(comb(len(names) + 1, 2), 1)) ** 0.5), MIN_ROWS)
    features = features[:, :row_count]
    evaluator, predictions = DependenceEvaluator(predictor, features), predictor.predict(features)

    def compute_centred_dependence(columns: tuple[str, ...]) -> FloatArray:
        indices = np.concatenate([feature_groups[name] for name in columns])
        return _centre_rows(evaluator.compute_dependence(indices, features[indices]))

    subsets = [*combinations(names, 1), *combinations(names, 2)]
    effects = dict(
        zip(subsets, evaluator.map_items(compute_centred_dependence, subsets), strict=True)
    )
    total = np.linalg.norm(_centre_rows(predictions[:, ENSEMBLE]))
    tolerance, records = ROUNDING_TOLERANCE * np.linalg.norm(predictions[:, ENSEMBLE]), []
    for first, second in combinations(names, 2):
        joint = effects[first, second]
        interaction = np.linalg.norm(joint - effects[first,] - effects[second,])
        denominator = total if normalize == "prediction" else np.linalg.norm(joint)
        is_resolved = min(interaction, denominator) > tolerance
        records.append((first, second, interaction / denominator if is_resolved else 0.0))
    table = pd.DataFrame(records, columns=["feature_1", "feature_2", "strength"])
    table = table.astype({"strength": float})
    return table.sort_values("strength", ascending=False, kind="stable", ignore_index=True)


def _screen_columns(
    predictor: BatchPredictor, features: FloatArray, feature_groups: Mapping[str, IntArray]
) -> FloatArray:
    """Score each column's interaction with all others. Exchanging an additive column between two
    rows leaves the sum of their predictions unchanged."""
    features = features[:, : max(features.shape[1] // 2 * 2, 1)]
    evaluator = DependenceEvaluator(predictor, features)
    predictions = predictor.predict(features)[:, ENSEMBLE]

    def compute_score(indices: IntArray) -> float:
        exchanged = evaluator.predict_replaced(indices, features[indices, None, ::-1])[:, 0]
        changes = exchanged - predictions
        return float(np.square(changes + changes[:, ::-1]).sum())

    return np.array(evaluator.map_items(compute_score, feature_groups.values()))


def _centre_rows(values: FloatArray) -> FloatArray:
    centred: FloatArray = values - values.mean(axis=1, keepdims=True)
    return centred
