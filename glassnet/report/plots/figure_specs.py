"""Drawing a figure from its stored spec."""

from collections.abc import Callable

import pandas as pd
from matplotlib.figure import Figure

from glassnet.report.plots import bayes, evaluate, explain, reduce
from glassnet.report.sections.storage import FigureSpec
from glassnet.report.sections.storage import read_figure_specs as read_figure_specs
from glassnet.utils.errors import GlassnetError

FIGURE_PACKAGES = {"evaluate": evaluate, "explain": explain, "bayes": bayes, "reduce": reduce}


def get_figure_functions(stage: str) -> dict[str, Callable[..., Figure]]:
    """Return the functions that the stage's package lists in `__all__`, by name."""
    package = FIGURE_PACKAGES.get(stage)
    return {name: getattr(package, name) for name in package.__all__} if package else {}


def draw_from_spec(stage: str, spec: FigureSpec) -> Figure:
    """A spec can name only a public figure function, so a stored file runs no arbitrary code."""
    draw = get_figure_functions(stage).get(spec["draw"])
    if draw is None:
        raise GlassnetError(
            f'The {stage} stage has no figure function "{spec["draw"]}". '
            "Run `glassnet run` to rebuild its results with this version."
        )
    return draw(pd.DataFrame(spec["table"]), **spec["options"])
