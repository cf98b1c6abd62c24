"""The first feature step: one typed column to scaled numbers or one-hot features."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pandas as pd

from glassnet.config.prepare import Scaling
from glassnet.data.columns import (
    MISSING,
    as_numbers,
    count_categories,
    get_column_type,
    get_rounding_tolerance,
    is_constant,
    sort_naturally,
)
from glassnet.data.validation import read_category_codes, read_numbers
from glassnet.preprocessing.operations import NumericFeature, flag_missing, standardize
from glassnet.utils.arrays import FloatArray
from glassnet.utils.serialization import omitted_if, stored_as

MAX_ONE_HOT_CATEGORIES = 32
# A column with more categories keeps only its most frequent as one-hot features; networks get the
# rest through target encoding.
HIGH_CARDINALITY_ONE_HOT_COUNT = 8
MIN_CATEGORY_COUNT = 3
YES = {"yes", "y", "true", "t", "ja", "oui", "si", "sí", "1"}


@dataclass(frozen=True)
class NumberEncoder:
    """(value − offset) / scale with median imputation, and a missing indicator if training had
    missing values. A date's value is its decimal year."""

    column: str
    kind: Literal["number", "date"]
    offset: float
    scale: float
    fill_value: Annotated[float, stored_as("fill")]
    has_missing_indicator: Annotated[bool, stored_as("flagged")]
    data_min: Annotated[float, stored_as("lowest")]
    data_max: Annotated[float, stored_as("highest")]
    is_duration: Annotated[bool, omitted_if(False)] = False

    @classmethod
    def fit(cls, column: pd.Series, scaling: Scaling) -> NumberEncoder:
        values = as_numbers(column)
        is_missing = np.isnan(values)
        observed = np.zeros(1) if is_missing.all() else values[~is_missing]
        fill_value = float(np.median(observed))
        data_min, data_max = float(observed.min()), float(observed.max())
        if is_constant([data_min, data_max], column.dtype):
            data_min = data_max = fill_value
            values = np.full(len(values), fill_value)
        if scaling in ("range", "shared"):
            offset, scale = data_min, data_max - data_min
        else:
            imputed = np.where(is_missing, fill_value, values)
            offset, scale = float(imputed.mean()), float(imputed.std())
        return cls(
            column=str(column.name),
            kind="date" if get_column_type(column) == "date" else "number",
            offset=offset,
            scale=scale if data_max > data_min else 1.0,
            fill_value=fill_value,
            has_missing_indicator=bool(is_missing.any()),
            data_min=data_min,
            data_max=data_max,
            is_duration=column.dtype.kind == "m",
        )

    @property
    def names(self) -> list[str]:
        return [self.column, f"{self.column} is missing"][: 1 + self.has_missing_indicator]

    @property
    def scaled_fill_value(self) -> float:
        return (self.fill_value - self.offset) / self.scale

    def read(self, column: pd.Series) -> FloatArray:
        values = read_numbers(column, self.kind, self.is_duration)
        if self.data_min == self.data_max:  # rounding error must not become a feature
            tolerance = get_rounding_tolerance(column.dtype) * abs(self.fill_value)
            return np.where(np.abs(values - self.fill_value) <= tolerance, self.fill_value, values)
        return values

    def encode(self, column: pd.Series, out: FloatArray) -> None:
        values = self.read(column)
        out[0] = standardize(np, values, self.offset, self.scale, self.scaled_fill_value)
        if self.has_missing_indicator:
            out[1] = np.isnan(values)

    def compute_derivative(self, column: pd.Series) -> FloatArray:
        """Return the scaled value's derivative by the column's value; 0 where that is missing."""
        return np.where(np.isnan(self.read(column)), 0.0, 1 / self.scale)

    def export(self, origin: float = 0.0) -> list[NumericFeature]:
        """Return the features as functions of the column's value minus `origin`."""
        value = NumericFeature(self.column)
        scaled = value.append(standardize, self.offset - origin, self.scale, self.scaled_fill_value)
        return [scaled, value.append(flag_missing)][: len(self.names)]


@dataclass(frozen=True)
class CategoryEncoder:
    """One-hot encoding. An unseen category, or a missing value where training had none, gets each
    feature's training frequency."""

    column: str
    kind: Literal["category"]
    categories: Annotated[list[str], stored_as("levels")]
    one_hot_categories: Annotated[list[str], stored_as("indicated")]
    has_missing_indicator: Annotated[bool, stored_as("flagged")]
    frequencies: Annotated[list[float], stored_as("shares")]

    @classmethod
    def fit(cls, column: pd.Series, max_one_hot_count: int | None = None) -> CategoryEncoder:
        counts = count_categories(column)
        if len(counts) == 2:
            one_hot = [sorted(counts, key=lambda category: category.casefold() in YES)[-1]]
        else:
            frequent = [category for category in counts if counts[category] >= MIN_CATEGORY_COUNT]
            is_high_cardinality = len(frequent) > MAX_ONE_HOT_CATEGORIES
            limit = (
                HIGH_CARDINALITY_ONE_HOT_COUNT if is_high_cardinality else MAX_ONE_HOT_CATEGORIES
            )
            by_frequency = sorted(frequent or counts, key=lambda category: -counts[category])
            one_hot = sort_naturally(by_frequency[: max_one_hot_count or limit])
        missing_count = len(column) - sum(counts.values())
        sizes = [counts[category] for category in one_hot] + [missing_count] * bool(missing_count)
        frequencies = [size / len(column) for size in sizes]
        name = str(column.name)
        return cls(name, "category", list(counts), one_hot, bool(missing_count), frequencies)

    @property
    def is_high_cardinality(self) -> bool:
        return len(self.categories) > max(MAX_ONE_HOT_CATEGORIES, len(self.one_hot_categories))

    @property
    def names(self) -> list[str]:
        names = [f"{self.column} = {category}" for category in self.one_hot_categories]
        return names + [f"{self.column} is missing"] * self.has_missing_indicator

    def encode(self, column: pd.Series, out: FloatArray) -> None:
        codes = read_category_codes(column, self.categories)
        indices = {category: index for index, category in enumerate(self.categories)}
        feature_codes = [indices[category] for category in self.one_hot_categories]
        feature_codes += [MISSING] * self.has_missing_indicator
        out[:] = codes == np.array(feature_codes)[:, None]
        is_unknown = codes < (MISSING if self.has_missing_indicator else 0)
        out[:, is_unknown] = np.array(self.frequencies)[:, None]


Encoder = NumberEncoder | CategoryEncoder
