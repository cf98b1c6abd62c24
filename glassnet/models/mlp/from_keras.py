"""A user's Keras model of Dense layers as a `Network`."""

from os import PathLike
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from glassnet.models.mlp.network import Network
from glassnet.utils.arrays import FloatArray
from glassnet.utils.errors import GlassnetError, quote_names
from glassnet.utils.keras_backend import import_keras

HIDDEN_ACTIVATIONS = {"sigmoid": "logistic", "tanh": "tanh", "relu": "relu"}
# These do nothing once training is over.
INFERENCE_IDENTITY_LAYERS = {
    "InputLayer",
    "Dropout",
    "AlphaDropout",
    "GaussianDropout",
    "GaussianNoise",
    "Identity",
}


def from_keras(model: Any) -> Network:
    """Convert a Keras model, or a .keras file, that is one chain of Dense layers.

    Hidden layers share one of tanh, sigmoid and relu. The last layer is linear, a softmax, or one
    sigmoid unit. A file is read as data and never handed to Keras, so it cannot run code.

    Parameters
    ----------
    model : keras.Model, str or path
        The model, or its .keras file.

    Returns
    -------
    Network
    """
    if isinstance(model, str | PathLike):
        from glassnet.models.mlp.keras_file import read_keras_file

        config, weights = read_keras_file(Path(model))
    else:
        config, weights = _describe_model(model)
    try:
        *hidden, last = _get_activations(_get_layer_chain(config))
    except LookupError, TypeError, AttributeError:
        _reject_model("its description is not one that Keras 3 writes")
    layers = [_get_kernel_and_bias(arrays) for arrays in weights]
    if len(layers) != len(hidden) + 1:
        _reject_model("it uses a layer twice")
    if len(set(hidden)) > 1 or not set(hidden) <= set(HIDDEN_ACTIVATIONS):
        _reject_model(
            f"its hidden layers use {quote_names(hidden)}, and should share one of "
            f"{quote_names(HIDDEN_ACTIVATIONS)}"
        )
    output_activation = "sigmoid" if len(layers[-1][1]) == 1 else "softmax"
    if last not in ("linear", output_activation):
        _reject_model(
            f'its last layer uses "{last}", and should use "linear" or "{output_activation}"'
        )
    activation = HIDDEN_ACTIVATIONS[hidden[0]] if hidden else "tanh"
    return Network(layers, activation, "linear" if last == "linear" else "probability")


def _reject_model(reason: str) -> NoReturn:
    raise GlassnetError(
        f"This Keras model cannot become a Network: {reason}. A Network is one chain of Dense "
        "layers. To explain another model, pass its predict function to shapley."
    )


def _describe_model(model: Any) -> tuple[Any, list[list[FloatArray]]]:
    keras = import_keras()
    if not isinstance(model, keras.Model):
        raise GlassnetError(
            f"from_keras takes a Keras model or a path, not a {type(model).__name__}."
        )
    if type(model).__name__ not in ("Sequential", "Functional"):
        _reject_model(f"it is of its own class, {type(model).__name__}, whose steps cannot be seen")
    dense = [layer for layer in model.layers if type(layer) is keras.layers.Dense]
    if not all(layer.built for layer in dense):
        _reject_model("it has no weights yet; fit it first")
    try:
        config = keras.saving.serialize_keras_object(model)
    except NotImplementedError, TypeError:
        _reject_model("it has layers of your own")
    return config, [layer.get_weights() for layer in dense]


def _get_layer_chain(config: Any) -> list[Any]:
    """The layers, if each is Keras's own and feeds the next and nothing else."""
    if config["class_name"] not in ("Sequential", "Functional"):
        _reject_model(f'it is of the class "{config["class_name"]}", whose steps cannot be seen')
    layers: list[Any] = config["config"]["layers"]
    for layer in layers:
        is_known = layer["class_name"] in {
            *INFERENCE_IDENTITY_LAYERS,
            "Dense",
            "Activation",
            "ReLU",
            "Softmax",
        }
        if not is_known or layer["module"] != "keras.layers":
            _reject_model(f'its layer "{layer["config"]["name"]}" is a {layer["class_name"]}')
    if len(layers[0]["config"].get("batch_shape", "..")) != 2:
        _reject_model("its input is not a flat row of numbers")
    if config["class_name"] == "Functional":
        names = [layer["config"]["name"] for layer in layers]
        sources = [
            [[part["config"]["keras_history"][0] for part in node["args"]] for node in nodes]
            for nodes in (layer["inbound_nodes"] for layer in layers[1:])
        ]
        ends = np.ravel(config["config"]["output_layers"]).tolist()[::3]
        if sources != [[[name]] for name in names[:-1]] or ends != names[-1:]:
            _reject_model("it branches, or uses a layer twice")
    return layers


def _get_activations(layers: list[Any]) -> list[str]:
    """Each Dense layer's activation, also where that is a layer of its own."""
    activations: list[str] = []
    for layer in (
        layer for layer in layers if layer["class_name"] not in INFERENCE_IDENTITY_LAYERS
    ):
        kind, settings = layer["class_name"], layer["config"]
        name = settings.get("activation", kind.lower())
        is_altered = any(map(settings.get, ("negative_slope", "threshold", "lora_rank")))
        is_altered |= settings.get("max_value") is not None
        is_altered |= settings.get("axis", 1) not in (-1, 1)
        if not isinstance(name, str) or is_altered:
            _reject_model(f'its layer "{settings["name"]}" has an activation or options of its own')
        if kind == "Dense":
            activations.append(name)
        elif activations[-1:] == ["linear"]:
            activations[-1] = name
        elif name != "linear":
            _reject_model(f'its layer "{settings["name"]}" does not follow a linear Dense layer')
    if not activations:
        _reject_model("it has no Dense layer")
    return activations


def _get_kernel_and_bias(arrays: list[FloatArray]) -> tuple[FloatArray, FloatArray]:
    if len(arrays) not in (1, 2) or arrays[0].ndim != 2 or any(a.dtype.kind != "f" for a in arrays):
        _reject_model("its weights are quantized or missing")
    if not all(np.isfinite(array).all() for array in arrays):
        _reject_model("some of its weights are not finite; its training diverged")
    return arrays[0], arrays[1] if len(arrays) == 2 else np.zeros(arrays[0].shape[1])
