"""Identify and unwrap the kinds of model that callers pass. Imports neither pandas nor Keras."""

import sys
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from glassnet.models.mlp.network import Network
from glassnet.utils.errors import GlassnetError

if TYPE_CHECKING:
    import pandas as pd

    from glassnet.models.base import LayeredPredictor

type ModelLike = Any  # a Network, Model, estimator, Keras model or function of a table


@runtime_checkable
class Estimator(Protocol):
    """A glassnet estimator. Once fitted, its `model_` is a `Predictor`."""

    def as_frame(self, X: Any) -> pd.DataFrame:
        """Return X as the typed frame that `model_` reads."""

    def predict(self, X: Any) -> Any: ...


def is_glassnet_model(model: ModelLike) -> bool:
    """Whether `model` is a `LayeredPredictor` or an `Estimator`, which read typed frames."""
    if "pandas" not in sys.modules:  # both import it, and callers with arrays should not have to
        return False
    from glassnet.models.base import LayeredPredictor

    return isinstance(model, Estimator | LayeredPredictor)


def is_keras(model: ModelLike) -> bool:
    return any(base.__module__.startswith("keras.") for base in type(model).__mro__)


def unwrap_keras(model: ModelLike) -> Any:
    """Return the Keras model inside a Keras scikit-learn wrapper, and any other `model` as is."""
    return _get_fitted_model(model) if is_keras(model) and hasattr(model, "get_params") else model


def unwrap_estimator(model: ModelLike) -> Any:
    """Return the `Predictor` inside a glassnet estimator, and any other `model` as is."""
    return _get_fitted_model(model) if isinstance(model, Estimator) else model


def as_layered_predictor(model: ModelLike) -> LayeredPredictor:
    from glassnet.models.base import LayeredPredictor

    if not isinstance(predictor := unwrap_estimator(model), LayeredPredictor):
        raise GlassnetError(
            f"{type(model).__name__} has no network weights or gradients. Use shapley, "
            "partial_dependence or lek_profile."
        )
    return predictor


def as_network(model: ModelLike) -> Network:
    if is_keras(model):
        from glassnet.models.mlp.from_keras import from_keras

        model = from_keras(unwrap_keras(model))
    if not isinstance(model, Network):
        raise GlassnetError(
            f"The weights of a {type(model).__name__} cannot be read. Give a Network, a fitted "
            "glassnet estimator, or a Keras model of Dense layers."
        )
    return model


def build_member_networks(model: LayeredPredictor) -> list[Network]:
    layers = model.stacked_layers
    return [
        Network([(kernels[index], biases[index]) for kernels, biases in layers], model.activation)
        for index in range(len(layers[0][0]))
    ]


def _get_fitted_model(estimator: Any) -> Any:
    if not hasattr(estimator, "model_"):
        raise GlassnetError(f"This {type(estimator).__name__} is not fitted. Call fit first.")
    return estimator.model_
