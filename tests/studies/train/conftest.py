import pytest

from glassnet.config.train import TrainSettings
from glassnet.studies.train.selection import train_study


@pytest.fixture(scope="session")
def train_networks():
    """Train a prepared study, by default on two small networks."""

    def run(data, **networks):
        networks = networks or {"linear": {"hidden": []}, "small": {"hidden": [3], "members": 2}}
        return train_study(data, TrainSettings(networks=networks))

    return run
