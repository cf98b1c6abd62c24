"""Each column's likelihood: category counts, or Gaussian densities."""

import json

import numpy as np
import pandas as pd

from glassnet.models.naive_bayes.likelihoods import (
    ZERO_COUNT_PROBABILITY,
    CategoricalLikelihood,
    GaussianLikelihood,
    Likelihood,
)
from glassnet.models.naive_bayes.model import BayesModel
from glassnet.preprocessing.dataset import Dataset
from glassnet.report.sections.section import Section
from glassnet.studies.bayes_summary import BayesSummary, ColumnSummary
from glassnet.utils.arrays import FloatArray
from glassnet.utils.formatting import format_count, join_names

MAX_PLOTTED_CLASSES = 10
MAX_IMAGES = 30
MAX_EXPANDED_CATEGORIES = 12
MAX_LISTED_NAMES = 12


def add_column_blocks(section: Section, dataset: Dataset, summary: BayesSummary) -> None:
    best = summary.comparison.models[summary.comparison.best]
    likelihoods = [column.likelihood for column in summary.columns]
    categoricals = [each for each in likelihoods if isinstance(each, CategoricalLikelihood)]
    gaussians = [each for each in likelihoods if isinstance(each, GaussianLikelihood)]
    _add_overview(section, summary.columns)
    if categoricals:
        categoricals.sort(key=lambda each: len(each.categories))
        _add_count_tables(section, best.classes, categoricals)
    if gaussians:
        _add_gaussians(section, dataset, summary, gaussians)


def _describe_likelihood(column: ColumnSummary) -> str:
    likelihood = column.likelihood
    if isinstance(likelihood, CategoricalLikelihood):
        return f"counts of {format_count(len(likelihood.categories), 'level')}"
    if not likelihood.span:
        return "skipped: it has one value in the training rows"
    if likelihood.is_date:
        return "a bell curve of the decimal year"
    if column.discrete_value_count:
        return f"a bell curve, though it has only {column.discrete_value_count} whole values"
    return "a bell curve"


def _add_overview(section: Section, columns: list[ColumnSummary]) -> None:
    section.add_heading("How each column was modelled")
    likelihoods = [column.likelihood for column in columns]
    categories = [column.likelihood.column for column in columns if column.is_forced_category]
    discrete_columns = [
        column.likelihood.column for column in columns if column.discrete_value_count
    ]
    records = [
        (
            section.get_label(column.likelihood.column),
            _describe_likelihood(column),
            column.missing_count,
            column.unseen_count,
        )
        for column in columns
    ]
    table = pd.DataFrame(
        records, columns=["column", "modelled by", "missing cells", "unseen levels"]
    )
    missing_count, unseen_count = table["missing cells"].sum(), table["unseen levels"].sum()
    kinds = {
        "Counted level by level": CategoricalLikelihood,
        "Given one bell curve in each class": GaussianLikelihood,
    }
    text = " ".join(
        f"{description}: {_format_names(names)}."
        for description, kind in kinds.items()
        if (
            names := [
                section.get_label(each.column)
                for each in likelihoods
                if isinstance(each, kind) and _is_used(each)
            ]
        )
    )
    if missing_count or unseen_count:
        skipped = [format_count(missing_count, "missing cell")] if missing_count else []
        if unseen_count:
            skipped.append(
                f"{format_count(unseen_count, 'test cell')} with a level unseen in training"
            )
        text += f" Skipped, while the rest of the row still counts: {join_names(skipped)}."
    section.add_text(text)
    if discrete_columns:
        # JSON is also YAML, so the list can be pasted into params.yaml for any column names.
        setting = json.dumps([*categories, *discrete_columns], ensure_ascii=False)
        section.add_text(
            "A bell curve fits badly where a number has only a few whole values, as in "
            f"{join_names([section.get_label(name) for name in discrete_columns])}. To count such "
            f"values instead, set bayes.categories to {setting}."
        )
    caption = (
        "Every column's model. To have a number counted, list it under bayes.categories; to make "
        "it a category in every stage, under data.types."
    )
    section.add_table("columns", table, caption, shown=100, folded=True)


def _is_used(likelihood: Likelihood) -> bool:
    return isinstance(likelihood, CategoricalLikelihood) or likelihood.span > 0


def _format_names(names: list[str]) -> str:
    return (
        join_names(names, MAX_LISTED_NAMES)
        if len(names) <= MAX_LISTED_NAMES
        else format_count(len(names), "column")
    )


def _add_count_tables(
    section: Section, classes: list[str], likelihoods: list[CategoricalLikelihood]
) -> None:
    categories = [
        (section.get_label(each.column), category)
        for each in likelihoods
        for category in each.categories
    ]
    names = pd.DataFrame(categories, columns=["column", "level"])

    def build_table(parts: list[np.ndarray]) -> pd.DataFrame:
        return pd.concat([names, pd.DataFrame(np.hstack(parts).T, columns=classes)], axis=1)

    table, is_long = (
        build_table([each.counts for each in likelihoods]),
        len(categories) > MAX_EXPANDED_CATEGORIES,
    )
    caption = "Count table: the training rows with each level, in each class."
    section.add_table("counts", table, caption, shown=100, folded=is_long)
    caption = "Conditional table: P(level | class). In each class, a column's shares add up to 1."
    if laplace := likelihoods[0].laplace:
        caption += f" Each count was first raised by {laplace:g} (bayes.laplace)."
    elif not all(each.counts.all() for each in likelihoods):
        caption += (
            f" To rule no class out, predictions take a 0 as {ZERO_COUNT_PROBABILITY} or less."
        )
    table = build_table([each.probabilities for each in likelihoods])
    section.add_table("conditional", table, caption, shown=100, folded=is_long)


def _add_gaussians(
    section: Section, dataset: Dataset, summary: BayesSummary, gaussians: list[GaussianLikelihood]
) -> None:
    best = summary.comparison.models[summary.comparison.best]
    if best.sd_floor:
        section.add_text(
            f"No curve is narrower than {best.sd_floor:.0%} of its column's range "
            "(bayes.sd_floor). Otherwise, where a class has one value throughout, a single stray "
            "cell would outvote every other input."
        )
    if summary.is_image:
        means = np.array([each.mean[:MAX_IMAGES] for each in gaussians])
        section.add_figure(
            "class_means",
            "class_pictures",
            pd.DataFrame(means, columns=best.classes[:MAX_IMAGES]),
            "Each pixel shows the centre of its bell curve. A new picture goes to the class whose "
            "mean it is nearest to, allowing for how much each pixel varies.",
            shape=dataset.schema.image_shape,
        )
    elif summary.density_curves:
        _add_density_figure(section, best, summary.density_curves, sum(map(_is_used, gaussians)))
    records = [
        (section.get_label(each.column), *values)
        for each in gaussians
        for values in zip(best.classes, each.observed_counts, each.mean, each.sd, strict=True)
    ]
    table = pd.DataFrame(records, columns=["column", "class", "rows", "mean", "standard deviation"])
    section.add_table(
        "normals", table, "Each bell curve's centre and width.", shown=40, folded=True
    )


def _add_density_figure(
    section: Section,
    best: BayesModel,
    curves: dict[str, tuple[FloatArray, FloatArray]],
    column_count: int,
) -> None:
    class_codes = np.sort(np.argsort(-best.class_counts, kind="stable")[:MAX_PLOTTED_CLASSES])
    parts = []
    for column, (points, densities) in curves.items():
        for code in class_codes:
            names = {"column": section.get_label(column), "class": best.classes[code]}
            parts.append(pd.DataFrame(names | {"value": points, "density": densities[code]}))
    caption = "A value speaks for the class whose curve is highest there."
    if column_count > len(curves):
        caption += f" Of {column_count:,} numbers, these {len(curves)} tell the classes apart best."
    if len(class_codes) < len(best.classes):
        caption += f" Only the {len(class_codes)} commonest classes are drawn."
    section.add_figure("densities", "class_densities", pd.concat(parts, ignore_index=True), caption)
