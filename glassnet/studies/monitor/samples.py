"""The three samples that are compared: training rows, out-of-sample rows and new rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from glassnet.config.reading import ColumnType
from glassnet.data.columns import MISSING, as_numbers, get_column_type
from glassnet.io.new_rows import NewRows, read_optional_columns
from glassnet.preprocessing.dataset import Dataset
from glassnet.preprocessing.target import Target
from glassnet.studies.predict.study import TrainedStudy
from glassnet.studies.train.result import SelectionResult
from glassnet.utils.arrays import BoolArray, FloatArray, IntArray, TargetArray
from glassnet.utils.errors import GlassnetError
from glassnet.utils.formatting import format_count


@dataclass(frozen=True)
class Sample:
    """Rows with positive weights. Under an exposure, `y` and `predictions` are per unit of it."""

    features: pd.DataFrame
    weights: FloatArray  # sample weight × exposure
    group_ids: IntArray | None = None  # rows of one group are dependent
    predictions: FloatArray | None = None
    y: TargetArray | None = None  # NaN or MISSING in a row without a target
    exposure: FloatArray | None = None

    def __len__(self) -> int:
        return len(self.weights)

    def select_rows(self, indices: IntArray) -> Sample:
        optional: tuple[Any, ...] = (self.group_ids, self.predictions, self.y, self.exposure)
        return Sample(
            self.features.iloc[indices],
            self.weights[indices],
            *(None if values is None else values[indices] for values in optional),
        )

    def drop_rows(self, is_dropped: BoolArray) -> Sample:
        return self.select_rows(np.flatnonzero(~is_dropped)) if is_dropped.any() else self

    def draw_rows(self, max_count: int, rng: np.random.Generator) -> Sample:
        """Return a random subset, in random order."""
        return self.select_rows(rng.permutation(len(self))[:max_count])


@dataclass(frozen=True)
class Samples:
    training: Sample
    held_out: Sample  # the test rows or, without any, the training rows as predicted out of fold
    has_test_rows: bool
    new: Sample
    notes: list[str]


def build_samples(study: TrainedStudy, dataset: Dataset, rows: NewRows) -> Samples:
    selection, model = SelectionResult.load(study.paths.networks), study.model
    _check_prepared_data(study, dataset, selection)
    frame, notes = _read_outcome_columns(dataset, rows)
    weight_name, exposure_name = dataset.schema.weight_column, dataset.target.exposure_column
    weight_names = [name for name in (weight_name, exposure_name) if name]
    notes += [
        f'The file has no column "{name}", so it weights neither the new nor the training rows.'
        for name in weight_names
        if name not in frame
    ]
    weight_names = [name for name in weight_names if name in frame]
    for name in weight_names:
        _check_cells(rows, name, ~(as_numbers(frame[name]) >= 0), "should be a number of 0 or more")

    def build_sample(
        table: pd.DataFrame, features: pd.DataFrame, group_ids: IntArray | None
    ) -> Sample:
        weights, y = np.ones(len(features)), None
        for name in weight_names:
            weights *= as_numbers(table[name])
        exposure = as_numbers(table[exposure_name]) if exposure_name else None
        if dataset.target.column in table:
            y = _read_target(dataset.target, table[dataset.target.column], exposure)
        return Sample(features, weights, group_ids, None, y, exposure)

    def attach_predictions(sample: Sample, predictions: FloatArray) -> Sample:
        return replace(sample, predictions=predictions).drop_rows(sample.weights == 0)

    group_ids = dataset.split_keys if dataset.splitter.kind == "group" else None
    prepared = build_sample(dataset.frame, dataset.frame[study.columns], group_ids)
    if has_test_rows := bool(dataset.is_test.any()):
        held_out = prepared.select_rows(dataset.test_indices)
        held_out = attach_predictions(held_out, model.predict(held_out.features))
    else:
        result = selection.get_cv_result(dataset)
        # Repeated folds predict a row several times; its first prediction is used.
        indices, first = np.unique(result.row_indices, return_index=True)
        held_out = attach_predictions(
            prepared.select_rows(indices), result.predictions[study.network][first]
        )

    new = build_sample(frame, rows.features, None)
    if not new.weights.any():
        raise rows.context.build_error("no row has a positive weight, so nothing can be compared.")
    notes += _check_target(study, rows, new)
    with np.errstate(over="ignore", invalid="ignore"):
        predictions = model.predict(rows.features)
        # Errors are squared, and so are their deviations.
        is_overflow = ~np.isfinite(predictions**4).reshape(len(new), -1).all(axis=1)
    _check_cells(rows, None, is_overflow, "overflows the prediction; look for an extreme value")
    training = prepared.drop_rows(dataset.is_test | (prepared.weights == 0))
    new = attach_predictions(new, predictions)
    return Samples(training, held_out, has_test_rows, new, rows.notes + notes)


def flag_missing_targets(y: TargetArray) -> BoolArray:
    return np.asarray(np.isnan(y) if y.dtype.kind == "f" else y == MISSING)


def _read_outcome_columns(dataset: Dataset, rows: NewRows) -> tuple[pd.DataFrame, list[str]]:
    """Return those of the target, weight and exposure columns that the file has."""
    target = dataset.target
    names = [target.column, dataset.schema.weight_column, target.exposure_column]
    kinds: dict[str, ColumnType] = {
        name: get_column_type(dataset.frame[name]) for name in names if name
    }
    is_text = kinds[target.column] == "category"
    frame, notes = read_optional_columns(
        rows, kinds, {target.column: target.classes} if is_text and target.classes else {}
    )
    also_inputs = {name: rows.features[name] for name in kinds if name in rows.features}
    return frame.assign(**also_inputs), notes


def _read_target(target: Target, column: pd.Series, exposure: FloatArray | None) -> TargetArray:
    y = target.read(column)
    if target.classes:
        return np.where(column.isna(), MISSING, y)
    return y if exposure is None else y / np.where(exposure > 0, exposure, np.nan)


def _check_target(study: TrainedStudy, rows: NewRows, new: Sample) -> list[str]:
    """Raise for a value that the model's loss is undefined for. Return notes on missing ones."""
    target = study.model.target
    if new.y is None:
        return [f'The file has no column "{target.column}", so the error is not measured.']
    if target.log or target.loss.name == "gamma":
        _check_cells(rows, target.column, new.y <= 0, "should be positive, as the model requires")
    elif target.has_log_link:
        _check_cells(rows, target.column, new.y < 0, "should be 0 or more, as the model requires")
    if count := int((flag_missing_targets(new.y) & (new.weights > 0)).sum()):
        return [f'The error leaves out {format_count(count, "row")} without "{target.column}".']
    return []


def _check_cells(rows: NewRows, column: str | None, is_invalid: BoolArray, problem: str) -> None:
    if is_invalid.any():
        line = int(rows.raw_table.line_numbers[is_invalid.argmax()])
        subject = "the cell" if column else "the row"
        raise rows.context.build_error(f"{subject} {problem}. Correct it.", line, column)


def _check_prepared_data(study: TrainedStudy, dataset: Dataset, selection: SelectionResult) -> None:
    """With --allow-stale, `prepare` may have run since `train` did."""
    model, (train_indices, _) = study.model, dataset.get_outer_splits()[0]
    kinds = model.encoding.preprocessor.kinds.items()
    if not (
        kinds <= dataset.schema.preprocessor.kinds.items()
        and (model.target.column, model.target.classes)
        == (dataset.target.column, dataset.target.classes)
        and np.array_equal(selection.outer_splits[0].train_indices, train_indices)
    ):
        raise GlassnetError(
            "The prepared data are not those that the model was trained on. "
            f"Run `glassnet run {study.paths.study}`."
        )
