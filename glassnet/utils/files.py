"""Writing files atomically, and with the same bytes on every run."""

import errno
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: object, indent: int | None = 2) -> None:
    """Raises on NaN, so that none is ever reported as a result."""
    write_text(path, json.dumps(value, indent=indent, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


@contextmanager
def replace_atomically(path: Path, temporary_directory: Path | None = None) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` if the block succeeds.

    It has the suffix of `path`, and is in `temporary_directory`, by default that of `path`.
    """
    directory = temporary_directory or path.parent
    directory.mkdir(parents=True, exist_ok=True)
    temporary_path = directory / f".{path.stem}.{os.getpid()}.partial{path.suffix.lower()}"
    try:
        yield temporary_path
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            temporary_path.replace(path)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            with replace_atomically(path) as copy:  # a rename cannot cross file systems
                shutil.copyfile(temporary_path, copy)
    finally:
        temporary_path.unlink(missing_ok=True)


@contextmanager
def atomic_directory(path: Path) -> Iterator[Path]:
    """Fill a temporary directory, so that a killed stage leaves no partial result at `path`."""
    temporary_path = path.with_name(f".{path.name}.partial")
    shutil.rmtree(temporary_path, ignore_errors=True)
    temporary_path.mkdir(parents=True)
    yield temporary_path
    shutil.rmtree(path, ignore_errors=True)
    temporary_path.rename(path)
