"""Figures of dimension reduction."""

from glassnet.report.plots.reduce.components import explained_variance, loadings
from glassnet.report.plots.reduce.images import component_images, reconstructions
from glassnet.report.plots.reduce.sizes import code_map, reduction_scores

__all__ = [
    "code_map",
    "component_images",
    "explained_variance",
    "loadings",
    "reconstructions",
    "reduction_scores",
]
