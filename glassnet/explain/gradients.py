"""Input gradients. For classes they are of the log-odds: neuralnet's generalized weights."""

import numpy as np
import pandas as pd

from glassnet.explain.adapters import (
    ModelLike,
    as_layered_predictor,
    as_network,
    build_member_networks,
    is_glassnet_model,
)
from glassnet.explain.frames import to_model_frame
from glassnet.explain.validation import (
    TableLike,
    require_no_dates,
    validate_class_index,
    validate_table,
)
from glassnet.kernels.activations import compute_derivative
from glassnet.losses import compute_probabilities
from glassnet.models.base import LayeredPredictor
from glassnet.models.mlp.network import Network
from glassnet.preprocessing.target import Target
from glassnet.utils.arrays import FloatArray, IntArray


def input_gradients(
    model: ModelLike, rows: TableLike, of_class: int = -1
) -> FloatArray | pd.DataFrame:
    """Compute the gradient of each row's prediction by its features.

    Parameters
    ----------
    model : Network, Keras model of Dense layers, fitted glassnet estimator or Model
    rows : array or frame of shape (rows, columns)
    of_class : int, default=-1
        For a classifier, the index of the class whose log-odds are differentiated.

    Returns
    -------
    ndarray of shape (rows, features), or DataFrame
        An estimator or `Model` gives a DataFrame of its numeric and date columns, per unit or year.
    """
    table = validate_table(rows, "rows")
    if is_glassnet_model(model):
        predictor, frame = as_layered_predictor(model), to_model_frame(model, table)
        of_class = validate_class_index(of_class, len(predictor.target.classes or [0]))
        names, gradients = compute_column_gradients(predictor, frame, np.full(len(table), of_class))
        result = pd.DataFrame(gradients[0].T, getattr(table, "index", None), names)
        return result[[name for name in frame.columns if name in names]]
    network = as_network(model)
    require_no_dates(table)
    outputs = network.compute_outputs(table).T
    upstream = np.zeros_like(outputs)
    upstream[validate_class_index(of_class, len(outputs))] = 1
    if network.output == "probability" and len(outputs) > 1:
        upstream = _compute_log_odds_gradient(outputs, np.full(len(table), of_class))
    return _backpropagate(network, np.asarray(table, dtype=np.float64).T, upstream).T


def compute_column_gradients(
    model: LayeredPredictor, frame: pd.DataFrame, class_indices: IntArray
) -> tuple[list[str], FloatArray]:
    """Return the numeric and date columns, and [the ensemble, then each member][columns][rows]."""
    features, members = model.encoding.encode(frame).T, build_member_networks(model)
    member_outputs = [member.compute_activations(features)[-1] for member in members]
    names = [encoder.column for encoder in model.encoding.preprocessor.number_encoders]
    column_indices = [model.columns.index(name) for name in names]
    encoding_derivatives = model.encoding.compute_derivatives(frame)

    def compute_gradients(networks: list[Network], outputs: FloatArray) -> FloatArray:
        upstream = _compute_output_gradient(model.target, outputs, class_indices) / len(networks)
        by_feature = sum(_backpropagate(network, features, upstream) for network in networks)
        by_column = np.zeros((len(model.columns), len(frame)))
        np.add.at(
            by_column, model.encoding.source_column_indices, by_feature * encoding_derivatives
        )
        return by_column[column_indices]

    gradients = [compute_gradients(members, np.mean(member_outputs, axis=0))]
    for member, outputs in zip(members, member_outputs, strict=True):
        gradients.append(compute_gradients([member], outputs))
    return names, np.array(gradients)


def _backpropagate(network: Network, features: FloatArray, upstream: FloatArray) -> FloatArray:
    """Return the gradient of `upstream · outputs`, [features][rows]."""
    layer_inputs = [features, *network.compute_activations(features)[:-2]]
    for depth in range(len(network.layers) - 1, 0, -1):
        kernel, bias = network.layers[depth - 1]
        z = kernel.T @ layer_inputs[depth - 1] + bias[:, None]
        upstream = network.layers[depth][0] @ upstream * compute_derivative(network.activation, z)
    gradient: FloatArray = network.layers[0][0] @ upstream
    return gradient


def _compute_output_gradient(
    target: Target, outputs: FloatArray, class_indices: IntArray
) -> FloatArray:
    """Return the gradient of the prediction, or of a class's log-odds, by the outputs."""
    if target.has_log_link:
        logarithms, (lower, upper) = outputs * target.scale + target.offset, target.log_bounds
        is_within_bounds = (lower <= logarithms) & (logarithms <= upper)
        return np.where(is_within_bounds, target.scale * target.inverse_transform(outputs.T), 0.0)
    if target.loss.link == "logit":
        return np.where(class_indices == 0, -1.0, 1.0)[None]
    if target.loss.link == "softmax":
        return _compute_log_odds_gradient(outputs, class_indices)
    is_clipped = target.is_non_negative & (outputs * target.scale + target.offset < 0)
    return np.where(is_clipped, 0.0, target.scale)


def _compute_log_odds_gradient(outputs: FloatArray, class_indices: IntArray) -> FloatArray:
    """log(p / (1 − p)) is the class's output minus the log-sum-exp of the others'. This form
    avoids dividing by a probability near 0 or 1."""
    selected, other_outputs = (class_indices, np.arange(outputs.shape[1])), outputs.copy()
    other_outputs[selected] = -np.inf
    gradient = -compute_probabilities(other_outputs)
    gradient[selected] = 1
    return gradient
