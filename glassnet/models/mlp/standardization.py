"""Solvers work on standardized values whatever scaling the user chose, so that initial weights
and decay always mean the same. The constants are then folded into the weights."""

from dataclasses import dataclass

import numpy as np

from glassnet.models.mlp.network import Network
from glassnet.models.mlp.training_data import TrainingData
from glassnet.preprocessing.feature_encoder import FeatureEncoder
from glassnet.utils.arrays import FloatArray

PIECEWISE_LINEAR_SCALE = 0.5


@dataclass(frozen=True)
class Standardization:
    feature_mean: FloatArray
    feature_scale: FloatArray
    output_mean: FloatArray
    output_scale: FloatArray

    def fold_into(self, network: Network) -> Network:
        """Return the equivalent network on the unstandardized features and outputs."""
        layers = list(network.layers)
        kernel = layers[0][0] / self.feature_scale[:, None]
        layers[0] = kernel, layers[0][1] - self.feature_mean @ kernel
        kernel, bias = layers[-1]
        layers[-1] = kernel * self.output_scale, bias * self.output_scale + self.output_mean
        return Network(layers, network.activation)


def standardize_in_place(data: TrainingData, encoder: FeatureEncoder) -> Standardization:
    """One-hot features and pixels are only centred, so that a rare category stays small."""
    x, y, weights = data.x[:-1], data.y, data.sample_weight
    feature_scale = np.ones(len(x))
    feature_scale[encoder.is_piecewise_linear] = PIECEWISE_LINEAR_SCALE
    for index in encoder.continuous_indices:
        feature_scale[index] = _compute_scale(x[index], weights)
    feature_mean = x.mean(axis=1) if weights is None else x @ weights / weights.sum()
    output_mean, output_scale = np.zeros(len(y)), np.ones(len(y))
    if data.loss.link == "identity":
        output_mean = np.array([np.average(y[0], weights=weights)])
        output_scale = np.array([_compute_scale(y[0], weights)])
    for values, mean, scale in ((x, feature_mean, feature_scale), (y, output_mean, output_scale)):
        values -= mean[:, None]
        values /= scale[:, None]
    return Standardization(feature_mean, feature_scale, output_mean, output_scale)


def _compute_scale(values: FloatArray, weights: FloatArray | None) -> float:
    if not np.ptp(values):
        return 1.0
    deviations = values - np.average(values, weights=weights)
    return float(np.sqrt(np.average(np.square(deviations), weights=weights)))
