"""The train stage's output: the models, and their out-of-fold and test predictions."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from glassnet.config.base import PlainName
from glassnet.model_selection.cross_validate import CrossValidationResult
from glassnet.models.calibration import Calibration
from glassnet.models.model import Model
from glassnet.models.storage import load_model, save_model
from glassnet.preprocessing.dataset import Dataset
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.errors import GlassnetError, quote_names
from glassnet.utils.files import atomic_directory
from glassnet.utils.serialization import (
    RecordFormat,
    keep_defaults,
    load_record,
    omitted_if,
    save_record,
    stored_as,
)

TRAINING_FORMAT = RecordFormat("training result", 2, {1: keep_defaults})


@dataclass(frozen=True)
class OuterSplitResult:
    """Model selection on one outer split, with the predictions for its test rows."""

    train_indices: IntArray
    test_indices: IntArray
    best: str  # selected on `train_indices` alone
    predicted: dict[str, FloatArray]  # by network, for `test_indices`; per unit of exposure
    calibration: Calibration  # of `best`


@dataclass(frozen=True)
class _Manifest:
    networks: list[PlainName]
    best: PlainName
    best_by_split: Annotated[list[PlainName], stored_as("trial_bests")]
    ineligible: Annotated[list[PlainName] | None, omitted_if(None)] = None
    costs: Annotated[tuple[float, float] | None, omitted_if(None)] = None


@dataclass(frozen=True)
class SelectionResult:
    models: dict[str, Model]  # fitted on all training rows
    best: str
    out_of_fold: dict[str, FloatArray]  # for the validation rows of `Dataset.get_folds()`
    outer_splits: list[OuterSplitResult]  # one for each of `Dataset.get_outer_splits()`
    # Networks that cannot guarantee `train.monotonic`: they are compared, but never chosen.
    ineligible: list[str] = field(default_factory=list)
    costs: tuple[float, float] | None = None  # of a false positive and of a false negative

    @property
    def loss_name(self) -> str:
        """`train.loss`, for `Dataset.with_loss`."""
        return self.models[self.best].target.loss_name

    def get_cv_result(self, dataset: Dataset) -> CrossValidationResult:
        """Return the out-of-fold predictions with their rows and targets, per unit of exposure."""
        indices = np.concatenate([indices for _, indices in dataset.get_folds()])
        y, loss = dataset.y_per_exposure[indices], self.models[self.best].target.loss
        weights = None if dataset.loss_weight is None else dataset.loss_weight[indices]
        return CrossValidationResult(indices, y, self.out_of_fold, loss, weights)

    def save(self, path: Path, file_format: dict[str, Any]) -> None:
        arrays: dict[str, Any] = {f"folds.{n}": values for n, values in self.out_of_fold.items()}
        for index, split in enumerate(self.outer_splits):
            arrays[f"fit_rows.{index}"] = split.train_indices
            arrays[f"test_rows.{index}"] = split.test_indices
            arrays |= split.calibration.to_arrays(f".{index}")
            arrays |= {f"trial.{index}.{n}": values for n, values in split.predicted.items()}
        manifest = _Manifest(
            networks=list(self.models),
            best=self.best,
            best_by_split=[split.best for split in self.outer_splits],
            ineligible=self.ineligible or None,
            costs=self.costs,
        )
        with atomic_directory(path) as directory:
            save_record(directory, "training", manifest, arrays, TRAINING_FORMAT)
            for name, model in self.models.items():
                save_model(model, directory, f"network-{name}", file_format)

    @classmethod
    def load(cls, path: Path) -> SelectionResult:
        manifest, arrays = load_record(path, "training", _Manifest, TRAINING_FORMAT)
        names = manifest.networks
        models = {name: load_model(path, f"network-{name}")[0] for name in names}
        splits = [
            OuterSplitResult(
                train_indices=arrays[f"fit_rows.{index}"],
                test_indices=arrays[f"test_rows.{index}"],
                best=best,
                predicted={name: arrays[f"trial.{index}.{name}"] for name in names},
                calibration=Calibration.from_arrays(models[best].target, arrays, f".{index}"),
            )
            for index, best in enumerate(manifest.best_by_split)
        ]
        out_of_fold = {name: arrays[f"folds.{name}"] for name in names}
        return cls(
            models, manifest.best, out_of_fold, splits, manifest.ineligible or [], manifest.costs
        )


def load_network(path: Path, name: str | None = None) -> tuple[str, Model, dict[str, Any]]:
    """Return the name, model and input file format of a network; by default, the best."""
    manifest, _ = load_record(path, "training", _Manifest, TRAINING_FORMAT)
    name = name or manifest.best
    if name not in manifest.networks:
        raise GlassnetError(
            f'There is no network "{name}". Choose from {quote_names(manifest.networks)}.'
        )
    return name, *load_model(path, f"network-{name}")
