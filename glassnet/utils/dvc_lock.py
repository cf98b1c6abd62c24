"""Reading dvc.lock and reproducing its hashes without DVC, which is slow to import."""

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from glassnet.utils.errors import GlassnetError

LockEntries = dict[str, dict[str, Any]]  # by stage name
# The plain scalars that are not strings, in the YAML 1.2 that DVC writes.
_SCALAR_PATTERNS = {
    "null": "null|~|",
    "bool": "true|false",
    "int": r"-?\d+",
    "float": r"-?\d+(\.\d*)?(e[-+]?\d+)?",
}


class _LockLoader(yaml.CSafeLoader):
    """PyYAML follows YAML 1.1, in which `no` is a boolean and `1e-05` a string."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        None: [
            (f"tag:yaml.org,2002:{tag}", re.compile(rf"(?:{pattern})\Z", re.ASCII))
            for tag, pattern in _SCALAR_PATTERNS.items()
        ]
    }


def parse_lock(content: str | bytes) -> dict[str, Any]:
    """Parse a version of dvc.lock, or an entry of DVC's run cache."""
    try:
        document = yaml.load(content, _LockLoader) or {}
    except yaml.YAMLError:
        document = None
    if not isinstance(document, dict):
        raise GlassnetError("dvc.lock is not valid YAML; restore it from git")
    return document


def read_lock(root: Path) -> LockEntries:
    """The stages in dvc.lock; empty if the file does not exist."""
    try:
        return parse_lock((root / "dvc.lock").read_bytes()).get("stages") or {}
    except FileNotFoundError:
        return {}


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def hash_directory(file_hashes: Mapping[str, str]) -> str:
    """The MD5 of a directory's sorted JSON listing. `file_hashes` is keyed by relative path."""
    listing = [{"md5": md5, "relpath": name} for name, md5 in sorted(file_hashes.items())]
    return f"{hashlib.md5(json.dumps(listing).encode(), usedforsecurity=False).hexdigest()}.dir"
