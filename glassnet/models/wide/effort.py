"""What each effort trains. Work is counted, never timed, so no result depends on the machine."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from glassnet.config.train import Effort
from glassnet.models.wide.architecture import Architecture
from glassnet.models.wide.layout import Layout
from glassnet.models.wide.problem import Problem
from glassnet.models.wide.recipes import Recipe, build_recipes


class EffortLevel(NamedTuple):
    hidden: tuple[int, ...]
    # Sequences run in parallel. Within one, a recipe runs only if the one before it overfitted.
    recipe_sequences: tuple[tuple[str, ...], ...]
    base_step_count: int  # for up to BASE_ROW_COUNT rows
    max_work: float  # per recipe, in weights × rows processed
    max_additive_work: float  # rows × columns × outputs
    fold_count: int = 8  # each has a member


ALL_RECIPES = ("balanced", "regularized"), ("flexible",)
# By effort, then by the row count's upper bound.
EFFORT_LEVELS = {
    "low": {math.inf: EffortLevel((32,) * 3, (("balanced",), ("regularized",)), 400, 2e10, 5e5)},
    "medium": {math.inf: EffortLevel((64,) * 3, ALL_RECIPES, 1000, 2e11, 1e7)},
    "high": {
        # Few rows cannot fill wider layers. They gain more from members that each see more of them.
        4000: EffortLevel((64,) * 3, ALL_RECIPES, 1000, 3e12, 3e7, fold_count=16),
        math.inf: EffortLevel((128,) * 3, ALL_RECIPES, 1000, 3e12, 3e7),
    },
}
BASE_ROW_COUNT = 5000
MIN_STEP_COUNT = 200
BATCH_SIZES = {2000: 128, 12_000: 256, math.inf: 512}  # by the row count's upper bound
# On larger tables the networks learn a linear or an additive target as well.
MAX_LASSO_ROWS, MAX_ADDITIVE_ROWS = 6000, 100_000
MAX_LASSO_WORK = 2e7  # rows × features × outputs


@dataclass(frozen=True)
class Workload:
    architecture: Architecture
    recipes: dict[str, Recipe]
    recipe_sequences: tuple[tuple[str, ...], ...]
    step_count: int
    includes_lasso: bool
    includes_main_effects: bool


def get_effort_level(effort: Effort, row_count: int) -> EffortLevel:
    return next(level for bound, level in EFFORT_LEVELS[effort].items() if row_count <= bound)


def plan_workload(
    problem: Problem, layout: Layout, level: EffortLevel, min_member_count: int
) -> Workload:
    row_count = problem.row_count
    batch_size = next(size for bound, size in BATCH_SIZES.items() if row_count < bound)
    architecture = Architecture(
        member_count=math.ceil(min_member_count / problem.fold_count) * problem.fold_count,
        column_count=layout.column_count,
        direct_count=len(layout.direct_features),
        block_count=layout.block_features.shape[0],
        block_width=layout.block_features.shape[1],
        embedding_size=layout.embedding_size,
        hidden=level.hidden,
        output_count=problem.output_count,
        loss=problem.loss,
        batch_size=batch_size,
    )
    step_work = batch_size * sum(map(math.prod, architecture.weight_shapes.values()))
    preferred_steps = level.base_step_count * max(row_count / BASE_ROW_COUNT, 1) ** 0.25
    lasso_work = row_count * architecture.direct_count * problem.output_count
    additive_work = row_count * layout.column_count * problem.output_count
    return Workload(
        architecture,
        build_recipes(min(batch_size / row_count, 1)),
        level.recipe_sequences,
        max(round(min(preferred_steps, level.max_work / step_work)), MIN_STEP_COUNT),
        row_count <= MAX_LASSO_ROWS and lasso_work <= MAX_LASSO_WORK,
        row_count <= MAX_ADDITIVE_ROWS and additive_work <= level.max_additive_work,
    )
