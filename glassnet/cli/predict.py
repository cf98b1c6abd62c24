"""`glassnet predict`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from glassnet.cli import options


def predict_rows(
    context: typer.Context,
    study: options.Study,
    file: Annotated[Path, typer.Argument(help="The new rows: CSV, Excel, ODS or Parquet.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The CSV file to write.")],
    explain: Annotated[bool, typer.Option("--explain", help="Add Shapley values.")] = False,
    reasons: Annotated[
        int | None, typer.Option(min=1, help="Add this many of each row's strongest reasons.")
    ] = None,
    scale: Annotated[
        Literal["response", "link"],
        typer.Option(help="Explain the prediction, or its logarithm or log-odds."),
    ] = "response",
    network: options.Network = None,
    coverage: options.Coverage = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the output file.")] = False,
    allow_stale: options.AllowStale = False,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    header_line: options.HeaderLine = None,
    decimal: options.Decimal = None,
    date_order: options.DateOrder = None,
    missing: options.Missing = None,
) -> None:
    """Write the rows of FILE with a study's predictions beside them."""
    from glassnet.config.location import find_project
    from glassnet.studies.predict.files import predict_file
    from glassnet.studies.predict.study import load_trained_study
    from glassnet.utils.progress import show_progress

    show_progress()
    settings = options.build_read_settings(context)
    trained = load_trained_study(find_project(), study, network, allow_stale)
    for message in predict_file(
        trained, file, output, settings, coverage, explain, force, reasons or 0, scale
    ):
        print(message)
