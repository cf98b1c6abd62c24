"""Drift of the predictions.

A model's predictions for its own training rows are more spread out than for any others, so the
reference is out of sample. That comparison alone would raise false alarms: later dates move the
predictions, and out-of-fold predictions come from other fits. So a second one must agree with it,
in which the final model predicts both samples with dates drawn from the training rows.
"""

from dataclasses import dataclass, replace

import numpy as np

from glassnet.models.model import Model
from glassnet.preprocessing.target import Target
from glassnet.studies.monitor.alarms import PREDICTIONS_FRACTION, is_significant
from glassnet.studies.monitor.distributions import compare_flags, compare_numbers
from glassnet.studies.monitor.samples import Sample, Samples
from glassnet.studies.monitor.shares import ShareChange, select_change
from glassnet.utils.arrays import FloatArray

MAX_CONTROL_ROWS = 20_000


@dataclass(frozen=True)
class PredictionDrift:
    change: ShareChange  # against the out-of-sample predictions
    control: ShareChange  # with the same model and the same dates on both sides
    # For the reference and the new rows: the mean prediction, or each predicted class's share.
    means: tuple[FloatArray, FloatArray]

    @property
    def p_value(self) -> float:
        return max(self.change.p_value, self.control.p_value)

    @property
    def has_drifted(self) -> bool:
        return self.change.is_large and self.control.is_large and is_significant(self.p_value)


def compare_predictions(
    model: Model, samples: Samples, rng: np.random.Generator
) -> PredictionDrift:
    reference, new = samples.held_out, samples.new
    change = control = _test_predictions(model.target, reference, new)
    kinds = model.encoding.preprocessor.kinds
    dates = [samples.training.features[name].dropna() for name in kinds if kinds[name] == "date"]

    def predict_with_training_dates(sample: Sample) -> Sample:
        sample = sample.draw_rows(MAX_CONTROL_ROWS, rng)
        features = sample.features.copy()
        for column in filter(len, dates):
            drawn = column.iloc[rng.integers(len(column), size=len(sample))].set_axis(
                features.index
            )
            features[column.name] = drawn.where(features[column.name].notna())
        return replace(sample, predictions=model.predict(features))

    if dates or not samples.has_test_rows:
        control = _test_predictions(
            model.target, predict_with_training_dates(reference), predict_with_training_dates(new)
        )
    means = (_average_predictions(model, reference), _average_predictions(model, new))
    return PredictionDrift(change, control, means)


def summarize_predictions(target: Target, sample: Sample) -> FloatArray:
    """Return one number per row: the prediction, the positive class's probability or, with more
    than two classes, the highest probability."""
    assert sample.predictions is not None
    if target.positive is not None:
        return sample.predictions[:, target.positive]
    return np.asarray(sample.predictions.max(axis=1)) if target.classes else sample.predictions


def _test_predictions(target: Target, reference: Sample, new: Sample) -> ShareChange:
    assert reference.predictions is not None
    assert new.predictions is not None
    values = (summarize_predictions(target, reference), summarize_predictions(target, new))
    changes = compare_numbers(reference, new, values)
    if target.classes and target.positive is None:
        changes = [replace(c, description=f"highest probability {c.description}") for c in changes]
        labels = reference.predictions.argmax(axis=1), new.predictions.argmax(axis=1)
        changes += [
            compare_flags(reference, new, (labels[0] == code, labels[1] == code), f'"{name}"')
            for code, name in enumerate(target.classes)
        ]
    return select_change(changes, 1 / PREDICTIONS_FRACTION)


def _average_predictions(model: Model, sample: Sample) -> FloatArray:
    assert sample.predictions is not None
    if classes := model.target.classes:
        labels = model.calibration.predict_labels(sample.predictions)
        return np.asarray(np.bincount(labels, sample.weights, len(classes)) / sample.weights.sum())
    return np.array([np.average(sample.predictions, weights=sample.weights)])
