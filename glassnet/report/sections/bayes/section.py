"""The naive Bayes section: each feature set's scores, then the model's likelihoods."""

import numpy as np
import pandas as pd

from glassnet.config.bayes import BayesSettings
from glassnet.preprocessing.dataset import Dataset
from glassnet.report.sections.bayes.columns import add_column_blocks
from glassnet.report.sections.bayes.rows import add_row_blocks
from glassnet.report.sections.section import Section
from glassnet.report.sections.validation_label import get_validation_label
from glassnet.studies.bayes import MAJORITY, BayesComparison, ClassPredictions
from glassnet.studies.bayes_summary import BayesSummary
from glassnet.utils.formatting import format_count, format_number, join_names

# Up to this many features over all sets, every set's tables start expanded.
MAX_EXPANDED_FEATURES = 6


def add_bayes_blocks(
    section: Section, dataset: Dataset, summary: BayesSummary, settings: BayesSettings
) -> None:
    comparison = summary.comparison
    best, chosen = comparison.best, comparison.chosen
    scores = {"cv": _get_scores(comparison.cv[best]), "test": _get_scores(chosen)}
    section.metrics = {"best": best} | {k: {"accuracy": v["accuracy"]} for k, v in scores.items()}
    section.facts = {
        "best": best,
        **scores,
        "has_study_classes": dataset.target.classes is not None,
    }
    section.result = f'best set is "{best}", with test accuracy {chosen.accuracy:.1%}'
    section.findings.append(_format_finding(section, dataset, comparison))
    if dataset.target.classes and settings.above != "mean":
        section.warnings.append(
            "bayes.above is not used, because the study's target is already a class. Remove it, "
            "or move the cut with prepare.above."
        )

    section.add_text(_format_introduction(section, dataset, comparison, settings))
    _add_feature_set_scores(section, dataset, comparison)
    is_small = (
        sum(len(model.columns) for model in comparison.models.values()) <= MAX_EXPANDED_FEATURES
    )
    expanded_sets = list(comparison.models) if is_small else [best]
    _add_test_predictions(section, dataset, comparison, expanded_sets)
    add_column_blocks(section, dataset, summary)
    add_row_blocks(section, dataset, summary, expanded_sets)


def _get_scores(predictions: ClassPredictions) -> dict[str, float]:
    return {"accuracy": predictions.accuracy, "log_loss": predictions.log_loss}


def _format_finding(section: Section, dataset: Dataset, comparison: BayesComparison) -> str:
    target, best = comparison.target, comparison.models[comparison.best]
    name, columns = section.get_label(target.column), best.columns
    task = name if target.binarize_threshold is None else f"whether {name} is {best.classes[1]}"
    feature_text = join_names([section.get_label(column) for column in columns])
    if len(columns) > 3:
        feature_text = format_count(len(columns), "input")
    row_text = (
        format_count(len(dataset.test_indices), "test row")
        if len(dataset.test_indices)
        else "held-out rows"
    )
    return (
        f"Naive Bayes on {feature_text} correctly predicts {task} for "
        f"{comparison.chosen.accuracy:.1%} of {row_text}; always guessing the majority class "
        f"gives {comparison.test[MAJORITY].accuracy:.1%}."
    )


def _format_introduction(
    section: Section, dataset: Dataset, comparison: BayesComparison, settings: BayesSettings
) -> str:
    text = (
        "Naive Bayes judges each input on its own, and multiplies the results. It is quick and "
        "can be followed by hand, but it counts related inputs twice, so trust its choice of "
        "class more than its probabilities."
    )
    if dataset.target.classes is None and comparison.target.binarize_threshold is not None:
        threshold = format_number(comparison.target.binarize_threshold, 6)
        label = section.get_label(comparison.target.column)
        text += f" It needs classes, so {label} is cut at {threshold}"
        if settings.above == "mean":
            text += ", the mean of the training rows"
        text += "."
    return text


def _add_feature_set_scores(
    section: Section, dataset: Dataset, comparison: BayesComparison
) -> None:
    section.add_heading(
        "Input sets compared" if len(comparison.models) > 1 else "How well it predicts"
    )
    records = [
        {
            "set": name,
            "inputs": _format_feature_names(section, dataset, comparison, name),
            "cross-validated accuracy": cv.accuracy,
            "test accuracy": comparison.test[name].accuracy,
            "cross-validated log loss": cv.log_loss,
            "test log loss": comparison.test[name].log_loss,
        }
        for name, cv in comparison.cv.items()
    ]
    table = pd.DataFrame(records).sort_values(
        "cross-validated accuracy", ascending=False, kind="stable"
    )
    label = get_validation_label(dataset)
    caption = "Higher accuracy and lower log loss are better."
    if len(comparison.models) > 1:
        caption = f'The best set, "{comparison.best}", was chosen by {label} accuracy. {caption}'
    if not len(dataset.test_indices):
        caption += " Test scores come from the outer folds of nested cross-validation."
    labelled = table.rename(columns=lambda name: name.replace("cross-validated", label))
    section.add_table("sets", labelled, caption, shown=50)
    section.facts["sets"] = table.to_dict("records")
    if len(comparison.models) > 1:
        section.add_figure(
            "accuracies",
            "bayes_accuracies",
            table[["set", "cross-validated accuracy", "test accuracy"]],
            "A set is of use only if its bars are longer than those of the majority class.",
        )


def _format_feature_names(
    section: Section, dataset: Dataset, comparison: BayesComparison, name: str
) -> str:
    if name == MAJORITY:
        return "none"
    columns = comparison.models[name].columns
    if len(columns) == len(dataset.schema.feature_names) > 3:
        return f"all {len(columns):,}"
    return join_names([section.get_label(column) for column in columns], 4)


def _add_test_predictions(
    section: Section, dataset: Dataset, comparison: BayesComparison, expanded_sets: list[str]
) -> None:
    classes = comparison.models[comparison.best].classes
    repeat_count = len(comparison.chosen.row_indices) // len(dataset.frame)
    note = (
        f" Each row is counted {repeat_count} times, once in each repeat."
        if repeat_count > 1
        else ""
    )
    for name in comparison.models:
        table = pd.DataFrame(comparison.test[name].confusion, columns=classes)
        table.insert(0, "actual ↓  predicted →", classes, allow_duplicates=True)
        caption = (
            f'Confusion matrix of the set "{name}". Test rows on the diagonal are right.{note}'
        )
        section.add_table(f"confusion_{name}", table, caption, folded=name not in expanded_sets)
    predictions, names = comparison.chosen, np.array(classes)
    columns = {"actual": names[predictions.y], "predicted": names[predictions.predicted]}
    columns |= {f"P({name})": predictions.probabilities[:, k] for k, name in enumerate(classes)}
    table = pd.concat(
        [dataset.get_row_identifiers(predictions.row_indices), pd.DataFrame(columns)], axis=1
    )
    section.add_table("predictions", table, "Every test row's class probabilities.", shown=0)
