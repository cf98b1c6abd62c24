"""From `ShapleyValues` to the shap package's `Explanation`."""

from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from glassnet.data.columns import as_numbers, get_column_type
from glassnet.data.validation import normalize_dtypes
from glassnet.explain.shapley.values import ShapleyValues
from glassnet.explain.validation import validate_class_index
from glassnet.utils.errors import GlassnetError


def build_shap_explanation(result: ShapleyValues, of_class: int | None) -> Any:
    try:
        shap = import_module("shap")
    except ModuleNotFoundError as error:
        raise GlassnetError("to_shap needs the shap package. Run `pip install shap`.") from error
    values, errors, baseline, classes = (
        result.values,
        result.errors,
        np.asarray(result.baseline),
        result.classes,
    )
    if of_class is not None and values.ndim == 3:
        index = validate_class_index(of_class, values.shape[2])
        values, errors, baseline = values[..., index], errors[..., index], baseline[index]
    table = pd.DataFrame(result.rows).infer_objects()
    table = table.set_axis(result.column_names or [], axis=1).reindex(columns=result.names)
    numbers = [
        np.where(column.isna(), np.nan, pd.factorize(column)[0])
        if get_column_type(column) == "category"
        else as_numbers(column)
        for _, column in normalize_dtypes(table).items()
    ]
    data = np.column_stack(numbers)
    # A group has no value of its own, and shap's plots warn about a column that is all NaN.
    data[:, np.isnan(data).all(axis=0)] = 0
    return shap.Explanation(
        values=np.array(values),
        base_values=np.repeat(baseline[None], len(values), axis=0),
        data=data,
        display_data=table.to_numpy(object),
        feature_names=list(result.names),
        output_names=classes if values.ndim == 3 else None,
        error_std=np.array(errors),
    )
