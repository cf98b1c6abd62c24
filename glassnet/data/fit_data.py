"""The rows of one fit, with everything that a fitting procedure may know about them."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from glassnet.data.validation_split import ValidationSplitter
from glassnet.utils.arrays import FloatArray, IntArray, TargetArray


@dataclass(frozen=True)
class FitData:
    """It holds no test row, so nothing that is fitted to it can depend on one."""

    X: pd.DataFrame
    y: TargetArray  # numbers in the target's units, or class codes
    group_ids: IntArray | None = None  # None if the rows are independent
    is_time_ordered: bool = False  # `group_ids` are ranks in time
    sample_weight: FloatArray | None = None  # positive
    exposure: FloatArray | None = None  # positive
    applied_exposure: FloatArray | None = None  # already a factor of `sample_weight`

    def __len__(self) -> int:
        return len(self.y)

    @property
    def splitter(self) -> ValidationSplitter:
        class_codes = self.y if self.y.dtype.kind in "iu" else None
        return ValidationSplitter(len(self), class_codes, self.group_ids, self.is_time_ordered)

    def select_rows(self, indices: IntArray) -> FitData:
        optional: dict[str, Any] = {
            name: values[indices]
            for name in ("group_ids", "sample_weight", "exposure", "applied_exposure")
            if (values := getattr(self, name)) is not None
        }
        return replace(self, X=self.X.iloc[indices], y=self.y[indices], **optional)

    def apply_exposure(self) -> FitData:
        """Return the target per unit of exposure, with the exposure as a further weight."""
        if (exposure := self.exposure) is None:
            return self
        weights = exposure if self.sample_weight is None else self.sample_weight * exposure
        return replace(
            self,
            y=self.y / exposure,
            sample_weight=weights,
            exposure=None,
            applied_exposure=exposure,
        )
