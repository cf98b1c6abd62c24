"""Selecting the test set for each form of `prepare.split`."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from glassnet.config.prepare import PrepareSettings, SplitBy
from glassnet.data.columns import as_numbers, format_category
from glassnet.data.grouping import Grouping, flag_oversized_groups, get_column_keys
from glassnet.data.splits import Splitter, select_holdout_by_id
from glassnet.utils.arrays import BoolArray, IntArray
from glassnet.utils.errors import GlassnetError, find_column


def split_train_test(
    frame: pd.DataFrame,
    line_numbers: IntArray,
    id_columns: list[str],
    classes: IntArray | None,
    has_target: BoolArray,
    settings: PrepareSettings,
    seed: int,
    group_rows: Callable[[BoolArray, IntArray], tuple[Grouping, IntArray]],
) -> tuple[Splitter, BoolArray, Grouping | None]:
    """Return the splitter, the test mask, and the grouping if one was inferred.

    `has_target` selects the rows of `frame` among those that data.keep allows. `group_rows(mask,
    keys)` merges the group keys of the rows in `mask`.
    """
    split = settings.split
    split_by = split if isinstance(split, SplitBy) else None
    row_ids = _format_row_ids(frame[id_columns], line_numbers) if id_columns else None
    splitter = Splitter.create_random(len(frame))
    if split_by and split_by.time:
        datetimes = _get_split_column(frame, line_numbers, split_by.time, "time")
        splitter = Splitter("time", np.unique(as_numbers(datetimes), return_inverse=True)[1])
    elif split_by and split_by.group:
        splitter = Splitter(
            "group",
            pd.factorize(_get_split_column(frame, line_numbers, split_by.group, "group"))[0],
        )
    elif row_ids is not None and row_ids.duplicated().any():
        splitter = Splitter("group", pd.factorize(row_ids)[0])
    elif classes is not None and settings.stratify:
        splitter = Splitter("stratified", classes)

    is_test, grouping = np.zeros(len(frame), dtype=bool), None
    if split_by and split_by.column:
        is_test = _parse_split_labels(
            _get_split_column(frame, line_numbers, split_by.column, "column"), line_numbers
        )
    if not (split_by and (split_by.time or split_by.group)) and not is_test.all():
        keys = splitter.keys.copy() if splitter.kind == "group" else np.arange(len(frame))
        # Marked test rows take no part in the inference.
        inferred, training_keys = group_rows(~is_test, keys[~is_test])
        if inferred != Grouping():
            grouping, keys[~is_test] = inferred, training_keys
            if is_test.any() and inferred.columns:
                keys[is_test] = get_column_keys(frame[inferred.columns[0]][is_test])
            keys[is_test] += len(frame)
            balanced_classes = classes if settings.stratify else None
            splitter = Splitter("group", keys, balanced_classes, inferred.is_sparse)

    if split == "none":
        return splitter, is_test, grouping
    if not (split_by and split_by.column):
        hashed_ids = row_ids if split == "random" else None
        if grouping:
            is_test = _draw_groups(splitter, hashed_ids, has_target, settings.test_size, seed)
        else:
            is_test = _draw_rows(splitter, hashed_ids, has_target, settings.test_size, seed)
    if classes is not None and not (split_by and (split_by.column or split_by.time)):
        # A class that chance left with no training row could not be learned.
        is_untrained_class = ~np.isin(classes, classes[~is_test])
        if splitter.kind == "group":
            is_untrained_class = np.isin(splitter.keys, splitter.keys[is_untrained_class])
        is_test = is_test & ~is_untrained_class
    if not is_test.any():
        raise GlassnetError(
            "The split leaves no test rows: there are too few rows per class, too few groups or "
            "time points, or none is marked test. Add rows, or set prepare.split to none."
        )
    return splitter, is_test, grouping


def _draw_rows(
    splitter: Splitter, ids: pd.Series | None, has_target: BoolArray, fraction: float, seed: int
) -> BoolArray:
    if ids is not None:
        return select_holdout_by_id(ids, fraction, seed)
    if splitter.kind == "random":
        # Rows with no target take part in the draw, so that a table's targets share one split.
        unfiltered_splitter = Splitter.create_random(len(has_target))
        return unfiltered_splitter.select_holdout(np.arange(len(has_target)), fraction, seed)[
            has_target
        ]
    return splitter.select_holdout(np.arange(len(splitter.keys)), fraction, seed)


def _draw_groups(
    splitter: Splitter, ids: pd.Series | None, has_target: BoolArray, fraction: float, seed: int
) -> BoolArray:
    """Test rows in whole inferred groups. Each key of `splitter` is its group's first row."""
    keys = splitter.keys
    is_eligible, is_test = ~flag_oversized_groups(keys), np.zeros(len(keys), dtype=bool)
    if ids is not None or splitter.follows_first_row:
        ungrouped = _draw_rows(splitter.remove_groups(), ids, has_target, fraction, seed)
        is_test = ungrouped[keys] & is_eligible
    if not is_test.any() and is_eligible.any():
        is_test[is_eligible] = splitter.select_holdout(np.flatnonzero(is_eligible), fraction, seed)
    return is_test


def _format_row_ids(ids: pd.DataFrame, line_numbers: IntArray) -> pd.Series:
    cells = zip(*(map(format_category, ids[name].tolist()) for name in ids), strict=True)
    texts = pd.Series(["\x1f".join(row) for row in cells])
    # Rows with a missing id must not form one group.
    has_no_id = ids.isna().all(axis=1).to_numpy()
    texts[has_no_id] = [f"\x1fline {line}" for line in line_numbers[has_no_id]]
    return texts


def _get_split_column(
    frame: pd.DataFrame, line_numbers: IntArray, name: str, key: str
) -> pd.Series:
    column = frame[find_column(name, frame.columns, f"prepare.split.{key}")]
    if column.isna().any():
        raise GlassnetError(
            f'prepare.split.{key}: "{column.name}" is empty on line '
            f"{line_numbers[column.isna()][0]}, so "
            "the row cannot be assigned to a set. Fill the cell, or leave such rows out with "
            "data.keep."
        )
    return column


def _parse_split_labels(column: pd.Series, line_numbers: IntArray) -> BoolArray:
    labels = column.astype(str).str.strip().str.lower()
    if (is_invalid := ~labels.isin(["train", "test"])).any():
        raise GlassnetError(
            f'prepare.split.column: "{column.name}" says "{column[is_invalid].iloc[0]}" on line '
            f"{line_numbers[is_invalid][0]}. Each cell should say train or test."
        )
    return np.asarray(labels == "test")
