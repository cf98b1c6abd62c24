"""A network with no hidden layer, compared with ordinary least squares on the same features."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassnet.models.model import Model
from glassnet.preprocessing.dataset import Dataset
from glassnet.studies.evaluate.weight_tables import build_scaling_table, iter_training_batches
from glassnet.utils.arrays import FloatArray


@dataclass(frozen=True)
class LeastSquaresComparison:
    coefficients: pd.DataFrame
    relative_rms_difference: float  # between the predictions, in standard deviations of the target
    is_full_rank: bool


def compare_with_least_squares(model: Model, dataset: Dataset) -> LeastSquaresComparison:
    names = model.encoding.names
    products, centre = np.zeros((len(names) + 2,) * 2), None
    for x, y in iter_training_batches(model, dataset):
        block = np.hstack([np.ones_like(y), x, y])
        centre = np.append(0, block[:, 1:].mean(axis=0)) if centre is None else centre
        block -= centre
        products += block.T @ block
    assert centre is not None
    shift = products[0, 1:] / products[0, 0]
    covariance = products[1:, 1:] / products[0, 0] - np.outer(shift, shift)
    means, feature_covariance = centre[1:] + shift, covariance[:-1, :-1]
    coefficients, _, rank, _ = np.linalg.lstsq(feature_covariance, covariance[:-1, -1], rcond=1e-12)
    ols_weights = np.append(means[-1] - means[:-1] @ coefficients, coefficients)
    kernels, biases = model.stacked_layers[0]
    network_weights = np.hstack([biases, kernels[:, :, 0]]).mean(axis=0)
    delta = network_weights - ols_weights
    mean_square = (
        delta[1:] @ feature_covariance @ delta[1:] + (delta[0] + means[:-1] @ delta[1:]) ** 2
    )
    table = pd.DataFrame(
        {"input": ["(bias)", *names], "network": network_weights, "least squares": ols_weights}
    )
    if model.encoding.is_plain:
        table["network, own units"] = _unscale_weights(model, network_weights)
        table["least squares, own units"] = _unscale_weights(model, ols_weights)
    difference = float(np.sqrt(max(mean_square, 0) / covariance[-1, -1]))
    return LeastSquaresComparison(table, difference, bool(rank == len(names)))


def _unscale_weights(model: Model, weights: FloatArray) -> FloatArray:
    """Return the intercept and coefficients for the unscaled columns and target."""
    constants = build_scaling_table(model)[["offset", "scale"]].iloc[:-1].astype(float)
    coefficients = weights[1:] * model.target.scale / constants["scale"].fillna(1).to_numpy()
    intercept = weights[0] * model.target.scale + model.target.offset
    return np.append(
        intercept - coefficients @ constants["offset"].fillna(0).to_numpy(), coefficients
    )
