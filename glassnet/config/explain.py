"""A study's `explain` section."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from glassnet.config.base import Auto, ColumnName, PlainName, PositiveInt, Settings
from glassnet.config.data import Columns

ApproachName = Literal["marginal", "empirical", "gaussian", "copula"]
Approaches = Annotated[
    list[ApproachName],
    BeforeValidator(lambda names: [names] if isinstance(names, str) else names),
    Field(min_length=1),
]
SmallCount = Annotated[int, Field(ge=0, le=20)]
Quantiles = Annotated[list[Annotated[float, Field(ge=0, le=1)]], Field(min_length=1, max_length=10)]


def _get_default_approaches() -> list[ApproachName]:
    return ["marginal"]


class ProfileSettings(Settings):
    columns: Annotated[int, Field(ge=0, le=12)] | Annotated[Columns, Field(max_length=12)] = 3
    steps: Annotated[int, Field(ge=2, le=500)] = 40
    quantiles: Quantiles = Field(default_factory=lambda: [0, 0.2, 0.4, 0.6, 0.8, 1.0])
    clusters: Annotated[int, Field(ge=1, le=10)] | None = None


class ExplainSettings(Settings):
    network: PlainName | None = None
    approaches: Approaches = Field(default_factory=_get_default_approaches)
    rows: SmallCount | Annotated[list[ColumnName], Field(max_length=20)] = 1
    worst: SmallCount = 2
    sample: Auto | Annotated[int, Field(ge=1, le=20_000)] = "auto"
    groups: dict[ColumnName, Annotated[Columns, Field(min_length=1)]] = Field(default_factory=dict)
    of_class: ColumnName | bool | float | None = None
    baseline: Literal["mean_prediction", "mean_target"] | float = "mean_prediction"
    background: Annotated[int, Field(ge=2)] = 100
    samples: Annotated[int, Field(ge=8, le=1_000_000)] | None = None
    sigma: Annotated[float, Field(ge=1e-6)] = 0.1
    eta: Annotated[float, Field(gt=0, le=1)] = 0.95
    coalitions: Annotated[PositiveInt, Field(le=2**18)] = 1024
    tolerance: Annotated[float, Field(ge=0)] = 0.01
    profiles: ProfileSettings = Field(default_factory=ProfileSettings)
