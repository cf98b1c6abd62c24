"""An additive network in SQL, with a column per term, read from the term tables."""

from functools import cache
from typing import Any

import numpy as np

from glassnet.export.sql.inputs import Inputs
from glassnet.export.sql.ops import SqlOps, Value
from glassnet.export.sql.query import build_size_error
from glassnet.models.additive.model import AdditiveModel
from glassnet.utils.arrays import FloatArray

MAX_TABLE_ENTRIES = 100_000  # of all terms, which is about 4 MB of SQL


def build_additive_scores(
    ops: SqlOps, model: AdditiveModel, inputs: Inputs
) -> tuple[list[Value], dict[str, Value]]:
    """Return one score per output unit, and by column name the addends of those scores."""
    if model.member_weight_count > MAX_TABLE_ENTRIES:
        raise build_size_error(model.member_weight_count, "table entries", MAX_TABLE_ENTRIES)

    def interpolate(input_index: int, table: FloatArray) -> Any:
        """Return the row's value in `table`, which has one entry per basis function."""
        source, basis = model.inputs[input_index], model.terms.bases[input_index]
        entries = table[: basis.missing_index]
        if basis.category_count is not None:
            missing_value = table[basis.missing_index if source.has_missing_entry else -1]
            category = inputs.categories[source.column]
            return category.look_up(entries.tolist(), table[-1], missing_value)
        missing_value = table[basis.missing_index]
        if not source.has_missing_entry:
            imputer: Any = source.cycle or source.encoder
            missing_value = np.interp(imputer.fill_value, basis.knots, entries)
        number = inputs.numbers[source.column, source.cycle.cycle if source.cycle else None]
        return ops.interp(number, basis.knots, entries, missing_value)

    @cache
    def locate(input_index: int) -> tuple[Value, Value, Value]:
        """Return the indices of the entries on both sides, and the fraction between them."""
        name, size = model.inputs[input_index].name, model.terms.bases[input_index].size
        position = interpolate(input_index, np.arange(float(size))).set_name(f"{name} (position)")
        lower = ops.floor(position).set_name(f"{name} (lower index)")
        upper = ops.ceil(position).set_name(f"{name} (upper index)")
        return lower, upper, (position - lower).set_name(f"{name} (fraction)")

    def interpolate_pair(name: str, first: int, second: int, grid: FloatArray) -> Any:
        *row_indices, row_fraction = locate(first)
        *column_indices, column_fraction = locate(second)
        row_values = []
        for row_index in row_indices:
            rows = {index: ops.create_array(row) for index, row in enumerate(grid)}
            row = ops.look_up(row_index, rows, None).set_name(f"{name} (grid row)")
            start, end = (ops.get_element(row, index) for index in column_indices)
            row_values.append(start + column_fraction * (end - start))
        return row_values[0] + row_fraction * (row_values[1] - row_values[0])

    classes, scores = model.target.classes or [], []
    columns: dict[str, Value] = {}
    for output_index, intercept in enumerate(model.terms.intercept):
        # With two classes the score is the log-odds of the second; the positive one is shown.
        sign = -1.0 if model.target.positive == 0 else 1.0
        class_index = output_index if model.target.positive is None else model.target.positive
        suffix = f"_{classes[class_index]}" if classes else ""
        addends = [(f"intercept{suffix}", ops.cast_double(sign * intercept))]
        for name, term in zip(model.term_names, model.terms.terms, strict=True):
            table, (first, *others) = sign * term.values[..., output_index], term.columns
            value = (
                interpolate_pair(name, first, others[0], table)
                if others
                else interpolate(first, table)
            )
            addends.append((f"term_{name}{suffix}", value))
        for name, value in addends:
            while name in columns:
                name += "_2"
            columns[name] = value
        total = ops.add_all([value for _, value in addends]).set_name(f"sum of terms{suffix}")
        scores.append(total if sign > 0 else total * sign)
    return scores, columns
