"""Every figure of every stage, as a function from a table to a matplotlib Figure.

Each docstring lists the required columns. `load_study(name).table(...)` returns the table of a
report's figure, and `.figure(...)` draws it with the stored options.
"""

from collections.abc import Mapping, Sequence
from typing import Protocol

from matplotlib.figure import Figure

from glassnet.models.mlp.network import Network
from glassnet.models.model import Model
from glassnet.report.plots.additive.categories import category_effects
from glassnet.report.plots.additive.pairs import pair_maps
from glassnet.report.plots.additive.shapes import shape_functions
from glassnet.report.plots.additive.terms import draw_terms
from glassnet.report.plots.bayes import (
    bayes_accuracies,
    class_densities,
    class_pictures,
    evidence_bars,
    evidence_pictures,
)
from glassnet.report.plots.drawing import save_figure
from glassnet.report.plots.evaluate import (
    activation_curves,
    actual_against_predicted,
    class_curves,
    confusion_matrix,
    decile_totals,
    error_by_column,
    leaderboard,
    learning_curves,
    lorenz_curve,
    network_diagram,
    rates_by_column,
    residuals,
    unit_pictures,
)
from glassnet.report.plots.explain import (
    beeswarm,
    category_bars,
    cycle_curves,
    dependence_scatter,
    importance_bars,
    importance_maps,
    pair_curves,
    profile_curves,
    shapley_maps,
    signed_bars,
    waterfall,
)
from glassnet.report.plots.reduce import (
    code_map,
    component_images,
    explained_variance,
    loadings,
    reconstructions,
    reduction_scores,
)
from glassnet.studies.evaluate.network_graph import build_model_graph, build_network_graph
from glassnet.utils.errors import GlassnetError

__all__ = [
    "activation_curves",
    "actual_against_predicted",
    "bayes_accuracies",
    "beeswarm",
    "category_bars",
    "category_effects",
    "class_curves",
    "class_densities",
    "class_pictures",
    "code_map",
    "component_images",
    "confusion_matrix",
    "cycle_curves",
    "decile_totals",
    "dependence_scatter",
    "draw_network",
    "draw_terms",
    "error_by_column",
    "evidence_bars",
    "evidence_pictures",
    "explained_variance",
    "importance_bars",
    "importance_maps",
    "leaderboard",
    "learning_curves",
    "loadings",
    "lorenz_curve",
    "network_diagram",
    "pair_curves",
    "pair_maps",
    "profile_curves",
    "rates_by_column",
    "reconstructions",
    "reduction_scores",
    "residuals",
    "save_figure",
    "shape_functions",
    "shapley_maps",
    "signed_bars",
    "unit_pictures",
    "waterfall",
]


class FittedNetworkEstimator(Protocol):
    """A fitted NetworkRegressor or NetworkClassifier."""

    @property
    def model_(self) -> Model: ...


def draw_network(
    model: FittedNetworkEstimator | Model | Network,
    title: str = "Network",
    member: int = 0,
    labels: Mapping[str, str] | None = None,
    inputs: Sequence[str] | None = None,
) -> Figure:
    """Draw a network's diagram with its weights.

    Parameters
    ----------
    model : NetworkRegressor, NetworkClassifier, Model or Network
        An estimator must be fitted.
    title : str
        The figure's title.
    member : int
        The zero-based index of the ensemble member to draw.
    labels : mapping of str to str, optional
        Display names by column.
    inputs : sequence of str, optional
        The input names of a `Network`, which stores none.

    Returns
    -------
    Figure
    """
    model, display_names = getattr(model, "model_", model), labels or {}
    if isinstance(model, Model):
        if member not in range(len(model.members)):
            raise GlassnetError(
                f"member is {member}, but it should be from 0 to {len(model.members) - 1}."
            )
        graph = build_model_graph(model, member, lambda column: display_names.get(column, column))
    elif isinstance(model, Network):
        count, output_count = model.sizes[0], model.sizes[-1]
        names = (
            _build_numbered_names("x", count)
            if inputs is None
            else [display_names.get(n, n) for n in inputs]
        )
        if len(names) != count:
            raise GlassnetError(f"inputs holds {len(names)} names, but the network has {count}.")
        graph = build_network_graph(model, names, _build_numbered_names("y", output_count))
    else:
        raise GlassnetError(
            f"Cannot draw a {type(model).__name__}. Pass a Network, a study's model, or a "
            "NetworkRegressor or NetworkClassifier that has been fitted."
        )
    return network_diagram(graph.edges, title, graph.omitted_counts)


def _build_numbered_names(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)] if count > 1 else [prefix]
