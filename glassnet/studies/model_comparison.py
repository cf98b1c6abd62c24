"""Comparing naive Bayes with the best network, from the `facts` of their stages' sections."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

SPLIT_LABELS = {"cv": "cross-validated", "test": "test"}
METRIC_LABELS = {"accuracy": "accuracy", "log_loss": "log loss"}


@dataclass(frozen=True)
class BayesComparison:
    scores: pd.DataFrame  # one row per feature set, then one for the network
    bayes_accuracy: float  # cross-validated, as is the next
    network_accuracy: float
    is_bayes_better: bool


def compare_bayes_with_network(
    bayes_facts: dict[str, Any], network_facts: dict[str, Any]
) -> BayesComparison | None:
    """Return None unless both models predict the same classes."""
    if not bayes_facts.get("has_study_classes"):
        return None
    network_row = {"set": f'network "{network_facts["best"]}"', "inputs": ""} | {
        f"{split_label} {metric_label}": network_facts[split][metric]
        for metric, metric_label in METRIC_LABELS.items()
        for split, split_label in SPLIT_LABELS.items()
    }
    bayes, network = bayes_facts["cv"]["accuracy"], network_facts["cv"]["accuracy"]
    # A decision threshold other than 0.5 trades accuracy for recall of a rare class.
    is_comparable = network_facts["threshold"] == 0.5
    is_higher = round(100 * bayes, 1) > round(100 * network, 1)  # equal as reported is a tie
    scores = pd.DataFrame([*bayes_facts["sets"], network_row])
    return BayesComparison(scores, bayes, network, is_comparable and is_higher)
