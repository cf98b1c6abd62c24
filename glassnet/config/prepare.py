"""A study's `prepare` section: the split, the scaling and the target transform."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from glassnet.config.base import Auto, ColumnName, Fraction, PositiveInt, Settings

Scaling = Literal["robust", "standard", "range", "shared"]
Above = Literal["mean"] | float


class SplitBy(Settings):
    column: ColumnName | None = None
    time: ColumnName | None = None
    group: ColumnName | None = None

    @model_validator(mode="after")
    def _check_single_kind(self) -> Self:
        if [self.column, self.time, self.group].count(None) != 2:
            raise ValueError("should hold exactly one of column, time and group")
        return self


class PrepareSettings(Settings):
    test_size: Fraction = 0.25
    split: Literal["random", "none"] | SplitBy = "random"
    stratify: bool = True
    folds: Auto | Annotated[PositiveInt, Field(le=100)] = "auto"
    scaling: Scaling = "robust"
    log_target: bool = False
    above: Above | None = None

    @model_validator(mode="after")
    def _check_log_target(self) -> Self:
        if self.log_target and self.above is not None:
            raise ValueError("should set log_target or above, not both: classes have no logarithm")
        return self
