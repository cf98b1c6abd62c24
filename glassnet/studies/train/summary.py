"""The numbers that the train section reports."""

from dataclasses import dataclass

import numpy as np

from glassnet.losses import Loss
from glassnet.models.model import Model
from glassnet.preprocessing.dataset import Dataset
from glassnet.studies.train.result import SelectionResult


@dataclass(frozen=True)
class TrainingSummary:
    models: dict[str, Model]
    best: str
    ineligible: list[str]
    loss: Loss
    fold_count: int
    cv_errors: dict[str, float]
    mean_step_counts: dict[str, int]


def summarize_training(dataset: Dataset, selection: SelectionResult) -> TrainingSummary:
    cv, models = selection.get_cv_result(dataset), selection.models
    return TrainingSummary(
        models=models,
        best=selection.best,
        ineligible=selection.ineligible,
        loss=cv.loss,
        fold_count=len(dataset.get_folds()),
        cv_errors={name: cv.compute_error(name) for name in models},
        mean_step_counts={
            name: round(np.mean([history.steps for history in model.histories]))
            for name, model in models.items()
        },
    )
