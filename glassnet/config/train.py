"""A study's `train` section: the networks to fit, and how."""

from typing import Annotated, Literal

from pydantic import Field

from glassnet.config.base import (
    Auto,
    ColumnName,
    Fraction,
    PlainName,
    PortableKeys,
    PositiveFloat,
    PositiveInt,
    Settings,
)

Units = Annotated[PositiveInt, Field(le=4096)]
ColumnPair = Annotated[list[ColumnName], Field(min_length=2, max_length=2)]
Effort = Literal["low", "medium", "high"]
LossName = Literal["squared_error", "poisson", "gamma", "tweedie"]


class FitSettings(Settings):
    """Set once for the study; a network can override each."""

    trainer: Literal["auto", "lm", "rprop", "adam"] = "auto"
    activation: Literal["tanh", "logistic", "relu"] = "tanh"
    members: Auto | Annotated[PositiveInt, Field(le=200)] = "auto"
    decay: Auto | Annotated[float, Field(ge=0)] = "auto"
    max_steps: Auto | PositiveInt = "auto"
    threshold: PositiveFloat = 0.01
    effort: Effort = "medium"  # of `hidden: auto`
    monotonic: dict[ColumnName, Literal["increasing", "decreasing"]] = Field(default_factory=dict)


class NetworkSettings(FitSettings):
    hidden: Auto | list[Units] = "auto"
    inputs: Annotated[list[ColumnName], Field(min_length=1)] | None = None
    plain: bool = False
    additive: bool = False
    interactions: Auto | Annotated[int, Field(ge=0)] | list[ColumnPair] = "auto"


Networks = Annotated[dict[PlainName, NetworkSettings], Field(min_length=1), PortableKeys]


def _get_default_networks() -> dict[str, NetworkSettings]:
    return {"linear": NetworkSettings(hidden=[]), "auto": NetworkSettings()}


class ErrorCosts(Settings):
    false_positive: PositiveFloat = 1.0
    false_negative: PositiveFloat = 1.0


class TrainSettings(FitSettings):
    networks: Networks = Field(default_factory=_get_default_networks)
    loss: LossName = "squared_error"  # for a numeric target
    costs: ErrorCosts | None = None  # for two classes
    decision_threshold: Auto | Fraction = "auto"

    def resolve_networks(self) -> dict[str, NetworkSettings]:
        """Return each network's settings, with unset keys inherited from the study."""
        shared = self.model_dump(include=set(FitSettings.model_fields))
        return {
            name: NetworkSettings(**shared | network.model_dump(exclude_unset=True))
            for name, network in self.networks.items()
        }
