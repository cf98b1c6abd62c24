"""The commands that work on a project as a whole."""

from pathlib import Path
from typing import Annotated

import typer

from glassnet.config.location import find_project


def init_project(
    directory: Annotated[Path, typer.Argument(help="Created if it does not exist.")],
    examples: Annotated[
        bool, typer.Option("--examples", help="Include the four example studies.")
    ] = False,
) -> None:
    """Start a project: a committed git and DVC repository."""
    from glassnet.project.create import create_project
    from glassnet.project.template import WORKFLOW
    from glassnet.project.tools import find_git_prefix

    create_project(directory, examples)
    if prefix := find_git_prefix(directory):
        print(
            f"The project is committed to the enclosing git repository, as {prefix}\n"
            f"For GitHub to run {WORKFLOW}, copy it to that path at the repository's top level."
        )
    if not str(directory.resolve()).isascii():
        print(
            "DVC cannot queue experiments while its cache lies in a path with letters outside "
            "ASCII.\nIf you want to, first run `dvc cache dir --local ASCII_PATH` in the project."
        )
    print(f"Started a project in {directory}. In that directory, run:")
    if not examples:
        print("  glassnet add YOUR_TABLE --target COLUMN")
    print("  glassnet run")


def run_pipeline(
    study: Annotated[str | None, typer.Argument(help="Only this study.")] = None,
    force: Annotated[bool, typer.Option("--force", "-f", help="Rerun current stages too.")] = False,
) -> None:
    """Bring the reports up to date.

    This is `dvc repro` in glassnet's own environment, activated or not.
    """
    from glassnet.project.run import run_project

    page = run_project(find_project(), study, force)
    print(f"\nOpen {page}")


def check_results(
    tolerance: Annotated[
        float | None,
        typer.Option(min=0, help="For every metric, such as 0.01. By default the trainer's."),
    ] = None,
) -> None:
    """Rerun everything and compare with the last commit.

    Fails if the committed results are stale, or if a metric comes out differently by more than
    rounding on another processor explains.
    """
    from glassnet.project.check import check_project

    metric_count = check_project(find_project(), tolerance)
    print(
        f"\nThe commit is current: all {metric_count} metrics came out the same, within tolerance."
    )


def upgrade_files() -> None:
    """Bring the project up to the installed glassnet."""
    from glassnet.project.upgrade import upgrade_project

    changes = upgrade_project(find_project())
    for line in changes:
        print(line)
    print("Run `glassnet run` to rebuild the results." if changes else "The project is up to date.")


def show_experiments(
    study: Annotated[str | None, typer.Argument(help="Only this study.")] = None,
) -> None:
    """Compare the last commit's experiments, showing no stale metric."""
    from glassnet.project.experiments import compare_experiments

    print(compare_experiments(find_project(), study))
