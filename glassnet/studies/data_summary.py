"""Descriptive statistics of a prepared dataset."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassnet.preprocessing.dataset import Dataset


@dataclass(frozen=True)
class NumericSummary:
    minimum: float
    maximum: float
    mean: float


@dataclass(frozen=True)
class DataSummary:
    target_distribution: NumericSummary | dict[str, int]  # of the training rows; counts by class
    missing_counts: dict[str, int]  # by feature, over all rows
    exclusion_counts: dict[str, int]  # by reason, most frequent first


def summarize_dataset(dataset: Dataset, exclusion_reasons: pd.Series) -> DataSummary:
    y, classes = dataset.y[dataset.train_indices], dataset.target.classes
    return DataSummary(
        target_distribution=(
            dict(zip(classes, np.bincount(y, minlength=len(classes)).tolist(), strict=True))
            if classes
            else NumericSummary(float(y.min()), float(y.max()), float(y.mean()))
        ),
        missing_counts=dataset.frame[dataset.schema.feature_names].isna().sum().to_dict(),
        exclusion_counts=exclusion_reasons.astype(str).value_counts().to_dict(),
    )
