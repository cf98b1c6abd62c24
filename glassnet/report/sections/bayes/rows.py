"""Example rows: one posterior as a worked calculation, and each feature's evidence."""

from math import floor, log

import numpy as np
import pandas as pd

from glassnet.models.naive_bayes.evidence import Posterior
from glassnet.models.naive_bayes.likelihoods import CategoricalLikelihood, Likelihood
from glassnet.models.naive_bayes.model import BayesModel
from glassnet.preprocessing.dataset import Dataset
from glassnet.report.sections.row_names import get_row_names
from glassnet.report.sections.section import Section
from glassnet.report.sections.tables import format_cell
from glassnet.studies.bayes_summary import BayesSummary
from glassnet.utils.arrays import IntArray
from glassnet.utils.formatting import format_number

MAX_FACTORS = 12
MAX_EXPANDED_FACTORS = 10
MAX_BARS = 7
MAX_CLASSES = 4


def add_row_blocks(
    section: Section, dataset: Dataset, summary: BayesSummary, expanded_sets: list[str]
) -> None:
    comparison, examples = summary.comparison, summary.examples
    features, names = examples.features, get_row_names(dataset, examples.indices)
    best = comparison.models[comparison.best]
    split = "test" if dataset.is_test[examples.indices[0]] else "training"
    is_long = len(best.columns) > MAX_EXPANDED_FACTORS
    section.add_heading("One prediction by hand", folded=is_long)
    section.add_text(
        f'Take {names[0]}, a {split} row whose class is "{examples.actual[0]}". '
        "For each class, multiply its prior by one factor for each input: the "
        "level's share of that class, or the height of the class's bell curve. Each product, "
        "divided by the sum of the products, is that class's probability."
    )
    for name, model in comparison.models.items():
        caption = f'The calculation with the set "{name}".'
        if len(model.classes) > MAX_CLASSES:
            caption += f" The {MAX_CLASSES} likeliest classes are shown; the sum is over all."
        table = _build_worked_table(
            section, model, features.iloc[:1], examples.first_posteriors[name]
        )
        section.add_table(f"worked_{name}", table, caption, folded=name not in expanded_sets)

    section.add_heading("Each input's evidence")
    posteriors = examples.posteriors
    class_pairs = [
        [best.classes[code] for code in posterior.ranking[:2]] for posterior in posteriors
    ]
    if summary.is_image:
        titles = [
            f"{row}\n{predicted} rather than {runner_up}"
            for row, (predicted, runner_up) in zip(names, class_pairs, strict=True)
        ]
        section.add_figure(
            "evidence",
            "evidence_pictures",
            pd.DataFrame(
                {
                    title: posterior.evidence
                    for title, posterior in zip(titles, posteriors, strict=True)
                }
            ),
            "Blue pixels speak for the predicted class, and orange ones for the runner-up. The "
            "outline is the picture itself.",
            shape=dataset.schema.image_shape,
            pictures=features.astype(float).fillna(0).to_numpy().tolist(),
        )
        return
    records = [
        (names[index], *class_pairs[index], *bar)
        for index, posterior in enumerate(posteriors)
        for bar in _build_bars(section, best, features.iloc[[index]], posterior)
    ]
    section.add_figure(
        "evidence",
        "evidence_bars",
        pd.DataFrame(records, columns=["row", "predicted", "runner-up", "input", "log odds"]),
        f'Blue bars speak for the class that the set "{comparison.best}" predicts, and orange '
        "ones for the runner-up. The bars add up to the log odds: 0.7 doubles the odds, and 2.3 "
        "makes them ten times as high.",
    )


def _format_feature_value(section: Section, column: str, row: pd.DataFrame) -> str:
    text = format_cell(row[column].iloc[0])
    return (
        f"{section.get_label(column)} = {text}"
        if text
        else f"{section.get_label(column)} is missing"
    )


def _select_top_features(posterior: Posterior, max_count: int) -> tuple[IntArray, IntArray]:
    """Return the feature indices to list and those to merge. A single feature is never merged."""
    order = np.argsort(-np.abs(posterior.evidence), kind="stable")
    count = len(order) if len(order) <= max_count + 1 else max_count
    return order[:count], order[count:]


def _build_bars(
    section: Section, model: BayesModel, row: pd.DataFrame, posterior: Posterior
) -> list[tuple[str, float]]:
    (top_indices, other_indices), columns = _select_top_features(posterior, MAX_BARS), model.columns
    bars = [
        (_format_feature_value(section, columns[k], row), float(posterior.evidence[k]))
        for k in top_indices
    ]
    if len(other_indices):
        bars.append(
            (f"{len(other_indices):,} other inputs", float(posterior.evidence[other_indices].sum()))
        )
    return [*bars, ("prior", posterior.prior_evidence)]


def _build_worked_table(
    section: Section, model: BayesModel, row: pd.DataFrame, posterior: Posterior
) -> pd.DataFrame:
    total = model.class_counts.sum()
    classes, (top_indices, other_indices) = (
        sorted(posterior.ranking[:MAX_CLASSES]),
        _select_top_features(posterior, MAX_FACTORS),
    )
    priors = [_format_exp(value) for value in posterior.priors]
    if np.allclose(model.priors, model.class_counts / total):
        priors = [
            f"{size:.12g}/{total:.12g} = {p}"
            for size, p in zip(model.class_counts, priors, strict=True)
        ]
    records = [("prior", priors)]
    for index in np.sort(top_indices):
        likelihood = model.likelihoods[index]
        factors = [
            _format_factor(likelihood, row, code, term)
            for code, term in enumerate(posterior.terms[index])
        ]
        records.append((f"× {_format_feature_value(section, likelihood.column, row)}", factors))
    if len(other_indices):
        merged = [_format_exp(term) for term in posterior.terms[other_indices].sum(axis=0)]
        records.append((f"× {len(other_indices):,} other inputs", merged))
    records.append(("product", [_format_exp(value) for value in posterior.products]))
    records.append(
        ("probability", [_format_exp(value, 7) for value in posterior.log_probabilities])
    )
    selected = [(name, *(values[code] for code in classes)) for name, values in records]
    return pd.DataFrame(selected, columns=["step", *(model.classes[code] for code in classes)])


def _format_factor(likelihood: Likelihood, row: pd.DataFrame, code: int, term: float) -> str:
    column = row[likelihood.column]
    if not isinstance(likelihood, CategoricalLikelihood):
        return _format_exp(term) if likelihood.span and column.notna().all() else "skipped"
    category_code = likelihood.encode(column)[0]
    if category_code < 0:
        return "skipped"
    if not likelihood.totals[code]:
        return _format_exp(term)
    count = likelihood.counts[code, category_code] + likelihood.laplace
    fraction = f"{count:.12g}/{likelihood.totals[code]:.12g}"
    return f"{fraction}{' =' if count else ', taken as'} {_format_exp(term)}"


def _format_exp(value: float, digits: int = 4) -> str:
    """Format exp(`value`), even where a product of hundreds of factors would underflow."""
    if -9 < value < 14:
        return format_number(float(np.exp(value)), digits)
    power = floor(value / log(10))
    return f"{10 ** (value / log(10) - power):.3f}e{power}"
