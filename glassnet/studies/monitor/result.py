"""Running all comparisons on a file of new rows."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from glassnet.config.reading import ReadSettings
from glassnet.models.model import Model
from glassnet.preprocessing.dataset import Dataset
from glassnet.preprocessing.target import Target
from glassnet.studies.monitor.columns import ColumnDrift, compare_columns
from glassnet.studies.monitor.effects import Effect, estimate_effects
from glassnet.studies.monitor.performance import MetricChange, compare_performance
from glassnet.studies.monitor.predictions import (
    PredictionDrift,
    compare_predictions,
    summarize_predictions,
)
from glassnet.studies.monitor.profiles import (
    tabulate_calibration,
    tabulate_column,
    tabulate_numbers,
)
from glassnet.studies.monitor.samples import Samples, build_samples, flag_missing_targets
from glassnet.studies.predict.files import read_study_rows
from glassnet.studies.predict.study import TrainedStudy
from glassnet.utils.errors import GlassnetError
from glassnet.utils.formatting import format_count
from glassnet.utils.seeds import derive_seed

MAX_PROFILED_COLUMNS = 4


@dataclass(frozen=True)
class MonitorResult:
    target: Target
    row_counts: dict[str, int]  # of the new, scored, training and reference rows
    has_test_rows: bool
    columns: list[ColumnDrift]  # the drifted ones first, then by effect
    effects: dict[str, Effect]
    predictions: PredictionDrift
    performance: list[MetricChange]  # empty if no new row has a target
    column_profiles: dict[str, pd.DataFrame]  # of the first drifted columns
    prediction_profile: pd.DataFrame
    calibration: pd.DataFrame | None
    notes: list[str]

    @property
    def drifted_columns(self) -> list[str]:
        return [column.column for column in self.columns if column.has_drifted]

    @property
    def has_drift(self) -> bool:
        return bool(self.drifted_columns) or self.predictions.has_drifted

    @property
    def is_degraded(self) -> bool:
        return any(metric.verdict == "worse" for metric in self.performance)

    @property
    def has_alarm(self) -> bool:
        return self.has_drift or self.is_degraded


def monitor_file(
    study: TrainedStudy, path: Path, settings: ReadSettings, coverage: float | None = None
) -> MonitorResult:
    coverage = study.coverage if coverage is None else coverage
    if not 0 < coverage < 1:
        raise GlassnetError(f"The coverage is {coverage:g}. Give a fraction such as 0.9.")
    dataset = Dataset.load(study.paths.prepared)
    samples = build_samples(study, dataset, read_study_rows(study, path, settings))
    pa.default_memory_pool().release_unused()  # the file's text
    seed = derive_seed(dataset.schema.seed, "monitor")
    return compare_samples(study.model, samples, coverage, seed)


def compare_samples(model: Model, samples: Samples, coverage: float, seed: int) -> MonitorResult:
    training, reference, new = samples.training, samples.held_out, samples.new
    rng, target, notes = np.random.default_rng(seed), model.target, list(samples.notes)
    columns = compare_columns(training, new, model.encoding.preprocessor.kinds, rng)
    effects = estimate_effects(model, training, new, rng)
    columns.sort(key=lambda each: (not each.has_drifted, -effects[each.column].mean_absolute))
    column_profiles = {
        each.column: tabulate_column(training, new, each.column, each.kind == "category")
        for each in columns[:MAX_PROFILED_COLUMNS]
        if each.has_drifted and each.kind != "date"
    }
    scored = None if new.y is None else new.drop_rows(flag_missing_targets(new.y))
    if scored and scored.y is not None and target.classes and (count := (scored.y < 0).sum()):
        notes.append(
            f'In {format_count(int(count), "row")}, "{target.column}" is a class that the model '
            "does not know. These count as errors."
        )
    summaries = (summarize_predictions(target, reference), summarize_predictions(target, new))
    return MonitorResult(
        target=target,
        row_counts={
            "new": len(new),
            "scored": len(scored or ()),
            "training": len(training),
            "reference": len(reference),
        },
        has_test_rows=samples.has_test_rows,
        columns=columns,
        effects=effects,
        predictions=compare_predictions(model, samples, rng),
        performance=compare_performance(model, reference, scored, coverage) if scored else [],
        column_profiles=column_profiles,
        prediction_profile=tabulate_numbers(reference, new, summaries),
        calibration=tabulate_calibration(target, reference, scored) if scored else None,
        notes=notes,
    )
