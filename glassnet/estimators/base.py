"""What every estimator shares: input handling, parameters and seeds."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from glassnet.estimators.inputs import to_typed_frame

type RandomState = int | np.random.RandomState | None


class TableEstimator(BaseEstimator):  # type: ignore[misc]
    """A scikit-learn estimator for arrays and raw frames, with text, dates and missing values."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def as_frame(self, X: Any) -> pd.DataFrame:
        """Return X as the typed frame that the fitted model reads."""
        check_is_fitted(self)
        return to_typed_frame(self, X, reset=False)

    def _get_plain_params(self) -> dict[str, Any]:
        """Return the parameters with NumPy scalars and tuples, as grid searches pass them,
        converted to plain values and lists."""
        params = {name: _to_plain(value) for name, value in self.get_params().items()}
        if isinstance(params.get("hidden"), int):
            params["hidden"] = [params["hidden"]]
        return params

    def _derive_seed(self) -> int:
        return int(check_random_state(getattr(self, "random_state", 0)).randint(2**31 - 1))


def _to_plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return [_to_plain(item) for item in value] if isinstance(value, list | tuple | range) else value
