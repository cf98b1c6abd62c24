"""`hidden: auto`: the wide ensemble, or narrow Levenberg–Marquardt networks where those win."""

from dataclasses import dataclass, replace

import numpy as np

from glassnet.config.train import FitSettings
from glassnet.models.mlp.plan import plan_fit
from glassnet.models.model import Model
from glassnet.models.plan import run_plans
from glassnet.models.request import FitRequest
from glassnet.models.wide.components import Component, ComponentTask
from glassnet.models.wide.plan import WidePlan, WideResult
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.blas import use_one_blas_thread
from glassnet.utils.seeds import derive_seed, sample_rows

# Fewer rows cannot choose a stopping step and the components' weights.
MIN_WIDE_ROWS = 120
# These settings describe a narrow network's solver, so changing one asks for such a network.
NARROW_SETTINGS = ("trainer", "activation", "members", "decay", "max_steps")
# A second-order solver wins only where little noise limits the fit: where the wide ensemble leaves
# at most this fraction of a constant prediction's mean row error.
MAX_UNEXPLAINED_FRACTION = 0.05
MIN_COMPARED_ROWS, MIN_COMPARED_FOLDS = 500, 2
# More rows hardly improve a narrow network, and several folds are in memory at once.
MAX_COMPARED_TRAINING_ROWS = 60_000
# Averaging helps narrow networks more, and the wide ensemble's errors chose its stopping step.
NARROW_TOLERANCE = 1.1


def is_wide_request(request: FitRequest) -> bool:
    data, settings, defaults = request.data, request.settings, FitSettings()
    return (
        settings.hidden == "auto"
        and not settings.plain
        and all(getattr(settings, name) == getattr(defaults, name) for name in NARROW_SETTINGS)
        and request.preprocessor.scaling != "shared"
        and len(data) >= MIN_WIDE_ROWS
        and (data.group_ids is None or len(np.unique(data.group_ids)) > 1)
    )


@dataclass(frozen=True)
class AutoPlan:
    request: FitRequest
    wide: WidePlan
    suits_processes = False  # each would import Keras and compile
    needs_jax = True

    @property
    def byte_count(self) -> int:
        return self.wide.byte_count

    def estimate_seconds(self) -> float:
        return 10.0

    def list_tasks(self) -> list[ComponentTask]:
        return self.wide.list_tasks()

    def build_model(self, results: list[list[Component]]) -> Model:
        with use_one_blas_thread():  # so that the last digits do not depend on the core count
            wide = self.wide.mix_components([each for result in results for each in result])
        if self._is_nearly_noiseless(wide) and self._is_narrow_better(wide):
            return run_plans([plan_fit(self.request)], "Fitting narrow networks")[0]
        return wide.model

    def _is_nearly_noiseless(self, wide: WideResult) -> bool:
        if self.request.target.classes:
            return False
        indices, predictions = wide.validation_indices, wide.out_of_fold_predictions
        constant = np.full(len(indices), predictions.mean())
        errors, null_errors = (self._compute_errors(indices, p) for p in (predictions, constant))
        return bool(errors.sum() <= MAX_UNEXPLAINED_FRACTION * null_errors.sum())

    def _is_narrow_better(self, wide: WideResult) -> bool:
        """Compare both on the wide ensemble's validation folds. A few rows often hold most of the
        error, so the wide ensemble must win by more than one standard error."""
        request, indices = self.request, wide.validation_indices
        folds = wide.folds[indices]
        fold_count = int(np.bincount(folds).cumsum().searchsorted(MIN_COMPARED_ROWS)) + 1
        fold_count = min(max(fold_count, MIN_COMPARED_FOLDS), int(folds.max()) + 1)
        plans = []
        for fold in range(fold_count):
            other_indices = np.flatnonzero(wide.folds != fold)
            train_indices = sample_rows(
                other_indices, MAX_COMPARED_TRAINING_ROWS, request.seed, fold
            )
            data = request.data.select_rows(train_indices)
            settings = request.settings.model_copy(update={"members": 2})
            seed = derive_seed(request.seed, "narrow", fold)
            plans.append(plan_fit(replace(request, data=data, settings=settings, seed=seed)))
            if plans[-1].trainer != "lm":
                return False
        differences = []
        for fold, model in enumerate(run_plans(plans, "Comparing narrow networks")):
            fold_indices = indices[folds == fold]
            predictions = model.predict(request.data.X.iloc[fold_indices])
            wide_predictions = wide.out_of_fold_predictions[folds == fold]
            differences.append(
                self._compute_errors(fold_indices, predictions)
                - NARROW_TOLERANCE * self._compute_errors(fold_indices, wide_predictions)
            )
        excess = np.concatenate(differences)
        return bool(excess.mean() < excess.std() / np.sqrt(len(excess)))

    def _compute_errors(self, indices: IntArray, predictions: FloatArray) -> FloatArray:
        """Return each row's error times its sample weight."""
        data, target = self.request.data, self.request.target
        y, weights = data.y[indices], data.sample_weight
        if target.log:
            y, predictions = np.log(y), np.log(predictions)
        errors = target.loss.compute_row_errors(y, predictions)
        return errors if weights is None else errors * weights[indices]
