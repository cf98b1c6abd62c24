"""Figures of naive Bayes."""

from glassnet.report.plots.bayes.bars import bayes_accuracies, evidence_bars
from glassnet.report.plots.bayes.curves import class_densities
from glassnet.report.plots.bayes.images import class_pictures, evidence_pictures

__all__ = [
    "bayes_accuracies",
    "class_densities",
    "class_pictures",
    "evidence_bars",
    "evidence_pictures",
]
