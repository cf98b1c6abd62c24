"""How well predicted rates order the rows, and whether they add up to the actual totals."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassnet.model_selection.curves import downsample_curve
from glassnet.utils.arrays import FloatArray

BIN_COUNT = 10


@dataclass(frozen=True)
class Lift:
    deciles: pd.DataFrame  # decile, rows, actual, predicted; the last two are totals
    lorenz_curve: pd.DataFrame  # x: cumulative share of the weight; y: of the actual total
    gini: float


def compute_lift(y_true: FloatArray, predictions: FloatArray, weights: FloatArray) -> Lift | None:
    """`y_true` and `predictions` are per unit of weight. Returns None if the actual total is 0.

    Rows with equal predictions stay together, so that their order in the file has no effect.
    """
    if not y_true.any():
        return None
    values, ranks, row_counts = np.unique(predictions, return_inverse=True, return_counts=True)
    sizes, actual = np.bincount(ranks, weights), np.bincount(ranks, weights * y_true)
    x, y = (np.append(0, np.cumsum(each)) / each.sum() for each in (sizes, actual))
    decile_ids = np.minimum((x[:-1] + x[1:]) / 2 * BIN_COUNT, BIN_COUNT - 1).astype(int) + 1
    table = pd.DataFrame(
        {"decile": decile_ids, "rows": row_counts, "actual": actual, "predicted": values * sizes}
    )
    return Lift(
        deciles=table.groupby("decile").sum().reset_index(),
        lorenz_curve=pd.DataFrame(dict(zip("xy", downsample_curve(x, y), strict=True))),
        gini=float(1 - 2 * np.trapezoid(y, x)),
    )
