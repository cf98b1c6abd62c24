"""A study's `report` section: the page, and figures for papers."""

from typing import Annotated, Literal

from pydantic import Field

from glassnet.config.base import Settings


class ReportSettings(Settings):
    title: str | None = None
    what_if: bool = True
    figures: list[Literal["png", "svg", "pdf"]] = Field(default_factory=list)
    width_cm: Annotated[float, Field(ge=5, le=50)] = 17.0
    dpi: Annotated[int, Field(ge=50, le=1200)] = 300
