"""A function or fitted estimator of which only the predictions are known."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from glassnet.explain.scales import Scale, probabilities_to_link
from glassnet.utils.arrays import FloatArray
from glassnet.utils.errors import GlassnetError

BLOCK_VALUES, MIN_BLOCK_SIZE = 1_000_000, 256


@dataclass(frozen=True)
class BlackBox:
    """Has the interface of `BatchedEnsemble`. Predictions are [outputs][1][cases]."""

    function: Callable[[Any], Any]
    # Each builds the function's argument from [columns][cases]: of features, or of sampled values.
    from_features: Callable[[FloatArray], Any]
    from_values: Callable[[FloatArray], Any]
    block_size: int
    cost: float = 300.0  # assumed nanoseconds per prediction

    def create_workspace(self) -> BlackBox:
        return self

    def predict(self, features: FloatArray) -> FloatArray:
        return self._predict_blocks(self.from_features, features)

    def predict_values(self, values: FloatArray) -> FloatArray:
        return self._predict_blocks(self.from_values, values)

    def _predict_blocks(
        self, convert: Callable[[FloatArray], Any], array: FloatArray
    ) -> FloatArray:
        starts = range(0, array.shape[1], self.block_size)
        blocks = (array[:, start : start + self.block_size] for start in starts)
        predictions = [
            _validate_predictions(self.function(convert(block)), block.shape[1]) for block in blocks
        ]
        return np.hstack(predictions)[:, None]


def get_block_size(column_count: int) -> int:
    return max(BLOCK_VALUES // column_count, MIN_BLOCK_SIZE)


def get_prediction_function(model: Any, scale: Scale = "response") -> Callable[[Any], Any]:
    """Prefer `predict_proba`, since class labels cannot be averaged."""
    function = getattr(model, "predict_proba", None) or getattr(model, "predict", model)
    if not callable(function):
        raise GlassnetError(
            f"model is a {type(model).__name__}. Give a Network, a fitted estimator or a function."
        )
    if hasattr(model, "classes_") and not hasattr(model, "predict_proba"):
        raise GlassnetError(
            f"{type(model).__name__} predicts classes without probabilities, and classes cannot "
            "be averaged. Give a function that returns numbers, such as model.decision_function."
        )
    if scale == "link" and hasattr(model, "predict_proba"):
        return wrap_with_link(function)
    return function  # type: ignore[no-any-return]


def wrap_with_link(predict_probabilities: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda table: probabilities_to_link(np.asarray(predict_probabilities(table)))


def _validate_predictions(result: Any, row_count: int) -> FloatArray:
    """Return the function's result as [outputs][rows]."""
    array = np.asarray(result)
    if array.dtype.kind not in "biuf" or array.ndim not in (1, 2) or len(array) != row_count:
        raise GlassnetError(
            f"For {row_count:,} rows the model returned {array.dtype} values of shape "
            f"{array.shape}. It should return one number per row, or one row of numbers per row."
        )
    if not np.isfinite(array).all():
        raise GlassnetError(
            "The model returned NaN or infinity. It must return finite predictions for every "
            "combination of values from rows and background, and for any value that the gaussian "
            "and copula approaches sample."
        )
    return array.astype(np.float64).reshape(row_count, -1).T
