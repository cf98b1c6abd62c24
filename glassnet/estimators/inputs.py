"""From whatever a scikit-learn user passes as X to the typed frame that the library reads."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array, validate_data

from glassnet.data.validation import (
    apply_formats,
    convert_foreign_frame,
    infer_types,
    require_unique,
)


def to_typed_frame(
    estimator: Any, X: Any, reset: bool, categories: Sequence[str | int] = ()
) -> pd.DataFrame:
    """With `reset`, as in `fit`, the estimator learns its columns and their types; afterwards a
    frame's are matched by name, in any order. An array's columns are called x0, x1 and so on.
    `categories` has the names or positions of columns that are never converted."""
    frame = _assign_column_names(estimator, convert_foreign_frame(X), reset)
    if not reset:
        return apply_formats(frame, getattr(estimator, "_text_formats", {}))
    names = [n for index, n in enumerate(frame.columns) if n in categories or index in categories]
    frame, estimator._text_formats = infer_types(frame, names)
    return frame


def _assign_column_names(estimator: Any, X: Any, reset: bool) -> pd.DataFrame:
    known = None if reset else getattr(estimator, "feature_names_in_", None)
    labels = X.columns.tolist() if isinstance(X, pd.DataFrame) else []
    if labels and all(isinstance(label, str) for label in labels):
        require_unique(X.columns)
        if known is not None and set(known) <= set(labels):
            return X[known] if len(known) < len(labels) else X
    if not isinstance(X, pd.DataFrame) or X.empty:
        X = check_array(
            _to_object_array(X), dtype=None, ensure_all_finite="allow-nan", estimator=estimator
        )
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    names = list(getattr(estimator, "feature_names_in_", [f"x{k}" for k in range(X.shape[1])]))
    # scikit-learn records only string labels, and would match integer labels by position.
    if reset:
        estimator._names_by_label = dict(zip(labels, names, strict=False))
    elif labels and set(labels) == getattr(estimator, "_names_by_label", {}).keys():
        by_label = estimator._names_by_label
        names = [by_label[label] for label in labels] if len(by_label) == len(names) else names
    if isinstance(X, pd.DataFrame):
        return X.set_axis(names, axis=1)
    return pd.DataFrame(np.asfortranarray(X), columns=names, copy=False)


def _to_object_array(X: Any) -> Any:
    """NumPy would turn the numbers in a list of mixed rows into text."""
    is_text = isinstance(X, list) and np.asarray(X).dtype.kind in "US"
    return np.asarray(X, dtype=object) if is_text else X
