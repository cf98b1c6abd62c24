"""What the prepare stage hands to every later stage."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from glassnet.data.columns import as_numbers, encode_categories
from glassnet.data.fit_data import FitData
from glassnet.data.grouping import Grouping
from glassnet.data.splits import Fold, Splitter
from glassnet.preprocessing.preprocessor import Preprocessor
from glassnet.preprocessing.target import Target
from glassnet.utils.arrays import BoolArray, FloatArray, IntArray, TargetArray
from glassnet.utils.errors import GlassnetError, quote_names
from glassnet.utils.files import atomic_directory
from glassnet.utils.seeds import derive_seed
from glassnet.utils.serialization import (
    RecordFormat,
    keep_defaults,
    load_record,
    omitted_if,
    save_record,
    stored_as,
)

SMALL_TABLE_ROWS = 300

DATASET_FORMAT = RecordFormat("prepared data", 2, {1: keep_defaults})


@dataclass(frozen=True)
class Schema:
    feature_names: Annotated[list[str], stored_as("inputs")]  # in the file's order
    id_columns: Annotated[list[str], stored_as("ids")]
    target: Target
    preprocessor: Annotated[Preprocessor, stored_as("transform")]
    split: Literal["random", "stratified", "group", "time"]
    folds: int | Literal["auto"]
    seed: int
    image_shape: list[int] | None  # if set, the inputs are its pixels, row by row
    # How the file was read, so that new rows are read alike.
    file_format: Annotated[dict[str, Any], stored_as("reading")]
    grouping: Annotated[Grouping | None, omitted_if(None)] = None  # if groups were inferred
    is_cut_at_mean: Annotated[bool, omitted_if(False)] = False  # prepare.above is "mean"
    weight_column: Annotated[str | None, omitted_if(None)] = None


@dataclass(frozen=True)
class Dataset:
    """Row indices, here and in every later record, are positions in `frame`."""

    schema: Schema
    frame: pd.DataFrame  # every column of the file, typed; inputs or not
    line_numbers: IntArray
    is_test: BoolArray  # all false under `split: none`
    split_keys: IntArray

    @property
    def target(self) -> Target:
        return self.schema.target

    @cached_property
    def y(self) -> TargetArray:
        return self.target.read(self.frame[self.target.column])

    @cached_property
    def sample_weight(self) -> FloatArray | None:
        name = self.schema.weight_column
        return None if name is None else as_numbers(self.frame[name])

    @cached_property
    def exposure(self) -> FloatArray | None:
        name = self.target.exposure_column
        return None if name is None else as_numbers(self.frame[name])

    @cached_property
    def y_per_exposure(self) -> TargetArray:
        """What the models predict, and every error is computed from; without exposure, `y`."""
        return self.y if self.exposure is None else self.y / self.exposure

    @cached_property
    def loss_weight(self) -> FloatArray | None:
        """Each row's weight in a loss on `y_per_exposure`: its sample weight × its exposure."""
        if self.exposure is None:
            return self.sample_weight
        return self.exposure if self.sample_weight is None else self.exposure * self.sample_weight

    @property
    def train_indices(self) -> IntArray:
        return np.flatnonzero(~self.is_test)

    @property
    def test_indices(self) -> IntArray:
        return np.flatnonzero(self.is_test)

    @property
    def splitter(self) -> Splitter:
        if (grouping := self.schema.grouping) is None:
            return Splitter(self.schema.split, self.split_keys)
        classes = self.y if self.target.classes else None
        return Splitter("group", self.split_keys, classes, grouping.is_sparse)

    def get_features(self, indices: IntArray) -> pd.DataFrame:
        return self.frame[self.schema.feature_names].iloc[indices]

    def get_fit_data(self, indices: IntArray) -> FitData:
        kind = self.splitter.kind
        group_ids = self.split_keys if kind in ("group", "time") else None
        X = self.frame[self.schema.feature_names]
        data = FitData(X, self.y, group_ids, kind == "time", self.sample_weight, self.exposure)
        return data.select_rows(indices)

    def get_row_identifiers(self, indices: IntArray) -> pd.DataFrame:
        """The first columns of every per-row output: the ids and the line in the file."""
        ids = self.frame[self.schema.id_columns].iloc[indices].reset_index(drop=True)
        return ids.assign(source_line=self.line_numbers[indices])

    def find_rows(self, names: list[str], setting: str) -> IntArray:
        """The rows that a setting names by id or, where there is no id, by line in the file."""
        ids, names = self.schema.id_columns, list(dict.fromkeys(names))
        codes = encode_categories(
            self.frame[ids[0]] if ids else pd.Series(self.line_numbers), names
        )
        if absent := [name for code, name in enumerate(names) if code not in codes]:
            known = f'a value of the id column "{ids[0]}"' if ids else "a row's line in the file"
            raise GlassnetError(f"{setting}: there is no row {quote_names(absent)}. Give {known}.")
        return np.array([np.argmax(codes == code) for code in range(len(names))], dtype=np.int64)

    def get_folds(self, indices: IntArray | None = None) -> list[Fold]:
        """The folds that every model is compared on: of the training rows, unless given others."""
        seed = derive_seed(self.schema.seed, "folds")
        return self.splitter.make_folds(
            self.train_indices if indices is None else indices, self.schema.folds, seed
        )

    def get_outer_splits(self) -> list[Fold]:
        """Where models are fitted and then tested: the one split or, under `split: none`, the
        outer folds of repeated cross-validation, one repeat after another."""
        if self.is_test.any():
            return [(self.train_indices, self.test_indices)]
        repeats, count = (3, 5) if len(self.frame) <= SMALL_TABLE_ROWS else (1, 3)
        seeds = [derive_seed(self.schema.seed, "trials", repeat) for repeat in range(repeats)]
        splitter = self.splitter
        if self.schema.is_cut_at_mean:
            # The classes are not known until the fitting rows are.
            is_stratified = splitter.kind == "stratified"
            splitter = Splitter.create_random(len(self.frame)) if is_stratified else splitter
            splitter = replace(splitter, classes=None)
        return [
            fold for seed in seeds for fold in splitter.make_folds(self.train_indices, count, seed)
        ]

    def with_loss(self, name: str) -> Dataset:
        """The study under the loss `name`, which the prepare stage does not know. Stages after
        train pass a stored model's `target.loss_name`."""
        target = self.target
        if name == target.loss_name:
            return self
        if target.classes:
            remedy = f"If it is a count, set data.types to {{{target.column}: number}}"
            if target.binarize_threshold is not None:
                remedy = "Remove prepare.above"
            raise GlassnetError(
                f'train.loss: {name} needs a numeric target, but "{target.column}" is read as '
                f"classes. {remedy}, or else remove train.loss."
            )
        # Test rows are validated too, since their deviance must be defined.
        return replace(self, schema=replace(self.schema, target=target.with_loss(name, self.y)))

    def refit_target(self, train_indices: IntArray) -> Dataset:
        """The study for one outer split: a threshold at the mean comes from its training rows."""
        if not self.schema.is_cut_at_mean or len(train_indices) == len(self.train_indices):
            return self
        column = self.frame[self.target.column]
        target = replace(
            self.target, binarize_threshold=float(as_numbers(column)[train_indices].mean())
        )
        keys = target.read(column) if self.schema.split == "stratified" else self.split_keys
        return replace(self, schema=replace(self.schema, target=target), split_keys=keys)

    def get_preprocessor(self, indices: IntArray) -> Preprocessor:
        """For an outer split's training rows: the saved preprocessor, unless it saw other rows."""
        if len(indices) == len(self.train_indices):
            return self.schema.preprocessor
        return Preprocessor.fit(self.get_features(indices), self.schema.preprocessor.scaling)

    def save(self, path: Path) -> None:
        arrays = {
            "lines": self.line_numbers,
            "is_test": self.is_test,
            "split_keys": self.split_keys,
        }
        with atomic_directory(path) as directory:
            self.frame.to_parquet(directory / "rows.parquet", index=False)
            save_record(directory, "schema", self.schema, arrays, DATASET_FORMAT)

    @classmethod
    def load(cls, path: Path) -> Dataset:
        schema, arrays = load_record(path, "schema", Schema, DATASET_FORMAT)
        frame = pd.read_parquet(path / "rows.parquet")
        pa.default_memory_pool().release_unused()  # reading leaves twice the table's size behind
        return cls(schema, frame, arrays["lines"], arrays["is_test"], arrays["split_keys"])
