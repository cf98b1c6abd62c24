"""Class-conditional likelihoods of one column. Arrays are [classes][rows] or
[classes][categories]. A missing or unseen value has log likelihood 0 in every class."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import floor, frexp, log, log10, pi
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from glassnet.config.reading import ColumnType
from glassnet.data.columns import (
    as_numbers,
    format_category,
    get_column_type,
    is_constant,
    sort_naturally,
)
from glassnet.data.validation import read_category_codes, read_numbers
from glassnet.utils.arrays import FloatArray, IntArray

# As in R's e1071: a zero count gets a small probability, so that it cannot exclude a class.
ZERO_COUNT_PROBABILITY = 0.001
MIN_RELATIVE_SD = 0.001
# Beyond this many standard deviations the square would overflow.
MAX_Z_SCORE = 1e100

type Counts = NDArray[Any]  # integers, or sums of sample weights


@dataclass(frozen=True)
class CategoricalLikelihood:
    """A categorical column: the count of each category in each class."""

    column: str
    categories: list[str]
    counts: Counts
    laplace: float

    @classmethod
    def fit(
        cls,
        column: pd.Series,
        y: IntArray,
        class_count: int,
        laplace: float,
        keep_unused: bool,
        weights: FloatArray | None,
    ) -> CategoricalLikelihood:
        """With `keep_unused`, pandas categories that no row has still count in the smoothing."""
        if is_categorical := isinstance(column.dtype, pd.CategoricalDtype):
            codes, values = column.array.codes, column.array.categories
        else:
            codes, values = pd.factorize(column)
        width = len(values) + 1  # missing values are counted at index 0, then dropped
        flat_indices = y * width + 1
        flat_indices += codes
        value_counts = np.bincount(flat_indices, weights, minlength=class_count * width).reshape(
            class_count, width
        )[:, 1:]
        kept_indices = np.flatnonzero(value_counts.any(axis=0) | (keep_unused and is_categorical))
        # Several values can map to one category, as 4 and "4" are.
        names = np.array([format_category(value) for value in values.tolist()], dtype=object)[
            kept_indices
        ]
        categories = sort_naturally(set(names))
        index_by_category = {category: index for index, category in enumerate(categories)}
        counts = np.zeros((class_count, len(categories)), dtype=value_counts.dtype)
        np.add.at(
            counts.T, [index_by_category[name] for name in names], value_counts.T[kept_indices]
        )
        return cls(str(column.name), categories, counts, laplace)

    @property
    def kind(self) -> ColumnType:
        return "category"

    @cached_property
    def totals(self) -> FloatArray:
        """Each class's denominator: its non-missing count, plus `laplace` for each category."""
        totals: FloatArray = self.counts.sum(axis=1) + self.laplace * len(self.categories)
        return totals

    @cached_property
    def probabilities(self) -> FloatArray:
        """P(category | class). A class with only missing values gets the pooled frequencies."""
        pooled = self.counts.sum(axis=0) / (self.counts.sum() or 1)
        totals = self.totals[:, None]
        probabilities: FloatArray = np.tile(pooled, (len(totals), 1))
        np.divide(self.counts + self.laplace, totals, out=probabilities, where=totals > 0)
        return probabilities

    @cached_property
    def _log_probabilities(self) -> FloatArray:
        # In a large class, a count of 0 must stay less probable than a count of 1.
        zero_probability = np.minimum(ZERO_COUNT_PROBABILITY, 0.5 / np.maximum(self.totals, 1))[
            :, None
        ]
        logs = np.log(np.where(self.probabilities > 0, self.probabilities, zero_probability))
        logs[:, ~self.probabilities.any(axis=0)] = 0
        # The codes of unseen and missing values, -2 and -1, index these two zeros.
        return np.hstack([logs, np.zeros((len(logs), 2))])

    def encode(self, column: pd.Series) -> IntArray:
        return read_category_codes(column, self.categories)

    def compute_log_likelihood(self, codes: IntArray) -> FloatArray:
        return self._log_probabilities.take(codes, axis=1)


@dataclass(frozen=True)
class GaussianLikelihood:
    """A numeric or date column: one normal distribution for each class."""

    column: str
    is_date: bool
    mean: FloatArray
    measured_sd: FloatArray  # 0 where a class is constant
    observed_counts: Counts
    span: float  # of the training rows
    floor: float
    is_duration: bool = False

    @classmethod
    def fit(
        cls, column: pd.Series, y: IntArray, class_counts: Counts, weights: FloatArray | None
    ) -> GaussianLikelihood:
        values, observed_counts = as_numbers(column), class_counts
        if (is_missing := np.isnan(values)).any():
            values, y = values[~is_missing], y[~is_missing]
            weights = None if weights is None else weights[~is_missing]
            observed_counts = np.bincount(y, weights, minlength=len(class_counts))
        data_min, data_max = (values.min(), values.max()) if len(values) else (0.0, 0.0)
        name, is_date, span = (
            str(column.name),
            get_column_type(column) == "date",
            float(data_max - data_min),
        )
        is_duration = column.dtype.kind == "m"
        if is_constant(np.array([data_min, data_max]), column.dtype):
            constant = np.full(len(class_counts), data_min)
            return cls(
                name, is_date, constant, 0.0 * class_counts, observed_counts, 0.0, 0.0, is_duration
            )
        # Scaling by a power of two is exact, and prevents overflow and underflow of the squares.
        scale = 2.0 ** (frexp(span)[1] - 1)
        mean, sd, pooled_mean, pooled_sd = _compute_moments(
            (values - data_min) / scale, y, observed_counts, weights
        )
        sd[sd < 1e-9 * mean] = 0  # only the mean's rounding error
        mean = data_min + np.where(observed_counts > 0, mean, pooled_mean) * scale
        # The floor depends on this column alone, and never exceeds a measured nonzero sd.
        min_sd = MIN_RELATIVE_SD * 10.0 ** floor(log10(pooled_sd * scale))
        min_sd = float((sd[sd > 0] * scale).min(initial=min_sd))
        return cls(name, is_date, mean, sd * scale, observed_counts, span, min_sd, is_duration)

    @property
    def kind(self) -> ColumnType:
        return "date" if self.is_date else "number"

    @property
    def sd(self) -> FloatArray:
        return np.maximum(self.measured_sd, self.floor)

    def with_sd_floor(self, fraction: float) -> GaussianLikelihood:
        """Return a copy whose standard deviations are at least `fraction` of `span`."""
        return replace(self, floor=max(self.floor, fraction * self.span))

    def encode(self, column: pd.Series) -> FloatArray:
        if not self.span and not self.observed_counts.any():  # an empty column has no type to check
            return np.full(len(column), np.nan)
        return read_numbers(column, self.kind, self.is_duration)

    def compute_log_likelihood(self, values: FloatArray) -> FloatArray:
        if not self.span:
            return np.zeros((len(self.mean), len(values)))
        sd, max_distance = self.sd[:, None], MAX_Z_SCORE * self.floor
        terms: FloatArray = (
            values.clip(self.mean[0] - max_distance, self.mean[0] + max_distance)
            - self.mean[:, None]
        )
        terms *= 0.5**0.5 / sd
        np.square(terms, out=terms)
        np.subtract(-np.log(sd) - log(2 * pi) / 2, terms, out=terms)
        if (is_missing := np.isnan(values)).any():
            terms[:, np.flatnonzero(is_missing)] = 0
        return terms


def _compute_moments(
    values: FloatArray, y: IntArray, counts: Counts, weights: FloatArray | None
) -> tuple[FloatArray, FloatArray, float, float]:
    """Return each class's mean and sd, then the pooled ones. `values` is overwritten."""

    def sum_by_class(terms: FloatArray) -> FloatArray:
        sums = np.bincount(y, terms if weights is None else terms * weights, len(counts))
        return sums.astype(np.float64, copy=False)

    mean = sum_by_class(values) / np.where(counts > 0, counts, 1)
    values -= mean.take(y)
    squares, total = sum_by_class(np.square(values, out=values)), counts.sum()
    pooled_mean = counts @ mean / total
    total_squares = squares.sum() + counts @ (mean - pooled_mean) ** 2
    # Bessel's correction subtracts one observation: a weight of 1, or the mean weight if smaller.
    pooled_sd = (total_squares / (total - min(1, total / len(y)))) ** 0.5
    row_counts = counts if weights is None else np.bincount(y, minlength=len(counts))
    degrees = counts - np.minimum(1, counts / np.maximum(row_counts, 1))
    # A class with too few values for a variance gets the pooled one.
    sd = np.where(degrees > 0, np.sqrt(squares / np.where(degrees > 0, degrees, 1)), pooled_sd)
    return mean, sd, float(pooled_mean), float(pooled_sd)


Likelihood = CategoricalLikelihood | GaussianLikelihood
