"""The sentence on what an additive network costs in accuracy."""

from glassnet.studies.evaluate.additive_gap import AdditiveGap
from glassnet.studies.evaluate.leaderboard import Leaderboard


def describe_additive_gap(gap: AdditiveGap, leaderboard: Leaderboard, metric_label: str) -> str:
    reference = (
        "the best network" if gap.reference is leaderboard.best else "the best non-additive one"
    )
    if not gap.reference.is_eligible:
        reference += ", which ignores train.monotonic"
    verdict = "The difference is real." if gap.is_significant else "That could be chance."
    return (
        f'The additive network, "{gap.additive.name}", can be read in full. Against '
        f'"{gap.reference.name}" ({reference}), its {metric_label} is {_format_gap(gap.cv_gap)} '
        f"in {leaderboard.validation_label} and {_format_gap(gap.test_gap)} "
        f"{leaderboard.test_label}. {verdict}"
    )


def _format_gap(gap: float) -> str:
    size = f"{abs(gap):.1%}"
    return "the same" if size == "0.0%" else f"{size} {'higher' if gap > 0 else 'lower'}"
