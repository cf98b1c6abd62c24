"""The agreement of feature importances, across an ensemble's members and across methods."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassnet.utils.arrays import FloatArray

# Computed from predictions, and the reference for the weight-based methods.
SHAPLEY, PERMUTATION = "Shapley", "permutation"
GARSON, GARSON_WEIGHTED, OLDEN, GRADIENT = "Garson", "weighted Garson", "Olden", "gradient"
WEIGHT_METHODS = (GARSON, GARSON_WEIGHTED, OLDEN)
TOP_K = 3


@dataclass(frozen=True)
class Importance:
    values: FloatArray  # per player; NaN where the method does not apply
    members: FloatArray  # [members][players]

    @classmethod
    def from_models(cls, model_values: FloatArray) -> Importance:
        """Build from [models][players]: the ensemble, then each member if it has several."""
        return cls(model_values[0], model_values[1:] if len(model_values) > 1 else model_values)

    @property
    def std(self) -> FloatArray:
        """The standard deviation across members; NaN for one member."""
        if len(self.members) < 2:
            return np.full(len(self.values), np.nan)
        std: FloatArray = self.members.std(axis=0, ddof=1)
        return std

    @property
    def top_feature_agreement_count(self) -> int:
        return int((self.members.argmax(axis=1) == self.values.argmax()).sum())


@dataclass(frozen=True)
class Disagreement:
    method: str
    player: int
    rank: int
    shapley_rank: int
    permutation_rank: int


def compute_ranks(importances: Mapping[str, Importance]) -> pd.DataFrame:
    """Return [players][methods]. Rank 1 is the most important; ties get the lower rank."""
    values = pd.DataFrame({method: importance.values for method, importance in importances.items()})
    return values.rank(ascending=False, method="min").astype("Int64")


def compute_agreement(importances: Mapping[str, Importance]) -> pd.DataFrame:
    """Return Spearman's correlation of each pair of methods, over the players that both rank."""
    values = pd.DataFrame({method: importance.values for method, importance in importances.items()})
    return values.corr("spearman")


def find_disagreements(ranks: pd.DataFrame) -> list[Disagreement]:
    """For each weight-based method, find the top player whose rank is farthest outside its
    Shapley and permutation ranks: by at least two, or not first where both rank it first."""
    shapley, permutation = (ranks[method].to_numpy(int) for method in (SHAPLEY, PERMUTATION))
    best, worst = np.minimum(shapley, permutation), np.maximum(shapley, permutation)
    top_k, disagreements = max(TOP_K, len(ranks) // 20), []
    for method in WEIGHT_METHODS:
        method_ranks = ranks[method].to_numpy(int)
        distances = np.maximum(best - method_ranks, method_ranks - worst) * (
            np.minimum(method_ranks, worst) <= top_k
        )
        distances *= (distances >= max(2, len(ranks) // 20)) | (worst == 1)
        if distances[player := int(distances.argmax())] > 0:
            disagreements.append(
                Disagreement(
                    method, player, method_ranks[player], shapley[player], permutation[player]
                )
            )
    return disagreements
