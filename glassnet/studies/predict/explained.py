"""Shapley values and reasons for new rows, against a sample of the study's training rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassnet.explain.scales import Scale
from glassnet.explain.shapley.api import shapley
from glassnet.explain.shapley.closed_form import is_sum_of_terms
from glassnet.preprocessing.dataset import Dataset
from glassnet.preprocessing.target import Target
from glassnet.studies.explain.sampling import sample_background_rows
from glassnet.studies.predict.study import TrainedStudy
from glassnet.utils.arrays import FloatArray
from glassnet.utils.errors import GlassnetError
from glassnet.utils.progress import track_progress
from glassnet.utils.seeds import derive_seed

BACKGROUND_ROWS = 100
BLOCK_ROWS, CLOSED_FORM_BLOCK_ROWS = 200, 100_000


@dataclass(frozen=True)
class RowExplanations:
    """`baselines` plus the sum of `values` [rows][columns] is each row's prediction."""

    columns: list[str]
    values: FloatArray
    baselines: FloatArray
    class_names: list[str]  # each row's explained class; empty for a number
    method: str  # a sentence for the user

    def build_shapley_table(self) -> pd.DataFrame:
        table = pd.DataFrame(self.values, columns=[f"shapley_{name}" for name in self.columns])
        table.insert(0, "baseline", self.baselines)
        return table

    def build_reason_table(self, frame: pd.DataFrame, count: int, decimal: str) -> pd.DataFrame:
        """Return each row's `count` columns of largest absolute value, the largest first."""
        order = np.argsort(-np.abs(self.values), axis=1, kind="stable")[:, :count]
        cells = np.empty(order.shape, dtype=object)
        for index, name in enumerate(self.columns):
            row_indices, ranks = np.nonzero(order == index)
            texts = frame[name].iloc[row_indices].astype("str")
            if frame[name].dtype.kind == "f":
                texts = texts.str.removesuffix(".0").str.replace(".", decimal)
            cells[row_indices, ranks] = texts.fillna("").to_numpy(object)
        names, contributions = (
            np.array(self.columns, dtype=object)[order],
            np.take_along_axis(self.values, order, axis=1),
        )
        fields = {"": names, "_value": cells, "_contribution": contributions}
        return pd.DataFrame(
            {
                f"reason_{rank + 1}{suffix}": array[:, rank]
                for rank in range(order.shape[1])
                for suffix, array in fields.items()
            }
        )


def explain_rows(
    study: TrainedStudy, frame: pd.DataFrame, scale: Scale, exposure: FloatArray | None
) -> RowExplanations:
    model, names, data = study.model, study.columns, Dataset.load(study.paths.prepared)
    if not set(names) <= set(data.frame.columns):
        raise GlassnetError("The table has changed since the model was fitted. Run `glassnet run`.")
    seed, target = derive_seed(data.schema.seed, "predict"), model.target
    background = data.frame[names].iloc[sample_background_rows(data, BACKGROUND_ROWS, seed)]
    may_be_clipped = scale == "response" and target.is_non_negative
    is_closed_form = is_sum_of_terms(model, scale) and not may_be_clipped
    block_rows = CLOSED_FORM_BLOCK_ROWS if is_closed_form else BLOCK_ROWS
    # Of two classes, the positive one; of more, each row's predicted class.
    outputs = np.full(len(frame), target.positive or 0)
    if target.classes and target.positive is None:
        outputs = model.calibration.predict_labels(model.predict(frame))
    values, baselines = np.empty((len(frame), len(names))), np.empty(len(frame))
    errors, starts = np.empty(len(frame)), range(0, len(frame), block_rows)
    for start in track_progress(starts, "Shapley values", len(starts)):
        block = slice(start, start + block_rows)
        result = shapley(model, background, frame[names].iloc[block], scale=scale, seed=seed)
        selection = np.arange(len(result.values)), slice(None), outputs[block]
        values[block] = np.atleast_3d(result.values)[selection]
        errors[block] = np.atleast_3d(result.errors)[selection].max(axis=1)
        baselines[block] = np.atleast_1d(result.baseline)[outputs[block]]
    if exposure is not None and scale == "link" and target.has_log_link:
        with np.errstate(divide="ignore"):  # an exposure of 0 predicts exp(-inf)
            baselines += np.log(exposure)
    elif exposure is not None:
        values, baselines = values * exposure[:, None], baselines * exposure
        errors *= exposure

    method = f"sampled, with standard errors up to {errors.max():.2g}" if errors.any() else "exact"
    sentence = (
        f"The Shapley values are marginal, against {len(background)} training rows: {method}. "
        f"A positive one raises {_format_quantity(target, scale)}."
    )
    class_names = target.get_class_names(outputs) if target.classes else []
    return RowExplanations(names, values, baselines, class_names, sentence)


def _format_quantity(target: Target, scale: Scale) -> str:
    is_link = scale == "link"
    if not target.classes:
        return "the logarithm of " * (is_link and target.has_log_link) + "the prediction"
    if target.positive is None:
        return f"the {'centred log-' * is_link}probability of the predicted class"
    return f'the {"log-odds" if is_link else "probability"} of "{target.classes[target.positive]}"'
