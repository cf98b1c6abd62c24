"""Detecting sentinel values: numbers such as -9999 that encode a missing value."""

import re
from collections.abc import Mapping

import numpy as np

from glassnet.utils.arrays import FloatArray
from glassnet.utils.formatting import format_count

MIN_DISTINCT_VALUES = 5
MAX_COLUMNS_NAMED = 8
SAMPLE_SIZE = 10_000
_NINES = re.compile(r"-?9+9[789]?(?:\.9+)?")


def describe_sentinels(columns: Mapping[str, FloatArray]) -> list[str]:
    """One warning per suspected sentinel. Values are kept, since an extreme can be genuine."""
    extremes = {
        name: (float(np.fmin.reduce(values)), float(np.fmax.reduce(values)))
        for name, values in columns.items()
    }
    sentinels = {
        value
        for name, (minimum, maximum) in extremes.items()
        for value in [minimum] * (minimum < 0) + [maximum] * (maximum > 0)
        if _is_sentinel(value, columns[name])
    }
    warnings = []
    for value in sorted(sentinels):
        locations = [
            f'"{name}" ({format_count(int((columns[name] == value).sum()), "cell")})'
            for name, bounds in extremes.items()
            if value in bounds
        ]
        if (omitted_count := len(locations) - MAX_COLUMNS_NAMED) > 0:
            locations[MAX_COLUMNS_NAMED:] = [f"and {format_count(omitted_count, 'more column')}"]
        warnings.append(
            f"{value:.15g} in {', '.join(locations)} looks like a missing-value code, but is read "
            "as a number. If it means no value, list it under data.missing."
        )
    return warnings


def _is_sentinel(extreme: float, values: FloatArray) -> bool:
    """Whether a column's negative minimum or positive maximum is an isolated, code-like value."""
    is_nines = bool(_NINES.fullmatch(f"{extreme:.15g}"))
    if not is_nines and not (extreme < 0 and extreme.is_integer()):
        return False
    # More values only narrow the gap and widen the range, so the first ones can rule it out.
    sample = _select_others(extreme, values[:SAMPLE_SIZE])
    if len(sample) and not _is_isolated(extreme, sample):
        return False
    if not is_nines and (values == extreme).sum() < 2:
        return False
    others = _select_others(extreme, values)
    is_varied = len(np.unique(others[:SAMPLE_SIZE])) >= MIN_DISTINCT_VALUES
    return is_varied and _is_isolated(extreme, others)


def _select_others(extreme: float, values: FloatArray) -> FloatArray:
    others: FloatArray = values[(values != extreme) & ~np.isnan(values)]
    return others


def _is_isolated(extreme: float, others: FloatArray) -> bool:
    minimum, maximum = float(others.min()), float(others.max())
    gap = max(minimum - extreme, extreme - maximum)
    # A skewed column's range exceeds any gap, so the only negative value is tested by its sign.
    is_only_negative = extreme <= -9 and minimum >= 0
    return gap > maximum - minimum or is_only_negative
