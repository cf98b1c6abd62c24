"""The evaluation's figures."""

from glassnet.report.plots.evaluate.classes import class_curves, confusion_matrix
from glassnet.report.plots.evaluate.diagram import network_diagram
from glassnet.report.plots.evaluate.group_rates import rates_by_column
from glassnet.report.plots.evaluate.learning import (
    activation_curves,
    learning_curves,
    unit_pictures,
)
from glassnet.report.plots.evaluate.numbers import actual_against_predicted, residuals
from glassnet.report.plots.evaluate.ranking import error_by_column, leaderboard
from glassnet.report.plots.evaluate.totals import decile_totals, lorenz_curve

__all__ = [
    "activation_curves",
    "actual_against_predicted",
    "class_curves",
    "confusion_matrix",
    "decile_totals",
    "error_by_column",
    "leaderboard",
    "learning_curves",
    "lorenz_curve",
    "network_diagram",
    "rates_by_column",
    "residuals",
    "unit_pictures",
]
