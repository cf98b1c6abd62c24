"""Building a `Dataset` from a typed table. Everything is fitted on training rows only."""

from dataclasses import dataclass, replace
from math import prod

import numpy as np
import pandas as pd

from glassnet.config.data import DataSettings
from glassnet.config.prepare import PrepareSettings, SplitBy
from glassnet.data.columns import as_numbers, get_column_type
from glassnet.data.filters import describe_missing_target, find_exclusion_reasons
from glassnet.data.grouping import Grouping, infer_groups
from glassnet.data.roles import (
    IDENTIFIER,
    REPEATED_IDENTIFIER,
    find_exclusion_reason,
    is_class_column,
)
from glassnet.data.row_weights import read_row_weights
from glassnet.data.splits import Splitter
from glassnet.data.train_test_split import split_train_test
from glassnet.io.reader import Table
from glassnet.preprocessing.dataset import Dataset, Schema
from glassnet.preprocessing.preprocessor import Preprocessor
from glassnet.preprocessing.target import Target, build_binarized_target, build_class_target
from glassnet.studies.data_summary import DataSummary, summarize_dataset
from glassnet.studies.diagnostics import DataDiagnostics, compute_diagnostics
from glassnet.utils.arrays import BoolArray, IntArray
from glassnet.utils.errors import GlassnetError, find_column, quote_names

MIN_TRAINING_ROWS = 5


@dataclass(frozen=True)
class Exclusions:
    rows: pd.DataFrame  # ids, source_line, reason
    columns: dict[str, str]  # each column that is not a feature, with the reason


@dataclass(frozen=True)
class PreparationResult:
    dataset: Dataset
    exclusions: Exclusions
    summary: DataSummary
    diagnostics: DataDiagnostics
    labels: dict[str, str]  # data.labels, by the file's column names
    reader_notes: list[str]
    reader_warnings: list[str]


def prepare_study(
    table: Table, data_settings: DataSettings, settings: PrepareSettings, seed: int
) -> PreparationResult:
    """Build the dataset, and everything that the prepare stage reports about it."""
    labels = {
        find_column(name, table.frame.columns, "data.labels"): label
        for name, label in data_settings.labels.items()
    }
    dataset, exclusions = prepare_dataset(table, data_settings, settings, seed)
    return PreparationResult(
        dataset,
        exclusions,
        summarize_dataset(dataset, exclusions.rows["reason"]),
        compute_diagnostics(dataset),
        labels,
        reader_notes=[note for note in table.notes if note not in table.warnings],
        reader_warnings=table.warnings,
    )


def prepare_dataset(
    table: Table, data_settings: DataSettings, settings: PrepareSettings, seed: int
) -> tuple[Dataset, Exclusions]:
    columns = list(table.frame.columns)
    target_name = find_column(data_settings.target, columns, "data.target")
    id_columns = [find_column(name, columns, "data.id") for name in data_settings.id]
    reasons = find_exclusion_reasons(table.frame, target_name, data_settings.keep)
    weight_columns = _find_weight_columns(columns, target_name, data_settings)
    reasons = _exclude_zero_weights(table, reasons, weight_columns)
    is_kept = reasons.isna().to_numpy()
    has_target = is_kept[is_kept | (reasons == describe_missing_target(target_name)).to_numpy()]
    frame, line_numbers = table.frame[is_kept].reset_index(drop=True), table.line_numbers[is_kept]
    _require_rows(
        len(frame), f"after {(~is_kept).sum():,} were left out (filtered, empty or weight 0)"
    )

    declared_types = {
        find_column(name, columns, "data.types"): kind for name, kind in data_settings.types.items()
    }
    column = frame[target_name]
    is_number = declared_types.get(target_name) == "number" or _is_numeric_target_required(settings)
    if data_settings.exposure is not None:
        _check_exposure_target(column, settings)
        is_number = True
    is_classification = not is_number and is_class_column(column)
    if not is_classification:
        _check_numeric_target(column, line_numbers, settings)
    classes = _get_stratification_classes(column, is_classification, settings)
    roles = _get_configured_roles(columns, target_name, id_columns, data_settings, settings)
    roles |= {name: f"it is the row's {key}" for key, name in weight_columns.items()}

    def find_unusable_columns(
        subset: pd.DataFrame, subset_line_numbers: IntArray
    ) -> dict[str, str]:
        # Constant pixels are kept, or the features would no longer form the image.
        names = [
            name for name in columns if name not in roles and data_settings.image_shape is None
        ]
        column_reasons = {
            name: find_exclusion_reason(subset[name], subset_line_numbers) for name in names
        }
        return {
            name: reason
            for name, reason in column_reasons.items()
            if reason and not (reason == IDENTIFIER and name in declared_types)
        }

    def group_rows(is_included: BoolArray, keys: IntArray) -> tuple[Grouping, IntArray]:
        subset = frame if is_included.all() else frame[is_included]
        unused = roles | find_unusable_columns(subset, line_numbers[is_included])
        compared = [target_name, *(name for name in columns if name not in unused)]
        candidates = [
            name for name in columns if name not in (target_name, *id_columns, *declared_types)
        ]
        return infer_groups(subset, keys, candidates, compared)

    splitter, is_test, grouping = split_train_test(
        frame, line_numbers, id_columns, classes, has_target, settings, seed, group_rows
    )
    training_frame = frame[~is_test]
    _require_rows(len(training_frame), "for training after the split")
    target = _fit_target(training_frame[target_name], is_classification, data_settings, settings)
    if target.classes:
        codes = _encode_known_classes(target, column, line_numbers)
        if splitter.kind in ("random", "stratified"):
            splitter = Splitter("stratified", codes)

    if grouping:
        roles |= dict.fromkeys(grouping.columns, REPEATED_IDENTIFIER)
    roles |= find_unusable_columns(training_frame, line_numbers[~is_test])
    feature_names = [name for name in columns if name not in roles]
    _check_features(feature_names, roles, data_settings.image_shape)

    schema = Schema(
        feature_names=feature_names,
        id_columns=id_columns,
        target=replace(target, exposure_column=weight_columns.get("exposure")),
        preprocessor=Preprocessor.fit(training_frame[feature_names], settings.scaling),
        split=splitter.kind,
        folds=settings.folds,
        seed=seed,
        image_shape=data_settings.image_shape,
        file_format=table.file_format,
        grouping=grouping,
        is_cut_at_mean=settings.above == "mean",
        weight_column=weight_columns.get("weight"),
    )
    excluded = table.frame[id_columns].assign(source_line=table.line_numbers, reason=reasons)[
        ~is_kept
    ]
    if table.excluded_lines:
        non_data_rows = pd.DataFrame(table.excluded_lines, columns=["source_line", "reason"])
        excluded = pd.concat([excluded, non_data_rows]).sort_values("source_line")
    return Dataset(schema, frame, line_numbers, is_test, splitter.keys), Exclusions(excluded, roles)


def _find_weight_columns(
    columns: list[str], target_name: str, data_settings: DataSettings
) -> dict[str, str]:
    """Return the columns that are set, under the keys "weight" and "exposure"."""
    names = {"weight": data_settings.weight, "exposure": data_settings.exposure}
    resolved = {
        key: find_column(name, columns, f"data.{key}") for key, name in names.items() if name
    }
    for key, name in resolved.items():
        if name == target_name:
            raise GlassnetError(f'data.{key}: "{name}" is the target. Name another column.')
    return resolved


def _exclude_zero_weights(
    table: Table, reasons: pd.Series, weight_columns: dict[str, str]
) -> pd.Series:
    """Validate the weights of the kept rows, and return `reasons` with those that are 0."""
    for key, name in weight_columns.items():
        indices = np.flatnonzero(reasons.isna())
        column, line_numbers = table.frame[name].iloc[indices], table.line_numbers[indices]
        is_zero = read_row_weights(column, line_numbers, f"data.{key}") == 0
        reason = f"its {key}, {name}, is 0"
        reasons = reasons.cat.add_categories([reason])
        reasons.iloc[indices[is_zero]] = reason
    return reasons


def _check_exposure_target(column: pd.Series, settings: PrepareSettings) -> None:
    if get_column_type(column) != "number" or settings.above is not None:
        raise GlassnetError(
            f'data.exposure needs a numeric target without prepare.above, which "{column.name}" '
            "is not. To weight the rows of a classification, use data.weight."
        )


def _is_numeric_target_required(settings: PrepareSettings) -> bool:
    return settings.log_target or settings.above is not None


def _require_rows(row_count: int, context: str) -> None:
    if row_count < MIN_TRAINING_ROWS:
        raise GlassnetError(
            f"Only {row_count} rows remain {context}; at least {MIN_TRAINING_ROWS} are needed. "
            "Add rows, or check data.keep, prepare.split and prepare.test_size."
        )


def _get_stratification_classes(
    column: pd.Series, is_classification: bool, settings: PrepareSettings
) -> IntArray | None:
    """Each row's class, if it is known before the split; `above: mean` is not."""
    if isinstance(settings.above, float):
        return (as_numbers(column) > settings.above).astype(np.int64)
    return pd.factorize(column)[0] if is_classification else None


def _check_numeric_target(
    column: pd.Series, line_numbers: IntArray, settings: PrepareSettings
) -> None:
    if get_column_type(column) != "number":
        raise GlassnetError(
            f'The target "{column.name}" is a {get_column_type(column)}. A target should be a '
            "number or a "
            "category, and only a number takes prepare.log_target or prepare.above."
        )
    y = as_numbers(column)
    if settings.log_target and (y <= 0).any():
        raise GlassnetError(
            f'prepare.log_target needs a positive target, but "{column.name}" is '
            f"{y[y <= 0][0]:g} on line {line_numbers[y <= 0][0]}. Turn log_target off, or leave "
            "such "
            "rows out with data.keep."
        )


def _fit_target(
    column: pd.Series,
    is_classification: bool,
    data_settings: DataSettings,
    settings: PrepareSettings,
) -> Target:
    if is_classification:
        return build_class_target(column, data_settings.positive)
    if column.min() == column.max():
        raise GlassnetError(
            f'The target "{column.name}" is {column.iloc[0]:g} in every training row, so there is '
            "nothing to learn. Choose another target, or check data.keep."
        )
    if settings.above is not None:
        return build_binarized_target(column, settings.above)
    target = Target(str(column.name), log=settings.log_target)
    return target.fit_scaling(as_numbers(column), settings.scaling)


def _encode_known_classes(target: Target, column: pd.Series, line_numbers: IntArray) -> IntArray:
    codes = target.read(column)
    if (is_unseen := codes < 0).any():
        raise GlassnetError(
            f"No training row has the class {quote_names(column[is_unseen].unique())} (line "
            f"{line_numbers[is_unseen][0]}), so no model can learn it. Change prepare.split, or "
            "list the "
            "other classes under data.keep."
        )
    return codes


def _get_configured_roles(
    columns: list[str],
    target: str,
    id_columns: list[str],
    data_settings: DataSettings,
    settings: PrepareSettings,
) -> dict[str, str]:
    roles = {
        find_column(name, columns, "data.drop"): "listed in data.drop"
        for name in data_settings.drop
    }
    roles |= dict.fromkeys(id_columns, "it identifies the row")
    # The group of every test row is unseen in training, so it is useless as a feature.
    if isinstance(split_by := settings.split, SplitBy) and (
        name := split_by.column or split_by.group
    ):
        roles[find_column(name, columns, "prepare.split")] = "it decides the split"
    return roles | {target: "it is the target"}


def _check_features(
    feature_names: list[str], roles: dict[str, str], image_shape: list[int] | None
) -> None:
    if not feature_names:
        reasons = "; ".join(f'"{name}": {reason}' for name, reason in list(roles.items())[:8])
        raise GlassnetError(f"No column is left as an input ({reasons}). Add or restore one.")
    if image_shape and prod(image_shape) != len(feature_names):
        raise GlassnetError(
            f"data.image_shape {image_shape} has {prod(image_shape):,} pixels, but there are "
            f"{len(feature_names):,} inputs. Correct it, or list the other columns under data.drop."
        )
