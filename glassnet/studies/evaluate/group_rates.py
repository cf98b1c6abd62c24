"""For two classes: each slice's error and selection rates, and the gaps that are significant."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from glassnet.preprocessing.dataset import Dataset
from glassnet.studies.evaluate.holdout import HoldoutPredictions
from glassnet.studies.evaluate.slices import assign_slices
from glassnet.utils.arrays import BoolArray, FloatArray, IntArray

SIGNIFICANCE_LEVEL = 0.05


@dataclass(frozen=True)
class RateGap:
    rate_name: str
    high_group: str
    high_rate: float
    low_group: str
    low_rate: float


@dataclass(frozen=True)
class GroupRates:
    column: str
    # `part` and `rows`, then for each rate its name, "<name> lower" and "<name> upper".
    table: pd.DataFrame
    gaps: list[RateGap]  # for each rate, its widest significant gap, if any


def compute_rates_by_column(
    dataset: Dataset, holdout: HoldoutPredictions, columns: list[str]
) -> list[GroupRates]:
    """`holdout` is one repeat. The result is empty unless the target has two classes."""
    positive, indices = dataset.target.positive, holdout.row_indices
    if positive is None:
        return []
    cluster_ids = dataset.split_keys[indices] if dataset.splitter.kind == "group" else None
    is_positive, is_selected = holdout.y_true == positive, holdout.y_pred == positive
    frame, weights = (
        dataset.frame[list(dict.fromkeys(columns))].iloc[indices],
        holdout.sample_weight,
    )
    return [
        compute_group_rates(column, is_positive, is_selected, weights, cluster_ids)
        for _, column in frame.items()
    ]


def compute_group_rates(
    column: pd.Series,
    is_positive: BoolArray,
    is_selected: BoolArray,
    weights: FloatArray | None = None,
    cluster_ids: IntArray | None = None,
) -> GroupRates:
    """`is_positive` is the actual class and `is_selected` the predicted one. Rows that share one
    of `cluster_ids` count as one observation."""
    slice_ids, all_names = assign_slices(column)
    codes, slice_ids = np.unique(slice_ids, return_inverse=True)
    names = [all_names[code] for code in codes]
    weights = np.ones(len(column)) if weights is None else weights
    cluster_ids = np.arange(len(column)) if cluster_ids is None else cluster_ids
    events_and_weights = {
        "false positive rate": (is_selected, weights * ~is_positive),
        "false negative rate": (~is_selected, weights * is_positive),
        "selection rate": (is_selected, weights),
    }
    table, gaps = pd.DataFrame({"part": names, "rows": np.bincount(slice_ids)}), []
    for rate_name, (is_event, row_weights) in events_and_weights.items():
        rates, sizes = _estimate_rates(is_event, row_weights, slice_ids, cluster_ids)
        lower, upper = _compute_wilson_interval(rates, sizes, SIGNIFICANCE_LEVEL)
        table[rate_name] = rates
        table[f"{rate_name} lower"], table[f"{rate_name} upper"] = lower, upper
        if pair := _find_widest_gap(rates, sizes, SIGNIFICANCE_LEVEL / len(events_and_weights)):
            high, low = pair
            gaps.append(RateGap(rate_name, names[high], rates[high], names[low], rates[low]))
    return GroupRates(str(column.name), table, gaps)


def _estimate_rates(
    is_event: BoolArray, weights: FloatArray, slice_ids: IntArray, cluster_ids: IntArray
) -> tuple[FloatArray, FloatArray]:
    """Return each slice's weighted rate and Kish's effective sample size; NaN without weight."""
    totals = np.bincount(slice_ids, weights)
    totals = np.where(totals > 0, totals, np.nan)
    cluster_weights = pd.Series(weights).groupby([slice_ids, cluster_ids]).sum()
    squares = (cluster_weights**2).groupby(level=0).sum().to_numpy()
    return np.bincount(slice_ids, weights * is_event) / totals, totals**2 / squares


def _compute_wilson_interval(
    rates: FloatArray, sizes: FloatArray, level: float
) -> tuple[FloatArray, FloatArray]:
    z = -ndtri(level / 2)
    centres = (sizes * rates + z**2 / 2) / (sizes + z**2)
    half_widths = z * np.sqrt(sizes * rates * (1 - rates) + z**2 / 4) / (sizes + z**2)
    return (centres - half_widths).clip(0, rates), (centres + half_widths).clip(rates, 1)


def _find_widest_gap(rates: FloatArray, sizes: FloatArray, level: float) -> tuple[int, int] | None:
    """Return the indices of the higher and the lower rate, if their Bonferroni-adjusted intervals
    are disjoint. Tests of the difference itself give false alarms on slices of a few rows."""
    count = int(np.isfinite(rates).sum())
    if count < 2:
        return None
    lower, upper = _compute_wilson_interval(rates, sizes, level / count)
    differences = np.where(lower[:, None] > upper, rates[:, None] - rates, 0)
    high, low = divmod(int(differences.argmax()), len(rates))
    return (high, low) if differences[high, low] > 0 else None
