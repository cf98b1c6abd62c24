"""The formats inferred from a training file, stored so that later files are parsed identically."""

from dataclasses import dataclass, field
from typing import Annotated

from glassnet.config.reading import ColumnType, DateOrder, DecimalSeparator
from glassnet.utils.serialization import stored_as


@dataclass(frozen=True)
class ColumnFormat:
    kind: ColumnType
    decimal: DecimalSeparator | None = None
    unit: str = ""
    date_order: DateOrder | None = None
    # The lowest two-digit year in the 1900s.
    pivot_year: Annotated[int | None, stored_as("century_cut")] = None
    missing: list[str] = field(default_factory=list)  # markers from data.missing
    match_case: bool = False


@dataclass(frozen=True)
class FileFormat:
    columns: dict[str, ColumnFormat] = field(default_factory=dict)
    separator: str | None = None
    encoding: str | None = None  # only if the user set it
    decimals: list[DecimalSeparator] = field(default_factory=list)  # the decimal separators in use
