"""The keys of a study's `data` section that say how to read the file."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from glassnet.config.base import ColumnName, PositiveInt, Settings


def _check_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError, ValueError:
        raise ValueError("should name an encoding, such as utf-8, cp1250 or shift_jis") from None
    return name


ColumnType = Literal["number", "category", "date"]
DecimalSeparator = Literal[".", ","]
DateOrder = Literal["day_first", "month_first", "year_first"]
Separator = Annotated[
    str,
    BeforeValidator(lambda value: "\t" if value in ("tab", r"\t") else value),
    Field(pattern=r"^[\t !#-/:-@\[-`{-~]$"),
]
# YAML reads -999 as a number.
Marker = Annotated[str, BeforeValidator(lambda v: str(v) if type(v) in (int, float) else v)]
Markers = Annotated[
    list[Marker], BeforeValidator(lambda v: [v] if isinstance(v, str | int | float) else v)
]


class ReadSettings(Settings):
    """A value of None is inferred from the file."""

    types: dict[ColumnName, ColumnType] = Field(default_factory=dict)
    encoding: Annotated[str, AfterValidator(_check_encoding)] | None = None
    sheet: str | PositiveInt | None = None
    separator: Separator | None = None
    header_line: Annotated[int, Field(ge=0)] | None = None  # 0: the file has no header
    decimal: DecimalSeparator | None = None
    date_order: DateOrder | None = None
    missing: Markers | dict[ColumnName, Markers] = Field(default_factory=list)
    not_missing: Markers = Field(default_factory=list)
    match_case: Markers = Field(default_factory=list)
