"""Marginal Shapley values of an additive network, for the rows where its terms add up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from glassnet.explain.adapters import ModelLike, unwrap_estimator
from glassnet.explain.frame_inputs import ModelTables
from glassnet.explain.scales import Scale, logits_to_link
from glassnet.explain.shapley.game import Groups, assign_players
from glassnet.explain.shapley.imputers.base import split_blocks
from glassnet.explain.shapley.values import ShapleyValues, validate_baseline
from glassnet.models.additive.basis import Column
from glassnet.models.additive.model import AdditiveModel
from glassnet.models.additive.shapley import compute_shapley_values
from glassnet.models.additive.terms import AdditiveTerms, interpolate_term
from glassnet.utils.arrays import BoolArray, FloatArray
from glassnet.utils.parallel import run_on_threads

BLOCK_ROWS, BOUND_VALUES = 25_000, 200_000


def is_sum_of_terms(model: ModelLike, scale: Scale) -> bool:
    """Whether predictions on `scale` are a sum of terms, apart from the clip at zero."""
    predictor = unwrap_estimator(model)
    if not isinstance(predictor, AdditiveModel):
        return False
    return scale == "link" or not (predictor.target.classes or predictor.target.has_log_link)


@dataclass(frozen=True)
class ClosedForm:
    values: ShapleyValues
    is_exact: BoolArray  # per row; False if the clip at zero may apply to one of its coalitions


def compute_closed_form(
    model: ModelLike, background: Any, rows: Any, scale: Scale, groups: Groups | None, baseline: Any
) -> ClosedForm:
    """No term has more than two inputs, so a player's value is the sum over its inputs, whether
    they are a group's columns or a date's cycles."""
    predictor: AdditiveModel = unwrap_estimator(model)
    tables, target = ModelTables.from_caller(model, background, rows), predictor.target
    names, players = assign_players(tables.caller_names, groups)
    input_players = players[[tables.names.index(each.column) for each in predictor.inputs]]
    reference, row_count = predictor.read_columns(tables.background), len(tables.rows)
    by_player = np.zeros((len(names), target.output_count, row_count))
    is_exact = np.ones(row_count, dtype=bool)

    def fill_block(block: slice, frame: pd.DataFrame) -> FloatArray:
        columns = predictor.read_columns(frame)
        by_input, mean_outputs = compute_shapley_values(predictor.terms, columns, reference)
        for player, input_values in zip(input_players, by_input, strict=True):
            by_player[player, :, block] += input_values
        if scale == "response" and target.is_non_negative:
            is_exact[block] = _find_unclipped_rows(predictor.terms, columns, reference)
        return mean_outputs

    blocks = split_blocks(row_count, BLOCK_ROWS)
    tasks = [partial(fill_block, block, tables.rows.iloc[block]) for block in blocks]
    empty_value = run_on_threads(tasks)[0]
    values: FloatArray = by_player.transpose(2, 0, 1)
    if target.classes:
        values, empty_value = logits_to_link(values), logits_to_link(empty_value)
    predictions, base_value = empty_value + values.sum(axis=1), empty_value
    if baseline is not None:
        base_value, used = validate_baseline(baseline, len(empty_value)), np.unique(input_players)
        values[:, used] += (empty_value - base_value) / len(used)
    if not target.classes:
        values, predictions = values[..., 0], predictions[:, 0]
    result = ShapleyValues(
        values=values,
        errors=np.zeros(values.shape),
        baseline=base_value if target.classes else float(base_value[0]),
        predictions=predictions,
        names=names,
        classes=target.classes,
        is_exact=True,
        coalitions=np.zeros(row_count, dtype=np.int64),
        neighbours=None,
        column_names=tables.caller_names,
    )
    return ClosedForm(result, is_exact)


def _find_unclipped_rows(
    model: AdditiveTerms, columns: Sequence[Column], background: Sequence[Column]
) -> BoolArray:
    """Bound every combination of a row with a background row by the sum of each term's minimum
    over its own two or four combinations."""
    row_count, intercept = len(columns[0]), float(model.intercept[0])
    if intercept + sum(term.values.min() for term in model.terms) >= 0:
        return np.ones(row_count, dtype=bool)
    reference, bounds = model.locate_rows(background), np.empty(row_count)
    for block in split_blocks(row_count, BOUND_VALUES // len(background[0])):
        positions = model.locate_rows([column[block] for column in columns])
        total = np.full((len(background[0]), block.stop - block.start), intercept)
        for term in model.terms:
            lowest = np.minimum(
                interpolate_term(term.values, term.columns, positions),
                interpolate_term(term.values, term.columns, reference).T,
            )
            if len(term.columns) == 2:
                (first, second), grid = term.columns, term.values[..., 0]
                for known, unknown, table in ((first, second, grid), (second, first, grid.T)):
                    by_background = reference[unknown].interpolate(table).T
                    np.minimum(lowest, positions[known].interpolate(by_background), out=lowest)
            total += lowest
        bounds[block] = total.min(axis=0)
    return bounds >= 0
