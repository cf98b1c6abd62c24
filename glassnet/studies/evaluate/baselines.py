"""Baseline models, fitted and scored on the same splits as the networks."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy.linalg import LinAlgWarning
from sklearn.exceptions import ConvergenceWarning

from glassnet.config.evaluate import BaselineSettings
from glassnet.data.splits import Fold
from glassnet.model_selection.cross_validate import CrossValidationResult, cross_validate
from glassnet.models.baselines.design_matrix import get_max_rows
from glassnet.models.baselines.linear import predict_linear
from glassnet.models.baselines.task import BaselineTask
from glassnet.preprocessing.dataset import Dataset
from glassnet.preprocessing.target import MAX_MEAN_FACTOR, compute_log_bounds
from glassnet.utils.arrays import FloatArray
from glassnet.utils.parallel import run_tasks
from glassnet.utils.seeds import derive_seed, sample_rows

# Each name contains a space, which a network's name cannot.
MEAN, MAJORITY, TREES = "training mean", "majority class", "boosted trees"
RIDGE, LOGISTIC = "linear regression", "logistic regression"
GLM = "generalized linear model"
type Method = Callable[[BaselineTask], FloatArray | None]


@dataclass(frozen=True)
class BaselineResults:
    cv: CrossValidationResult  # on `Dataset.get_folds()`
    test: CrossValidationResult  # on `Dataset.get_outer_splits()`
    limits: dict[str, tuple[str, ...]]  # by baseline, the cost limits that it reached


@dataclass(frozen=True)
class _Baseline:
    method: Method | None  # None predicts a constant
    max_rows: int
    limits: list[str] = field(default_factory=list)


def fit_baselines(dataset: Dataset, settings: BaselineSettings, seed: int) -> BaselineResults:
    baselines = _select_baselines(dataset, settings)
    folds, outer_splits = dataset.get_folds(), dataset.get_outer_splits()
    # Folds and outer splits are fitted in one batch, which keeps all cores busy.
    splits: list[tuple[Dataset, Fold]] = [(dataset, fold) for fold in folds]
    splits += [(dataset.refit_target(split[0]), split) for split in outer_splits]
    predictions: list[dict[str, FloatArray]] = [{} for _ in splits]
    for name, baseline in baselines.items():
        tasks = [
            partial(_fit_predict, split_dataset, baseline, split, derive_seed(seed, name, part))
            for part, (split_dataset, split) in enumerate(splits)
        ]
        with _filter_sklearn_warnings():
            results = run_tasks(tasks, f"Fitting {name}")
        for by_name, result in zip(predictions, results, strict=True):
            by_name[name] = result
        if len(dataset.train_indices) > baseline.max_rows:
            baseline.limits.insert(0, f"a sample of {baseline.max_rows:,} training rows")
    loss, fold_count = dataset.target.loss, len(folds)
    return BaselineResults(
        cv=cross_validate(
            lambda _: predictions[:fold_count],
            folds,
            dataset.y_per_exposure,
            loss,
            dataset.loss_weight,
        ),
        test=cross_validate(
            lambda _: predictions[fold_count:],
            outer_splits,
            lambda train_indices: dataset.refit_target(train_indices).y_per_exposure,
            loss,
            dataset.loss_weight,
        ),
        limits={name: tuple(baseline.limits) for name, baseline in baselines.items()},
    )


def _select_baselines(dataset: Dataset, settings: BaselineSettings) -> dict[str, _Baseline]:
    is_classification, baselines = dataset.target.loss.is_classification, {}
    if settings.mean:
        baselines[MAJORITY if is_classification else MEAN] = _Baseline(None, len(dataset.frame))
    if settings.linear:
        name = (
            LOGISTIC if is_classification else GLM if dataset.target.loss.link == "log" else RIDGE
        )
        baselines[name] = _Baseline(predict_linear, get_max_rows(dataset))
    if settings.boosted_trees:
        from glassnet.models.baselines import trees  # slow to import

        limits, descriptions = trees.get_tree_limits(dataset), []
        if limits.max_columns < len(dataset.schema.feature_names):
            descriptions.append(f"the {limits.max_columns} columns most related to the target")
        if limits.max_rounds < 100:
            descriptions.append(f"at most {limits.max_rounds} rounds")
        baselines[TREES] = _Baseline(trees.predict_trees, limits.max_rows, descriptions)
    return baselines


@contextmanager
def _filter_sklearn_warnings() -> Iterator[None]:
    """Each fit clears and restores Python's warning filters, which threads share. Concurrent fits
    can leave them empty, and scikit-learn then emits a spurious warning about `delayed`."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.resetwarnings()
        warnings.simplefilter("always")
        yield
    for warning in caught:
        # The weakest penalties may be ill-conditioned; validation rejects them if that matters.
        is_expected = issubclass(warning.category, (ConvergenceWarning, LinAlgWarning))
        if not is_expected and "sklearn.utils.parallel.delayed" not in str(warning.message):
            warnings.warn(warning.message, stacklevel=1)


def _fit_predict(dataset: Dataset, baseline: _Baseline, split: Fold, seed: int) -> FloatArray:
    """Return numbers per unit of exposure, or probabilities; a constant if no fit is possible."""
    train_indices, test_indices = np.sort(sample_rows(split[0], baseline.max_rows, seed)), split[1]
    target, y = dataset.target, dataset.y_per_exposure[train_indices]
    weights = None if dataset.loss_weight is None else dataset.loss_weight[train_indices]
    # With mean 1, the weights' unit does not change what a penalty means.
    weights = None if weights is None else weights / weights.mean()
    if target.classes:
        observed_codes, y = np.unique(y, return_inverse=True)
    elif target.log:
        y = np.log(y)
    task = BaselineTask(dataset, train_indices, y, test_indices, seed, weights)
    predictions = baseline.method(task) if baseline.method and np.ptp(y) else None
    if target.classes:
        # A class that is absent from the training rows gets a pseudocount of 0.5.
        absent_probability = 0.5 / (len(y) + len(target.classes))
        probabilities = np.full((len(test_indices), len(target.classes)), absent_probability)
        remainder = 1 - absent_probability * (len(target.classes) - len(observed_codes))
        observed = np.bincount(y, weights) / len(y) if predictions is None else predictions
        probabilities[:, observed_codes] = remainder * observed
        return probabilities
    if predictions is None:
        mean = np.average(dataset.y_per_exposure[train_indices], weights=weights)
        return np.full(len(test_indices), mean)
    if target.loss.link == "log":
        return predictions.clip(max=MAX_MEAN_FACTOR * y.max())  # as the networks are
    return np.exp(np.clip(predictions, *compute_log_bounds(y))) if target.log else predictions
