"""Small neural networks you can see through.

Names load on first use, so that `import glassnet` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from glassnet import figures as figures
    from glassnet.estimators.additive import AdditiveClassifier as AdditiveClassifier
    from glassnet.estimators.additive import AdditiveRegressor as AdditiveRegressor
    from glassnet.estimators.naive_bayes import NaiveBayes as NaiveBayes
    from glassnet.estimators.networks import NetworkClassifier as NetworkClassifier
    from glassnet.estimators.networks import NetworkRegressor as NetworkRegressor
    from glassnet.estimators.reducers import AutoencoderReducer as AutoencoderReducer
    from glassnet.estimators.reducers import PCAReducer as PCAReducer
    from glassnet.estimators.reducers import RBMReducer as RBMReducer
    from glassnet.estimators.reducers import load_reducer as load_reducer
    from glassnet.estimators.storage import load_model as load_model
    from glassnet.estimators.storage import save_model as save_model
    from glassnet.explain.gradients import input_gradients as input_gradients
    from glassnet.explain.interactions import (
        compute_interaction_strength as compute_interaction_strength,
    )
    from glassnet.explain.partial_dependence import lek_profile as lek_profile
    from glassnet.explain.partial_dependence import partial_dependence as partial_dependence
    from glassnet.explain.shapley.api import shapley as shapley
    from glassnet.explain.weights import garson as garson
    from glassnet.explain.weights import olden as olden
    from glassnet.io.reader import read_table as read_table
    from glassnet.models.mlp.from_keras import from_keras as from_keras
    from glassnet.models.mlp.network import Network as Network
    from glassnet.project.finished_study import load_study as load_study
    from glassnet.utils.errors import GlassnetError as GlassnetError

_MODULES = {
    "GlassnetError": "utils.errors",
    "read_table": "io.reader",
    "Network": "models.mlp.network",
    "NetworkRegressor": "estimators.networks",
    "NetworkClassifier": "estimators.networks",
    "AdditiveRegressor": "estimators.additive",
    "AdditiveClassifier": "estimators.additive",
    "NaiveBayes": "estimators.naive_bayes",
    "PCAReducer": "estimators.reducers",
    "AutoencoderReducer": "estimators.reducers",
    "RBMReducer": "estimators.reducers",
    "load_reducer": "estimators.reducers",
    "save_model": "estimators.storage",
    "load_model": "estimators.storage",
    "garson": "explain.weights",
    "olden": "explain.weights",
    "input_gradients": "explain.gradients",
    "lek_profile": "explain.partial_dependence",
    "partial_dependence": "explain.partial_dependence",
    "compute_interaction_strength": "explain.interactions",
    "shapley": "explain.shapley.api",
    "from_keras": "models.mlp.from_keras",
    "load_study": "project.finished_study",
}


if not TYPE_CHECKING:  # so that type checkers report a misspelled name
    __all__ = [*_MODULES, "figures"]

    def __getattr__(name: str) -> object:
        if name == "figures":
            return import_module("glassnet.figures")
        if name not in _MODULES:
            raise AttributeError(f"module 'glassnet' has no attribute {name!r}")
        return getattr(import_module(f"glassnet.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
