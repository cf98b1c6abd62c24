"""A fitted model as one SELECT statement."""

from pathlib import Path
from typing import Any

from sqlglot import exp

from glassnet.export.outputs import build_outputs
from glassnet.export.request import ExportRequest
from glassnet.export.sql.additive import build_additive_scores
from glassnet.export.sql.dense import build_dense_scores
from glassnet.export.sql.dialects import Dialect
from glassnet.export.sql.inputs import build_inputs
from glassnet.export.sql.ops import SqlOps, Value
from glassnet.export.sql.query import build_query
from glassnet.models.additive.model import AdditiveModel
from glassnet.utils.errors import quote_names
from glassnet.utils.outputs import atomic_file, check_output


def export_sql(
    request: ExportRequest,
    path: Path,
    dialect: Dialect,
    table: str,
    schema: str | None = None,
    force: bool = False,
) -> list[str]:
    """Write the statement, and return sentences on how to use it."""
    check_output(path, force)
    statement, output_names = build_statement(request, dialect, table, schema)
    with atomic_file(path) as temporary_path:
        temporary_path.write_bytes(f"{statement}\n".encode())
    return [
        f'It reads {quote_names(request.input_kinds)} from the table "{table}", and returns that '
        f"table's columns and {quote_names(output_names)}."
    ]


def build_statement(
    request: ExportRequest, dialect: Dialect, table: str, schema: str | None = None
) -> tuple[str, list[str]]:
    """Return the statement, and the names of the columns that it adds to the table's."""
    model, ops = request.model, SqlOps(dialect)
    inputs = build_inputs(ops, request)
    term_columns: dict[str, Value] = {}
    if isinstance(model, AdditiveModel):
        scores, term_columns = build_additive_scores(ops, model, inputs)
    else:
        scores = build_dense_scores(ops, model, inputs)
    exposure_column = model.target.exposure_column
    exposure = inputs.numbers[exposure_column, None] if exposure_column else None
    outputs = build_outputs(ops, model, scores, request.coverage, exposure) | term_columns
    source = exp.table_(table, db=schema, quoted=True)
    source_columns = [*request.input_kinds, *request.file_format.get("columns", {})]
    query, names = build_query(ops, source, outputs, source_columns)
    for case in [each for each in query.find_all(exp.Case) if not each.find_ancestor(exp.Case)]:
        _format_case(case, dialect)
    return query.sql(dialect.name, pretty=True, copy=False), names


def _format_case(case: exp.Case, dialect: Dialect) -> None:
    """Replace `case` by text with one line per branch. SQLGlot would print up to four."""

    def render(node: Any) -> str:
        return str(node.sql(dialect.name, copy=False))

    lines = [f"CASE {render(case.this)}" if case.this else "CASE"]
    lines += [f"  WHEN {render(b.this)} THEN {render(b.args['true'])}" for b in case.args["ifs"]]
    if default := case.args.get("default"):
        lines.append(f"  ELSE {render(default)}")
    # Indentation would alter a line break inside a name or a level.
    if not any("\n" in line for line in lines):
        case.replace(exp.Var(this="\n".join([*lines, "END"])))
