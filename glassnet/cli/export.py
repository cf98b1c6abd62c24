"""`glassnet export`."""

from pathlib import Path
from typing import Annotated

import typer

SUFFIXES = (".onnx", ".sql", ".keras")


def export_network(
    study: Annotated[str, typer.Argument(help="A study that has been run.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The .onnx, .sql or .keras file to write.")
    ],
    network: Annotated[str | None, typer.Option(help="Use this network, not the best.")] = None,
    coverage: Annotated[
        float | None, typer.Option(help="Of the intervals. By default the study's.")
    ] = None,
    dialect: Annotated[
        str | None, typer.Option(help="For SQL: sqlite, duckdb or postgres.")
    ] = None,
    table: Annotated[
        str | None, typer.Option(help="For SQL: the table or view. By default the study's name.")
    ] = None,
    schema: Annotated[str | None, typer.Option(help="For SQL: the table's schema.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the output file.")] = False,
    allow_stale: Annotated[
        bool, typer.Option("--allow-stale", help="Use a model whose settings or table changed.")
    ] = False,
) -> None:
    """Save a study's network as ONNX, SQL or Keras, to run without glassnet."""
    from glassnet.config.location import find_project
    from glassnet.export.request import ExportRequest
    from glassnet.export.sql.dialects import get_dialect
    from glassnet.project.environment import override_environment
    from glassnet.studies.predict.results import collect_notes
    from glassnet.studies.predict.study import load_trained_study
    from glassnet.utils.errors import GlassnetError
    from glassnet.utils.progress import show_progress

    if output.suffix not in SUFFIXES:
        names = ", ".join(output.stem + suffix for suffix in SUFFIXES)
        raise GlassnetError(f"The suffix of {output} selects the format. Name it one of {names}.")
    if output.suffix != ".sql" and (dialect or table or schema):
        raise GlassnetError("--dialect, --table and --schema apply only to a .sql file.")
    if output.suffix == ".keras" and coverage is not None:
        raise GlassnetError("A Keras model has no interval. Omit --coverage, or export to ONNX.")
    show_progress()
    override_environment()
    trained = load_trained_study(find_project(), study, network, allow_stale)
    coverage = trained.coverage if coverage is None else coverage
    request = ExportRequest(trained.model, trained.columns, coverage, trained.file_format)
    if output.suffix == ".onnx":
        from glassnet.export.onnx.graph import export_onnx

        messages = export_onnx(request, output, force) + collect_notes(trained.model, coverage)
    elif output.suffix == ".sql":
        from glassnet.export.sql.statement import export_sql

        messages = export_sql(request, output, get_dialect(dialect), table or study, schema, force)
        messages += collect_notes(trained.model, coverage)
    else:
        from glassnet.export.keras import export_model

        messages = export_model(trained.model, trained.columns, output, force)
    print(f'Wrote the network "{trained.network}" to {output}.', *messages, sep="\n")
