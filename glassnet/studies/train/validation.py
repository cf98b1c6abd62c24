"""Checks of the `train` settings against the dataset, made before any network is fitted."""

from collections.abc import Iterable

from glassnet.config.train import NetworkSettings, TrainSettings
from glassnet.preprocessing.dataset import Dataset
from glassnet.utils.errors import GlassnetError, find_column


def validate_train_settings(dataset: Dataset, settings: TrainSettings) -> None:
    _validate_monotonic(dataset, settings.monotonic, "train.monotonic")
    for name, network in settings.networks.items():
        key = f"train.networks.{name}"
        for column in network.inputs or ():
            find_column(column, dataset.schema.feature_names, f"{key}.inputs")
        _validate_monotonic(dataset, network.monotonic, f"{key}.monotonic")
        if network.monotonic and not network.additive:
            raise GlassnetError(
                f"{key}.monotonic: only an additive network can guarantee a constraint. Add "
                "additive: true, or remove the key."
            )
    networks = settings.resolve_networks().values()
    if not any(is_eligible(network, settings) for network in networks):
        raise GlassnetError(
            "train.monotonic is set, but no network can guarantee it. Add one under "
            "train.networks, such as additive: {additive: true}, with no monotonic key of its own."
        )
    if settings.costs and settings.decision_threshold != "auto":
        raise GlassnetError(
            "train.costs and train.decision_threshold both set the threshold. Remove one of them."
        )
    if settings.costs and dataset.target.positive is None:
        raise GlassnetError(
            f'train.costs needs a target with two classes, which "{dataset.target.column}" is '
            "not. Remove train.costs, or split a number into two classes with prepare.above."
        )


def is_eligible(network: NetworkSettings, settings: TrainSettings) -> bool:
    """Whether the resolved `network` is fitted under every constraint of `train.monotonic`."""
    return not settings.monotonic or (
        network.additive and settings.monotonic.items() <= network.monotonic.items()
    )


def _validate_monotonic(dataset: Dataset, constraints: Iterable[str], setting: str) -> None:
    for name in constraints:
        find_column(name, dataset.schema.feature_names, setting)
