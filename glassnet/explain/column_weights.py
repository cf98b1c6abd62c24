"""Garson and Olden per original column.

A column can have many encoded features: one-hot, piecewise-linear, target-encoded and missing
indicator. Its weight into a unit is the standard deviation, over rows, of their joint contribution
to that unit. For one standardized feature that is |w|, and a categorical column gains nothing from
its cardinality.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from glassnet.explain.adapters import ModelLike, as_layered_predictor
from glassnet.explain.frames import to_model_frame
from glassnet.explain.synthetic_rows import build_synthetic_frame
from glassnet.explain.validation import TableLike, validate_table
from glassnet.explain.weight_formulas import compute_garson_fractions, multiply_kernels
from glassnet.models.additive.model import AdditiveModel
from glassnet.models.base import LayeredPredictor
from glassnet.preprocessing.column_encoders import CategoryEncoder
from glassnet.utils.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class ColumnWeights:
    kernels: list[FloatArray]  # per layer, [members][in][out]
    feature_indices: list[IntArray]  # each player's encoded features
    covariances: list[FloatArray]  # of those features
    has_sign: BoolArray  # True for a player that is one numeric, date or binary column

    @classmethod
    def from_model(
        cls, model: LayeredPredictor, features: FloatArray, column_players: IntArray
    ) -> ColumnWeights:
        """`features` is [features][rows]; `column_players` maps `model.columns` to players."""
        feature_players = column_players[model.encoding.source_column_indices]
        feature_indices: list[IntArray] = [
            np.flatnonzero(feature_players == player) for player in range(column_players.max() + 1)
        ]
        covariances = [
            np.atleast_2d(np.cov(features[indices], bias=True)) for indices in feature_indices
        ]
        has_sign = np.zeros(len(feature_indices), dtype=bool)
        has_sign[column_players] = [
            not isinstance(encoder, CategoryEncoder) or len(encoder.categories) == 2
            for encoder in model.encoding.preprocessor.encoders
        ]
        has_sign &= np.bincount(column_players) == 1
        kernels = [kernel for kernel, _ in remove_pairs(model).stacked_layers]
        return cls(kernels, feature_indices, covariances, has_sign)

    def compute_garson(self, output_weighted: bool) -> FloatArray:
        """Return [members][players]."""
        members = zip(self._compute_stds(self.kernels[0]), *self.kernels[1:], strict=True)
        return np.array([compute_garson_fractions(kernels, output_weighted) for kernels in members])

    def compute_olden(self) -> FloatArray:
        """Return [the ensemble, then each member][players][outputs]. The sign is that of the
        output's trend in the column; with two classes, toward the last, as in `input_gradients`."""
        members = zip(*self.kernels, strict=True)
        products = np.stack([multiply_kernels(kernels) for kernels in members])
        products = np.concatenate([products.mean(axis=0, keepdims=True), products])
        values = self._compute_stds(products)
        for player in np.flatnonzero(self.has_sign):
            # A column's first feature is its numeric value, or its binary indicator.
            trend = self.covariances[player][0] @ products[:, self.feature_indices[player]]
            values[:, player] *= np.where(trend < 0, -1, 1)
        return values

    def _compute_stds(self, kernels: FloatArray) -> FloatArray:
        """Map [members][features][units] to [members][players][units]."""
        variances = [
            (covariance @ kernels[:, indices] * kernels[:, indices]).sum(axis=1)
            for indices, covariance in zip(self.feature_indices, self.covariances, strict=True)
        ]
        stds: FloatArray = np.sqrt(np.maximum(np.stack(variances, axis=1), 0))
        return stds


def remove_pairs[Predictor: LayeredPredictor](model: Predictor) -> Predictor:
    """Reduce an additive network to its main effects, a network without a hidden layer. A pair's
    hidden weights come from an arbitrary factorization, so they have no meaning."""
    if not isinstance(model, AdditiveModel):
        return model
    main_effects = model.terms.terms[: len(model.inputs)]
    return replace(model, terms=replace(model.terms, terms=main_effects))


def compute_by_column(
    model: ModelLike, rows: TableLike | None, compute: Callable[[ColumnWeights], FloatArray]
) -> pd.Series | pd.DataFrame:
    """Return a Series, or a DataFrame of classes, in the order of the training columns."""
    predictor = as_layered_predictor(model)
    if rows is None:
        frame = build_synthetic_frame(predictor)
    else:
        frame = to_model_frame(model, validate_table(rows, "rows"))
    features, columns = predictor.encoding.encode(frame).T, predictor.columns
    weights = ColumnWeights.from_model(predictor, features, np.arange(len(columns)))
    table = pd.DataFrame(compute(weights), columns)
    table = table.reindex(getattr(model, "feature_names_in_", columns), fill_value=0.0)
    if table.shape[1] == 1:
        return table[0].rename(None)
    return table.set_axis(predictor.target.classes, axis=1)
