"""The linear baseline: scikit-learn's Ridge, LogisticRegression or GLM, tuned on inner folds."""

from collections.abc import Iterator

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge, TweedieRegressor

from glassnet.losses import MAX_LOG_MEAN, TweedieDeviance
from glassnet.models.baselines.design_matrix import DesignMatrix
from glassnet.models.baselines.task import BaselineTask
from glassnet.utils.arrays import FloatArray, IntArray

BATCH_ROWS = 10_000
# alpha in loss + ½ alpha ‖w‖², strongest first.
RIDGE_ALPHAS = 10.0 ** np.array([*np.arange(5, -3.1, -0.5), -8])
LOGISTIC_ALPHAS = 10.0 ** np.arange(3, -2.1, -0.5)
GLM_ALPHAS = 10.0 ** np.arange(4, -2.1, -1)
DEFAULT_ALPHA = 1.0  # if the rows cannot be split
# Above this many weights, as with images, logistic regression uses float32 and a looser tolerance.
MAX_PRECISE_WEIGHTS = 2_000


def predict_linear(task: BaselineTask) -> FloatArray:
    design = DesignMatrix.from_task(task)
    X = design.expand(design.train_columns)
    batches = (
        design.expand(design.test_columns[:, start : start + BATCH_ROWS])
        for start in range(0, len(task.test_indices), BATCH_ROWS)
    )
    if task.class_count:
        classifier = _fit_logistic(X, task)
        return np.concatenate([classifier.predict_proba(batch) for batch in batches])
    if isinstance(loss := task.dataset.target.loss, TweedieDeviance):
        # Dividing by the mean makes the penalty independent of the target's unit.
        mean = float(np.average(task.y, weights=task.weights))
        glm = _fit_glm(X, task.y / mean, task, loss)
        return mean * np.concatenate([_predict_glm(glm, batch) for batch in batches])
    regressor = Ridge(_tune_ridge_alpha(X, task)).fit(X, task.y, task.weights)
    return np.concatenate([regressor.predict(batch) for batch in batches])


def _tune_ridge_alpha(X: FloatArray, task: BaselineTask) -> float:
    folds, errors = task.make_inner_folds(10), np.zeros(len(RIDGE_ALPHAS))
    for train, validation in folds:
        # With a copy of the target per alpha, all alphas share one Gram matrix.
        targets = np.tile(task.y[train, None], len(RIDGE_ALPHAS))
        predictions = (
            Ridge(RIDGE_ALPHAS, copy_X=False)
            .fit(X[train], targets, task.get_weights(train))
            .predict(X[validation])
        )
        errors += task.sum_errors(np.square(predictions - task.y[validation, None]), validation)
    return float(RIDGE_ALPHAS[errors.argmin()]) if folds else DEFAULT_ALPHA


def _fit_glm(
    X: FloatArray, y: FloatArray, task: BaselineTask, loss: TweedieDeviance
) -> TweedieRegressor:
    template = TweedieRegressor(
        power=loss.power, link="log", solver="newton-cholesky", tol=1e-6, warm_start=True
    )
    folds = [fold for fold in task.make_inner_folds(5) if y[fold[0]].any()]
    errors = np.zeros(len(GLM_ALPHAS))
    for train, validation in folds:
        glm, X_train = clone(template), X[train]
        for index, alpha in enumerate(GLM_ALPHAS):
            # scikit-learn's alpha is relative to the mean loss, not the sum.
            glm.set_params(alpha=alpha / len(train)).fit(X_train, y[train], task.get_weights(train))
            deviances = loss.compute_row_errors(y[validation], _predict_glm(glm, X[validation]))
            errors[index] += task.sum_errors(deviances, validation)
    alpha = GLM_ALPHAS[errors.argmin()] if folds else DEFAULT_ALPHA
    return template.set_params(alpha=alpha / len(y)).fit(X, y, task.weights)


def _predict_glm(glm: TweedieRegressor, X: FloatArray) -> FloatArray:
    """`glm.predict` would overflow on an outlier."""
    return np.asarray(np.exp(np.minimum(X @ glm.coef_ + glm.intercept_, MAX_LOG_MEAN)))


def _fit_logistic(X: FloatArray, task: BaselineTask) -> LogisticRegression:
    # The gradient of the mean loss is small if one class dominates, so the tolerance scales too.
    tolerance = 1e-5 * (1 - np.bincount(task.y).max() / len(task.y))
    if X.shape[1] * task.class_count > MAX_PRECISE_WEIGHTS:
        X, tolerance = X.astype(np.float32), 100 * tolerance
    classifier = LogisticRegression(solver="newton-cg", tol=tolerance, warm_start=True)
    return classifier.set_params(alpha=_tune_logistic_alpha(classifier, X, task)).fit(
        X, task.y, task.weights
    )


def _tune_logistic_alpha(
    classifier: LogisticRegression, X: FloatArray, task: BaselineTask
) -> float:
    paths = [
        _iter_validation_losses(clone(classifier), X, task, train, validation)
        for train, validation in task.make_inner_folds(5)
        if np.ptp(task.y[train])
    ]
    if not paths:
        return DEFAULT_ALPHA
    losses: list[float] = []
    for fold_losses in zip(*paths, strict=True):
        losses.append(sum(fold_losses))
        # Weaker penalties converge ever more slowly, so stop once the loss is clearly rising.
        if losses[-1] > 1.02 * min(losses) + 1:
            break
    # A few separable rows favour no penalty, which overfits. So take the strongest penalty whose
    # validation likelihood is at least 1/e of the best.
    return float(LOGISTIC_ALPHAS[np.argmax(np.array(losses) <= min(losses) + 1)])


def _iter_validation_losses(
    classifier: LogisticRegression,
    X: FloatArray,
    task: BaselineTask,
    train: IntArray,
    validation: IntArray,
) -> Iterator[float]:
    """Yield the summed log loss for each alpha, warm-starting each fit from the previous one."""
    X_train, y_train = X[train], task.y[train]
    # A class that is absent from `train` has probability 0 and the same loss at every alpha.
    probabilities = np.zeros((len(validation), task.class_count))
    loss = task.dataset.target.loss
    for alpha in LOGISTIC_ALPHAS:
        classifier.set_params(alpha=alpha).fit(X_train, y_train, task.get_weights(train))
        probabilities[:, classifier.classes_] = classifier.predict_proba(X[validation])
        errors = loss.compute_row_errors(task.y[validation], probabilities)
        yield float(task.sum_errors(errors, validation))
