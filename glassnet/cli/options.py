"""The options of the commands that apply a trained study to a file."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from glassnet.config.reading import ReadSettings

Study = Annotated[str, typer.Argument(help="A study that has been run.")]
Network = Annotated[str | None, typer.Option(help="Use this network, not the best.")]
Coverage = Annotated[float | None, typer.Option(help="Of the intervals. By default the study's.")]
AllowStale = Annotated[
    bool, typer.Option("--allow-stale", help="Use a model whose settings or table changed.")
]
Sheet = Annotated[str | None, typer.Option(help="A sheet's name or number.")]
Encoding = Annotated[str | None, typer.Option(help="Such as cp1250.")]
Separator = Annotated[str | None, typer.Option(help="Such as ; or tab.")]
HeaderLine = Annotated[int | None, typer.Option(help="The line of column names.")]
Decimal = Annotated[str | None, typer.Option(help="The decimal separator: . or ,")]
DateOrder = Annotated[str | None, typer.Option(help="day_first, month_first or year_first.")]
Missing = Annotated[
    list[str] | None, typer.Option(help="A text that stands for no value. Can be repeated.")
]


def build_read_settings(context: typer.Context) -> ReadSettings:
    """Validate the command's options that say how to read a file."""
    from glassnet.config.params import validate
    from glassnet.config.reading import ReadSettings

    params = context.params
    options = {name: params[name] for name in ReadSettings.model_fields if name in params}
    options["missing"] = list(params["missing"] or [])
    return validate(ReadSettings, options, f"glassnet {context.info_name}")
