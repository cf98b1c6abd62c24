"""The one route from `FitData` to a `Model`, for stages and estimators alike."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from glassnet.models.additive.fitting import fit_additive_model
from glassnet.models.auto import AutoPlan, is_wide_request
from glassnet.models.mlp.plan import plan_fit
from glassnet.models.model import Model
from glassnet.models.plan import Plan, run_plans
from glassnet.models.request import FitRequest
from glassnet.models.wide.plan import plan_wide_fit

# Requests are fitted concurrently while their matrices fit in this much memory.
BATCH_BYTES = 300e6
ADDITIVE_BYTES_PER_CELL = 80


@dataclass(frozen=True)
class _AdditivePlan:
    request: FitRequest
    suits_processes = True
    needs_jax = False

    @property
    def byte_count(self) -> int:
        return ADDITIVE_BYTES_PER_CELL * int(self.request.data.X.size)

    def estimate_seconds(self) -> float:
        return 0.1 + 5e-6 * int(self.request.data.X.size)

    def list_tasks(self) -> list[Callable[[], Model]]:
        return [partial(fit_additive_model, self.request)]

    def build_model(self, results: list[Model]) -> Model:
        return results[0]


def fit_models(requests: Iterable[FitRequest], description: str = "Fitting") -> list[Model]:
    models: list[Model] = []
    batch: list[tuple[FitRequest, Plan]] = []
    for request in map(FitRequest.resolve, requests):
        batch.append((request, _create_plan(request)))
        if sum(plan.byte_count for _, plan in batch) > BATCH_BYTES:
            models += _fit_batch(batch, description)
            batch.clear()
    return models + _fit_batch(batch, description)


def _create_plan(request: FitRequest) -> Plan:
    if request.settings.additive:
        return _AdditivePlan(request)
    if is_wide_request(request):
        return AutoPlan(request, plan_wide_fit(request))
    return plan_fit(request)


def _fit_batch(batch: list[tuple[FitRequest, Plan]], description: str) -> list[Model]:
    models = run_plans([plan for _, plan in batch], description)
    return [
        _balance_total(model, request) for (request, _), model in zip(batch, models, strict=True)
    ]


def _balance_total(model: Model, request: FitRequest) -> Model:
    """Under a log link, regularization and averaging bias the mean. Shift the intercept so that the
    training predictions add up to the training total. A given decay states its own objective."""
    data = request.data
    if model.target.loss.link != "log" or request.settings.decay != "auto" or not data.y.any():
        return model
    actual, predicted = (
        np.average(values, weights=data.sample_weight) for values in (data.y, model.predict(data.X))
    )
    return model.shift_outputs(float(np.log(actual / predicted)))
