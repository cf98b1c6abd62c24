"""The target transform: between the target's own units and a network's outputs."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import pandas as pd

from glassnet.config.prepare import Above, Scaling
from glassnet.data.columns import as_numbers, count_categories, encode_categories, format_category
from glassnet.losses import REGRESSION_LOSSES, Loss, compute_probabilities, get_cross_entropy
from glassnet.preprocessing.column_encoders import YES
from glassnet.utils.arrays import FloatArray, IntArray, TargetArray
from glassnet.utils.errors import GlassnetError, quote_names
from glassnet.utils.serialization import omitted_if, stored_as

MAX_CLASSES = 200
MAX_LOG = 300.0  # so that even the square of an extreme prediction is finite
NO_BOUNDS = (-MAX_LOG, MAX_LOG)
# Predictions under a log target may exceed the training range by the larger of these.
LOG_MARGIN_FRACTION, MIN_MARGIN_FACTOR = 0.1, 1.5
# Under a log-link loss, a prediction may exceed the largest training value by this factor.
MAX_MEAN_FACTOR = 10


@dataclass(frozen=True)
class Target:
    column: str
    classes: list[str] | None = None  # None for a number
    positive: int | None = None  # with two classes, the index of the positive one
    # If set, the classes are "at most" and "above" this value of the column.
    binarize_threshold: Annotated[float | None, stored_as("cut")] = None
    log: bool = False
    offset: float = 0.0
    scale: float = 1.0
    # Of a prediction's logarithm.
    log_bounds: Annotated[tuple[float, float], omitted_if(NO_BOUNDS)] = NO_BOUNDS
    loss_name: Annotated[str, omitted_if("squared_error")] = "squared_error"  # for a number
    # If set, networks model the target per unit of this column.
    exposure_column: Annotated[str | None, omitted_if(None)] = None
    is_non_negative: Annotated[bool, omitted_if(False)] = False  # predictions are clipped at 0

    @property
    def has_log_link(self) -> bool:
        """Whether a prediction is the exponential of output × scale + offset."""
        return self.log or self.loss.link == "log"

    @property
    def output_count(self) -> int:
        """A network's outputs: one for a number, and one log-odds for two classes."""
        return len(self.classes) if self.classes and len(self.classes) > 2 else 1

    @property
    def loss(self) -> Loss:
        return (
            get_cross_entropy(self.output_count)
            if self.classes
            else REGRESSION_LOSSES[self.loss_name]
        )

    def read(self, column: pd.Series) -> TargetArray:
        """Return numbers in the target's own units, or indices into `classes`."""
        if self.binarize_threshold is not None:
            return (as_numbers(column) > self.binarize_threshold).astype(np.int64)
        return encode_categories(column, self.classes) if self.classes else as_numbers(column)

    def with_loss(self, name: str, y: FloatArray) -> Target:
        """Return this numeric target under the loss `name`, which must suit the values `y`."""
        if name not in REGRESSION_LOSSES:
            raise GlassnetError(f'loss is "{name}". Choose from {quote_names(REGRESSION_LOSSES)}.')
        if REGRESSION_LOSSES[name].link == "log":
            if self.log:
                raise GlassnetError(
                    f"loss: {name} already has a log link. Turn prepare.log_target off."
                )
            is_gamma = name == "gamma"
            if y.min() < 0 or (y.min() if is_gamma else y.max()) == 0:
                expected = "positive values" if is_gamma else "values of 0 or more, not all 0"
                remedy = "tweedie" if is_gamma and y.min() == 0 else "squared_error"
                raise GlassnetError(
                    f'loss: {name} needs {expected}, but "{self.column}" holds {y.min():g}. '
                    f"Use {remedy}, or leave such rows out."
                )
        return replace(self, loss_name=name)

    def fit_scaling(
        self, y: TargetArray, scaling: Scaling, weights: FloatArray | None = None
    ) -> Target:
        """Return this target with its scaling constants and bounds taken from `y`."""
        if self.classes:
            return self
        if self.loss.link == "log":
            offset = float(np.log(np.average(y, weights=weights) or 1.0))
            upper = float(np.log(MAX_MEAN_FACTOR * y.max() or 1.0))
            return replace(self, offset=offset, scale=1.0, log_bounds=(-MAX_LOG, upper))
        values = np.log(y) if self.log else y
        if scaling in ("range", "shared"):
            offset, scale = values.min(), np.ptp(values)
        else:
            offset = np.average(values, weights=weights)
            scale = np.sqrt(np.average((values - offset) ** 2, weights=weights))
        scaled = replace(self, offset=float(offset), scale=float(scale) if np.ptp(values) else 1.0)
        return replace(scaled, log_bounds=compute_log_bounds(values)) if self.log else scaled

    def encode(self, y: TargetArray) -> FloatArray:
        """Return what a network is fitted to, [rows][outputs]. Nothing is clipped."""
        if self.loss.link == "log":
            return np.asarray(y / np.exp(self.offset))[:, None]
        if self.classes is None:
            scaled: FloatArray = ((np.log(y) if self.log else y) - self.offset) / self.scale
            return scaled[:, None]
        indicators: FloatArray = np.eye(len(self.classes))[:, -self.output_count :][y]
        return indicators

    def inverse_transform(self, outputs: FloatArray) -> FloatArray:
        """Return numbers [rows] or probabilities [rows][classes] for `outputs` [rows][outputs]."""
        if self.classes is None:
            values = outputs[:, 0] * self.scale + self.offset
            if self.has_log_link:
                return np.exp(values.clip(*self.log_bounds))
            return np.maximum(values, 0, out=values) if self.is_non_negative else values
        probabilities = compute_probabilities(outputs.T).T
        if self.output_count == 1:
            return np.hstack([1 - probabilities, probabilities])
        return probabilities

    def get_class_names(self, codes: IntArray) -> list[str]:
        assert self.classes is not None
        return [self.classes[code] for code in codes]


def compute_log_bounds(log_targets: FloatArray) -> tuple[float, float]:
    """Return bounds for a predicted logarithm. Without them, exp turns one extrapolated row into
    an error that outweighs all the others."""
    data_min, data_max = float(log_targets.min()), float(log_targets.max())
    margin = max(LOG_MARGIN_FRACTION * (data_max - data_min), float(np.log(MIN_MARGIN_FACTOR)))
    return max(data_min - margin, -MAX_LOG), min(data_max + margin, MAX_LOG)


def build_class_target(
    column: pd.Series, positive: object = None, classes: list[str] | None = None
) -> Target:
    """`classes` gives their order, which is otherwise the natural order of their names."""
    counts = count_categories(column)
    classes = classes or list(counts)
    if len(classes) < 2:
        raise GlassnetError(
            f'The target "{column.name}" has only one class in the training rows, '
            f"{quote_names(classes)}, so there is nothing to learn. Add rows of another class."
        )
    if len(classes) > MAX_CLASSES:
        raise GlassnetError(
            f'The target "{column.name}" has {len(classes):,} classes; the limit is '
            f"{MAX_CLASSES}. Merge rare classes, or give it the type number if it is one."
        )
    if positive is None:
        # A yes if there is one, and otherwise the rarer class.
        name = max(classes[::-1], key=lambda name: (name.casefold() in YES, -counts[name]))
    else:
        requested = format_category(positive)
        matches = [name for name in classes if name.casefold() == requested.casefold()]
        if len(classes) > 2 or not matches:
            raise GlassnetError(
                f'data.positive is "{requested}", but it should name one of exactly '
                f"two classes, and the classes are {quote_names(classes)}."
            )
        name = matches[0]
    return Target(str(column.name), classes, classes.index(name) if len(classes) == 2 else None)


def build_binarized_target(column: pd.Series, above: Above) -> Target:
    """Return two classes from a numeric training column, split at its mean or at `above`."""
    values = as_numbers(column)
    threshold = float(values.mean()) if above == "mean" else above
    if not values.min() <= threshold < values.max():
        raise GlassnetError(
            f'above: all training values of "{column.name}" lie on one side of {threshold:g}. '
            f"Choose a value from {values.min():g} up to {values.max():g}."
        )
    size = abs(threshold)
    text = format(threshold, ",.0f" if size >= 1e5 else ",.6g" if size >= 1e4 else ".6g")
    classes = [f"at most {text}", f"above {text}"]
    return Target(str(column.name), classes, positive=1, binarize_threshold=threshold)
