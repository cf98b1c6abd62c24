"""A fitted naive Bayes model: score = log prior + Σ log likelihood, then the softmax."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from glassnet.config.bayes import BayesFitSettings, Priors
from glassnet.config.reading import ColumnType
from glassnet.data.columns import format_category, get_column_type
from glassnet.data.validation import validate_frame
from glassnet.models.naive_bayes.likelihoods import (
    CategoricalLikelihood,
    Counts,
    GaussianLikelihood,
    Likelihood,
)
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.errors import GlassnetError, quote_names
from glassnet.utils.seeds import create_rng

# Rows are scored in blocks that fit in the CPU cache.
BLOCK_VALUES = 49_152
CANDIDATE_SD_FLOORS = (0.03, 0.1, 0.3)
FLOOR_SAMPLE_SIZE = 1_000
MAX_MEAN_WEIGHT = 1e6  # so that the total fits an integer


@dataclass(frozen=True)
class BayesModel:
    classes: list[str]
    class_counts: Counts  # training rows in each class
    priors: FloatArray
    likelihoods: list[Likelihood]
    sd_floor: float = 0.0  # as a fraction of each column's span

    @property
    def columns(self) -> list[str]:
        return [likelihood.column for likelihood in self.likelihoods]

    @property
    def kinds(self) -> dict[str, ColumnType]:
        return {likelihood.column: likelihood.kind for likelihood in self.likelihoods}

    def with_sd_floor(self, fraction: float) -> BayesModel:
        likelihoods = [
            each.with_sd_floor(fraction) if isinstance(each, GaussianLikelihood) else each
            for each in self.likelihoods
        ]
        return replace(self, likelihoods=likelihoods, sd_floor=fraction)

    def encode(self, frame: pd.DataFrame) -> list[NDArray[Any]]:
        """Return each column's category codes or numbers. Columns are matched by name."""
        frame = validate_frame(frame, self.columns)
        return [likelihood.encode(frame[likelihood.column]) for likelihood in self.likelihoods]

    def compute_scores(self, encoded_columns: Sequence[NDArray[Any]]) -> FloatArray:
        """Log posteriors [classes][rows], shifted so that each row's largest is 0."""
        scores = np.empty((len(self.classes), len(encoded_columns[0])))
        with np.errstate(divide="ignore"):  # a class that a fold's training rows lack
            scores[:] = np.log(self.priors)[:, None]
        block_rows = max(BLOCK_VALUES // len(self.classes), 1024)
        for start in range(0, scores.shape[1], block_rows):
            block = scores[:, start : start + block_rows]
            for likelihood, values in zip(self.likelihoods, encoded_columns, strict=True):
                block += likelihood.compute_log_likelihood(values[start : start + block_rows])
            block -= block.max(axis=0)
        return scores

    def predict(self, frame: pd.DataFrame) -> FloatArray:
        """Probabilities [rows][classes]."""
        probabilities = np.exp(self.compute_scores(self.encode(frame)))
        probabilities /= probabilities.sum(axis=0)
        return probabilities.T

    def compute_log_likelihoods(self, frame: pd.DataFrame) -> FloatArray:
        """Return each feature's term in each class's score, [rows][features][classes]."""
        pairs = zip(self.likelihoods, self.encode(frame), strict=True)
        return np.stack([each.compute_log_likelihood(values).T for each, values in pairs], axis=1)


def fit_bayes(
    frame: pd.DataFrame,
    y: IntArray,
    classes: list[str],
    settings: BayesFitSettings,
    sample_weight: FloatArray | None = None,
    keep_unused_categories: bool = False,
) -> BayesModel:
    """`y` holds indices into `classes`. `sample_weight` is positive."""
    y = y.astype(np.intp, copy=False)
    class_counts = np.bincount(y, sample_weight, minlength=len(classes))
    likelihoods = [
        CategoricalLikelihood.fit(
            column, y, len(classes), settings.laplace, keep_unused_categories, sample_weight
        )
        if get_column_type(column) == "category" or name in settings.categories
        else GaussianLikelihood.fit(column, y, class_counts, sample_weight)
        for name, column in frame.items()
    ]
    model = BayesModel(
        classes, class_counts, _compute_priors(settings.priors, classes, class_counts), likelihoods
    )
    if settings.sd_floor != "auto":
        return model.with_sd_floor(settings.sd_floor)
    has_zero_variance = any(
        isinstance(each, GaussianLikelihood) and each.span and not each.measured_sd.all()
        for each in likelihoods
    )
    return _select_sd_floor(model, frame, y, sample_weight) if has_zero_variance else model


def _compute_priors(priors: Priors, classes: list[str], class_counts: Counts) -> FloatArray:
    if isinstance(priors, dict):
        weight_by_class = {format_category(name): weight for name, weight in priors.items()}
        if set(weight_by_class) != set(classes):
            raise GlassnetError(
                f"priors names {quote_names(weight_by_class)}, but the classes are "
                f"{quote_names(classes)}. Give each class one weight."
            )
        weights = np.array([weight_by_class[name] for name in classes])
    else:
        weights = np.ones(len(classes)) if priors == "equal" else class_counts.astype(np.float64)
    weights = weights * (class_counts > 0)
    probabilities: FloatArray = weights / weights.sum()
    return probabilities


def _select_sd_floor(
    model: BayesModel, frame: pd.DataFrame, y: IntArray, weights: FloatArray | None
) -> BayesModel:
    """Raise the sd floor if that significantly improves training accuracy.

    Where a class has zero variance in a column, one outlier outweighs all other columns. Training
    accuracy favours small floors, so the test is conservative.
    """
    sample_indices = _sample_observations(np.ones(len(y)) if weights is None else weights)
    encoded_columns = model.encode(frame.iloc[sample_indices])
    candidates = [model, *map(model.with_sd_floor, CANDIDATE_SD_FLOORS)]
    is_correct = np.array(
        [m.compute_scores(encoded_columns).argmax(axis=0) == y[sample_indices] for m in candidates]
    )
    best = int(is_correct.sum(axis=1).argmax())
    gain, discordant_count = (
        is_correct[best].sum() - is_correct[0].sum(),
        (is_correct[best] != is_correct[0]).sum(),
    )
    return candidates[best] if gain > 2 * discordant_count**0.5 else model  # McNemar's test


def _sample_observations(weights: FloatArray) -> IntArray:
    """Return row indices, drawn as if each row were repeated as often as its weight says."""
    mean_weight = weights.mean()
    ends = np.cumsum(weights * (mean_weight.clip(1, MAX_MEAN_WEIGHT) / mean_weight))
    count = round(ends[-1])
    positions = np.arange(min(count, FLOOR_SAMPLE_SIZE))
    if count > FLOOR_SAMPLE_SIZE:
        positions = create_rng(0, "floor").choice(count, FLOOR_SAMPLE_SIZE, replace=False)
    return ends[:-1].searchsorted(positions + 0.5)
