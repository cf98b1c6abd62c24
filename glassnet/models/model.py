"""A fitted model: from a user's typed rows to predictions in the target's own units."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from glassnet.data.validation import validate_frame
from glassnet.models.calibration import Calibration
from glassnet.models.mlp.dense import Layers, stack_layers
from glassnet.models.mlp.network import Network
from glassnet.models.mlp.training_data import TrainingHistory
from glassnet.preprocessing.feature_encoder import FeatureEncoder
from glassnet.preprocessing.target import Target
from glassnet.utils.arrays import FloatArray
from glassnet.utils.parallel import run_on_threads

BLOCK_ROWS, BLOCK_CELLS = 50_000, 10_000_000  # of encoded features, per thread


@dataclass(frozen=True)
class Model(ABC):
    """An ensemble of networks with its feature encoding and target transform.

    A prediction is the inverse target transform of the members' mean output.

    Attributes
    ----------
    encoding : FeatureEncoder
        From typed columns to the features that the members read, which `encoding.names` lists.
    members : list of Network
        The networks, all of one shape.
    histories : list of TrainingHistory
        How each member's fit ended.
    target : Target
        The target's name, classes and scaling.
    calibration : Calibration
        Interval widths or the decision threshold.
    """

    encoding: FeatureEncoder
    histories: list[TrainingHistory]
    target: Target
    calibration: Calibration

    @property
    @abstractmethod
    def members(self) -> list[Network]: ...

    @abstractmethod
    def shift_outputs(self, shift: float) -> Model:
        """Return the model with `shift` added to its outputs."""

    @property
    def columns(self) -> list[str]:
        """The original columns that the model reads, in natural order of name."""
        return self.encoding.preprocessor.columns

    @property
    def hidden(self) -> list[int]:
        """The number of units in each hidden layer."""
        return self.members[0].sizes[1:-1]

    @property
    def activation(self) -> str:
        """The activation of the hidden layers."""
        return self.members[0].activation

    @property
    def member_weight_count(self) -> int:
        """The number of weights and biases of one member."""
        return self.members[0].weight_count

    @property
    def stacked_layers(self) -> Layers:
        """Per layer, the kernels [members][in][out] and the biases [members][out]."""
        return stack_layers([member.layers for member in self.members])

    @cached_property
    def _block_size(self) -> int:
        return min(BLOCK_ROWS, max(BLOCK_CELLS // (len(self.encoding.names) or 1), 1000))

    def compute_outputs(self, features: FloatArray) -> FloatArray:
        """Return the members' mean outputs [rows][outputs] for encoded features."""
        total = self.members[0].compute_outputs(features)
        for member in self.members[1:]:
            total += member.compute_outputs(features)
        return total / len(self.members)

    def predict_outputs(self, frame: pd.DataFrame) -> FloatArray:
        """Return the outputs [rows][outputs], before the inverse target transform."""
        return self.compute_outputs(self.encoding.encode(frame))

    def predict(self, rows: Any, exposure: FloatArray | None = None) -> FloatArray:
        """Predict the target.

        Parameters
        ----------
        rows : pandas, polars or Arrow frame
            Columns are matched by name.
        exposure : ndarray of shape (rows,), optional
            Multiplies the predictions, which are otherwise per unit of exposure.

        Returns
        -------
        ndarray of shape (rows,) for a number, or probabilities of shape (rows, classes)
        """
        if exposure is not None:
            return self.predict(rows) * exposure
        if not isinstance(rows, pd.DataFrame):
            rows = validate_frame(rows, self.columns)
        if len(rows) <= (size := self._block_size):
            return self.target.inverse_transform(self.predict_outputs(rows))
        starts = range(0, len(rows), size)
        tasks = [partial(self.predict, rows.iloc[start : start + size]) for start in starts]
        return np.concatenate(run_on_threads(tasks))


@dataclass(frozen=True)
class DenseModel(Model):
    """An ensemble of multilayer perceptrons."""

    networks: list[Network]

    @property
    def members(self) -> list[Network]:
        return self.networks

    def select_member(self, index: int) -> DenseModel:
        """Return the model with only the member at `index`."""
        return replace(self, networks=[self.networks[index]], histories=[self.histories[index]])

    def shift_outputs(self, shift: float) -> DenseModel:
        networks = []
        for network in self.networks:
            *hidden, (kernel, bias) = network.layers
            networks.append(Network([*hidden, (kernel, bias + shift)], network.activation))
        return replace(self, networks=networks)
