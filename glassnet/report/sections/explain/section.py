"""Why the network predicts what it does, and how far to trust the answer."""

import pandas as pd

from glassnet.config.explain import ExplainSettings
from glassnet.explain.agreement import SHAPLEY
from glassnet.report.sections.explain.agreement import describe_agreement
from glassnet.report.sections.explain.approaches import describe_approaches
from glassnet.report.sections.explain.effects import describe_effects, describe_interactions
from glassnet.report.sections.explain.profiles import describe_gradients, describe_profiles
from glassnet.report.sections.explain.rows import describe_rows
from glassnet.report.sections.explain.shapley import describe_shapley, warn_of_few_neighbours
from glassnet.report.sections.explain.weights import describe_weights
from glassnet.report.sections.explain.wording import format_outcome, get_player_labels
from glassnet.report.sections.section import Section
from glassnet.studies.explain.explanation import Explanation
from glassnet.utils.formatting import format_count, format_rounded, join_names

MAX_PLOTTED, TOP_K, MIN_RELATIVE_IMPORTANCE = 20, 3, 0.1


def describe_explanation(
    section: Section, network: str, explanation: Explanation, settings: ExplainSettings
) -> None:
    _summarize_top_features(section, network, explanation)
    describe_shapley(section, network, explanation, settings)
    if explanation.effects:
        describe_effects(section, explanation.context, explanation.effects)
    describe_rows(section, explanation)
    describe_approaches(section, explanation)
    describe_profiles(section, explanation, settings.profiles)
    describe_gradients(section, explanation)
    if explanation.effects:
        describe_interactions(section, explanation.context, explanation.effects)
    describe_weights(section, explanation)
    describe_agreement(section, explanation)
    warn_of_few_neighbours(section, explanation)


def _summarize_top_features(section: Section, network: str, explanation: Explanation) -> None:
    context, importance = explanation.context, explanation.importances[SHAPLEY]
    names, values = get_player_labels(section, context), importance.values
    order = explanation.ranking.order
    table = pd.DataFrame({"input": names, "importance": values}).iloc[order[:MAX_PLOTTED]]
    section.plots["importance"] = table
    section.metrics = {"top_share": explanation.ranking.top_fraction}
    section.facts = {
        "network": network,
        "drivers": [context.player_names[player] for player in order[:TOP_K]],
    }
    row_count = len(explanation.approach_results[0].indices)
    explained = f"{format_count(row_count, 'row')} of {network} explained"
    if not values.any():
        section.result = f"{explained}; no input matters"
        section.findings.append(f'No input moves the predictions of the network "{network}".')
        return
    first, *others = [
        names[player]
        for player in order[:TOP_K]
        if values[player] >= MIN_RELATIVE_IMPORTANCE * values.max()
    ]
    section.result = f"{explained}; {first} matters most"
    if context.is_image:
        pixel_count = explanation.ranking.half_importance_count
        section.findings.append(
            f'Half of what moves the predictions of the network "{network}" comes from '
            f"{pixel_count:,} of "
            f"the {len(values):,} pixels."
        )
        return
    effect = (
        f"{format_rounded(100 * float(values.max()))} percentage points"
        if context.model.target.classes
        else format_rounded(float(values.max()))
    )
    sentence = (
        f'The network "{network}" relies most on {first}, which moves '
        f"{format_outcome(section, context)} by "
        f"{effect} on average{f', and then on {join_names(others)}' if others else ''}."
    )
    member_count, agreeing_count = len(importance.members), importance.top_feature_agreement_count
    if member_count > 1 and len(names) > 1:
        prefix = "Only " * (2 * agreeing_count <= member_count)
        subject = f"{prefix}{agreeing_count} of its {member_count}"
        if agreeing_count == member_count:
            subject = "Both" if member_count == 2 else f"All {member_count}"
        sentence += f" {subject} separately trained members put {first} first."
    section.findings.append(sentence)
