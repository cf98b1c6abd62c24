"""Garson and Olden."""

import pandas as pd

from glassnet.explain.agreement import GARSON, GARSON_WEIGHTED
from glassnet.models.additive.model import AdditiveModel
from glassnet.report.sections.explain.wording import format_outcome, get_player_labels
from glassnet.report.sections.section import Section
from glassnet.studies.explain.explanation import Explanation

DENSE_DESCRIPTION = (
    "Garson's and Olden's methods read the weights and never run the network. Garson's shares, "
    "as NeuralNetTools computes them, ignore the output weights: a hidden unit with no effect "
    "on the output counts in full. The weighted version keeps them. Olden's method multiplies "
    "the weights along every path and keeps the sign. Here a column's weight is the standard "
    "deviation of what it adds to a unit, so a category gains nothing from having many levels."
)
ADDITIVE_DESCRIPTION = (
    "In an additive network each input's main effect goes straight to the output, so these "
    "methods have an exact meaning. Olden's value is the standard deviation of that effect, "
    "signed by its trend, and Garson's is its share of their sum, with or without output weights. "
    "Both leave out the pairwise terms, whose weights belong to neither input."
)


def describe_weights(section: Section, explanation: Explanation) -> None:
    section.add_heading("Garson's importance, and Olden's signed version", folded=True)
    is_additive = isinstance(explanation.context.model, AdditiveModel)
    section.add_text(ADDITIVE_DESCRIPTION if is_additive else DENSE_DESCRIPTION)
    if not explanation.context.is_image:
        _add_figures(section, explanation)
    section.add_table(
        "weights_by_input",
        explanation.weights_by_feature.reset_index(names="input"),
        "The same methods on the raw weights of each encoded input, averaged over the members. "
        "For classes, Olden's sign points to the class that the profiles show.",
        0,
    )


def _add_figures(section: Section, explanation: Explanation) -> None:
    context, names = explanation.context, get_player_labels(section, explanation.context)
    whisker_note = " Whiskers are one standard deviation across the members."
    whisker_note *= explanation.member_count > 1
    table = pd.DataFrame({"input": names})
    for method in (GARSON, GARSON_WEIGHTED):
        importance = explanation.importances[method]
        table[method], table[f"{method} spread"] = importance.values, importance.std
    section.add_figure(
        "garson",
        "importance_bars",
        table.sort_values(GARSON, ascending=False, kind="stable"),
        "Each input's share of the weights; the shares add up to 1 and have no "
        f"sign.{whisker_note}",
        title="Garson's importance",
        methods={GARSON: "Output weights ignored", GARSON_WEIGHTED: "Output weights kept"},
        same_scale=True,
    )
    olden = explanation.olden
    table = pd.DataFrame(
        {
            "input": names,
            "Olden": olden.values,
            "signed": olden.scaled,
            "spread": olden.scaled_std,
            "has sign": olden.has_sign,
            "signed as in gar.fun": olden.gar_fun_scaled,
        }
    )
    grey_note = " Grey bars are categories or groups, which have a size but no direction."
    section.add_figure(
        "olden",
        "signed_bars",
        table,
        "Olden's values, with the largest scaled to 1 or −1. A blue input raises the prediction "
        f"as it grows or turns to yes, and an orange one lowers it."
        f"{grey_note * (not olden.has_sign.all())}{whisker_note}",
        outcome=format_outcome(section, context, context.profile_class),
    )
