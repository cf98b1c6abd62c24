"""Losses, sample weights and exposure, against scikit-learn's generalized linear models."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, TweedieRegressor

from glassnet import (
    AdditiveClassifier,
    AdditiveRegressor,
    GlassnetError,
    NetworkClassifier,
    NetworkRegressor,
)
from glassnet.losses import REGRESSION_LOSSES, get_cross_entropy

POWERS = {"squared_error": 0, "poisson": 1, "tweedie": 1.5, "gamma": 2}


def make_amounts(loss, row_count=300, seed=0):
    rng = np.random.default_rng(seed)
    X, exposure = rng.normal(size=(row_count, 3)), rng.uniform(0.2, 3, row_count)
    mean = exposure * np.exp(0.5 + X @ [0.4, -0.3, 0])
    counts = rng.poisson(mean)
    y = {
        "squared_error": mean + rng.normal(size=row_count),
        "poisson": counts,
        "tweedie": rng.gamma(2 * counts, 0.5),
        "gamma": rng.gamma(2, mean / 2),
    }[loss]
    return X, y.astype(float), exposure, rng.uniform(0.5, 4, row_count)


@pytest.mark.parametrize("loss", POWERS)
def test_linear_network_equals_glm_with_weights_and_exposure(loss):
    X, y, exposure, weights = make_amounts(loss)
    glm = TweedieRegressor(power=POWERS[loss], alpha=0, solver="newton-cholesky", tol=1e-12)
    glm.fit(X, y / exposure, sample_weight=weights * exposure)
    network = NetworkRegressor([], decay=0, loss=loss).fit(X, y, weights, exposure=exposure)
    actual, expected = network.predict(X, exposure=exposure), glm.predict(X) * exposure
    np.testing.assert_allclose(actual, expected, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("class_count", [2, 3])
def test_linear_classifier_equals_weighted_logistic_regression(class_count):
    X, _, _, weights = make_amounts("poisson")
    y = (X[:, :class_count] + np.random.default_rng(1).gumbel(size=(300, class_count))).argmax(1)
    glm = LogisticRegression(alpha=0, tol=1e-12, max_iter=1000).fit(X, y, sample_weight=weights)
    network = NetworkClassifier([], decay=0).fit(X, y, weights)
    np.testing.assert_allclose(network.predict_proba(X), glm.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("loss", POWERS)
@pytest.mark.parametrize(
    "create", [lambda loss: NetworkRegressor([], decay=0, loss=loss), AdditiveRegressor]
)
def test_integer_weights_equal_repeated_rows(loss, create):
    X, y, _, _ = make_amounts(loss)
    counts = np.random.default_rng(2).integers(0, 4, len(y))
    weighted = create(loss=loss).fit(X, y, sample_weight=counts)
    repeated = create(loss=loss).fit(X.repeat(counts, axis=0), y.repeat(counts))
    np.testing.assert_allclose(weighted.predict(X), repeated.predict(X), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize(
    "estimator",
    [NetworkRegressor([3], members=2), NetworkClassifier([3], members=2), AdditiveClassifier()],
)
def test_zero_weight_equals_dropped_row(estimator):
    X, y, _, weights = make_amounts("poisson", 120)
    y, is_kept = y > 1, np.arange(120) % 4 > 0
    X[~is_kept] *= 100  # would move the scaling if these rows took any part
    predict = getattr(estimator, "predict_proba", estimator.predict)
    estimator.fit(X[is_kept], y[is_kept], weights[is_kept])
    expected = predict(X)
    estimator.fit(X, y, weights * is_kept)
    np.testing.assert_array_equal(predict(X), expected)


@pytest.mark.parametrize("name", [*POWERS, 1, 4])
def test_gradient_matches_finite_differences(name):
    rng, step = np.random.default_rng(3), 1e-6
    if name in POWERS:
        loss, y = REGRESSION_LOSSES[name], rng.gamma(2, 1, (1, 20))
    else:
        loss, y = get_cross_entropy(name), np.eye(max(name, 2))[-name:, rng.integers(0, 2, 20)]
    outputs = rng.normal(size=y.shape)
    gradient = loss.compute_pointwise(outputs, y)[1]
    for index, shift in enumerate(np.eye(len(y))[..., None] * step):
        upper, lower = (loss.compute_pointwise(outputs + s, y)[0] for s in (shift, -shift))
        np.testing.assert_allclose(gradient[index], (upper - lower) / (2 * step), atol=1e-6)


@pytest.mark.parametrize("loss", ["poisson", "gamma", "tweedie"])
@pytest.mark.parametrize("trainer", ["lm", "rprop", "adam", None])
def test_predictions_add_up_to_the_training_total(loss, trainer):
    X, y, exposure, _ = make_amounts(loss)
    estimator = AdditiveRegressor(loss=loss)
    if trainer:
        estimator = NetworkRegressor([3], members=1, trainer=trainer, max_steps=60, loss=loss)
    predictions = estimator.fit(X, y, exposure=exposure).predict(X, exposure=exposure)
    assert predictions.sum() == pytest.approx(y.sum(), rel=1e-6)
    assert np.corrcoef(np.log(predictions / exposure), X @ [0.4, -0.3, 0])[0, 1] > 0.8


@pytest.mark.parametrize("estimator", [NetworkRegressor([]), AdditiveRegressor()])
def test_non_negative_target_gives_non_negative_predictions(estimator):
    X = pd.DataFrame({"a": np.linspace(0, 1, 80), "b": np.arange(80) % 2})
    y = np.maximum(0, 10 * X["a"] - 6) * X["b"]
    assert estimator.fit(X, y).predict(X.assign(a=X["a"] - 3)).min() == 0


@pytest.mark.parametrize(
    ("loss", "arguments", "message"),
    [
        ("gamma", {}, "needs positive values.*Use tweedie"),
        ("huber", {}, "Choose from"),
        ("poisson", {"exposure": np.zeros(300)}, "exposure is 0 in row 0"),
        ("poisson", {"sample_weight": -np.ones(300)}, "sample_weight is -1 in row 0"),
        ("poisson", {"groups": [1, 2]}, "one value per row"),
    ],
)
def test_invalid_arguments_are_rejected(loss, arguments, message):
    X, y, _, _ = make_amounts("poisson")
    with pytest.raises(GlassnetError, match=message):
        NetworkRegressor([], loss=loss).fit(X, y, **arguments)
