"""The columns that predicting adds to a user's rows."""

import numpy as np
import pandas as pd

from glassnet.data.row_weights import read_row_weights
from glassnet.models.model import Model
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.errors import GlassnetError


def read_exposure(model: Model, frame: pd.DataFrame, line_numbers: IntArray) -> FloatArray | None:
    """Return the rows' exposure, or None if the model has none."""
    if (name := model.target.exposure_column) is None:
        return None
    if name not in frame:
        raise GlassnetError(f'The rows need the exposure column "{name}". Add it.')
    return read_row_weights(frame[name], line_numbers, "data.exposure")


def build_prediction_table(
    model: Model, frame: pd.DataFrame, line_numbers: IntArray, coverage: float
) -> pd.DataFrame:
    """`predicted`, with `lower` and `upper` for a number or a probability for each class."""
    if not 0 < coverage < 1:
        raise GlassnetError(f"The coverage is {coverage:g}. Give a fraction such as 0.9.")
    classes, exposure = model.target.classes, read_exposure(model, frame, line_numbers)
    with np.errstate(over="ignore", invalid="ignore"):
        values = model.predict(frame, exposure)
        if not classes:
            values = np.column_stack(
                [values, *model.calibration.compute_interval(values, coverage)]
            )
    if not (is_finite := np.isfinite(values).all(axis=1)).all():
        raise GlassnetError(
            f"The prediction for line {line_numbers[~is_finite][0]} overflows. Look there for a "
            "value far outside the training range, and correct it."
        )
    if not classes:
        return pd.DataFrame(values, columns=["predicted", "lower", "upper"])
    probabilities = pd.DataFrame(values, columns=[f"probability_{name}" for name in classes])
    labels = pd.Categorical.from_codes(model.calibration.predict_labels(values), classes)
    return pd.concat([pd.DataFrame({"predicted": labels}), probabilities], axis=1)


def collect_notes(model: Model, coverage: float) -> list[str]:
    """Return sentences on columns whose meaning differs from the usual one."""
    target, calibration = model.target, model.calibration
    if target.classes and target.positive is not None and calibration.threshold != 0.5:
        return [
            f'"{target.classes[target.positive]}" is predicted from a probability of '
            f"{calibration.threshold:.3g} up. To change that, set train.decision_threshold."
        ]
    notes, residual_count = [], len(calibration.residuals)
    if target.log:
        notes.append(
            "Under prepare.log_target each prediction is a median, not a mean, so a sum of "
            "predictions tends to underestimate the total."
        )
    if not target.classes and coverage > residual_count / (residual_count + 1):
        notes.append(
            f"The intervals rest on {residual_count:,} rows, which can vouch for a coverage of "
            f"{100 * residual_count // (residual_count + 1)}% at most."
        )
    return notes
