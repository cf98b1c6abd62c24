"""Comparing a study's settings, table and model with what dvc.lock recorded for them.

DVC is not imported, because that takes longer than a prediction. Dependencies on library code are
not compared, so an upgrade alone makes nothing stale.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from glassnet.config.base import Settings
from glassnet.config.params import Params, StudySettings, validate
from glassnet.config.paths import STAGES, StudyPaths
from glassnet.utils.dvc_lock import LockEntries, hash_directory, hash_file, read_lock
from glassnet.utils.errors import GlassnetError

MODEL_STAGES = ("prepare", "train")


def find_changes(root: Path, params: Params, study: str, model_only: bool = False) -> list[str]:
    """One clause for each reason why the study's stored results are stale.

    model_only: ignore what cannot affect the trained networks.
    """
    try:
        lock = read_lock(root)
    except GlassnetError as error:
        return [str(error)]
    if not lock:
        return []  # such as a model that was copied out of its project
    if missing := [stage for stage in MODEL_STAGES if f"{stage}@{study}" not in lock]:
        return [f"dvc.lock has no entry for {stage}@{study}" for stage in missing]

    stages = MODEL_STAGES if model_only else (*STAGES, "report")
    entries = {stage: lock[key] for stage in stages if (key := f"{stage}@{study}") in lock}
    keys = [key for entry in entries.values() for key in _find_changed_params(entry, params, study)]
    if model_only:
        keys = [key for key in keys if key != f"studies.{study}.data.labels"]
    changes = [f"{key} changed in params.yaml" for key in dict.fromkeys(keys)]

    table_path = params.studies[study].data.path
    if _has_table_changed(root, table_path, entries["prepare"]):
        changes.append(f"the table {table_path} changed")
    changes += _find_pending_stages(entries)
    if _has_model_changed(root, study, entries["train"]):
        changes.append(f"models/{study} differs from dvc.lock (`dvc checkout` restores it)")
    return changes


def _find_changed_params(entry: dict[str, Any], params: Params, study: str) -> Iterator[str]:
    """The dotted keys whose values differ from those that a stage ran with."""
    recorded = entry.get("params", {}).get("params.yaml", {})
    if recorded.get("seed", params.seed) != params.seed:
        yield "seed"
    prefix, settings = f"studies.{study}", params.studies[study]
    for section, current in settings:
        if (key := f"{prefix}.{section}") in recorded:
            raw_section = recorded[key]
        elif section == "report" and prefix in recorded:
            raw_section = recorded[prefix].get(section)  # the report stage records the whole study
        else:
            continue
        try:
            # Validated, so that an omitted setting equals its default.
            sections = dict(settings) | {section: raw_section}
            previous = getattr(validate(StudySettings, sections, "dvc.lock"), section)
        except GlassnetError:
            previous = None
        if isinstance(previous, Settings) and isinstance(current, Settings):
            old, new = previous.model_dump(), current.model_dump()
            yield from (f"{key}.{name}" for name in new if old[name] != new[name])
        elif previous != current:
            yield key


def _has_table_changed(root: Path, table_path: str, entry: dict[str, Any]) -> bool:
    """False for a table that is absent, as it is before `dvc pull`."""
    table = (root / table_path).resolve()
    return table.is_file() and any(
        dependency.get("size") != table.stat().st_size or dependency.get("md5") != hash_file(table)
        for dependency in entry.get("deps", [])
        if (root / dependency["path"]).resolve() == table
    )


def _find_pending_stages(entries: LockEntries) -> list[str]:
    """Stages that consumed an earlier version of another stage's output."""
    outputs = {
        output["path"]: (stage, output.get("md5"))
        for stage, entry in entries.items()
        for output in entry.get("outs", [])
    }
    pending: dict[str, str] = {}
    for stage, entry in entries.items():
        for dependency in entry.get("deps", []):
            producer, md5 = outputs.get(dependency["path"], (None, None))
            if producer and md5 != dependency.get("md5"):
                pending.setdefault(stage, producer)
    return [f"{stage} has not run since {producer} did" for stage, producer in pending.items()]


def _has_model_changed(root: Path, study: str, entry: dict[str, Any]) -> bool:
    """`git checkout` and `git pull` replace params.yaml and dvc.lock, but not the model files."""
    directory = StudyPaths(study, root).networks
    files = list(directory.glob("[!.]*.*"))
    return bool(files) and any(
        output.get("md5") != hash_directory({path.name: hash_file(path) for path in files})
        for output in entry.get("outs", [])
        if root / output["path"] == directory
    )
