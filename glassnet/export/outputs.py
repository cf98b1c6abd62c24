"""Activations, the inverse target transform, the interval and the decision, over `ops`."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from glassnet.models.calibration import Calibration
from glassnet.models.model import Model
from glassnet.preprocessing.target import Target

ACTIVATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "tanh": lambda ops, z: ops.tanh(z),
    "logistic": lambda ops, z: ops.sigmoid(z),
    "relu": lambda ops, z: ops.maximum(z, 0.0),
    "silu": lambda ops, z: z * ops.sigmoid(z),
    "square": lambda ops, z: z * z,
}


def build_outputs(
    ops: Any, model: Model, scores: Sequence[Any], coverage: float, exposure: Any | None
) -> dict[str, Any]:
    """Return the columns of `glassnet predict` by name. `scores` has one value per output unit."""
    target, calibration = model.target, model.calibration
    if not target.classes:
        prediction = invert_target_transform(ops, target, scores[0])
        if exposure is not None:
            prediction = prediction * exposure
        lower, upper = _compute_interval(ops, calibration, prediction, coverage)
        return {"predicted": prediction, "lower": lower, "upper": upper}
    classes, probabilities = target.classes, compute_probabilities(ops, scores)
    if target.positive is None:
        highest = _reduce_pairwise(ops.maximum, probabilities)
        conditions = [probability >= highest for probability in probabilities[:-1]]
        label = ops.select(conditions, classes[:-1], classes[-1])
    else:
        is_positive = probabilities[target.positive] >= calibration.threshold
        label = ops.where(is_positive, classes[target.positive], classes[1 - target.positive])
    names = [f"probability_{name}" for name in classes]
    return {"predicted": label} | dict(zip(names, probabilities, strict=True))


def invert_target_transform(ops: Any, target: Target, score: Any) -> Any:
    """Return a numeric prediction in the target's units, per unit of exposure."""
    scaled = score if target.scale == 1 else score * target.scale
    if target.has_log_link:
        # The offset stays outside the exponential, where single precision would lose its digits.
        lower, upper = (bound - target.offset for bound in target.log_bounds)
        return ops.exp(ops.clip(scaled, lower, upper)) * math.exp(target.offset)
    value = scaled + target.offset if target.offset else scaled
    return ops.maximum(value, 0.0) if target.is_non_negative else value


def compute_probabilities(ops: Any, scores: Sequence[Any]) -> list[Any]:
    """Return one probability per class. A single score is the log-odds of the second class."""
    if len(scores) == 1:
        return [ops.sigmoid(scores[0] * -1.0), ops.sigmoid(scores[0])]
    highest = _reduce_pairwise(ops.maximum, scores)
    exponentials = [ops.exp(score - highest) for score in scores]
    total = _reduce_pairwise(operator.add, exponentials)
    return [exponential / total for exponential in exponentials]


def _compute_interval(
    ops: Any, calibration: Calibration, prediction: Any, coverage: float
) -> tuple[Any, Any]:
    target = calibration.target
    if target.loss.link == "log":
        knots, *factors = calibration.compute_interval_factors(coverage)
        lower, upper = (prediction * ops.interp(prediction, knots, each) for each in factors)
        return lower, upper
    centre = ops.log(prediction) if target.log else prediction
    scale = ops.interp(centre, *calibration.residual_scale)
    half_width = scale * calibration.compute_half_width(coverage)
    if target.log:
        factor = ops.exp(half_width)
        return prediction / factor, prediction * factor
    lower = prediction - half_width
    if target.is_non_negative:  # GREATEST would turn the NULL of a missing exposure into 0
        lower = ops.where(lower < 0.0, 0.0, lower)
    return lower, prediction + half_width


def _reduce_pairwise(function: Callable[[Any, Any], Any], values: Sequence[Any]) -> Any:
    """Reduce as a balanced tree, since SQL engines limit the depth of an expression."""
    if len(values) == 1:
        return values[0]
    middle = len(values) // 2
    return function(
        *(_reduce_pairwise(function, half) for half in (values[:middle], values[middle:]))
    )
