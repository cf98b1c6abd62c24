"""The binned tables behind the page's figures."""

from itertools import pairwise

import numpy as np
import pandas as pd

from glassnet.data.columns import as_numbers
from glassnet.preprocessing.target import Target
from glassnet.studies.monitor.distributions import Levels
from glassnet.studies.monitor.performance import get_outcomes
from glassnet.studies.monitor.predictions import summarize_predictions
from glassnet.studies.monitor.samples import Sample
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.formatting import format_number

BIN_COUNT = 8
MIN_CALIBRATION_BIN_ROWS = 15


def tabulate_column(training: Sample, new: Sample, name: str, is_category: bool) -> pd.DataFrame:
    """Return `bin`, and its share of the `reference` and the `new` rows."""
    before, after = training.features[name], new.features[name]
    if not is_category:
        return tabulate_numbers(training, new, (as_numbers(before), as_numbers(after)))
    levels = Levels.from_columns(before, after)
    table = _tabulate_codes(
        training, new, (levels.reference_codes, levels.new_codes), [*levels.names, "(missing)"]
    )
    if len(table) <= BIN_COUNT + 1:
        return table
    shown = table.loc[(table["new"] - table["reference"]).abs().nlargest(BIN_COUNT).index]
    others = table.drop(shown.index)[["reference", "new"]].sum()
    return pd.concat([shown, pd.DataFrame([{"bin": "(others)", **others}])], ignore_index=True)


def tabulate_numbers(
    reference: Sample, new: Sample, values: tuple[FloatArray, FloatArray]
) -> pd.DataFrame:
    """Like `tabulate_column`, with bins between the rounded quantiles of both samples."""
    fractions = np.arange(1, BIN_COUNT) / BIN_COUNT
    present = [column[~np.isnan(column)] for column in values]
    grids = [np.quantile(v, np.linspace(0, 1, 201), method="lower") for v in present if len(v)]
    quantiles = np.quantile(np.concatenate(grids or [np.zeros(1)]), fractions, method="lower")
    # Two digits of the spread, so that years and prices both get readable edges.
    decimals = 1 - int(np.floor(np.log10(np.ptp(quantiles) or abs(quantiles[0]) or 1)))
    edges = np.unique(quantiles.round(decimals))
    texts = [format_number(edge, 10) for edge in edges]
    names = [f"≤ {texts[0]}", *(f"{a} to {b}" for a, b in pairwise(texts)), f"> {texts[-1]}"]
    before, after = (np.where(np.isnan(v), len(names), edges.searchsorted(v)) for v in values)
    return _tabulate_codes(reference, new, (before, after), [*names, "(missing)"])


def tabulate_calibration(target: Target, reference: Sample, new: Sample) -> pd.DataFrame:
    """Return the mean `predicted` and `actual` values in bins of equal size, for each `sample`."""
    rows = []
    for name, sample in (("reference", reference), ("new", new)):
        pairs = np.column_stack(
            [summarize_predictions(target, sample), get_outcomes(target, sample)]
        )
        count = int(np.clip(len(sample) // MIN_CALIBRATION_BIN_ROWS, 1, 10))
        for indices in np.array_split(np.argsort(pairs[:, 0], kind="stable"), count):
            values = np.log(pairs[indices]) if target.log else pairs[indices]
            means = np.average(values, axis=0, weights=sample.weights[indices])
            rows.append((name, *(np.exp(means) if target.log else means), len(indices)))
    return pd.DataFrame(rows, columns=["sample", "predicted", "actual", "rows"])


def _tabulate_codes(
    reference: Sample, new: Sample, codes: tuple[IntArray, IntArray], names: list[str]
) -> pd.DataFrame:
    before, after = (
        np.bincount(column, sample.weights, len(names)) / sample.weights.sum()
        for sample, column in zip((reference, new), codes, strict=True)
    )
    return pd.DataFrame({"bin": names, "reference": before, "new": after})[before + after > 0]
