"""The explanation's figures."""

from glassnet.report.plots.additive.categories import category_effects
from glassnet.report.plots.additive.pairs import pair_maps
from glassnet.report.plots.additive.shapes import shape_functions
from glassnet.report.plots.explain.bars import category_bars, importance_bars, signed_bars
from glassnet.report.plots.explain.curves import (
    cycle_curves,
    dependence_scatter,
    pair_curves,
    profile_curves,
)
from glassnet.report.plots.explain.pixels import importance_maps, shapley_maps
from glassnet.report.plots.explain.rows import beeswarm, waterfall

__all__ = [
    "beeswarm",
    "category_bars",
    "category_effects",
    "cycle_curves",
    "dependence_scatter",
    "importance_bars",
    "importance_maps",
    "pair_curves",
    "pair_maps",
    "profile_curves",
    "shape_functions",
    "shapley_maps",
    "signed_bars",
    "waterfall",
]
