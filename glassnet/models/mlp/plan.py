"""From a request to the solver tasks that fit its members."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from glassnet.models.calibration import Calibration
from glassnet.models.mlp import auto_config
from glassnet.models.mlp.solvers.registry import SOLVERS
from glassnet.models.mlp.standardization import Standardization, standardize_in_place
from glassnet.models.mlp.training_data import FitResult, Trainer, TrainingConfig, TrainingData
from glassnet.models.model import DenseModel
from glassnet.models.request import FitRequest
from glassnet.preprocessing.feature_encoder import FeatureEncoder, fit_feature_encoder
from glassnet.preprocessing.numeric_fitting import fit_numeric_transforms
from glassnet.preprocessing.target import Target
from glassnet.utils.seeds import derive_seed

MAX_BYTES_FOR_PROCESSES = 20e6
# With one row per class, no validation row is left to choose a decay by.
SINGLE_ROW_DECAY = 0.3


@dataclass(frozen=True)
class FitPlan:
    """A request with every `auto` resolved, and one seed per member."""

    encoder: FeatureEncoder
    target: Target
    data: TrainingData
    config: TrainingConfig
    trainer: Trainer
    seeds: list[int]
    standardization: Standardization | None

    def estimate_seconds(self) -> float:
        sizes, row_count = self.config.get_layer_sizes(self.data), self.data.row_count
        return len(self.seeds) * auto_config.estimate_seconds(row_count, sizes, self.trainer)

    @property
    def byte_count(self) -> int:
        return self.data.x.nbytes

    @property
    def needs_jax(self) -> bool:
        return self.trainer == "adam"

    @property
    def suits_processes(self) -> bool:
        """Under Adam every process would import Keras, and large arrays would be copied."""
        return not self.needs_jax and self.data.x.nbytes < MAX_BYTES_FOR_PROCESSES

    def list_tasks(self) -> list[Callable[[], FitResult]]:
        return [partial(SOLVERS[self.trainer], self.data, self.config, seed) for seed in self.seeds]

    def build_model(self, results: list[FitResult]) -> DenseModel:
        members, histories = [network for network, _ in results], [each for _, each in results]
        if self.standardization:
            members = [self.standardization.fold_into(network) for network in members]
        return DenseModel(self.encoder, histories, self.target, Calibration(self.target), members)


def plan_fit(request: FitRequest) -> FitPlan:
    """`request` is resolved."""
    data, target, settings = request.data, request.target, request.settings
    preprocessor = request.preprocessor
    y = target.encode(data.y)
    transforms = []
    if preprocessor.scaling == "robust" and settings.hidden and not settings.plain:
        transforms = fit_numeric_transforms(preprocessor, data.X, y, settings.hidden == "auto")
    encoder, x = fit_feature_encoder(
        preprocessor, data, y, transforms, settings.plain, request.seed
    )

    feature_count, hidden = len(x) - 1, settings.hidden
    layers = (
        auto_config.choose_hidden(len(data), feature_count, target.output_count)
        if hidden == "auto"
        else tuple(hidden)
    )
    sizes = [feature_count, *layers, target.output_count]
    trainer = auto_config.choose_trainer(sizes) if settings.trainer == "auto" else settings.trainer
    member_count = 1 if settings.plain or not layers else settings.members
    if member_count == "auto":
        member_count = auto_config.choose_members(len(data), sizes, trainer, request.is_fold)
    decay = None if settings.decay == "auto" else settings.decay
    if decay is None and target.classes and np.bincount(data.y).max() == 1:
        decay = SINGLE_ROW_DECAY
    max_steps = None if settings.max_steps == "auto" else settings.max_steps

    y = np.array(y.T, order="C")
    weights = data.sample_weight
    if weights is not None and decay is None:
        weights = weights / weights.mean()  # automatic regularization counts rows, not weight
    training_data = TrainingData(x, y, target.loss, data.splitter, encoder.penalty_groups, weights)
    return FitPlan(
        encoder,
        target,
        training_data,
        TrainingConfig(layers, settings.activation, decay, max_steps, settings.threshold),
        trainer,
        [derive_seed(request.seed, member) for member in range(member_count)],
        # neuralnet fits the values as they are given, and Rprop+ is there to reproduce it.
        None if trainer == "rprop" else standardize_in_place(training_data, encoder),
    )
