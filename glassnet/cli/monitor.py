"""`glassnet monitor`."""

from pathlib import Path
from typing import Annotated

import typer

from glassnet.cli import options

ALARM_EXIT_STATUS = 3


def monitor_rows(
    context: typer.Context,
    study: options.Study,
    file: Annotated[Path, typer.Argument(help="The new rows, with or without the target.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The directory for index.html and metrics.json.")
    ],
    network: options.Network = None,
    coverage: options.Coverage = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files of other origin.")] = False,
    allow_stale: options.AllowStale = False,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    separator: options.Separator = None,
    header_line: options.HeaderLine = None,
    decimal: options.Decimal = None,
    date_order: options.DateOrder = None,
    missing: options.Missing = None,
) -> None:
    """Check the rows of FILE for drift and a worse error. Exit with status 3 on either."""
    from glassnet.config.location import find_project
    from glassnet.report.monitor.files import PAGE_FILE, check_directory, write_report
    from glassnet.studies.monitor.result import monitor_file
    from glassnet.studies.predict.study import load_trained_study
    from glassnet.utils.progress import show_progress

    show_progress()
    settings = options.build_read_settings(context)
    trained = load_trained_study(find_project(), study, network, allow_stale)
    check_directory(output, force)
    result = monitor_file(trained, file, settings, coverage)
    findings = write_report(result, trained, file.name, output)
    print(*result.notes, *findings, f"Wrote {output / PAGE_FILE} and metrics.json.", sep="\n")
    if result.has_alarm:
        raise typer.Exit(ALARM_EXIT_STATUS)
