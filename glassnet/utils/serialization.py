"""Stored records: arrays plus JSON with a format version. Loading one never runs code."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, TypeAdapter

from glassnet.utils.errors import GlassnetError
from glassnet.utils.files import read_json, write_json

Arrays = Mapping[str, NDArray[Any]]
# Edits a record's JSON object and its arrays in place, both by stored key, from one format
# version to the next.
Migration = Callable[[dict[str, Any], dict[str, NDArray[Any]]], None]


class NewerFormatError(GlassnetError):
    """A record was written by a later version of glassnet."""


def stored_as(key: str) -> Any:
    """Set a dataclass field's JSON key: `fill_value: Annotated[float, stored_as("fill")]`.

    The constructor still takes the field name, so renaming a field changes no stored file.
    """
    return Field(validation_alias=key, serialization_alias=key)


def omitted_if(default: object) -> Any:
    """Leave a dataclass field out of the JSON while it equals `default`."""
    return Field(exclude_if=lambda value: bool(value == default))


def keep_defaults(fields: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> None:
    """The migration to a version that only adds fields with defaults. The version still changes,
    so that an older glassnet rejects the record instead of ignoring those fields."""


@dataclass(frozen=True)
class RecordFormat:
    """The current format version of one record type, and the migrations from all earlier ones.

    `migrations[n]` converts version n to n + 1. A change to a dataclass that several record
    types contain needs a new version of each.
    """

    name: str  # of the record type, for error messages
    version: int
    migrations: Mapping[int, Migration] = field(default_factory=dict)

    def __post_init__(self) -> None:
        expected = list(range(1, self.version))
        if sorted(self.migrations) != expected:
            raise ValueError(
                f"{self.name} format {self.version} needs migrations from versions {expected}, "
                f"got {sorted(self.migrations)}."
            )


def serialize_record(record: object) -> dict[str, Any]:
    """A dataclass as a JSON object. Unlike `dataclasses.asdict`, this applies `stored_as`."""
    return dict(TypeAdapter(type(record)).dump_python(record, mode="json", by_alias=True))


def save_record(
    directory: Path,
    name: str,
    record: object,
    arrays: Arrays,
    record_format: RecordFormat,
) -> None:
    """Write a dataclass of plain values as `name.json`, and its arrays as `name.npz`."""
    fields = serialize_record(record)
    write_json(directory / f"{name}.json", {"format": record_format.version, **fields}, indent=1)
    np.savez(directory / f"{name}.npz", allow_pickle=False, **arrays)


def load_record[Record](
    directory: Path, name: str, record_type: type[Record], record_format: RecordFormat
) -> tuple[Record, Arrays]:
    """Read a record of the current or an earlier version. Migrations never modify the files."""
    path = directory / f"{name}.json"
    try:
        fields = read_json(path)
        version = fields.pop("format")
        if type(version) is not int or version < 1:
            raise ValueError(f"format must be a positive integer, got {version!r}")
        if version <= record_format.version:
            with np.load(directory / f"{name}.npz", allow_pickle=False) as archive:
                arrays = dict(archive)
            for source_version in range(version, record_format.version):
                record_format.migrations[source_version](fields, arrays)
            return TypeAdapter(record_type).validate_python(fields), _StoredArrays(path, arrays)
    except FileNotFoundError as error:
        raise GlassnetError(
            f"{error.filename} does not exist. Run `glassnet run` to build it, or `dvc pull`."
        ) from None
    except (ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise _create_damage_error(path, str(error).partition("\n")[0]) from None
    raise NewerFormatError(
        f"{path} has format {version}, and this glassnet reads {record_format.name} formats up to "
        f"{record_format.version}. Install a newer glassnet."
    )


class _StoredArrays(dict[str, NDArray[Any]]):
    def __init__(self, path: Path, arrays: Arrays) -> None:
        super().__init__(arrays)
        self.path = path

    def __missing__(self, name: str) -> NDArray[Any]:
        raise _create_damage_error(self.path, f"{name} is missing")


def _create_damage_error(path: Path, cause: str) -> GlassnetError:
    return GlassnetError(
        f"{path} or its arrays are damaged ({cause}). Run `glassnet run` to rebuild them."
    )
