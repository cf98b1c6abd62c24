"""What reports, explainers and exports may assume about a fitted model."""

from typing import Protocol, runtime_checkable

import pandas as pd

from glassnet.models.mlp.dense import Layers
from glassnet.preprocessing.feature_encoder import FeatureEncoder
from glassnet.preprocessing.target import Target
from glassnet.utils.arrays import FloatArray


@runtime_checkable
class Predictor(Protocol):
    """Predicts from typed columns, which it matches by name."""

    @property
    def columns(self) -> list[str]: ...

    def predict(self, rows: pd.DataFrame) -> FloatArray:
        """Return numbers [rows] in the target's units, or probabilities [rows][classes]."""


@runtime_checkable
class LayeredPredictor(Predictor, Protocol):
    """A predictor that averages dense networks of one shape, on the link scale.

    Every encoded feature depends on one column, so the first layer is a sum over columns. The
    Shapley fast path, the what-if panel and the exports rest on that.
    """

    @property
    def encoding(self) -> FeatureEncoder: ...

    @property
    def target(self) -> Target: ...

    @property
    def activation(self) -> str: ...

    @property
    def stacked_layers(self) -> Layers:
        """Per layer, the kernels [members][in][out] and the biases [members][out]."""

    def compute_outputs(self, features: FloatArray) -> FloatArray:
        """Return the members' mean outputs [rows][outputs] for encoded features."""
