"""A study's `evaluate` section."""

from typing import Annotated

from pydantic import Field

from glassnet.config.base import Fraction, PlainName, Settings
from glassnet.config.data import Columns


class BaselineSettings(Settings):
    mean: bool = True  # for classes, the majority class
    linear: bool = True
    boosted_trees: bool = True


class EvaluateSettings(Settings):
    coverage: Fraction = 0.9
    baselines: BaselineSettings = Field(default_factory=BaselineSettings)
    by: Columns = Field(default_factory=list)
    members_drawn: Annotated[int, Field(ge=0)] = 1
    worked_network: PlainName | None = None
