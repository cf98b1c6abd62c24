"""A fit as independent tasks, so that the tasks of several fits share the workers."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, Protocol

from glassnet.models.model import Model
from glassnet.utils.keras_backend import preload_jax
from glassnet.utils.parallel import run_tasks

MIN_SECONDS_FOR_PROCESSES = 2.0


class Plan(Protocol):
    @property
    def byte_count(self) -> int: ...

    @property
    def suits_processes(self) -> bool: ...

    @property
    def needs_jax(self) -> bool: ...

    def estimate_seconds(self) -> float: ...

    def list_tasks(self) -> list[Callable[[], Any]]: ...

    def build_model(self, results: list[Any]) -> Model: ...


def run_plans(plans: Sequence[Plan], description: str) -> list[Model]:
    if any(plan.needs_jax for plan in plans):
        preload_jax()
    task_lists = [plan.list_tasks() for plan in plans]
    is_long = sum(plan.estimate_seconds() for plan in plans) > MIN_SECONDS_FOR_PROCESSES
    use_processes = is_long and all(plan.suits_processes for plan in plans)
    tasks = [task for task_list in task_lists for task in task_list]
    results = iter(run_tasks(tasks, description, use_processes))
    return [
        plan.build_model(list(islice(results, len(task_list))))
        for plan, task_list in zip(plans, task_lists, strict=True)
    ]
