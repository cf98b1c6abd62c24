"""Format versions, migrations and stored keys of records."""

import json
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest

from glassnet import GlassnetError
from glassnet.utils.serialization import RecordFormat, load_record, save_record, stored_as


@dataclass(frozen=True)
class Imputer:
    fill_value: Annotated[float, stored_as("fill")]
    has_indicator: Annotated[bool, stored_as("flagged")] = False


@dataclass(frozen=True)
class Scaler:
    imputers: Annotated[list[Imputer | str], stored_as("steps")]
    scale: float


def replace_variance_with_scale(fields, arrays):
    fields["scale"] = fields.pop("variance") ** 0.5


def move_fill_values_to_json(fields, arrays):
    fields["steps"] = [{"fill": value * fields["scale"]} for value in arrays.pop("fills").tolist()]


FORMAT = RecordFormat("scaler", 3, {1: replace_variance_with_scale, 2: move_fill_values_to_json})
SCALER = Scaler([Imputer(fill_value=3.0), Imputer(fill_value=6.0)], scale=3.0)


def write_record(directory, fields):
    (directory / "sample.json").write_text(json.dumps(fields))
    np.savez(directory / "sample.npz", fills=[1.0, 2.0], weights=[5.0])


def test_nested_fields_are_saved_and_loaded_by_stored_key(tmp_path):
    scaler = Scaler([Imputer(fill_value=1.5, has_indicator=True), "drop"], scale=2.0)
    save_record(tmp_path, "sample", scaler, {}, FORMAT)
    expected = {"format": 3, "steps": [{"fill": 1.5, "flagged": True}, "drop"], "scale": 2.0}
    assert json.loads((tmp_path / "sample.json").read_bytes()) == expected
    assert load_record(tmp_path, "sample", Scaler, FORMAT)[0] == scaler


@pytest.mark.parametrize("fields", [{"format": 1, "variance": 9.0}, {"format": 2, "scale": 3.0}])
def test_earlier_versions_migrate_in_order_without_modifying_files(tmp_path, fields):
    write_record(tmp_path, fields)
    original_bytes = {path: path.read_bytes() for path in tmp_path.iterdir()}
    record, arrays = load_record(tmp_path, "sample", Scaler, FORMAT)
    assert record == SCALER
    assert {key: array.tolist() for key, array in arrays.items()} == {"weights": [5.0]}
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == original_bytes


def test_newer_version_error_names_both_versions_and_the_remedy(tmp_path):
    write_record(tmp_path, {"format": 4})
    message = r"sample\.json has format 4, .* scaler formats up to 3\. Install a newer glassnet"
    with pytest.raises(GlassnetError, match=message):
        load_record(tmp_path, "sample", Scaler, FORMAT)


@pytest.mark.parametrize("fields", [{}, {"format": 0}, {"format": "3"}, {"format": 1}])
def test_invalid_version_or_failed_migration_is_reported_as_damage(tmp_path, fields):
    write_record(tmp_path, fields)
    with pytest.raises(GlassnetError, match=r"damaged .* Run `glassnet run`"):
        load_record(tmp_path, "sample", Scaler, FORMAT)


def test_format_requires_a_migration_from_every_earlier_version():
    with pytest.raises(ValueError, match=r"migrations from versions \[1, 2\], got \[2\]"):
        RecordFormat("scaler", 3, {2: move_fill_values_to_json})
