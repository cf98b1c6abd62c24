"""Saving a loaded sample reproduces it, so renaming a field without `stored_as` fails here.

Saving has no public interface. Format 2 only adds fields, which are omitted at their defaults.
When a new version changes a key, freeze a sample of that version and point its test here at it.
"""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from pydantic import TypeAdapter

from glassnet.io.file_format import FileFormat
from glassnet.models.reducers.storage import read_reducer, save_reducers
from glassnet.preprocessing.dataset import Dataset
from glassnet.studies.train.result import SelectionResult, load_network
from glassnet.utils.serialization import serialize_record

SAMPLES = Path(__file__).parent / "format_1"
PREPARED = SAMPLES / "project" / "data" / "prepared"


def read_fields(path):
    fields = json.loads(path.read_bytes())
    del fields["format"]
    return fields


def assert_same_records(actual_directory, expected_directory):
    names = sorted(path.name for path in expected_directory.glob("*.json"))
    assert names
    assert sorted(path.name for path in actual_directory.glob("*.json")) == names
    for name in names:
        actual, expected = actual_directory / name, expected_directory / name
        assert read_fields(actual) == read_fields(expected)
        with (
            np.load(actual.with_suffix(".npz")) as actual_arrays,
            np.load(expected.with_suffix(".npz")) as expected_arrays,
        ):
            np.testing.assert_equal(dict(actual_arrays), dict(expected_arrays))


@pytest.mark.parametrize("study", ["price", "garden"])
def test_prepared_data_round_trips(study, tmp_path):
    Dataset.load(PREPARED / study / "table").save(tmp_path / "saved")
    assert_same_records(tmp_path / "saved", PREPARED / study / "table")


@pytest.mark.parametrize(
    "sample", ["price", "town", "project/models/price/networks", "project/models/garden/networks"]
)
def test_models_and_training_results_round_trip(sample, tmp_path):
    _, _, file_format = load_network(SAMPLES / sample)
    SelectionResult.load(SAMPLES / sample).save(tmp_path / "saved", file_format)
    assert_same_records(tmp_path / "saved", SAMPLES / sample)


def test_reducers_round_trip(tmp_path):
    directory = SAMPLES / "project" / "models" / "price" / "reducers"
    loaded = [read_reducer(directory, path.stem) for path in directory.glob("*.json")]
    reducers, preprocessors = zip(*loaded, strict=True)
    save_reducers(
        tmp_path / "saved", SimpleNamespace(reducers=reducers, preprocessor=preprocessors[0])
    )
    assert_same_records(tmp_path / "saved", directory)


def test_file_reading_options_round_trip():
    """Records hold these as a plain dict, so the other round trips do not check their keys."""
    stored = json.loads((PREPARED / "price" / "table" / "schema.json").read_bytes())["reading"]
    assert serialize_record(TypeAdapter(FileFormat).validate_python(stored)) == stored
