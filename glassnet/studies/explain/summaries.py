"""Summary statistics of an explanation, which the report formats."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassnet.explain.agreement import (
    SHAPLEY,
    Disagreement,
    Importance,
    compute_agreement,
    compute_ranks,
    find_disagreements,
)
from glassnet.explain.weight_formulas import scale_as_gar_fun, scale_signed
from glassnet.utils.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class RankingSummary:
    order: IntArray  # players by decreasing Shapley importance
    top_fraction: float  # the first player's fraction of the total Shapley importance
    half_importance_count: int  # the number of top players that hold half of it
    ranks: pd.DataFrame  # [players][methods]
    member_ranks: pd.DataFrame  # by Shapley importance, [players][members]
    correlations: pd.DataFrame  # Spearman's, [methods][methods]
    disagreements: list[Disagreement]

    @classmethod
    def from_importances(cls, importances: Mapping[str, Importance]) -> RankingSummary:
        values, ranks = importances[SHAPLEY].values, compute_ranks(importances)
        order = np.argsort(-values, kind="stable")
        members = pd.DataFrame(importances[SHAPLEY].members.T)
        return cls(
            order=order,
            top_fraction=float(values.max() / (values.sum() or 1)),
            half_importance_count=int((values[order].cumsum() < values.sum() / 2).sum()) + 1,
            ranks=ranks,
            member_ranks=members.rank(ascending=False, method="min").astype(int),
            correlations=compute_agreement(importances),
            disagreements=find_disagreements(ranks),
        )


@dataclass(frozen=True)
class OldenSummary:
    """Per player, signed toward the context's profile class."""

    values: FloatArray
    has_sign: BoolArray
    scaled: FloatArray  # divided by the largest magnitude
    scaled_std: FloatArray  # across members
    gar_fun_scaled: FloatArray

    @classmethod
    def from_importance(cls, importance: Importance, has_sign: BoolArray) -> OldenSummary:
        values = importance.values
        scaled_std = importance.std / (np.abs(values).max() or 1)
        return cls(values, has_sign, scale_signed(values), scaled_std, scale_as_gar_fun(values))


@dataclass(frozen=True)
class MsevSummary:
    """Each Series is indexed by approach, from the lowest MSEv to the highest."""

    row_count: int
    means: pd.Series
    excess: pd.Series  # the mean paired difference from the best approach
    standard_errors: pd.Series  # of `excess`

    @classmethod
    def from_rows(cls, msev: Mapping[str, FloatArray]) -> MsevSummary:
        by_row = pd.DataFrame(msev)
        means = by_row.mean().sort_values(kind="stable")
        differences = by_row[means.index].sub(by_row[means.index[0]], axis=0)
        return cls(len(by_row), means, differences.mean(), differences.sem())

    @property
    def is_best_significant(self) -> bool:
        return bool(self.excess.iloc[1] > 2 * self.standard_errors.iloc[1])


@dataclass(frozen=True)
class GradientSummary:
    by_row: pd.DataFrame  # [the context's first rows][numeric and date columns]

    @property
    def percentiles(self) -> FloatArray:
        """The 10th, 50th and 90th, [3][columns]."""
        percentiles: FloatArray = np.quantile(self.by_row, [0.1, 0.5, 0.9], axis=0)
        return percentiles
