"""A study's `bayes` section."""

from typing import Annotated, Literal

from pydantic import Field

from glassnet.config.base import Auto, ColumnName, PlainName, PortableKeys, PositiveFloat, Settings
from glassnet.config.prepare import Above

FeatureSet = Literal["all"] | Annotated[list[ColumnName], Field(min_length=1)]
Priors = Literal["training", "equal"] | dict[ColumnName | bool | float, PositiveFloat]


class BayesFitSettings(Settings):
    """The settings that the stage and the estimator share."""

    laplace: Annotated[float, Field(ge=0)] = 0.0
    priors: Priors = "training"
    sd_floor: Auto | Annotated[float, Field(ge=0, le=1)] = "auto"
    categories: list[ColumnName] = Field(default_factory=list)


def _get_default_sets() -> dict[str, FeatureSet]:
    return {"all": "all"}


class BayesSettings(BayesFitSettings):
    above: Above = "mean"
    sets: Annotated[dict[PlainName, FeatureSet], Field(min_length=1), PortableKeys] = Field(
        default_factory=_get_default_sets
    )
    rows: (
        Annotated[int, Field(ge=1, le=12)]
        | Annotated[list[ColumnName], Field(min_length=1, max_length=12)]
    ) = 4
