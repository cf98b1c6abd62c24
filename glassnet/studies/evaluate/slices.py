"""Error and coverage within slices of the test rows."""

import numpy as np
import pandas as pd

from glassnet.data.columns import (
    count_categories,
    encode_categories,
    format_category,
    get_column_type,
)
from glassnet.studies.evaluate.holdout import HoldoutPredictions
from glassnet.utils.arrays import IntArray

MAX_CATEGORIES, MAX_DISTINCT_NUMBERS, QUANTILE_COUNT = 40, 12, 5


def compute_slice_scores(column: pd.Series, holdout: HoldoutPredictions) -> pd.DataFrame:
    """Return a row per category, or per quintile of a number or date. `column` is aligned with
    `holdout`."""
    loss = holdout.loss
    slice_ids, names = assign_slices(column)
    records = []
    for code in np.unique(slice_ids):
        subset = holdout.select_rows(np.flatnonzero(slice_ids == code))
        record = {"part": names[code], "rows": len(np.unique(subset.row_indices))}
        record[loss.metric_label] = subset.compute_error()
        if loss.is_classification:
            record |= {"accuracy": subset.compute_mean(subset.y_pred == subset.y_true)}
        else:
            bias = subset.compute_mean(subset.residuals)
            record |= {"mean error": bias, "coverage": subset.compute_mean(subset.is_covered)}
        records.append(record)
    table = pd.DataFrame(records)
    if get_column_type(column) == "category":
        table = table.sort_values(table.columns[2], ascending=False, kind="stable")
    return table.reset_index(drop=True)


def assign_slices(column: pd.Series) -> tuple[IntArray, list[str]]:
    """Return each row's slice index, and the slices' names."""
    is_missing = column.isna().to_numpy()
    if get_column_type(column) == "category":
        counts = count_categories(column)
        names = sorted(counts, key=lambda category: -counts[category])[:MAX_CATEGORIES]
        codes = encode_categories(column, names)
        codes[codes < 0] = len(names)
        names.append(f"({len(counts) - len(names):,} rarer levels)")
    else:
        observed = column[~is_missing]
        max_distinct = min(MAX_DISTINCT_NUMBERS, max(len(observed) // 3, QUANTILE_COUNT))
        method = "dense" if observed.nunique() <= max_distinct else "min"
        ranks = observed.rank(method=method).to_numpy(dtype=np.int64) - 1
        bin_ids = np.unique(
            ranks if method == "dense" else ranks * QUANTILE_COUNT // len(observed),
            return_inverse=True,
        )[1]
        names = [
            _format_range(values.min(), values.max()) for _, values in observed.groupby(bin_ids)
        ]
        codes = np.zeros(len(column), dtype=np.int64)
        codes[~is_missing] = bin_ids
    return np.where(is_missing, len(names), codes), [*names, "(missing)"]


def _format_range(low: object, high: object) -> str:
    return " to ".join(dict.fromkeys(map(_format_bound, (low, high))))


def _format_bound(value: object) -> str:
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, float):
        value = round(value) if abs(value) >= 1e4 else float(f"{value:.5g}")
    return format_category(value)
