"""Everything that the report shows of an additive network."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from glassnet.models.additive.concurvity import compute_concurvity
from glassnet.models.additive.model import AdditiveModel
from glassnet.preprocessing.dataset import Dataset
from glassnet.preprocessing.target import Target
from glassnet.studies.additive.panels import (
    Panel,
    build_panel,
    format_effect_unit,
    get_input_label,
    get_term_label,
)
from glassnet.studies.additive.sentences import describe_term
from glassnet.studies.train.result import SelectionResult
from glassnet.utils.seeds import sample_rows

MAX_CONCURVITY_ROWS, MAX_CONCURVITY_TERMS = 5_000, 40
MIN_CONCURVITY = 0.8
MIN_RELATIVE_IMPORTANCE = 0.05  # of a shape that is worth a note on concurvity
# Significant digits in CSV files, relative to a column's largest value.
EFFECT_DIGITS, BAND_DIGITS = 11, 5


@dataclass(frozen=True)
class TermSummary:
    label: str
    importance: float
    sentence: str
    panel: Panel
    table: pd.DataFrame


@dataclass(frozen=True)
class AdditiveSummary:
    target: Target
    effect_unit: str
    intercept: pd.DataFrame
    terms: list[TermSummary]  # most important first
    correlated_labels: list[tuple[str, str]]  # strongest concurvity first


def load_additive_network(path: Path, preferred_name: str) -> tuple[str, AdditiveModel] | None:
    """Return the first additive one of `preferred_name`, the best network and the others."""
    selection = SelectionResult.load(path)
    for name in (preferred_name, selection.best, *selection.models):
        if isinstance(model := selection.models[name], AdditiveModel):
            return name, model
    return None


def summarize_additive_model(
    dataset: Dataset, model: AdditiveModel, get_label: Callable[[str], str]
) -> AdditiveSummary:
    terms = []
    for index in model.rank_terms():
        grid = model.tabulate_term(index)
        terms.append(
            TermSummary(
                get_term_label(grid, get_label),
                model.terms.terms[index].importance,
                describe_term(grid, model.target.classes),
                build_panel(model, grid, get_label),
                _shorten_table(model.build_term_table(index), len(grid.inputs) == 2),
            )
        )
    correlated = [
        (get_input_label(model.inputs[i], get_label), get_input_label(model.inputs[j], get_label))
        for i, j in _find_correlated_inputs(dataset, model)
    ]
    unit = format_effect_unit(model, get_label)
    return AdditiveSummary(model.target, unit, _build_intercept_table(model), terms, correlated)


def _build_intercept_table(model: AdditiveModel) -> pd.DataFrame:
    target = model.target
    table = pd.DataFrame({"intercept": model.output_sign * model.terms.intercept})
    if classes := target.classes:
        table.insert(0, "class", classes if target.positive is None else classes[target.positive])
    elif target.has_log_link:
        table["lower bound"], table["upper bound"] = target.log_bounds
    elif target.is_non_negative:
        table["lower bound"] = 0.0
    return table


def _shorten_table(table: pd.DataFrame, is_pair: bool) -> pd.DataFrame:
    """A pair has thousands of cells, and the page embeds its file."""
    if is_pair:
        table = table.drop(columns=["lower", "upper", "weight"])
    for name in table.columns.intersection(
        ["effect", "standard_error", "lower", "upper", "weight"]
    ):
        digits = EFFECT_DIGITS if name == "effect" else BAND_DIGITS
        magnitude = int(np.ceil(np.log10(table[name].abs().max() or 1)))
        table[name] = table[name].round(min(digits - magnitude, 300))
    return table


def _find_correlated_inputs(dataset: Dataset, model: AdditiveModel) -> list[tuple[int, int]]:
    terms, inputs = model.terms.terms, model.inputs
    indices = [index for index in model.rank_terms() if index < len(inputs)][:MAX_CONCURVITY_TERMS]
    rows = sample_rows(dataset.train_indices, MAX_CONCURVITY_ROWS, dataset.schema.seed, "terms")
    data = dataset.get_fit_data(rows).apply_exposure()
    weights = np.ones(len(data)) if data.sample_weight is None else data.sample_weight
    concurvity = compute_concurvity(model.terms, model.read_columns(data.X), indices, weights)
    importances = np.array([terms[index].importance for index in indices])
    concurvity[importances < MIN_RELATIVE_IMPORTANCE * importances.max()] = 0
    strengths = {
        (indices[i], indices[j]): strength
        for i, j in combinations(range(len(indices)), 2)
        if (strength := max(concurvity[i, j], concurvity[j, i])) >= MIN_CONCURVITY
        and inputs[indices[i]].column != inputs[indices[j]].column
    }
    return sorted(strengths, key=lambda pair: -strengths[pair])
