import numpy as np
import pytest

from glassnet.data.validation_split import ValidationSplitter
from glassnet.losses import SquaredError, get_cross_entropy
from glassnet.models.mlp.training_data import TrainingConfig, TrainingData


@pytest.fixture(scope="session")
def make_problem():
    """A solver's data and config from x [rows][features] and y [rows] or [rows][outputs]."""

    def make(x, y, hidden=(), activation="tanh", classes=False, decay=0.0, **limits):
        features = np.vstack([np.transpose(x), np.ones(len(x))])
        targets = np.atleast_2d(np.transpose(y)).astype(float)
        loss = get_cross_entropy(len(targets)) if classes else SquaredError()
        class_codes = np.arange(1, len(targets) + 1) @ targets.astype(int) if classes else None
        splitter = ValidationSplitter(len(x), class_codes)
        data = TrainingData(features, targets, loss, splitter, 2 * np.arange(len(features) - 1))
        return data, TrainingConfig(tuple(hidden), activation, decay, **limits)

    return make
