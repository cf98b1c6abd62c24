"""How much accuracy the additive network gives up, or gains, against the other networks."""

from dataclasses import dataclass

from glassnet.models.additive.model import AdditiveModel
from glassnet.models.model import Model
from glassnet.studies.evaluate.leaderboard import Leaderboard, LeaderboardRow


@dataclass(frozen=True)
class AdditiveGap:
    """One of the two networks is the best one, so the leaderboard holds their paired test."""

    additive: LeaderboardRow
    reference: LeaderboardRow  # the best network or, if that is additive, the next that is not
    cv_gap: float  # the additive network's error over the reference's, minus 1
    test_gap: float
    is_significant: bool


def compute_additive_gap(leaderboard: Leaderboard, models: dict[str, Model]) -> AdditiveGap | None:
    """Return None unless there are networks of both kinds, and the reference's error is not 0."""
    best = leaderboard.best
    is_additive = {name: isinstance(model, AdditiveModel) for name, model in models.items()}
    competitors = [
        row
        for row in leaderboard.rows
        if not row.is_baseline and is_additive[row.name] != is_additive[best.name]
    ]
    if not competitors:
        return None
    competitor = competitors[0]
    additive, reference = (best, competitor) if is_additive[best.name] else (competitor, best)
    if not (reference.cv.error.value and reference.test.error.value):
        return None
    return AdditiveGap(
        additive,
        reference,
        cv_gap=additive.cv.error.value / reference.cv.error.value - 1,
        test_gap=additive.test.error.value / reference.test.error.value - 1,
        is_significant=competitor.significance != "unclear",
    )
