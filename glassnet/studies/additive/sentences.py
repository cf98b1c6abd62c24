"""One sentence per term, such as "rises up to about 2500, then flat"."""

from itertools import pairwise

import numpy as np

from glassnet.models.additive.inputs import AdditiveInput
from glassnet.models.additive.model import TermGrid
from glassnet.utils.arrays import FloatArray

NO_EFFECT = "no clear effect of its own"
TAIL_FRACTION = 0.01  # of the training weight at each end, which a sentence ignores
MIN_SIGNIFICANT_FRACTION = 0.02  # of the training weight, where the band must exclude 0
MIN_CHANGE_FRACTION = 0.15  # of a shape's range
MIN_FLAT_FRACTION = 0.15  # of an input's range; a shorter segment is only a turning point
MAX_SEGMENT_COUNT = 5


def describe_term(grid: TermGrid, classes: list[str] | None) -> str:
    """Of many `classes`, the most affected one is described."""
    output = int(grid.compute_output_importances().argmax())
    effects, weights = grid.effects[..., output], grid.weights
    is_significant = np.abs(effects) > grid.margins[..., output]
    if weights[is_significant].sum() <= MIN_SIGNIFICANT_FRACTION * weights.sum():
        return NO_EFFECT
    if len(grid.inputs) == 2 or grid.inputs[0].kind in ("category", "weekday"):
        sentence = _describe_extremes(grid, effects)
    else:
        knots, errors = grid.entries[0].to_numpy(float), grid.standard_errors[:, output]
        sentence = _describe_shape(grid.inputs[0], knots[:-1], effects, errors, weights)
        if weights[-1] and is_significant[-1]:
            sentence += f"; {'higher' if effects[-1] > 0 else 'lower'} if missing"
    return f"{classes[output]}: {sentence}" if classes and grid.effects.shape[-1] > 1 else sentence


def _describe_extremes(grid: TermGrid, effects: FloatArray) -> str:
    # The extreme cells of a pair often rest on one outlier, so a cell needs typical weight.
    min_weight = np.median(grid.weights[grid.weights > 0]) if effects.ndim == 2 else 0
    observed = np.where((grid.weights > 0) & (grid.weights >= min_weight), effects, np.nan)

    def format_cell(flat_index: np.intp) -> str:
        cell = zip(
            grid.inputs, grid.entries, np.unravel_index(flat_index, effects.shape), strict=True
        )
        texts = [each.format_entry(entries.iloc[i]) for each, entries, i in cell]
        return texts[0] if len(texts) == 1 else f"({texts[0]}; {texts[1]})"

    highest, lowest = format_cell(np.nanargmax(observed)), format_cell(np.nanargmin(observed))
    return f"highest for {highest}, lowest for {lowest}"


def _describe_shape(
    each: AdditiveInput,
    knots: FloatArray,
    effects: FloatArray,
    errors: FloatArray,
    weights: FloatArray,
) -> str:
    cumulative = np.cumsum(weights[: len(knots)])
    limits = cumulative[-1] * np.array([TAIL_FRACTION, 1 - TAIL_FRACTION])
    first, last = np.searchsorted(cumulative, limits)
    if first == last:  # nearly constant, so the rare values are all there is to describe
        first, last = 0, len(knots) - 1
    x, y, errors = (values[first : last + 1] for values in (knots, effects, errors))
    tolerance = max(MIN_CHANGE_FRACTION * float(np.ptp(y)), float(np.median(errors)))
    # Douglas–Peucker: split at the largest deviation from the polyline.
    corners = sorted({0, len(x) - 1})
    while len(corners) <= MAX_SEGMENT_COUNT:
        deviations = np.abs(y - np.interp(x, x[corners], y[corners]))
        if deviations.max() <= tolerance:
            break
        corners = sorted([*corners, int(deviations.argmax())])
    runs: list[tuple[str, int]] = []  # a direction, and the index of its end
    for start, end in pairwise(corners):
        change = y[end] - y[start]
        is_long = x[end] - x[start] >= MIN_FLAT_FRACTION * np.ptp(x)
        is_flat = abs(change) <= tolerance * (1 if is_long else 0.1)
        direction = "flat" if is_flat else "rises" if change > 0 else "falls"
        runs = [*(runs[:-1] if runs and runs[-1][0] == direction else runs), (direction, end)]
    if len(runs) < 2:
        return f"{runs[0][0] if runs else 'flat'} throughout"
    parts = [
        f"{direction} up to about {each.format_entry(_round_knot(each, x, end))}"
        for direction, end in runs[:-1]
    ]
    return ", ".join([*parts, f"then {runs[-1][0]}"])


def _round_knot(each: AdditiveInput, knots: FloatArray, index: int) -> float:
    """Round a number to between 1% and 10% of its column's interquartile range."""
    if each.kind != "number":
        return float(knots[index])
    lower, upper = np.quantile(knots, [0.25, 0.75])
    return round(float(knots[index]), 1 - int(np.floor(np.log10(upper - lower))))
