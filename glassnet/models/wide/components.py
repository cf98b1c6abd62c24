"""The tasks that fit an ensemble's components, each as one SiLU network per member."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from glassnet.data.fit_data import FitData
from glassnet.models.mlp.dense import Layers
from glassnet.models.mlp.training_data import TrainingHistory
from glassnet.models.wide.effort import Workload
from glassnet.models.wide.lasso import fit_lasso
from glassnet.models.wide.layout import Layout
from glassnet.models.wide.main_effects import fit_fold_effects
from glassnet.models.wide.merging import deepen_linear_layer
from glassnet.models.wide.problem import Problem
from glassnet.models.wide.training import train_members
from glassnet.utils.keras_backend import run_on_jax


class Component(NamedTuple):
    members: list[Layers]
    history: TrainingHistory | None = None  # None for a linear layer
    averaging_gain: float = 1.0  # as in `Recipe`


type ComponentTask = Callable[[], list[Component]]


def list_component_tasks(
    problem: Problem, layout: Layout, workload: Workload, data: FitData, seed: int
) -> list[ComponentTask]:
    """The first two tasks overlap: the linear layers are fitted while the networks compile."""
    first, *others = (
        partial(run_on_jax, partial(_train_sequence, problem, layout, workload, names, seed))
        for names in workload.recipe_sequences
    )
    return [first, partial(_fit_linear_layers, problem, layout, workload, data), *others]


def _train_sequence(
    problem: Problem, layout: Layout, workload: Workload, recipe_names: Sequence[str], seed: int
) -> list[Component]:
    components = []
    for name in recipe_names:
        members, history = train_members(problem, layout, workload, name, seed)
        components.append(Component(members, history, workload.recipes[name].averaging_gain))
        if history.stop_reason == "converged":  # it did not overfit
            break
    return components


def _fit_linear_layers(
    problem: Problem, layout: Layout, workload: Workload, data: FitData
) -> list[Component]:
    fits, architecture = [], workload.architecture
    if workload.includes_lasso:
        fits.append(fit_lasso(problem, layout.direct_features))
    if workload.includes_main_effects:
        fits.append(fit_fold_effects(problem, data))
    depth, repeats = len(architecture.hidden), architecture.member_count // problem.fold_count
    return [
        Component([deepen_linear_layer(*layer, depth) for layer in fold_layers] * repeats)
        for fold_layers in fits
    ]
