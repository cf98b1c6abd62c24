"""From a request to the tasks that train the ensemble's components, and from those to one model."""

from dataclasses import dataclass

import numpy as np

from glassnet.data.fit_data import FitData
from glassnet.models.calibration import Calibration
from glassnet.models.mlp.network import Network
from glassnet.models.model import DenseModel
from glassnet.models.request import FitRequest
from glassnet.models.wide.components import Component, ComponentTask, list_component_tasks
from glassnet.models.wide.effort import Workload, get_effort_level, plan_workload
from glassnet.models.wide.features import fit_features
from glassnet.models.wide.layout import Layout, build_layout
from glassnet.models.wide.merging import merge_networks
from glassnet.models.wide.mixing import fit_mixture_weights
from glassnet.models.wide.problem import Problem, build_problem
from glassnet.preprocessing.target import Target
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.seeds import create_rng

MAX_MIXING_ROWS = 100_000


@dataclass(frozen=True)
class WideResult:
    model: DenseModel
    folds: IntArray  # [rows]; member m was validated on fold m mod the fold count
    validation_indices: IntArray
    out_of_fold_predictions: FloatArray  # for `validation_indices`, in the target's units


@dataclass(frozen=True)
class WidePlan:
    problem: Problem
    layout: Layout
    workload: Workload
    data: FitData
    target: Target
    seed: int

    @property
    def byte_count(self) -> int:
        return 4 * self.problem.row_count * len(self.problem.feature_mean)

    def list_tasks(self) -> list[ComponentTask]:
        return list_component_tasks(self.problem, self.layout, self.workload, self.data, self.seed)

    def mix_components(self, components: list[Component]) -> WideResult:
        problem, indices = self.problem, np.flatnonzero(self.problem.folds >= 0)
        indices = indices[:: len(indices) // MAX_MIXING_ROWS + 1]
        outputs = np.array([problem.predict_out_of_fold(c.members, indices) for c in components])
        fitted_weights = fit_mixture_weights(problem, outputs, indices)
        weights = fitted_weights * [each.averaging_gain for each in components]
        weights *= fitted_weights.sum() / (weights.sum() or 1)
        # If every weight is 0, one component remains, so that the members predict the constant.
        kept = np.union1d(np.flatnonzero(weights), [weights.argmax()])
        members = [
            Network(problem.restore_units(merge_networks(parts, weights[kept].tolist())), "silu")
            for parts in zip(*(components[index].members for index in kept), strict=True)
        ]
        ranked = (components[index].history for index in np.argsort(-weights, kind="stable"))
        histories = [next(history for history in ranked if history)] * len(members)
        target, encoder = self.target, problem.features.encoder
        mixed = np.tensordot(fitted_weights, outputs, 1) + problem.base_outputs
        return WideResult(
            DenseModel(encoder, histories, target, Calibration(target), members),
            problem.folds,
            indices,
            target.inverse_transform(problem.target_scale * mixed + problem.target_offset),
        )


def plan_wide_fit(request: FitRequest) -> WidePlan:
    """`request` is resolved, and has at least two groups."""
    data, target, seed = request.data, request.target, request.seed
    level = get_effort_level(request.settings.effort, len(data))
    y, folds = target.encode(data.y), _assign_folds(data, level.fold_count, seed)
    # A fit that is only scored trains the members of half the folds.
    min_member_count = level.fold_count // 2 if request.is_fold else level.fold_count
    folds[folds >= min_member_count] = -1
    features = fit_features(request.preprocessor, data, y, seed)
    problem = build_problem(features, y, target.loss, data.sample_weight, folds)
    feature_sums = problem.feature_mean * problem.row_count
    layout = build_layout(features.encoder.penalty_groups // 2, features.kinds, feature_sums)
    workload = plan_workload(problem, layout, level, min_member_count)
    return WidePlan(problem, layout, workload, data, target, seed)


def _assign_folds(data: FitData, fold_count: int, seed: int) -> IntArray:
    """Keep groups and spans of time whole, and otherwise stratify by the target."""
    rng = create_rng(seed, "folds")
    if data.group_ids is None:
        ranks: IntArray = np.argsort(np.lexsort([rng.random(len(data)), data.y]))
        return ranks % fold_count
    folds = data.splitter.assign_folds(rng, fold_count)
    return np.unique(folds).searchsorted(folds)  # without gaps
