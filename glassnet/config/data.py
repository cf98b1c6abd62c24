"""A study's `data` section: the file, the target, and the row and column selection."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from glassnet.config.base import ColumnName, PositiveInt
from glassnet.config.reading import ReadSettings

Columns = Annotated[
    list[ColumnName], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)
]
Cell = str | bool | float | None


class DataSettings(ReadSettings):
    path: str
    target: ColumnName
    weight: ColumnName | None = None
    exposure: ColumnName | None = None
    id: Columns = Field(default_factory=list)
    drop: Columns = Field(default_factory=list)
    keep: dict[ColumnName, Annotated[list[Cell], Field(min_length=1)]] = Field(default_factory=dict)
    positive: str | bool | float | None = None
    labels: dict[ColumnName, str] = Field(default_factory=dict)
    image_shape: Annotated[list[PositiveInt], Field(min_length=2, max_length=2)] | None = None
