"""What predicting needs from a study that has been run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glassnet.config.location import find_study
from glassnet.config.params import load_params
from glassnet.config.paths import StudyPaths
from glassnet.models.model import Model
from glassnet.studies.staleness import find_changes
from glassnet.studies.train.result import load_network
from glassnet.utils.errors import GlassnetError
from glassnet.utils.progress import log


@dataclass(frozen=True)
class TrainedStudy:
    paths: StudyPaths
    network: str
    model: Model
    file_format: dict[str, Any]  # how the training file was read
    coverage: float

    @property
    def columns(self) -> list[str]:
        """The model's columns, in the order of the training file."""
        indices = {name: index for index, name in enumerate(self.file_format.get("columns", {}))}
        return sorted(self.model.columns, key=lambda name: indices.get(name, 0))


def load_trained_study(
    root: Path, study: str, network: str | None = None, allow_stale: bool = False
) -> TrainedStudy:
    """The named network of a study in the project at `root`; by default its best.

    allow_stale: log a warning, instead of raising, if the settings or table changed since training.
    """
    params = load_params(root / "params.yaml")
    settings = find_study(params.studies, study)
    paths = StudyPaths(study, root)
    name, model, file_format = load_network(paths.networks, network)
    if changes := find_changes(root, params, study, model_only=True):
        message = f'The model of "{study}" is stale: {"; ".join(changes)}.'
        if not allow_stale:
            raise GlassnetError(
                f"{message} Run `glassnet run {study}`, or pass --allow-stale to use it as it is."
            )
        log.warning("Warning: %s", message)
    return TrainedStudy(paths, name, model, file_format, settings.evaluate.coverage)
