"""The `glassnet` command. Commands import their modules lazily, so that --help is instant."""

import io
import sys
from collections.abc import Callable

import typer

from glassnet.cli.add import add_study
from glassnet.cli.export import export_network
from glassnet.cli.monitor import monitor_rows
from glassnet.cli.predict import predict_rows
from glassnet.cli.project import (
    check_results,
    init_project,
    run_pipeline,
    show_experiments,
    upgrade_files,
)
from glassnet.utils.errors import GlassnetError

app = typer.Typer(
    help="Small neural networks you can see through. Start with init, add and run.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
COMMANDS: dict[str, Callable[..., None]] = {
    "init": init_project,
    "add": add_study,
    "run": run_pipeline,
    "predict": predict_rows,
    "export": export_network,
    "monitor": monitor_rows,
    "experiments": show_experiments,
    "check": check_results,
    "upgrade": upgrade_files,
}
for name, command in COMMANDS.items():
    app.command(name)(command)


def _show_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        from glassnet.utils.fingerprint import compute_library_fingerprint

        print(f"glassnet {version('glassnet')}, fingerprint {compute_library_fingerprint()}")
        raise typer.Exit


@app.callback()
def _parse_global_options(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version and exit."
    ),
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A Windows pipe cannot encode every column name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="glassnet")
    except GlassnetError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}." if error.filename else str(error))
