"""The solvers by name. Keras is imported only when Adam runs."""

from collections.abc import Callable

from glassnet.models.mlp.solvers.adam import fit_adam
from glassnet.models.mlp.solvers.lm import fit_lm
from glassnet.models.mlp.solvers.rprop import fit_rprop
from glassnet.models.mlp.training_data import FitResult, Trainer, TrainingConfig, TrainingData

SOLVERS: dict[Trainer, Callable[[TrainingData, TrainingConfig, int], FitResult]] = {
    "lm": fit_lm,
    "rprop": fit_rprop,
    "adam": fit_adam,
}
