"""The result of `glassnet.shapley`."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from glassnet.explain.shapley.engine import Estimate
from glassnet.explain.shapley.game import ENSEMBLE
from glassnet.explain.shapley.imputers.base import Imputer
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.errors import GlassnetError

if TYPE_CHECKING:
    import pandas as pd

MIN_EFFECTIVE_NEIGHBOURS = 10


@dataclass(frozen=True)
class ShapleyValues:
    """Shapley values, with `baseline + values.sum(axis=1) == predictions`.

    If the model has several outputs, such as class probabilities, the first four attributes have
    an additional last axis for them.

    Attributes
    ----------
    values : ndarray of shape (rows, players)
    errors : ndarray of shape (rows, players)
        Standard errors; zero where nothing was sampled.
    baseline : float or ndarray of shape (outputs,)
    predictions : ndarray of shape (rows,)
    names : list of str
        The players: columns and groups.
    classes : list of str or None
    is_exact : bool
        Whether no coalition was left out, by evaluating all or by a closed form.
    coalitions : ndarray of shape (rows,)
        The number of coalitions evaluated.
    neighbours : ndarray of shape (rows,) or None
        For the empirical approach, the effective number of neighbours.
    members : ndarray of shape (members, rows, players) or None
        `values` for each ensemble member; only the explain stage computes them.
    index : pandas.Index or None
        The index of the explained rows, if they were a DataFrame.
    rows : DataFrame, ndarray or None
        The explained rows.
    column_names : list of str or None
        The names of their columns.
    """

    values: FloatArray
    errors: FloatArray
    baseline: float | FloatArray
    predictions: FloatArray
    names: list[str]
    classes: list[str] | None
    is_exact: bool
    coalitions: IntArray
    neighbours: FloatArray | None
    members: FloatArray | None = None
    index: pd.Index | None = None
    rows: Any = field(default=None, repr=False)
    column_names: list[str] | None = field(default=None, repr=False)

    @classmethod
    def from_estimate(
        cls, imputer: Imputer, estimate: Estimate, baseline: Any = None
    ) -> ShapleyValues:
        game, explainer_input = imputer.game, imputer.game.explainer_input
        empty_value = imputer.background.predictions.mean(axis=-1)[:, ENSEMBLE]
        base_value = (
            empty_value if baseline is None else validate_baseline(baseline, len(empty_value))
        )
        values, errors = np.zeros((2, *estimate.values.shape[:-1], len(game.names)))
        values[..., game.active_players], errors[..., game.active_players] = (
            estimate.values,
            estimate.variances**0.5,
        )
        if not np.isfinite(values).all():
            raise GlassnetError(
                "The model's predictions overflow for some of these rows. Look for a value far "
                "outside the range that it was fitted on."
            )
        # The empty coalition's value enters each player's value with the same weight.
        values[..., game.used_players] += (empty_value - base_value)[:, None, None, None] / len(
            game.used_players
        )
        output_index: Any = 0 if len(empty_value) == 1 else slice(None)
        by_model = np.moveaxis(values, 0, -1)[..., output_index]
        has_neighbours = imputer.reports_neighbours and game.player_count > 1
        return cls(
            values=by_model[ENSEMBLE],
            errors=np.moveaxis(errors[:, ENSEMBLE], 0, -1)[..., output_index],
            baseline=float(base_value[0]) if len(base_value) == 1 else base_value,
            predictions=explainer_input.foreground.predictions[:, ENSEMBLE].T[..., output_index],
            names=game.names,
            classes=explainer_input.classes,
            is_exact=estimate.is_exact,
            coalitions=estimate.coalitions,
            neighbours=estimate.neighbours if has_neighbours else None,
            members=by_model[1:] if len(by_model) > 1 else None,
            column_names=explainer_input.names,
        )

    @property
    def warning(self) -> str | None:
        """A message if some rows have too few effective neighbours."""
        if self.neighbours is None:
            return None
        if not (noisy_row_count := (self.neighbours < MIN_EFFECTIVE_NEIGHBOURS).sum()):
            return None
        return (
            f"The empirical Shapley values of {noisy_row_count:,} of {len(self.neighbours):,} "
            "rows rest on "
            f"fewer than {MIN_EFFECTIVE_NEIGHBOURS} effective neighbours (as few as "
            f"{self.neighbours.min():.1f}), so they are noisy. Raise sigma, or use marginal."
        )

    def to_frame(self, of_class: int = -1) -> pd.DataFrame:
        """Return the values with the players' names as columns.

        Parameters
        ----------
        of_class : int, default=-1
            The index of the class, if the model has several outputs.

        Returns
        -------
        DataFrame of shape (rows, players)
        """
        import pandas as pd

        values = self.values if self.values.ndim == 2 else self.values[..., of_class]
        return pd.DataFrame(values, self.index, self.names)

    def to_shap(self, of_class: int | None = None) -> Any:
        """Convert to a `shap.Explanation`, for the plots of the shap package.

        Parameters
        ----------
        of_class : int, optional
            The index of the one class to keep. By default, all are kept on the last axis.

        Returns
        -------
        shap.Explanation
            Its `data` holds numbers, decimal years and category codes, and its `display_data`
            the original cells.
        """
        from glassnet.explain.shapley.shap_conversion import build_shap_explanation

        return build_shap_explanation(self, of_class)


def replace_rows(result: ShapleyValues, indices: IntArray, source: ShapleyValues) -> ShapleyValues:
    """Return `result` with the rows at `indices` from `source`, which has the same baseline."""
    arrays: dict[str, Any] = {}
    for name in ("values", "errors", "predictions", "coalitions"):
        arrays[name] = getattr(result, name).copy()
        arrays[name][indices] = getattr(source, name)
    return replace(result, is_exact=source.is_exact, **arrays)


def validate_baseline(baseline: Any, output_count: int) -> FloatArray:
    array = np.atleast_1d(baseline)
    if (
        array.dtype.kind not in "iuf"
        or array.shape != (output_count,)
        or not np.isfinite(array).all()
    ):
        expected = (
            "a number"
            if output_count == 1
            else f"{output_count} numbers, one for each class or output"
        )
        raise GlassnetError(f"baseline is {baseline!r}, but it should be {expected}, or None.")
    return np.asarray(array, np.float64)
