"""Compare naive Bayes on named feature sets, on the folds and test rows that the networks use."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from glassnet.config.bayes import BayesSettings
from glassnet.data.columns import as_numbers
from glassnet.data.splits import Fold
from glassnet.model_selection.cross_validate import CrossValidationResult, cross_validate
from glassnet.models.naive_bayes.evidence import find_unseen_categories
from glassnet.models.naive_bayes.model import BayesModel, fit_bayes
from glassnet.preprocessing.dataset import Dataset
from glassnet.preprocessing.target import Target, build_binarized_target
from glassnet.utils.arrays import BoolArray, FloatArray, IntArray
from glassnet.utils.errors import GlassnetError, find_column

# These cannot collide with a feature set, whose name has no spaces.
MAJORITY = "majority class"
_CHOSEN = "chosen set"


@dataclass(frozen=True)
class ClassPredictions:
    """Predicted probabilities for rows outside the predicting model's training set."""

    row_indices: IntArray
    y: IntArray
    probabilities: FloatArray
    log_loss: float
    weights: FloatArray | None

    @classmethod
    def from_result(cls, result: CrossValidationResult, name: str) -> ClassPredictions:
        y = result.y.astype(np.int64, copy=False)
        log_loss = result.compute_error(name)
        return cls(result.row_indices, y, result.predictions[name], log_loss, result.weights)

    @property
    def predicted(self) -> IntArray:
        class_codes: IntArray = self.probabilities.argmax(axis=1)
        return class_codes

    @property
    def accuracy(self) -> float:
        return float(np.average(self.predicted == self.y, weights=self.weights))

    @property
    def confusion(self) -> IntArray:
        """Counts [actual][predicted]."""
        class_count = self.probabilities.shape[1]
        counts = np.bincount(
            self.y * class_count + self.predicted, minlength=class_count * class_count
        )
        return counts.reshape(class_count, class_count)


@dataclass(frozen=True)
class BayesComparison:
    target: Target
    models: dict[str, BayesModel]  # by feature set, fitted on all training rows
    cv: dict[str, ClassPredictions]  # by feature set, and MAJORITY
    test: dict[str, ClassPredictions]
    best: str  # chosen by `cv`
    # The selected set's test predictions. Under `split: none`, each outer fold selects its own.
    chosen: ClassPredictions
    unseen_counts: Counter[str]  # by column, the test rows with a category unseen in training


def compare_feature_sets(dataset: Dataset, settings: BayesSettings) -> BayesComparison:
    search = _FeatureSetSearch(dataset, settings)
    models = search.fit(dataset.train_indices)
    cv = search.cross_validate(dataset.train_indices)
    best = search.select_best(cv)
    # A mask by row, since a row is tested once in each repeat but should count once.
    is_unseen: dict[str, BoolArray] = defaultdict(lambda: np.zeros(len(dataset.frame), dtype=bool))

    def fit_predict(splits: list[Fold]) -> Iterator[dict[str, FloatArray]]:
        for train_indices, test_indices in splits:
            outer, outer_models, outer_best = search, models, best
            if len(train_indices) < len(dataset.train_indices):  # nested cross-validation
                outer = search.refit_target(train_indices)
                outer_models = outer.fit(train_indices)
                if len(models) > 1:
                    outer_best = outer.select_best(outer.cross_validate(train_indices))
            features = dataset.get_features(test_indices)
            for model in outer_models.values():
                for column, mask in find_unseen_categories(model, features).items():
                    is_unseen[column][test_indices] |= mask
            predictions = outer.predict((train_indices, test_indices), outer_models)
            yield predictions | {_CHOSEN: predictions[outer_best]}

    result = cross_validate(
        fit_predict,
        dataset.get_outer_splits(),
        lambda indices: search.refit_target(indices).compute_labels(indices),
        search.target.loss,
        dataset.sample_weight,
    )
    test = _split_by_candidate(result)
    chosen = test.pop(_CHOSEN)
    unseen_counts = Counter({column: int(mask.sum()) for column, mask in is_unseen.items()})
    return BayesComparison(search.target, models, cv, test, best, chosen, unseen_counts)


class _FeatureSetSearch:
    def __init__(self, dataset: Dataset, settings: BayesSettings) -> None:
        self.dataset, self.raw_settings = dataset, settings
        feature_names = dataset.schema.feature_names
        self.feature_sets = {
            name: feature_names
            if columns == "all"
            else list(
                dict.fromkeys(find_column(c, feature_names, f"bayes.sets.{name}") for c in columns)
            )
            for name, columns in settings.sets.items()
        }
        self.target = dataset.target
        if dataset.target.classes is None:
            column = dataset.frame[dataset.target.column].iloc[dataset.train_indices]
            try:
                self.target = build_binarized_target(column, settings.above)
            except GlassnetError as error:
                raise GlassnetError(f"bayes.{error}") from None
        categories = [
            find_column(name, feature_names, "bayes.categories") for name in settings.categories
        ]
        overrides: dict[str, object] = {"categories": categories}
        if self.target.binarize_threshold is not None and isinstance(settings.priors, dict):
            # The class names contain the data-dependent threshold, so accept short keys.
            names = dict(zip(["at most", "above"], self.classes, strict=True))
            overrides["priors"] = {names.get(str(k), k): p for k, p in settings.priors.items()}
        self.settings = settings.model_copy(update=overrides)

    @property
    def classes(self) -> list[str]:
        assert self.target.classes is not None
        return self.target.classes

    def compute_labels(self, train_indices: IntArray) -> IntArray:
        """Return every row's class code. A threshold at the mean uses `train_indices` alone."""
        column = self.dataset.frame[self.target.column]
        if self.dataset.target.classes is None and self.settings.above == "mean":
            values = as_numbers(column)
            is_above: BoolArray = values > values[train_indices].mean()
            return is_above.astype(np.int64)
        return self.target.read(column)

    def fit(self, indices: IntArray) -> dict[str, BayesModel]:
        y, weights = self.compute_labels(indices)[indices], self._get_weights(indices)
        try:
            return {
                name: fit_bayes(
                    self._get_features(indices, name), y, self.classes, self.settings, weights
                )
                for name in self.feature_sets
            }
        except GlassnetError as error:
            raise GlassnetError(f"bayes: {error}") from None

    def predict(self, fold: Fold, models: dict[str, BayesModel]) -> dict[str, FloatArray]:
        """Return each model's probabilities for the fold's validation rows, and the baseline's."""
        train_indices, indices = fold
        y = self.compute_labels(train_indices)[train_indices]
        class_counts = np.bincount(y, self._get_weights(train_indices), len(self.classes))
        frequencies = class_counts / class_counts.sum()
        predictions = {
            name: model.predict(self._get_features(indices, name)) for name, model in models.items()
        }
        return predictions | {MAJORITY: np.tile(frequencies, (len(indices), 1))}

    def cross_validate(self, indices: IntArray) -> dict[str, ClassPredictions]:
        result = cross_validate(
            lambda folds: (self.predict(fold, self.fit(fold[0])) for fold in folds),
            self.dataset.get_folds(indices),
            self.compute_labels,
            self.target.loss,
            self.dataset.sample_weight,
        )
        return _split_by_candidate(result)

    def select_best(self, cv: dict[str, ClassPredictions]) -> str:
        """Select by accuracy: naive Bayes double-counts correlated features, so its log loss
        mostly measures their number. Ties go to fewer features, then to lower log loss."""
        sets = self.feature_sets
        return min(sets, key=lambda n: (-cv[n].accuracy, len(sets[n]), round(cv[n].log_loss, 6), n))

    def refit_target(self, train_indices: IntArray) -> _FeatureSetSearch:
        return _FeatureSetSearch(self.dataset.refit_target(train_indices), self.raw_settings)

    def _get_weights(self, indices: IntArray) -> FloatArray | None:
        weights = self.dataset.sample_weight
        return None if weights is None else weights[indices]

    def _get_features(self, indices: IntArray, name: str) -> pd.DataFrame:
        return self.dataset.frame[self.feature_sets[name]].iloc[indices]


def _split_by_candidate(result: CrossValidationResult) -> dict[str, ClassPredictions]:
    return {name: ClassPredictions.from_result(result, name) for name in result.predictions}


def select_example_rows(dataset: Dataset, requested: int | list[str]) -> IntArray:
    """Return `requested` test rows, or the rows it names by id or, without ids, by line number."""
    if isinstance(requested, int):
        # Evenly spaced, since the file may be sorted by class.
        indices = dataset.test_indices if len(dataset.test_indices) else dataset.train_indices
        return np.unique(indices[np.linspace(0, len(indices) - 1, requested).astype(int)])
    return dataset.find_rows(requested, "bayes.rows")
