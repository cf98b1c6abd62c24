"""The boosted-trees baseline: scikit-learn's HistGradientBoosting, sized to the table.

The defaults require 20 rows per leaf and always add 100 trees, so they cannot split 40 rows and
overfit 400 noisy ones. Here the leaf size depends on the row count, and early stopping sets the
number of boosting rounds.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn._loss import HalfTweedieLoss
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from threadpoolctl import ThreadpoolController

from glassnet.losses import Loss, TweedieDeviance
from glassnet.models.baselines.task import SMALL_ROW_COUNT, BaselineTask
from glassnet.preprocessing.dataset import Dataset
from glassnet.utils.arrays import FloatArray, IntArray

MAX_ROWS, MAX_ELEMENTS, MAX_COLUMNS = 100_000, 4_000_000, 200
MAX_ROUNDS, MAX_TREES = 500, 1000
MAX_CATEGORIES, MAX_ONE_HOT_FEATURES = 254, 30
# Above this row count, refitting with the validation set gains too little for its cost.
MAX_REFIT_ROWS, VALIDATION_FRACTION = 5_000, 0.1
_OPENMP = ThreadpoolController().select(user_api="openmp")


@dataclass(frozen=True)
class TreeLimits:
    max_rows: int
    max_columns: int
    max_rounds: int  # with more than two classes, a round adds a tree for each


def get_tree_limits(dataset: Dataset) -> TreeLimits:
    column_count = min(len(dataset.schema.feature_names), MAX_COLUMNS)
    round_count = min(MAX_ROUNDS, max(MAX_TREES // dataset.target.output_count, 20))
    return TreeLimits(min(MAX_ROWS, MAX_ELEMENTS // column_count), column_count, round_count)


def predict_trees(task: BaselineTask) -> FloatArray | None:
    """Return None if every column is constant."""
    limits = get_tree_limits(task.dataset)
    columns = [
        task.encode_column(name, MAX_CATEGORIES)
        for name in task.dataset.schema.preprocessor.columns
    ]
    columns = [
        part for column in columns for part in _expand_categories(*column) if _is_varying(part[0])
    ]
    if not columns:
        return None
    if len(columns) > limits.max_columns:
        scores = np.array(
            [
                _score_column(task, train_values, category_count)
                for train_values, _, category_count in columns
            ]
        )
        columns = [columns[index] for index in np.sort(np.argsort(-scores)[: limits.max_columns])]
    train_columns, test_columns, category_counts = zip(*columns, strict=True)
    x, test_values, row_count = (
        np.array(train_columns).T,
        np.array(test_columns).T,
        len(task.train_indices),
    )
    # scikit-learn's tolerances are absolute, so the target is standardized.
    loss = task.dataset.target.loss
    offset, scale = (0, task.y.mean()) if loss.link == "log" else (task.y.mean(), task.y.std())
    y = task.y if task.class_count else (task.y - offset) / scale
    estimator_class = (
        HistGradientBoostingClassifier if task.class_count else HistGradientBoostingRegressor
    )
    # On few rows, feature subsampling and a stronger penalty prevent overconfident probabilities.
    is_regularized = task.class_count > 0 and row_count <= SMALL_ROW_COUNT
    model = estimator_class(
        loss=get_sklearn_loss(loss),
        max_iter=min(limits.max_rounds, max(2 * row_count, 50)),
        max_leaf_nodes=int(np.clip(row_count // 100, 4, 31)),
        min_samples_leaf=int(np.clip(row_count // 10, 2, 20)),
        l2_regularization=3.0 if is_regularized else 1.0,
        max_features=0.4 if is_regularized else 1.0,
        max_bins=255 if len(columns) <= 50 else max(63, *category_counts),
        categorical_features=[count > 2 for count in category_counts],
        random_state=task.seed,
    )
    # One thread: sums then have one order, and a busy machine does not stall on spinning threads.
    with _OPENMP.limit(limits=1):
        _fit_with_early_stopping(model, x, y, task)
        if task.class_count:
            return np.asarray(model.predict_proba(test_values))
        return np.asarray(model.predict(test_values) * scale + offset)


def get_sklearn_loss(loss: Loss) -> Any:
    """Return HistGradientBoosting's `loss` parameter. It has no name for the Tweedie loss."""
    if loss.name == TweedieDeviance.name:
        return HalfTweedieLoss(power=TweedieDeviance.power)
    return "log_loss" if loss.is_classification else loss.name


def _expand_categories(
    train_values: FloatArray, test_values: FloatArray, category_count: int
) -> list[tuple[FloatArray, FloatArray, int]]:
    """scikit-learn never splits off a category with under ten rows in the node, so on a small
    table categories are one-hot encoded."""
    if category_count <= 2 or len(train_values) > SMALL_ROW_COUNT:
        return [(train_values, test_values, category_count)]
    frequent_codes = range(min(category_count, MAX_ONE_HOT_FEATURES))
    return [
        (1.0 * (train_values == code), 1.0 * (test_values == code), 0) for code in frequent_codes
    ]


def _is_varying(values: FloatArray) -> bool:
    observed = values[~np.isnan(values)]
    return len(observed) > 0 and (len(observed) < len(values) or bool(np.ptp(observed)))


def _score_column(task: BaselineTask, values: FloatArray, category_count: int) -> float:
    """Return the target's sum of squares between categories or octiles, corrected for chance."""
    if not category_count:
        edges = np.nanquantile(values, np.arange(1, 8) / 8)
        values = np.where(np.isnan(values), np.nan, edges.searchsorted(values))
    bins = np.nan_to_num(values + 1).astype(int)
    ys = [task.y == code for code in range(task.class_count)] or [task.y]
    sizes = np.bincount(bins)
    between = sum((np.bincount(bins, y - y.mean()) ** 2 / np.maximum(sizes, 1)).sum() for y in ys)
    expected = (np.count_nonzero(sizes) - 1) * sum(y.var() for y in ys)
    return float(between - expected)


def _fit_with_early_stopping(model: Any, x: FloatArray, y: FloatArray, task: BaselineTask) -> None:
    curves = []
    for train_indices, validation_indices in (
        [task.split_validation(VALIDATION_FRACTION)]
        if len(y) > MAX_REFIT_ROWS
        else task.make_inner_folds(3)
    ):
        if len(validation_indices) and _can_fit(x, y, train_indices, task):
            model.set_params(early_stopping=True).fit(
                x[train_indices],
                y[train_indices],
                sample_weight=task.get_weights(train_indices),
                sample_weight_val=task.get_weights(validation_indices),
                X_val=x[validation_indices],
                y_val=y[validation_indices],
            )
            curves.append(model.validation_score_)
    if curves and len(y) > MAX_REFIT_ROWS:
        return
    round_count = min(50, model.max_iter)
    if curves:
        max_length = max(map(len, curves))
        total = sum(np.pad(curve, (0, max_length - len(curve)), "edge") for curve in curves)
        round_count = max(int(np.argmax(total)), 1)
    model.set_params(early_stopping=False, max_iter=round_count).fit(
        x, y, sample_weight=task.weights
    )


def _can_fit(x: FloatArray, y: FloatArray, indices: IntArray, task: BaselineTask) -> bool:
    """scikit-learn needs every class, a nonzero count, and a value in every column."""
    has_classes = len(np.unique(y[indices])) >= task.class_count
    return has_classes and bool(y[indices].any()) and not np.isnan(x[indices]).all(axis=0).any()
