"""From typed columns to the numbers and category codes that additive terms read."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from glassnet.data.columns import MISSING, UNSEEN, from_decimal_years
from glassnet.data.validation import read_category_codes, validate_frame
from glassnet.models.additive.basis import Basis, CategoricalColumn, Column
from glassnet.models.additive.training_data import MAX_KNOT_COUNT
from glassnet.preprocessing.calendar import CycleFeatures
from glassnet.preprocessing.column_encoders import CategoryEncoder, Encoder, NumberEncoder
from glassnet.preprocessing.preprocessor import Preprocessor
from glassnet.utils.arrays import FloatArray
from glassnet.utils.formatting import format_number

MISSING_LABEL = "(missing)"
# The standard library's names follow the locale, and reports are in English.
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
COMMON_YEAR = 2001
MIN_SPAN_WITHOUT_TIME = 0.05  # in years


@dataclass(frozen=True)
class AdditiveInput:
    """A column's own value or, with `cycle`, a date's phase in that cycle."""

    encoder: Encoder
    cycle: CycleFeatures | None = None

    @property
    def column(self) -> str:
        return self.encoder.column

    @property
    def name(self) -> str:
        return f"{self.column} ({self.cycle.cycle})" if self.cycle else self.column

    @property
    def kind(self) -> str:
        """One of "number", "date", "category", "weekday", "hour" and "season"."""
        return self.cycle.cycle if self.cycle else self.encoder.kind

    @property
    def has_missing_entry(self) -> bool:
        """Otherwise a missing number is imputed, and a missing category counts as unseen."""
        return self.encoder.has_missing_indicator and not self.cycle

    @property
    def max_size(self) -> int:
        """The largest number of knots or categories."""
        encoder = self.encoder
        return len(encoder.categories) if isinstance(encoder, CategoryEncoder) else MAX_KNOT_COUNT

    def read(self, column: pd.Series) -> Column:
        encoder = self.encoder
        if isinstance(encoder, CategoryEncoder):
            codes = read_category_codes(column, encoder.categories)
            codes = codes if self.has_missing_entry else np.where(codes == MISSING, UNSEEN, codes)
            return CategoricalColumn(codes, len(encoder.categories))
        values = encoder.read(column)
        if self.cycle:
            return self.cycle.read_phases(values)
        if self.has_missing_entry:
            return values
        return np.where(np.isnan(values), encoder.fill_value, values)

    def list_entries(self, basis: Basis) -> pd.Series:
        """Return the knots or categories, and last a missing value."""
        if isinstance(self.encoder, CategoryEncoder):
            return pd.Series([*self.encoder.categories, np.nan], dtype="str", name=self.name)
        return pd.Series([*basis.knots, np.nan], dtype=float, name=self.name)

    def select_entries(self, values: FloatArray, basis: Basis, axis: int) -> FloatArray:
        """Return `values` at `list_entries` along `axis`, interpolated for an imputed value."""
        values = values.take(np.arange(basis.missing_index + 1), axis)
        if not (isinstance(self.encoder, CategoryEncoder) or self.has_missing_entry):
            imputed = basis.build_matrix(np.array([(self.cycle or self.encoder).fill_value]))[0]
            np.moveaxis(values, axis, 0)[-1] = np.tensordot(imputed, values, (0, axis))
        return values

    def format_entry(self, entry: float | str) -> str:
        """Return a knot or category in the user's units."""
        if isinstance(entry, str):
            return entry
        if np.isnan(entry):
            return MISSING_LABEL
        match self.kind:
            case "date" if isinstance(self.encoder, NumberEncoder):
                has_time = self.encoder.data_max - self.encoder.data_min < MIN_SPAN_WITHOUT_TIME
                text = str(from_decimal_years(np.array([entry]))[0]).replace("T", " ")
                return text[: 16 if has_time else 10]
            case "weekday":
                return WEEKDAYS[round(entry)]
            case "hour":
                return "{:02}:{:02}".format(*divmod(round(entry * 60), 60))
            case "season":
                day = date(COMMON_YEAR, 1, 1) + timedelta(min(round(entry * 365), 364))
                return f"{day.day} {MONTHS[day.month - 1]}"
        return format_number(entry).replace("-", "−")


def list_inputs(preprocessor: Preprocessor, cycles: Sequence[CycleFeatures]) -> list[AdditiveInput]:
    encoders = {encoder.column: encoder for encoder in preprocessor.encoders}
    values = [AdditiveInput(encoder) for encoder in preprocessor.encoders]
    return values + [AdditiveInput(encoders[cycle.column], cycle) for cycle in cycles]


def read_inputs(inputs: Sequence[AdditiveInput], frame: pd.DataFrame) -> list[Column]:
    frame = validate_frame(frame, list(dict.fromkeys(each.column for each in inputs)))
    return [each.read(frame[each.column]) for each in inputs]
