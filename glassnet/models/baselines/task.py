"""The training rows and the test rows of one baseline fit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassnet.data.columns import as_numbers, count_categories, encode_categories, get_column_type
from glassnet.data.splits import Fold
from glassnet.preprocessing.dataset import Dataset
from glassnet.utils.arrays import FloatArray, IntArray, TargetArray
from glassnet.utils.errors import GlassnetError

SMALL_ROW_COUNT = 500


@dataclass(frozen=True)
class BaselineTask:
    dataset: Dataset
    train_indices: IntArray  # sorted
    y: TargetArray  # of the training rows: numbers (logarithms under a log target) or class codes
    test_indices: IntArray
    seed: int
    weights: FloatArray | None = None  # aligned with `y`, with mean 1

    def get_weights(self, indices: IntArray) -> FloatArray | None:
        return None if self.weights is None else self.weights[indices]

    def sum_errors(self, errors: FloatArray, indices: IntArray) -> FloatArray:
        """Return the weighted sum of `errors` over its first axis, which `indices` labels."""
        weights = self.get_weights(indices)
        return np.asarray(errors.sum(axis=0) if weights is None else weights @ errors)

    @property
    def class_count(self) -> int:
        """0 for a numeric target."""
        return int(self.y.max()) + 1 if self.dataset.target.classes else 0

    def make_inner_folds(self, fold_count: int) -> list[Fold]:
        """Return tuning folds as indices into `train_indices`, made by the study's splitter: one
        above SMALL_ROW_COUNT rows, and none if the rows cannot be split."""
        indices = self.train_indices
        fold_count = fold_count if len(indices) <= SMALL_ROW_COUNT else 1
        try:
            folds = self.dataset.splitter.make_folds(indices, fold_count, self.seed)
        except GlassnetError:
            return []
        return [(indices.searchsorted(train), indices.searchsorted(test)) for train, test in folds]

    def split_validation(self, fraction: float) -> Fold:
        """Return training and validation indices into `train_indices`."""
        splitter = self.dataset.splitter
        is_validation = splitter.select_holdout(self.train_indices, fraction, self.seed)
        return np.flatnonzero(~is_validation), np.flatnonzero(is_validation)

    def encode_column(self, name: str, max_categories: int) -> tuple[FloatArray, FloatArray, int]:
        """Return the training values, the test values and the category count (0 for numbers).
        Categories are coded by descending frequency; others and missing values are NaN."""
        column = self.dataset.frame[name]
        if get_column_type(column) != "category":
            values = as_numbers(column)
            return values[self.train_indices], values[self.test_indices], 0
        train, test = column.iloc[self.train_indices], column.iloc[self.test_indices]
        counts = count_categories(train)
        categories = sorted(counts, key=lambda category: -counts[category])[:max_categories]
        return (
            _encode_ordinal(train, categories),
            _encode_ordinal(test, categories),
            len(categories),
        )


def _encode_ordinal(column: pd.Series, categories: list[str]) -> FloatArray:
    codes = encode_categories(column, categories)
    return np.where(codes < 0, np.nan, codes)
