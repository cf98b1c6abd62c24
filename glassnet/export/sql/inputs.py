"""Reading a table's columns in SQL."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from glassnet.data.columns import MISSING
from glassnet.export.calendar import compute_date_values
from glassnet.export.request import CategorySpellings, ExportRequest
from glassnet.export.sql.ops import SqlOps, Value
from glassnet.export.sql.query import reference_source_column

MISSING_LEVEL = ""
TEXT_TEMPLATE = "COALESCE(TRIM(CAST(x AS TEXT)), '')"


@dataclass(frozen=True)
class CategoryInput:
    level: Value  # the level's name, MISSING_LEVEL, or NULL if unseen
    levels: list[str]

    def look_up(self, values: Sequence[float], unseen_value: float, missing_value: float) -> Any:
        """Return the row's entry of `values`, which has one per level."""
        pairs = zip([*self.levels, MISSING_LEVEL], [*values, missing_value], strict=True)
        table = {level: value for level, value in pairs if value != unseen_value}
        ops = self.level.ops
        return ops.cast_double(ops.look_up(self.level, table, unseen_value))


@dataclass(frozen=True)
class Inputs:
    # By column and cycle. A date's own value is its decimal year.
    numbers: dict[tuple[str, str | None], Value] = field(default_factory=dict)
    categories: dict[str, CategoryInput] = field(default_factory=dict)


def build_inputs(ops: SqlOps, request: ExportRequest) -> Inputs:
    inputs = Inputs()
    for name, kind in request.input_kinds.items():
        column = Value(ops, partial(reference_source_column, name))
        if kind == "category":
            spellings = request.list_spellings(name)
            level = _match_level(ops, column, spellings, name)
            inputs.categories[name] = CategoryInput(level, spellings.levels)
        elif kind == "number":
            number = ops.apply_template(ops.dialect.number_template, column)
            inputs.numbers[name, None] = number.set_name(name)
        else:
            seconds = ops.apply_template(ops.dialect.epoch_seconds_template, column)
            values = compute_date_values(ops, seconds.set_name(f"{name} (epoch seconds)"))
            for cycle, value in values.items():
                inputs.numbers[name, cycle] = value.set_name(f"{name} ({cycle or 'decimal year'})")
    return inputs


def _match_level(ops: SqlOps, column: Value, spellings: CategorySpellings, name: str) -> Any:
    def normalize_case(text: Any) -> Any:
        # The engine converts both sides, since engines differ on letters outside ASCII.
        return ops.call_function("LOWER", text) if spellings.ignores_case else text

    table = {
        normalize_case(text): MISSING_LEVEL if code == MISSING else spellings.levels[code]
        for text, code in spellings.codes.items()
    }
    text = normalize_case(ops.apply_template(TEXT_TEMPLATE, column))
    return ops.look_up(text.set_name(f"{name} (text)"), table, None).set_name(name)
