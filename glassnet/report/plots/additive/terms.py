"""Drawing a fitted additive model's terms in one call."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from glassnet.models.additive.model import AdditiveModel
from glassnet.report.plots.additive.categories import category_effects
from glassnet.report.plots.additive.pairs import pair_maps
from glassnet.report.plots.additive.shapes import shape_functions
from glassnet.studies.additive.panels import build_panel, format_effect_unit, get_figure_options
from glassnet.utils.errors import GlassnetError

FIGURE_FUNCTIONS: dict[str, Any] = {
    draw.__name__: draw for draw in (shape_functions, category_effects, pair_maps)
}


def draw_terms(
    model: Any, *names: str | Sequence[str], labels: Mapping[str, str] | None = None
) -> Figure:
    """Draw terms of an additive model: numbers as curves, categories as bars, pairs as heat maps.

    Parameters
    ----------
    model : AdditiveRegressor, AdditiveClassifier or a study's additive model
        An estimator must be fitted.
    *names : str or pair of str
        One or more terms of the same kind, as `get_term_table` takes them.
    labels : mapping of str to str, optional
        Display names by column.

    Returns
    -------
    Figure
    """
    fitted, display_names = getattr(model, "model_", model), labels or {}
    if not isinstance(fitted, AdditiveModel):
        raise GlassnetError(
            f"Cannot draw the terms of this {type(model).__name__}. Pass a fitted "
            "AdditiveRegressor or AdditiveClassifier, or a study's additive model."
        )

    def get_label(column: str) -> str:
        return display_names.get(column, column)

    indices = dict.fromkeys(map(fitted.find_term, names))
    panels = [build_panel(fitted, fitted.tabulate_term(index), get_label) for index in indices]
    if len({panel.kind for panel in panels}) != 1:
        raise GlassnetError(
            f"names is {list(names)}. Name one or more terms of one kind: numbers and dates, "
            "categories, or pairs."
        )
    kind, table = panels[0].kind, pd.concat([panel.table for panel in panels], ignore_index=True)
    options = get_figure_options(kind, fitted.target, format_effect_unit(fitted, get_label))
    figure: Figure = FIGURE_FUNCTIONS[kind](table, **options)
    return figure
