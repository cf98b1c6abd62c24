"""The tables that have a row for each test row."""

import numpy as np
import pandas as pd

from glassnet.preprocessing.dataset import Dataset
from glassnet.report.sections.row_names import prepend_row_identifiers
from glassnet.report.sections.section import Section
from glassnet.studies.evaluate.diagnostics import (
    HoldoutDiagnostics,
)
from glassnet.studies.evaluate.holdout import HoldoutPredictions

MAX_LISTED_FEATURES = 60


def list_predictions(section: Section, dataset: Dataset, diagnostics: HoldoutDiagnostics) -> None:
    holdout, first_repeat = (
        diagnostics.all_repeats,
        _build_prediction_table(dataset, diagnostics.first_repeat),
    )
    section.add_table("predictions", first_repeat, "Every test row's prediction.", 0)
    if holdout.repeat_count > 1:
        section.add_text(
            f"Each row was predicted in {holdout.repeat_count} repeats. The scores above use all "
            "of them; the figures and counts below show the first."
        )
        all_repeats = _build_prediction_table(dataset, holdout)
        section.add_table(
            "predictions_all_repeats", all_repeats, "The predictions of all repeats.", 0
        )


def list_worst_rows(section: Section, dataset: Dataset, worst: HoldoutPredictions) -> None:
    if not len(worst):
        section.add_text("The network classified every test row correctly.")
    table = _build_target_table(dataset, worst)
    if dataset.target.classes:
        table["probability of actual"] = worst.predictions[np.arange(len(table)), worst.y_true]
    else:
        table["error"] = worst.residuals
    table = prepend_row_identifiers(dataset, worst.row_indices, table)
    if len(dataset.schema.feature_names) <= MAX_LISTED_FEATURES:
        features = (
            dataset.get_features(worst.row_indices)
            .reset_index(drop=True)
            .rename(columns=section.get_label)
        )
        features = features.rename(
            columns=lambda name: f"{name} (input)" if name in table else name
        )
        table = pd.concat([table, features], axis=1)
    subject = "The test rows with the largest errors."
    if dataset.target.classes:
        subject = "Misclassified test rows, the most confident mistakes first."
    section.add_table(
        "worst_rows",
        table,
        f"{subject} Look here first for mistakes in the data.",
        shown=len(worst),
    )


def _build_prediction_table(dataset: Dataset, holdout: HoldoutPredictions) -> pd.DataFrame:
    if classes := dataset.target.classes:
        extra_columns = pd.DataFrame(
            holdout.predictions, columns=[f"probability_{name}" for name in classes]
        )
    else:
        extra_columns = pd.DataFrame({"lower": holdout.lower, "upper": holdout.upper})
    table = pd.concat([_build_target_table(dataset, holdout), extra_columns], axis=1)
    if holdout.repeat_count > 1:
        table.insert(0, "repeat", holdout.repeat)
    return prepend_row_identifiers(dataset, holdout.row_indices, table)


def _build_target_table(dataset: Dataset, holdout: HoldoutPredictions) -> pd.DataFrame:
    columns = {"actual": holdout.y_true, "predicted": holdout.y_pred}
    if classes := dataset.target.classes:
        columns = {
            name: pd.Categorical.from_codes(codes, classes) for name, codes in columns.items()
        }
    return pd.DataFrame(columns)
