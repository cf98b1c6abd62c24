"""A .keras file as plain data. Keras never sees it, so nothing that it names can be run."""

import json
import zipfile
import zlib
from collections import Counter
from io import BytesIO
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from glassnet.utils.arrays import FloatArray
from glassnet.utils.errors import GlassnetError

MAX_BYTES = 500_000_000


def read_keras_file(path: Path) -> tuple[Any, list[list[FloatArray]]]:
    """The model's configuration, and the weights of each of its Dense layers in order."""
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(member.file_size for member in archive.infolist()))
            config = json.loads(archive.read("config.json"))
            stored = BytesIO(archive.read("model.weights.h5"))
        with h5py.File(stored, "r") as weights:
            return config, _read_dense_weights(path, weights, config)
    except GlassnetError:
        raise
    except FileNotFoundError:
        raise GlassnetError(f"{path} does not exist. Check the path.") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
        RuntimeError,
    ):
        raise GlassnetError(
            f"{path} is not a readable .keras file of Keras 3. Save the model again with "
            'model.save("model.keras"), or pass the model itself.'
        ) from None


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise GlassnetError(
            f"{path} unpacks to {size / 1e6:,.0f} MB; the limit is {MAX_BYTES / 1e6:,.0f} MB. "
            "If it is a real model, load it with Keras and pass the model itself."
        )


def _read_dense_weights(path: Path, file: h5py.File, config: Any) -> list[list[FloatArray]]:
    kinds = Counter(layer["class_name"] for layer in config["config"].get("layers", []))
    layer_weights, size = [], 0
    for number in range(kinds["Dense"]):
        # Keras files layers under their class and count, whatever they are named.
        group = _get_child(file, "layers", f"dense_{number}" if number else "dense", "vars")
        arrays = [_get_child(group, str(index)) for index in range(len(group))]
        size += sum(array.nbytes for array in arrays)
        _check_size(path, size)
        if any(array.external or array.is_virtual or array.compression for array in arrays):
            raise ValueError("weights that are kept elsewhere, or need a plug-in")
        layer_weights.append([np.asarray(array) for array in arrays])
    return layer_weights


def _get_child(group: Any, *names: str) -> Any:
    """HDF5 can link to any other file on the machine; such links are not followed."""
    for name in names:
        if not isinstance(group.get(name, getlink=True), h5py.HardLink):
            raise KeyError(name)
        group = group[name]
    return group
