"""Compare reducers by fitting one network to each embedding and to the unreduced features.

1. Fit the reducers on an outer split's training rows. They never read the target.
2. Fit the network to each embedding, and score it and the reconstruction on the test rows.
3. Cross-validate the network within the training rows. Only this goes into the recommendation.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd

from glassnet.config.reduce import ReduceSettings
from glassnet.config.train import NetworkSettings
from glassnet.data.splits import Fold
from glassnet.model_selection.cross_validate import cross_validate
from glassnet.model_selection.significance import estimate_mean, get_cluster_ids
from glassnet.models.fitting import fit_models
from glassnet.models.mlp import auto_config
from glassnet.models.model import Model
from glassnet.models.reducers.fitting import (
    FittedReducers,
    find_pixel_indices,
    fit_reducers,
    map_blocks,
)
from glassnet.models.reducers.reducer import Reducer
from glassnet.models.request import FitRequest
from glassnet.preprocessing.dataset import Dataset
from glassnet.preprocessing.preprocessor import Preprocessor
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.seeds import derive_seed, sample_rows

UNREDUCED = "unreduced"
MAX_MATRIX_SIZE = 50_000_000  # of a matrix that anything is fitted on


@dataclass(frozen=True)
class ReducerScore:
    """Errors are the metric of the target's loss."""

    test_error: float
    accuracy: float | None
    reconstruction_mse: float  # per encoded feature of a test row
    cv_error: float
    cv_excess: float  # the mean loss per row above the unreduced one, in standard errors


@dataclass(frozen=True)
class ReducerComparison:
    fitted: FittedReducers  # on the training rows
    embeddings: dict[str, pd.DataFrame]  # by reducer, for every row of the study
    scores: dict[str, ReducerScore]  # the unreduced features', then each reducer's
    network: NetworkSettings
    fit_row_count: int  # that reducers and networks were fitted on, at most
    test_indices: IntArray
    pixel_indices: IntArray | None  # for images, each pixel's feature index, [height][width]

    @property
    def recommended(self) -> Reducer | None:
        """The smallest reducer within one standard error of the unreduced features."""
        candidates = [r for r in self.fitted.reducers if self.scores[r.name].cv_excess <= 1]
        return min(
            candidates, key=lambda r: (r.dimensions, self.scores[r.name].cv_error), default=None
        )


def compare_reducers(dataset: Dataset, settings: ReduceSettings, seed: int) -> ReducerComparison:
    feature_count = len(dataset.schema.preprocessor.names)
    max_rows = min(settings.max_rows, max(MAX_MATRIX_SIZE // feature_count, 1_000))
    settings = settings.model_copy(update={"max_rows": max_rows})
    fit_row_count = min(len(dataset.train_indices), max_rows)
    network, folds = _resolve_network(dataset, settings, fit_row_count), dataset.get_folds()
    outer_splits, loss = _get_first_repeat(dataset), dataset.target.loss
    final = _EmbeddedDataset(dataset, dataset.train_indices, settings, seed)
    # Every outer split gets the same sizes, even where `dimensions` is a variance fraction.
    sizes = [reducer.dimensions for reducer in final.fitted.reducers]
    reconstruction_errors, is_ordered = [], dataset.splitter.kind == "time"

    def fit_predict(splits: list[Fold]) -> Iterator[dict[str, FloatArray]]:
        for train_indices, test_indices in splits:
            embedded = final
            if len(train_indices) < len(dataset.train_indices):
                embedded = _EmbeddedDataset(dataset, train_indices, settings, seed, sizes)
            reconstruction_errors.append(embedded.row_errors[test_indices])
            # A refit would get no more rows than the validation fit has, so that one is tested.
            is_reused = embedded is final and len(folds[0][0]) >= max_rows and not is_ordered
            split = (folds[0][0] if is_reused else train_indices, test_indices)
            yield from embedded.fit_predict(network, "Fitting networks", [split])

    test = cross_validate(
        fit_predict,
        outer_splits,
        lambda i: dataset.refit_target(i).y_per_exposure,
        loss,
        dataset.loss_weight,
    )
    cv = cross_validate(
        partial(final.fit_predict, network, "Cross-validating networks"),
        folds,
        dataset.y_per_exposure,
        loss,
        dataset.loss_weight,
    )
    cluster_ids = get_cluster_ids(dataset, cv.row_indices)
    mses = [0.0, *np.concatenate(reconstruction_errors).mean(axis=0).tolist()]
    scores = {}
    for name, mse in zip([UNREDUCED, *final.embeddings], mses, strict=True):
        accuracy = None
        if loss.is_classification:
            accuracy = float(
                np.average(test.predictions[name].argmax(axis=1) == test.y, weights=test.weights)
            )
        differences = cv.compute_row_errors(name) - cv.compute_row_errors(UNREDUCED)
        excess = estimate_mean(differences, cluster_ids, cv.weights)
        ddof_correction = (1 - 1 / excess.cluster_count) ** 0.5  # from ddof=1 to ddof=0
        standard_error = (excess.standard_error or 0.0) * ddof_correction
        scores[name] = ReducerScore(
            test_error=test.compute_error(name),
            accuracy=accuracy,
            reconstruction_mse=mse,
            cv_error=cv.compute_error(name),
            cv_excess=excess.value / max(standard_error, 1e-300),
        )
    return ReducerComparison(
        final.fitted,
        final.embeddings,
        scores,
        network,
        fit_row_count,
        test.row_indices,
        final.pixel_indices,
    )


class _EmbeddedDataset:
    """Reducers fitted on `train_indices`, with the embeddings and errors of all rows."""

    def __init__(
        self,
        dataset: Dataset,
        train_indices: IntArray,
        settings: ReduceSettings,
        seed: int,
        sizes: list[int] | None = None,
    ) -> None:
        self.dataset, self.seed, self.max_rows = (
            dataset.refit_target(train_indices),
            seed,
            settings.max_rows,
        )
        self.models_by_fold: dict[tuple[int, bytes], list[Model]] = {}
        self.unreduced_preprocessor = preprocessor = dataset.get_preprocessor(train_indices)
        # Under min-max scaling, one-hot features have the most variance and would dominate.
        if preprocessor.scaling == "range":
            preprocessor = Preprocessor.fit(dataset.get_features(train_indices), "standard")
        shape = dataset.schema.image_shape
        self.pixel_indices = (
            find_pixel_indices(preprocessor, dataset.schema.feature_names, shape) if shape else None
        )
        sample = dataset.get_fit_data(sample_rows(train_indices, self.max_rows, seed, "rows"))
        self.fitted = fit_reducers(
            sample.X, preprocessor, settings, seed, sample.splitter, self.pixel_indices, sizes
        )
        reducers = self.fitted.reducers
        *arrays, self.row_errors = map_blocks(
            partial(_encode_with_errors, reducers), dataset.frame, preprocessor
        )
        self.embeddings = {
            reducer.name: pd.DataFrame(values, columns=reducer.embedding_names, copy=False)
            for reducer, values in zip(reducers, arrays, strict=True)
        }

    def fit_predict(
        self, network: NetworkSettings, description: str, folds: list[Fold]
    ) -> list[dict[str, FloatArray]]:
        """Return, for each fold, the network's predictions from each set of features. A fold
        with the same index and training rows as in an earlier call is not fitted again."""
        names = [UNREDUCED, *self.embeddings]
        keys = [(index, indices.tobytes()) for index, (indices, _) in enumerate(folds)]
        unfitted = {key[0]: folds[key[0]][0] for key in keys if key not in self.models_by_fold}
        models = iter(fit_models(self._iter_fit_requests(network, unfitted, names), description))
        self.models_by_fold |= {keys[index]: list(islice(models, len(names))) for index in unfitted}
        return [
            {
                name: model.predict(self._get_features(name, indices))
                for name, model in zip(names, self.models_by_fold[key], strict=True)
            }
            for key, (_, indices) in zip(keys, folds, strict=True)
        ]

    def _iter_fit_requests(
        self, network: NetworkSettings, indices_by_fold: dict[int, IntArray], names: list[str]
    ) -> Iterator[FitRequest]:
        dataset, unreduced_preprocessor = self.dataset, self.unreduced_preprocessor
        for fold_index, indices in indices_by_fold.items():
            indices = sample_rows(indices, self.max_rows, self.seed, "rows")
            # A shared seed gives all candidates the same validation rows, which reduces variance.
            seed = derive_seed(self.seed, "network", fold_index)
            for name in names:
                features = self._get_features(name, indices)
                # Shared scaling extends to embeddings, so low-variance components stay small.
                preprocessor = (
                    unreduced_preprocessor
                    if name == UNREDUCED
                    else Preprocessor.fit(features, unreduced_preprocessor.scaling)
                )
                fit_data = replace(dataset.get_fit_data(indices), X=features)
                yield FitRequest(fit_data, dataset.target, preprocessor, network, seed)

    def _get_features(self, name: str, indices: IntArray) -> pd.DataFrame:
        return (
            self.dataset.get_features(indices)
            if name == UNREDUCED
            else self.embeddings[name].iloc[indices]
        )


def _encode_with_errors(reducers: list[Reducer], x: FloatArray) -> list[FloatArray]:
    """Return each reducer's embedding, then the reconstruction errors [rows][reducers]."""
    x = np.ascontiguousarray(x, np.float32)
    embeddings, errors = zip(*(reducer.encode_with_errors(x) for reducer in reducers), strict=True)
    return [*(part.astype(np.float32, copy=False) for part in embeddings), np.column_stack(errors)]


def _resolve_network(dataset: Dataset, settings: ReduceSettings, row_count: int) -> NetworkSettings:
    """Resolve `auto` once, for the unreduced features, so that every candidate is equal."""
    params = settings.network.model_dump()
    feature_count, output_count = (
        len(dataset.schema.preprocessor.names),
        dataset.target.output_count,
    )
    if params["hidden"] == "auto":
        params["hidden"] = list(auto_config.choose_hidden(row_count, feature_count, output_count))
    if params["trainer"] == "auto":
        params["trainer"] = auto_config.choose_trainer(
            [feature_count, *params["hidden"], output_count]
        )
    return NetworkSettings(**params)


def _get_first_repeat(dataset: Dataset) -> list[Fold]:
    """Return the one split or, without test rows, outer folds that test each row once."""
    splits = dataset.get_outer_splits()
    tested_counts = np.cumsum([len(indices) for _, indices in splits])
    return splits[: int(np.searchsorted(tested_counts, len(dataset.frame))) + 1]
