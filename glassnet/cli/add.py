"""`glassnet add`: bring a table in as a study."""

from pathlib import Path
from typing import Annotated

import typer

from glassnet.config.location import find_project


def add_study(
    file: Annotated[Path, typer.Argument(help="CSV, TSV, Excel, ODS or Parquet.")],
    target: Annotated[
        list[str],
        typer.Option(metavar="COLUMN", help="What to predict. Repeat for one study each."),
    ],
    name: Annotated[str | None, typer.Option(help="The study's name; else the file's.")] = None,
    ids: Annotated[
        list[str] | None, typer.Option("--id", metavar="COLUMN", help="What identifies a row.")
    ] = None,
    drop: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="A column to leave out.")
    ] = None,
    weight: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Each row's sample weight.")
    ] = None,
    exposure: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="What the target is proportional to, such as years."),
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The workbook's sheet to read.")] = None,
    encoding: Annotated[
        str | None, typer.Option(help="A text file's encoding, such as cp1250.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set", "-S", metavar="KEY=VALUE", help="Any setting, as in prepare.log_target=true."
        ),
    ] = None,
    git: Annotated[
        bool, typer.Option("--git", help="Keep the table in git, not in DVC's cache.")
    ] = False,
) -> None:
    """Bring a table in, write its study, and say what was inferred."""
    from glassnet.project.add import add_table
    from glassnet.project.describe import describe_added_table
    from glassnet.project.study_template import parse_settings

    overrides = parse_settings(settings or [])
    data_options = {"id": ids, "drop": drop, "sheet": sheet, "encoding": encoding}
    data_options |= {"weight": weight, "exposure": exposure}
    overrides |= {f"data.{key}": value for key, value in data_options.items() if value}
    print(
        describe_added_table(add_table(find_project(), file, target, name, overrides, in_git=git))
    )
