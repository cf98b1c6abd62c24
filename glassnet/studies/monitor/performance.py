"""Error, calibration and coverage of the new rows, beside those of the out-of-sample rows."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import stdtr

from glassnet.losses import MIN_PROBABILITY
from glassnet.models.model import Model
from glassnet.preprocessing.target import Target
from glassnet.studies.monitor.alarms import PERFORMANCE_FRACTION, is_significant
from glassnet.studies.monitor.distributions import compare_flags
from glassnet.studies.monitor.predictions import summarize_predictions
from glassnet.studies.monitor.samples import Sample
from glassnet.utils.arrays import BoolArray, FloatArray

type Verdict = Literal["worse", "better", "negligible", "unclear"]

TEST_COUNT = 3
# The smallest changes that matter.
MIN_ERROR_FRACTION = 0.05
MIN_BIAS_IN_DEVIATIONS = 0.1  # of the reference residuals
MIN_RATE_DIFFERENCE = 0.03  # of coverage or accuracy


@dataclass(frozen=True)
class MetricChange:
    name: str  # the key in metrics.json
    label: str
    reference: float
    new: float
    p_value: float  # adjusted for all tests
    verdict: Verdict


def compare_performance(
    model: Model, reference: Sample, new: Sample, coverage: float
) -> list[MetricChange]:
    """Return the error, the bias, and the coverage or accuracy. Every row must have a target."""
    return [
        _compare_errors(model.target, reference, new),
        _compare_biases(model.target, reference, new),
        _compare_hit_rates(model, reference, new, coverage),
    ]


def get_outcomes(target: Target, sample: Sample) -> FloatArray:
    """Return what `summarize_predictions` predicts: the target, or whether that class is right."""
    assert sample.y is not None
    assert sample.predictions is not None
    if not target.classes:
        return sample.y
    codes = sample.predictions.argmax(axis=1) if target.positive is None else target.positive
    return np.asarray(sample.y == codes, dtype=np.float64)


def _compare_errors(target: Target, reference: Sample, new: Sample) -> MetricChange:
    def compute_errors(sample: Sample) -> FloatArray:
        assert sample.y is not None
        assert sample.predictions is not None
        if not target.classes:
            return target.loss.compute_row_errors(sample.y, sample.predictions)
        errors = target.loss.compute_row_errors(sample.y.clip(0), sample.predictions)
        return np.where(sample.y < 0, -np.log(MIN_PROBABILITY), errors)  # an unseen class

    before, after, p_value = _test_means(reference, new, *map(compute_errors, (reference, new)))
    if target.loss.metric_is_root:
        before, after = before**0.5, after**0.5
    name, label = target.loss.metric_name, target.loss.metric_label
    verdict = _get_verdict(p_value, after - before, MIN_ERROR_FRACTION * before)
    return MetricChange(name, label, before, after, p_value, verdict)


def _compare_biases(target: Target, reference: Sample, new: Sample) -> MetricChange:
    def compute_residuals(sample: Sample) -> FloatArray:
        predicted, actual = summarize_predictions(target, sample), get_outcomes(target, sample)
        return np.log(predicted / actual) if target.log else predicted - actual

    residuals = compute_residuals(reference)
    before, after, p_value = _test_means(reference, new, residuals, compute_residuals(new))
    deviation = float(np.average((residuals - before) ** 2, weights=reference.weights)) ** 0.5
    verdict = _get_verdict(p_value, abs(after) - abs(before), MIN_BIAS_IN_DEVIATIONS * deviation)
    label = "bias of the logarithm" if target.log else "bias"
    return MetricChange("bias", label, before, after, p_value, verdict)


def _compare_hit_rates(
    model: Model, reference: Sample, new: Sample, coverage: float
) -> MetricChange:
    def flag_hits(sample: Sample) -> BoolArray:
        assert sample.y is not None
        assert sample.predictions is not None
        if model.target.classes:
            return np.asarray(model.calibration.predict_labels(sample.predictions) == sample.y)
        exposure = 1.0 if sample.exposure is None else sample.exposure
        lower, upper = model.calibration.compute_interval(sample.predictions * exposure, coverage)
        return (lower / exposure <= sample.y) & (sample.y <= upper / exposure)

    def remove_exposure(sample: Sample) -> Sample:
        """An interval is for a row's total, so exposure does not weight its coverage."""
        if sample.exposure is None:
            return sample
        return replace(sample, weights=sample.weights / sample.exposure)

    name = "accuracy" if model.target.classes else "coverage"
    hits = (flag_hits(reference), flag_hits(new))
    change = compare_flags(remove_exposure(reference), remove_exposure(new), hits, name)
    before, after, p_value = change.reference_share, change.new_share, _adjust(change.p_value)
    # Intervals that still reach their nominal coverage have not degraded.
    floor = before if model.target.classes else min(before, coverage)
    loss = max(floor - after, 0) if after < before else before - after
    verdict = _get_verdict(p_value, loss, MIN_RATE_DIFFERENCE)
    label = name if model.target.classes else f"coverage of the {coverage * 100:g}% intervals"
    return MetricChange(name, label, before, after, p_value, verdict)


def _test_means(
    reference: Sample, new: Sample, reference_values: FloatArray, new_values: FloatArray
) -> tuple[float, float, float]:
    """Return both weighted means, and the adjusted p-value of their difference.

    Errors are skewed, so a small sample that lacks the outliers underestimates its variance. The
    test therefore takes the larger of Welch's variance and the pooled one.
    """
    means, terms = [], []
    for sample, values in ((reference, reference_values), (new, new_values)):
        means.append(float(np.average(values, weights=sample.weights)))
        terms.append((values - means[-1]) * sample.weights / sample.weights.mean())
    sizes = np.array([len(reference), len(new)])
    squares = np.array([values @ values for values in terms])
    count, group_effect = int(sizes.min()), 1.0
    if reference.group_ids is not None and squares[0]:
        sums = np.bincount(np.unique(reference.group_ids, return_inverse=True)[1], terms[0])
        count, group_effect = min(count, len(sums)), max(float(sums @ sums / squares[0]), 1.0)
    if count < 2:
        return means[0], means[1], 1.0
    welch = (squares / (sizes * (sizes - 1))).sum()
    pooled = squares.sum() / (sizes.sum() - 2) * (1 / sizes).sum()
    error = max(float(np.sqrt(max(welch, pooled) * group_effect)), np.finfo(float).tiny ** 0.5)
    p_value = 2 * float(stdtr(count - 1, -abs(means[1] - means[0]) / error))
    return means[0], means[1], _adjust(p_value)


def _adjust(p_value: float) -> float:
    return min(p_value * TEST_COUNT / PERFORMANCE_FRACTION, 1.0)


def _get_verdict(p_value: float, deterioration: float, tolerance: float) -> Verdict:
    if not is_significant(p_value):
        return "unclear"
    if abs(deterioration) <= tolerance:
        return "negligible"
    return "worse" if deterioration > 0 else "better"
