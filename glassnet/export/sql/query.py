"""From a graph of values to one SELECT, with a common table expression per dependency level."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import batched
from typing import Any

from sqlglot import exp

from glassnet.export.names import NameRegistry
from glassnet.export.sql.ops import SqlOps, Value
from glassnet.utils.errors import GlassnetError

SOURCE_ALIAS, RESULT_ALIAS = "glassnet_source", "glassnet_result"
MAX_NAME_BYTES = 63  # PostgreSQL truncates longer names
MAX_COLUMNS = 1_600  # of a table in PostgreSQL; SQLite allows 2,000
MAX_ARGUMENTS = 100  # SQLite before 3.48 allows a function 127


@dataclass
class _Column:
    name: str
    expression: Any
    level: int  # the step that computes it, from 1
    last_level: int  # the last step that must select it


def build_size_error(count: int, unit: str, limit: int) -> GlassnetError:
    return GlassnetError(
        f"The model is too large for SQL: it needs {count:,} {unit}, and the limit is {limit:,}. "
        "Export it to ONNX (-o MODEL.onnx), or choose a smaller network with --network."
    )


def reference_source_column(name: str) -> exp.Column:
    # Unqualified, SQLite would take the name of a missing column for a string.
    return exp.column(exp.to_identifier(name, quoted=True), table=SOURCE_ALIAS)


def build_query(
    ops: SqlOps, table: exp.Table, outputs: dict[str, Value], source_columns: Iterable[str]
) -> tuple[exp.Select, list[str]]:
    """Return a SELECT of the table's columns and `outputs`, and the names that the outputs got."""
    registry = NameRegistry([SOURCE_ALIAS, *source_columns], MAX_NAME_BYTES)
    names = [registry.register(name) for name in outputs]
    columns = _plan_columns(ops, dict(zip(outputs.values(), names, strict=True)))
    last_level = max(column.last_level for column in columns)
    source = table.copy()
    source.set("alias", exp.TableAlias(this=exp.to_identifier(SOURCE_ALIAS)))
    row_template, steps = ops.dialect.row_template, []
    previous: exp.Table | None = source if row_template else None
    for level in range(1, last_level + 1):
        selected = [exp.column(SOURCE_ALIAS)] if row_template else []
        selected += [
            _alias(each.expression, each.name) if each.level == level else _reference(each.name)
            for each in columns
            if each.level <= level <= each.last_level
        ]
        if len(selected) > MAX_COLUMNS:
            raise build_size_error(len(selected), "columns in one step", MAX_COLUMNS)
        step = _build_select(selected, previous)
        if ops.dialect.inlines_subqueries:
            step = step.offset(0, copy=False)
        previous = exp.table_(f"glassnet_step_{level}")
        steps.append((previous.name, step))

    results = [_reference(name) for name in names]
    if row_template:
        results.insert(0, ops.fill_template(row_template, exp.column(SOURCE_ALIAS)))
    else:
        chunks = [
            _call("JSON_ARRAY", *chunk) for chunk in batched(results, MAX_ARGUMENTS, strict=False)
        ]
        results = [_call("JSON_ARRAY", _call("JSON_ARRAY", *chunks))]
    query = _build_select(results, previous)
    for name, step in steps:
        query = query.with_(name, step, copy=False)
    return query if row_template else _join_laterally(source, query, names), names


def _plan_columns(ops: SqlOps, output_names: dict[Value, str]) -> list[_Column]:
    """Return the columns in dependency order. The outputs last until the final step."""
    use_counts, stack = Counter(output_names.keys()), list(output_names)
    while stack:
        for operand in stack.pop().operands:
            if isinstance(operand, Value):
                use_counts[operand] += 1
                stack += [operand] * (use_counts[operand] == 1)
    registry = NameRegistry([SOURCE_ALIAS, *output_names.values()], MAX_NAME_BYTES)
    columns: dict[Value, _Column] = {}

    def build_operand(operand: Any, dependencies: list[_Column]) -> Any:
        if not isinstance(operand, Value):
            return exp.Null() if operand is None else ops.build_literal(operand)
        if operand.name is None and use_counts[operand] == 1:
            return operand.build(*[build_operand(each, dependencies) for each in operand.operands])
        dependencies.append(plan_column(operand))
        return _reference(dependencies[-1].name)

    def plan_column(value: Value) -> _Column:
        if value not in columns:
            dependencies: list[_Column] = []
            node = value.build(*[build_operand(each, dependencies) for each in value.operands])
            level = 1 + max((each.level for each in dependencies), default=0)
            for each in dependencies:
                each.last_level = max(each.last_level, level - 1)
            name = output_names.get(value) or registry.register(value.name or f"v{len(columns)}")
            columns[value] = _Column(name, node, level, level)
        return columns[value]

    outputs = [plan_column(value) for value in output_names]
    last_level = max(column.level for column in outputs)
    for column in outputs:
        column.last_level = last_level
    return list(columns.values())


def _join_laterally(source: exp.Table, query: exp.Select, names: list[str]) -> exp.Select:
    """SQLite has neither row values nor LATERAL, but a table-valued function can read the outer
    row. So `query` runs once per row, and returns its outputs as one JSON value."""
    selected = [exp.Column(this=exp.Star(), table=exp.to_identifier(SOURCE_ALIAS))]
    for index, name in enumerate(names):
        path = exp.Literal.string("$[{}][{}]".format(*divmod(index, MAX_ARGUMENTS)))
        element = _call("JSON_EXTRACT", exp.column("value", table=RESULT_ALIAS), path)
        selected.append(_alias(element, name))
    result = exp.Table(
        this=_call("JSON_EACH", exp.Subquery(this=query)),
        alias=exp.TableAlias(this=exp.to_identifier(RESULT_ALIAS)),
    )
    return _build_select(selected, source).join(result, join_type="cross", copy=False)


def _build_select(expressions: list[Any], table: exp.Table | None) -> exp.Select:
    select = exp.Select(expressions=expressions)
    return select if table is None else select.from_(table, copy=False)


def _call(function_name: str, *arguments: Any) -> exp.Anonymous:
    return exp.Anonymous(this=function_name, expressions=list(arguments))


def _alias(node: Any, name: str) -> Any:
    return exp.Alias(this=node, alias=exp.to_identifier(name, quoted=True))


def _reference(name: str) -> Any:
    return exp.Column(this=exp.to_identifier(name, quoted=True))
