"""What the ONNX and SQL exports are built from, and how they match text to category levels."""

import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

from glassnet.config.reading import ColumnType
from glassnet.data.columns import BOOLEAN_WORDS, MISSING, UNSEEN, encode_categories
from glassnet.models.model import Model
from glassnet.preprocessing.column_encoders import CategoryEncoder
from glassnet.utils.errors import GlassnetError

# The most common of the texts that the table reader takes for a missing value.
MISSING_TEXTS = ("", "NA", "N/A", "NULL", "NaN")


@dataclass(frozen=True)
class CategorySpellings:
    levels: list[str]
    codes: dict[str, int]  # by spelling: an index into `levels`, or MISSING
    ignores_case: bool


@dataclass(frozen=True)
class ExportRequest:
    model: Model
    columns: list[str]  # the model's columns, in the order of the training file
    coverage: float
    file_format: dict[str, Any]  # how the training file was read

    def __post_init__(self) -> None:
        if not 0 < self.coverage < 1:
            raise GlassnetError(f"--coverage is {self.coverage:g}. Give a fraction such as 0.9.")

    @property
    def input_kinds(self) -> dict[str, ColumnType]:
        """The type of each input: the model's columns, and then the exposure."""
        kinds = self.model.encoding.preprocessor.kinds
        inputs = {name: kinds[name] for name in self.columns}
        exposure = self.model.target.exposure_column
        return inputs | {exposure: "number"} if exposure else inputs

    def list_spellings(self, column: str) -> CategorySpellings:
        """Return the texts that stand for a level of `column`, or for a missing value."""
        encoder = self.model.encoding.preprocessor.select_columns([column]).encoders[0]
        assert isinstance(encoder, CategoryEncoder)
        levels = encoder.categories
        column_format = self.file_format.get("columns", {}).get(column, {})
        codes = {level: index for index, level in enumerate(levels)}
        for text, code in _match_typed_values(levels).items():
            codes.setdefault(text, code)
        for marker in (*MISSING_TEXTS, *column_format.get("missing", [])):
            codes.setdefault(marker, MISSING)
        is_unambiguous = len({level.lower() for level in levels}) == len(levels)
        ignores_case = is_unambiguous and not column_format.get("match_case", False)
        return CategorySpellings(levels, codes, ignores_case)


def _match_typed_values(levels: list[str]) -> dict[str, int]:
    """Return the level of each text that a number or a boolean becomes when it is cast."""
    numbers = {float(level) for level in levels if re.fullmatch(r"-?\d{1,15}(\.\d+)?", level)}
    values: dict[str, str | float] = {word: word for word in BOOLEAN_WORDS}
    for number in sorted(numbers | {0.0, 1.0}):
        texts = [*(f"{number:.{digits}f}" for digits in range(3)), repr(number)]
        values |= {text: number for text in texts if float(text) == number}
    codes = encode_categories(pd.Series(list(values.values()), dtype=object), levels).tolist()
    return {text: code for text, code in zip(values, codes, strict=True) if code != UNSEEN}
