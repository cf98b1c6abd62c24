"""The agreement between the methods, and between the ensemble's members."""

import pandas as pd

from glassnet.explain.agreement import PERMUTATION, SHAPLEY, Disagreement
from glassnet.models.additive.model import AdditiveModel
from glassnet.report.sections.explain.wording import get_player_labels
from glassnet.report.sections.section import Section
from glassnet.studies.explain.explanation import Explanation
from glassnet.utils.formatting import join_names

MIN_PLAYERS_FOR_CORRELATION, MIN_CORRELATION = 3, 0.5


def describe_agreement(section: Section, explanation: Explanation) -> None:
    importances, names = explanation.importances, get_player_labels(section, explanation.context)
    section.add_heading("How far to trust this")
    model = explanation.context.model
    # Linear and additive fits have no random start, and cannot have several members.
    if explanation.member_count == 1 and model.hidden and not isinstance(model, AdditiveModel):
        section.add_text(
            "This network has one member, so nothing here shows whether its explanation would "
            "survive retraining. Give it several members to see that."
        )
    ranking = explanation.ranking
    ranks, order, correlations = ranking.ranks, ranking.order, ranking.correlations
    if len(names) > 1:
        correlation = correlations.loc[SHAPLEY, PERMUTATION]
        section.add_text(_format_disagreements(ranking.disagreements, names, correlation))
    table = ranks.loc[order]
    if explanation.member_count > 1:
        member_ranks = ranking.member_ranks
        rank_ranges = zip(member_ranks.min(axis=1), member_ranks.max(axis=1), strict=True)
        spans = [f"{low} to {high}" if low < high else f"always {low}" for low, high in rank_ranges]
        table.insert(1, "Shapley, by member", [spans[player] for player in order])
    table.insert(0, "input", [names[player] for player in order])
    section.add_table(
        "ranks",
        table,
        "Each method's ranking of the inputs; 1 matters most. Gradients rank only numbers.",
        shown=12,
        folded=explanation.context.is_image,
    )
    if len(names) >= MIN_PLAYERS_FOR_CORRELATION:
        # Rounded here, because a table's significant digits are chosen per column.
        section.add_table(
            "agreement",
            correlations.round(2).reset_index(names="method"),
            "How well each two rankings agree (Spearman's correlation): 1 is the same order, and "
            "0 no relation.",
            folded=True,
        )
    values = pd.DataFrame({"input": names})
    for method, importance in importances.items():
        values[method], values[f"{method} spread"] = importance.values, importance.std
    section.add_table(
        "importances",
        values.loc[order],
        "Every method's importances, each with its standard deviation across the members.",
        0,
    )


def _format_disagreements(
    disagreements: list[Disagreement], names: list[str], correlation: float
) -> str:
    """`correlation` is the rank correlation of Shapley and permutation importance."""
    sentences = []
    for player in dict.fromkeys(item.player for item in disagreements):
        matches = [item for item in disagreements if item.player == player]
        sentences.append(
            f"{names[player]} is number {matches[0].shapley_rank} by Shapley and "
            f"{matches[0].permutation_rank} by permutation, but "
            f"{join_names([f'{item.rank} by {item.method}' for item in matches])}."
        )
    summary = "Garson and Olden put the leading inputs about where Shapley or permutation does."
    if sentences:
        summary = f"The weights tell another story than the predictions. {' '.join(sentences)}"
    if correlation < MIN_CORRELATION:
        return (
            f"{summary} Shapley and permutation themselves agree poorly (a rank correlation of "
            f"{correlation:.2f}), as happens when inputs stand in for each other or rows are few. "
            "Do not rely on the rank of any single input."
        )
    advice = (
        " Believe Shapley and permutation. They measure what the network does, while weights can "
        "be large and yet cancel, or feed a unit that hardly changes."
    )
    return summary + advice * bool(sentences)
