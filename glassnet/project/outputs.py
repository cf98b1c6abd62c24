"""Protecting users' files from DVC, which deletes a stage's outputs before it runs the stage.

A file counts as glassnet's only if its MD5 hash is on record: in dvc.lock, in an earlier version
of it, in DVC's cache, or in the journal of a run that failed.
"""

import json
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from glassnet.project.tools import TEMPORARY_DIRECTORY, open_dvc_repo, run_git
from glassnet.project.yaml_files import parse_plain
from glassnet.utils.dvc_lock import LockEntries, hash_directory, hash_file, parse_lock, read_lock
from glassnet.utils.errors import GlassnetError, quote_names
from glassnet.utils.files import replace_atomically

JOURNAL = TEMPORARY_DIRECTORY / "glassnet-partial-outputs.json"
# File managers, Jupyter and spreadsheets write these into any directory that they open.
METADATA_PATTERNS = (
    ".DS_Store",
    "._*",
    ".directory",
    "Thumbs.db",
    "desktop.ini",
    "~$*",
    ".~lock.*",
    ".ipynb_checkpoints/*",
)
MAX_LOCK_VERSIONS = 20
FileHashes = set[tuple[str, str]]  # path relative to the project root, and MD5


def list_outputs(pipeline: bytes, studies: Collection[str]) -> list[str]:
    """The outputs of glassnet's stages in this dvc.yaml."""
    templates: list[str] = []
    for definition in parse_plain(pipeline.decode("utf-8"))["stages"].values():
        stage = definition.get("do", definition)
        if not str(stage.get("cmd")).startswith("python -m stages."):
            continue
        for entry in (e for kind in ("outs", "metrics", "plots") for e in stage.get(kind, [])):
            templates += [entry] if isinstance(entry, str) else entry
    shared = [path for path in templates if "${key}" not in path]
    per_study = [path for path in templates if "${key}" in path]
    return shared + [path.replace("${key}", study) for study in studies for path in per_study]


def list_project_outputs(root: Path, studies: Collection[str]) -> list[str]:
    return list_outputs((root / "dvc.yaml").read_bytes(), studies)


def find_existing_files(root: Path, paths: Iterable[str]) -> list[str]:
    """The files at or under `paths`, and any file where a parent directory is required."""
    existing_files: set[Path] = set()
    for name in paths:
        parents = (root / parent for parent in Path(name).parents[:-1])
        existing_files |= {
            parent for parent in parents if os.path.lexists(parent) and not parent.is_dir()
        }
        path = root / name
        if path.is_dir() and not path.is_symlink():
            existing_files |= {
                directory / file for directory, _, files in path.walk() for file in files
            }
        elif os.path.lexists(path):
            existing_files.add(path)
    user_files = (path for path in existing_files if not any(map(path.match, METADATA_PATTERNS)))
    return sorted(path.relative_to(root).as_posix() for path in user_files)


def check_outputs(root: Path, outputs: Collection[str]) -> None:
    """Refuse if running the stages that declare `outputs` could delete a user's file."""
    if unrecorded_paths := sorted(path for path, _ in _find_unrecorded_files(root, outputs)):
        raise GlassnetError(
            f"The pipeline would delete {quote_names(unrecorded_paths)}, which glassnet has no "
            "record of writing. Move what you want to keep out of the paths that dvc.yaml "
            "declares as outputs, delete the rest, and run the command again."
        )


@contextmanager
def guard_outputs(root: Path, outputs: Collection[str]) -> Iterator[None]:
    """Check `outputs`, and journal the partial ones if the block fails: DVC records none."""
    check_outputs(root, outputs)
    try:
        yield
    except BaseException:
        if partial_outputs := _find_unrecorded_files(root, outputs):
            entries = sorted(partial_outputs | _read_journal(root))
            with replace_atomically(root / JOURNAL) as temporary_path:
                temporary_path.write_bytes(json.dumps(entries).encode())
        raise


def _find_unrecorded_files(root: Path, outputs: Collection[str]) -> FileHashes:
    files = {
        (name, hash_file(root / name) if (root / name).is_file() else "symlink")
        for name in find_existing_files(root, outputs)
    }
    files -= _read_journal(root)
    if not files:
        return files
    with open_dvc_repo(root) as repo:
        cache, run_cache = repo.cache.local, Path(repo.stage_cache.cache_dir)
    files = _subtract_records(files, [read_lock(root)], cache)
    # A checkout or merge changes dvc.lock and leaves the outputs of an earlier run in place.
    table_pointers = "".join(path.read_text("utf-8") for path in root.glob("data/raw/*.dvc"))
    files = {
        (name, digest)
        for name, digest in files
        if digest in table_pointers or not Path(cache.oid_to_path(digest)).exists()
    }
    return _subtract_records(files, _iter_earlier_locks(root, run_cache), cache) if files else files


def _subtract_records(files: FileHashes, locks: Iterable[LockEntries], cache: Any) -> FileHashes:
    for stages in locks:
        for record in (record for stage in stages.values() for record in stage.get("outs", [])):
            files = files - _list_recorded_files(record, files, cache)
        if not files:
            break
    return files


def _list_recorded_files(record: dict[str, Any], candidates: FileHashes, cache: Any) -> FileHashes:
    path, digest = record["path"], str(record.get("md5"))
    if not digest.endswith(".dir"):
        return {(path, digest)}
    if (listing := Path(cache.oid_to_path(digest))).exists():
        return {(f"{path}/{e['relpath']}", e["md5"]) for e in json.loads(listing.read_bytes())}
    # The cache was deleted, so only the directory as a whole can be verified.
    contents = {file for file in candidates if file[0].startswith(f"{path}/")}
    file_hashes = {name.removeprefix(f"{path}/"): md5 for name, md5 in contents}
    return contents if hash_directory(file_hashes) == digest else set()


def _iter_earlier_locks(root: Path, run_cache: Path) -> Iterator[LockEntries]:
    """Recent versions of dvc.lock on any branch, then the entries of DVC's run cache."""
    selection = ["--all", "--reflog", f"--max-count={MAX_LOCK_VERSIONS}"]
    for commit in run_git(root, "log", *selection, "--format=%H", "--", "dvc.lock").split():
        with suppress(GlassnetError):  # deleted, or committed with conflict markers
            yield parse_lock(run_git(root, "show", f"{commit}:./dvc.lock")).get("stages") or {}
    for entry in sorted(run_cache.glob("*/*/*"), key=os.path.getmtime, reverse=True):
        yield {entry.name: parse_lock(entry.read_bytes())}


def _read_journal(root: Path) -> FileHashes:
    path = root / JOURNAL
    return set(map(tuple, json.loads(path.read_bytes()))) if path.exists() else set()
