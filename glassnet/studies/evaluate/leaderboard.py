"""Every network and baseline, scored on the same rows and compared with the best network."""

from dataclasses import dataclass, replace

import numpy as np

from glassnet.model_selection.cross_validate import CrossValidationResult
from glassnet.model_selection.metrics import Scores, compute_mean_cost, compute_scores
from glassnet.model_selection.significance import (
    SELECTION_Z,
    Estimate,
    Significance,
    compare_models,
    estimate_error,
    estimate_paired_difference,
    get_cluster_ids,
)
from glassnet.preprocessing.dataset import Dataset
from glassnet.studies.evaluate.baselines import MAJORITY, BaselineResults
from glassnet.studies.evaluate.holdout import HoldoutPredictions, clip_overflow
from glassnet.studies.train.result import SelectionResult
from glassnet.utils.arrays import FloatArray, TargetArray

# A smaller relative difference is a tie, even if it is statistically significant.
MIN_RELATIVE_DIFFERENCE = 0.005


@dataclass(frozen=True)
class SplitScores:
    """A model's scores on the validation rows or on the test rows."""

    error: Estimate  # the metric of the target's loss
    difference: Estimate  # this model's error minus the best network's
    scores: Scores


@dataclass(frozen=True)
class LeaderboardRow:
    name: str
    is_baseline: bool
    cv: SplitScores
    test: SplitScores
    significance: Significance  # this model against the best network
    test_significance: Significance  # the same, on the test rows alone
    limits: tuple[str, ...]
    is_eligible: bool  # false for a network that cannot guarantee `train.monotonic`


@dataclass(frozen=True)
class Leaderboard:
    rows: list[LeaderboardRow]  # by cross-validated error
    best: LeaderboardRow  # among the networks
    is_nested: bool  # the test scores come from nested cross-validation
    tie_tolerance: float  # errors that differ by less are equal
    best_by_split: list[str]  # the network that each outer split selected
    fold_count: int
    validation_row_count: int

    @property
    def validation_label(self) -> str:
        return "cross-validation" if self.fold_count > 1 else "validation"

    @property
    def test_label(self) -> str:
        return "in nested cross-validation" if self.is_nested else "on the test rows"

    @property
    def baselines(self) -> list[LeaderboardRow]:
        return [row for row in self.rows if row.is_baseline]

    @property
    def better_baselines(self) -> list[LeaderboardRow]:
        """Baselines that would have been chosen over the network, or that test clearly better."""
        return [
            row
            for row in self.baselines
            if row.cv.difference.value < -self.tie_tolerance
            or row.test_significance == "better"
            or (self.is_nested and row.test.difference.value < -self.tie_tolerance)
        ]


def rank_models(
    dataset: Dataset,
    selection: SelectionResult,
    holdout: HoldoutPredictions,
    baselines: BaselineResults,
) -> Leaderboard:
    """The best network's test predictions are `holdout`'s, so that under `split: none` its score
    includes the cost of model selection."""
    best, loss, splits = selection.best, dataset.target.loss, selection.outer_splits
    network_predictions = {
        name: np.concatenate([split.predicted[name] for split in splits])
        for name in selection.models
    }
    cv_result = baselines.cv.add_candidates(selection.out_of_fold)
    network_predictions[best] = holdout.divide_by_exposure()[1]
    test_result = baselines.test.add_candidates(network_predictions)

    def score_models(result: CrossValidationResult, is_test: bool) -> dict[str, SplitScores]:
        cluster_ids, is_root = get_cluster_ids(dataset, result.row_indices), loss.metric_is_root
        reference = loss.compute_row_errors(result.y, clip_overflow(result.predictions[best]))
        by_name = {}
        for name in result.predictions:
            predictions = clip_overflow(result.predictions[name])
            errors = loss.compute_row_errors(result.y, predictions)
            y_pred: TargetArray = predictions
            if loss.is_classification:
                y_pred = _predict_labels(selection, name, predictions, is_test)
            scores = compute_scores(dataset.target, result.y, predictions, y_pred, result.weights)
            if selection.costs:
                is_positive, is_flagged = (
                    each == dataset.target.positive for each in (result.y, y_pred)
                )
                scores["mean_cost"] = compute_mean_cost(
                    is_positive, is_flagged, selection.costs, result.weights
                )
            if is_test and "half_sse" in scores:
                scores["half_sse"] /= holdout.repeat_count
            difference = estimate_paired_difference(
                errors, reference, cluster_ids, is_root, result.weights
            )
            if not is_test:
                difference = replace(difference, z=SELECTION_Z)
            error = estimate_error(errors, cluster_ids, is_root, result.weights)
            by_name[name] = SplitScores(error, difference, scores)
        return by_name

    cv, test = score_models(cv_result, is_test=False), score_models(test_result, is_test=True)
    # The second term keeps rounding from deciding between two exact fits.
    scale = float(cv_result.y.std()) if loss.metric_is_root else 1.0
    tolerance = max(MIN_RELATIVE_DIFFERENCE * cv[best].error.value, 1e-7 * scale)
    is_nested, rows = not dataset.is_test.any(), {}
    for name in cv:
        # Nested folds reuse the rows of the plain folds, so those add no evidence.
        differences = [test[name].difference, cv[name].difference][: 1 if is_nested else 2]
        rows[name] = LeaderboardRow(
            name=name,
            is_baseline=name in baselines.limits,
            cv=cv[name],
            test=test[name],
            significance=compare_models(differences, tolerance),
            test_significance=compare_models(differences[:1], tolerance),
            limits=baselines.limits.get(name, ()),
            is_eligible=name not in selection.ineligible,
        )
    return Leaderboard(
        rows=sorted(rows.values(), key=lambda row: (float(f"{row.cv.error.value:.5g}"), row.name)),
        best=rows[best],
        is_nested=is_nested,
        tie_tolerance=tolerance,
        best_by_split=[split.best for split in splits],
        fold_count=len(dataset.get_folds()),
        validation_row_count=len(cv_result.y),
    )


def _predict_labels(
    selection: SelectionResult, name: str, probabilities: FloatArray, is_test: bool
) -> TargetArray:
    """All models use the best network's threshold, so that their accuracies are comparable."""
    if name == MAJORITY:
        return np.asarray(probabilities.argmax(axis=1))
    if not is_test:
        return selection.models[selection.best].calibration.predict_labels(probabilities)
    ends = np.cumsum([len(split.test_indices) for split in selection.outer_splits])
    pairs = zip(selection.outer_splits, np.split(probabilities, ends[:-1]), strict=True)
    return np.concatenate([split.calibration.predict_labels(part) for split, part in pairs])
