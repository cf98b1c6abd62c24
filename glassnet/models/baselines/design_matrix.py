"""The linear baseline's features: standardized numbers, one-hot categories, missing indicators."""

from dataclasses import dataclass

import numpy as np

from glassnet.models.baselines.task import BaselineTask
from glassnet.preprocessing.column_encoders import CategoryEncoder
from glassnet.preprocessing.dataset import Dataset
from glassnet.utils.arrays import FloatArray

MAX_ONE_HOT_FEATURES = 1000  # over all columns
MIN_CATEGORY_LIMIT = 8
MAX_ELEMENTS, MAX_ROWS = 20_000_000, 200_000


@dataclass(frozen=True)
class DesignMatrix:
    """Categories stay ordinal until `expand`, so that test rows can be expanded in batches."""

    train_columns: FloatArray  # [columns][rows]
    test_columns: FloatArray
    category_counts: list[int]  # 0 for a numeric column
    has_missing_indicator: list[bool]

    @classmethod
    def from_task(cls, task: BaselineTask) -> DesignMatrix:
        preprocessor, limit = task.dataset.schema.preprocessor, _get_category_limit(task.dataset)
        columns = (task.encode_column(name, limit) for name in preprocessor.columns)
        train_columns, test_columns, category_counts = zip(*columns, strict=True)
        train, test = np.array(train_columns), np.array(test_columns)
        numeric_indices = [index for index, count in enumerate(category_counts) if not count]
        scales = np.zeros(len(train))
        for index in numeric_indices:
            observed = train[index][~np.isnan(train[index])]
            if len(observed) and np.ptp(observed):
                train[index] -= observed.mean()
                test[index] -= observed.mean()
                scales[index] = observed.std()
        if preprocessor.scaling == "shared":
            scales[scales > 0] = scales.max()
        for index in numeric_indices:
            factor = 1 / scales[index] if scales[index] else 0.0
            train[index] *= factor
            test[index] *= factor
        return cls(train, test, list(category_counts), np.isnan(train).any(axis=1).tolist())

    def expand(self, columns: FloatArray) -> FloatArray:
        """Return [rows][features] for `columns` [columns][rows]."""
        features = []
        layout = zip(columns, self.category_counts, self.has_missing_indicator, strict=True)
        for values, count, has_indicator in layout:
            features.append(values == np.arange(count)[:, None] if count else np.nan_to_num(values))
            if has_indicator:
                features.append(np.isnan(values))
        return np.vstack(features, dtype=np.float64).T


def get_max_rows(dataset: Dataset) -> int:
    """Return the number of rows that one fit may use."""
    limit = _get_category_limit(dataset)
    feature_count = sum(
        min(len(encoder.categories), limit) if isinstance(encoder, CategoryEncoder) else 1
        for encoder in dataset.schema.preprocessor.encoders
    )
    return min(MAX_ROWS, MAX_ELEMENTS // max(feature_count, 1))


def _get_category_limit(dataset: Dataset) -> int:
    """Return the largest category count per column that respects MAX_ONE_HOT_FEATURES."""
    encoders = dataset.schema.preprocessor.encoders
    sizes = [len(each.categories) for each in encoders if isinstance(each, CategoryEncoder)]
    for limit in range(MAX_ONE_HOT_FEATURES, MIN_CATEGORY_LIMIT, -1):
        if np.minimum(sizes, limit).sum() <= MAX_ONE_HOT_FEATURES:
            return limit
    return MIN_CATEGORY_LIMIT
