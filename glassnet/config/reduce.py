"""A study's `reduce` section: the methods, their dimensions, and the downstream network."""

from typing import Annotated, Literal, get_args

from pydantic import Field

from glassnet.config.base import Auto, Fraction, PositiveFloat, PositiveInt, Settings
from glassnet.config.train import FitSettings, Units

Method = Literal["pca", "autoencoder", "rbm"]
# A count, or the fraction of the variance that as many principal components would explain.
Dimensions = Units | Fraction


class AutoencoderSettings(Settings):
    hidden: Auto | list[Units] = "auto"  # before the bottleneck, and mirrored after it
    activation: Literal["silu", "tanh", "logistic", "relu"] = "silu"
    max_passes: Auto | PositiveInt = "auto"
    shift: Auto | Annotated[int, Field(ge=0, le=8)] = "auto"  # pixels; for images only


class RBMSettings(Settings):
    hidden: list[Units] = Field(default_factory=list)  # the cascade before the last RBM
    passes: Auto | PositiveInt = "auto"
    learning_rate: Annotated[PositiveFloat, Field(le=10)] = 0.1


class DownstreamSettings(FitSettings):
    hidden: Auto | list[Units] = "auto"
    members: Auto | Annotated[PositiveInt, Field(le=200)] = 1


class ReduceSettings(Settings):
    methods: Annotated[list[Method], Field(min_length=1)] = Field(
        default_factory=lambda: list(get_args(Method))
    )
    dimensions: Auto | Annotated[list[Dimensions], Field(min_length=1, max_length=12)] = "auto"
    autoencoder: AutoencoderSettings = Field(default_factory=AutoencoderSettings)
    rbm: RBMSettings = Field(default_factory=RBMSettings)
    network: DownstreamSettings = Field(default_factory=DownstreamSettings)
    max_rows: Annotated[int, Field(ge=100)] = 60_000
