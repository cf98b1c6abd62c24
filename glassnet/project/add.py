"""Adding a table to a project. Nothing is written until every study is known to work."""

import filecmp
import os
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from glassnet.config.data import DataSettings
from glassnet.config.params import Params, StudySettings, load_params, validate
from glassnet.data.columns import as_numbers, get_column_type
from glassnet.data.roles import ID_NAME, is_class_column, is_identifier
from glassnet.io.reader import Table, load_table
from glassnet.preprocessing.dataset import Dataset
from glassnet.project.aliases import expand_aliases
from glassnet.project.loss_proposal import is_rare_event_count, propose_loss
from glassnet.project.names import (
    check_study_name,
    is_name_taken,
    iter_numbered_names,
    make_safe_name,
)
from glassnet.project.outputs import check_outputs, list_project_outputs
from glassnet.project.study_template import build_study_document
from glassnet.project.tools import TEMPORARY_DIRECTORY, open_dvc_repo, run_git, try_git
from glassnet.project.yaml_files import dump_yaml, parse_plain, parse_round_trip
from glassnet.studies.prepare import Exclusions, prepare_dataset
from glassnet.utils.errors import GlassnetError, find_column
from glassnet.utils.files import replace_atomically

MIN_UNSTRATIFIED_ROW_COUNT = 1_000


@dataclass(frozen=True)
class AddedTable:
    path: str  # of the project's copy
    table: Table
    studies: dict[str, tuple[Dataset, Exclusions]]  # as the prepare stage will produce them
    tracked_by: str  # git or DVC
    count_targets: list[str]  # few whole numbers, taken as counts and not as classes
    proposed_losses: dict[str, str]  # by target


def add_table(
    root: Path,
    file: Path,
    targets: list[str],
    name: str | None,
    settings: dict[str, Any],
    in_git: bool = False,
) -> AddedTable:
    """Write one study per target. `settings` holds values by dotted key, for all of them."""
    params = load_params(root / "params.yaml")
    if name is not None:
        check_study_name(name)
    if not file.is_file():
        raise GlassnetError(f"There is no file {file}. Check the path.")
    path = _choose_table_path(root, file)
    settings = settings | {"data.path": path, "data.target": targets[0]}
    try:
        explicit = _validate_study(build_study_document(settings))
        data_settings = explicit.data
        table = load_table(file, data_settings)
        columns = table.frame.columns
        targets = list(dict.fromkeys(find_column(t, columns, "--target") for t in targets))
        count_targets = [t for t in targets if _is_count_target(table.frame, t, explicit)]
        studies, datasets, losses = {}, {}, {}
        for target in targets:
            values = (
                _infer_settings(table, data_settings, target, targets, count_targets)
                | settings
                | _build_target_settings(data_settings, target, targets)
                | ({f"data.types.{target}": "number"} if target in count_targets else {})
            )
            study_settings = _validate_study(build_study_document(values))
            datasets[target] = prepare_dataset(
                table, study_settings.data, study_settings.prepare, params.seed
            )
            if not _has_explicit_loss(settings) and (loss := _infer_loss(datasets[target][0])):
                values["train.loss"] = losses[target] = loss
            studies[target] = build_study_document(values)
    except GlassnetError as error:
        raise GlassnetError(_append_set_hint(str(error))) from None

    names = _choose_study_names(params, path, targets, name)
    text = _append_studies(root / "params.yaml", {names[t]: studies[t] for t in targets})
    check_outputs(root, list_project_outputs(root, names.values()))
    with (
        _roll_back_on_failure(root, path),
        replace_atomically(root / "params.yaml", root / TEMPORARY_DIRECTORY) as temporary_path,
    ):
        temporary_path.write_bytes(text.encode())
        tracked_by = _track_table(root, file, path, in_git)
    added_studies = {names[t]: datasets[t] for t in targets}
    return AddedTable(path, table, added_studies, tracked_by, count_targets, losses)


def _validate_study(study: Any) -> StudySettings:
    """Round-trip through YAML text, to validate exactly the values that the stages will read."""
    return validate(StudySettings, parse_plain(dump_yaml(study)), "--set")


def _append_set_hint(message: str) -> str:
    """The study is not in params.yaml yet, so a remedy that names a setting needs --set."""
    keys = re.findall(r"\b(?:data|prepare)\.(?!csv|tsv|txt|xls|ods|parquet)[a-z_]+", message)
    hint = f" With `glassnet add`, give a setting as --set {keys[-1]}=VALUE." if keys else ""
    return f"{message}\nNothing was added.{hint}"


def _is_count_target(frame: pd.DataFrame, target: str, explicit: StudySettings) -> bool:
    """Whether a target that would be read as classes needs the type number."""
    column, data = frame[target], explicit.data
    declared = [find_column(name, frame.columns, "data.types") for name in data.types]
    if target in declared or get_column_type(column) != "number" or not is_class_column(column):
        return False
    if data.exposure is not None or explicit.train.loss != "squared_error":
        return True
    return explicit.prepare.above is None and is_rare_event_count(as_numbers(column.dropna()))


def _has_explicit_loss(settings: dict[str, Any]) -> bool:
    section = settings.get("train")
    return "train.loss" in settings or (isinstance(section, dict) and "loss" in section)


def _infer_loss(dataset: Dataset) -> str | None:
    if dataset.target.classes or dataset.target.log or dataset.y.min() < 0:
        return None
    y = dataset.y[dataset.train_indices].astype(float)
    return propose_loss(y, dataset.exposure is not None)


def _infer_settings(
    table: Table,
    data_settings: DataSettings,
    target: str,
    targets: list[str],
    count_targets: list[str],
) -> dict[str, Any]:
    """Settings inferred from the table. Explicit settings override them."""
    frame = table.frame
    has_classes = {
        name: name not in count_targets and is_class_column(frame[name]) for name in targets
    }
    # Stratifying by one target would give each study a different split.
    settings: dict[str, Any] = {"prepare.stratify": False} if len(targets) > 1 else {}
    if has_classes[target]:
        settings["bayes"] = {}
    if split_columns := [
        name for name in frame if name not in targets and _is_split_column(frame[name])
    ]:
        settings["prepare.split"] = {"column": split_columns[0]}
    for index, name in enumerate(frame.columns):
        is_candidate = (index == 0 or ID_NAME.search(name)) and name not in [
            *targets,
            *data_settings.drop,
        ]
        if is_candidate and is_identifier(frame[name]):
            # A split grouped by id cannot be stratified, which matters more for a small table.
            needs_stratification = len(frame) < MIN_UNSTRATIFIED_ROW_COUNT and any(
                has_classes.values()
            )
            if not needs_stratification or frame[name].dropna().duplicated().any():
                settings["data.id"] = [name]
            break
    return settings


def _is_split_column(column: pd.Series) -> bool:
    is_complete_category = get_column_type(column) == "category" and column.notna().all()
    return is_complete_category and {category.lower() for category in column.unique()} == {
        "train",
        "test",
    }


def _build_target_settings(
    data_settings: DataSettings, target: str, targets: list[str]
) -> dict[str, Any]:
    other_targets = [name for name in targets if name != target]
    return {
        "data.target": target,
        "data.drop": list(dict.fromkeys([*data_settings.drop, *other_targets])),
    }


def _choose_study_names(
    params: Params, path: str, targets: list[str], name: str | None
) -> dict[str, str]:
    """By target: `name` or the file's stem, suffixed with the target if ambiguous."""
    for existing_name, study in params.studies.items():
        if name is None and study.data.path == path and study.data.target in targets:
            raise GlassnetError(
                f'The study "{existing_name}" already predicts "{study.data.target}" from '
                "this table. Edit it in params.yaml, or add another with --name."
            )
    if name is not None and len(targets) == 1 and is_name_taken(name, params.studies):
        raise GlassnetError(f'There is already a study "{name}". Choose another --name.')
    stem = name or Path(path).name.partition(".")[0]
    if len(targets) == 1 and not is_name_taken(stem, params.studies):
        return {targets[0]: stem}
    names: dict[str, str] = {}
    for target in targets:
        base_name = f"{stem[:30]}_{make_safe_name(target, 'target')[:28]}"
        names[target] = _find_unused_name(base_name, [*params.studies, *names.values()])
    return names


def _find_unused_name(name: str, used_names: Collection[str]) -> str:
    return next(
        candidate
        for candidate in iter_numbered_names(name)
        if not is_name_taken(candidate, used_names)
    )


def _append_studies(path: Path, studies: dict[str, Any]) -> str:
    document = parse_round_trip(expand_aliases(path.read_text(encoding="utf-8")))
    document["studies"].update(studies)
    document["studies"].fa.set_block_style()
    return dump_yaml(document)


def _choose_table_path(root: Path, file: Path) -> str:
    """A safe path under data/raw that is unused, or already has the same content."""
    suffixes = file.suffixes[-2:] if file.suffix.lower() == ".gz" else [file.suffix]
    suffix = "".join(e.lower() for e in suffixes if re.fullmatch(r"\.[A-Za-z0-9]{1,8}", e))
    stem = make_safe_name(file.name[: len(file.name) - len(suffix)], "table")

    def is_usable(path: str) -> bool:
        if os.path.lexists(root / path):
            return (root / path).is_file() and filecmp.cmp(root / path, file, shallow=False)
        return not (root / f"{path}.dvc").exists()  # a table that has not been pulled yet

    return next(
        filter(is_usable, (f"data/raw/{name}{suffix}" for name in iter_numbered_names(stem)))
    )


@contextmanager
def _roll_back_on_failure(root: Path, path: str) -> Iterator[None]:
    """If the block fails, leave no table at `path` for `git add --all` to commit."""
    ignore_file = root / "data/raw/.gitignore"
    ignore_size = ignore_file.stat().st_size if ignore_file.exists() else None
    created_paths = [name for name in (path, f"{path}.dvc") if not os.path.lexists(root / name)]
    try:
        yield
    except BaseException as error:
        for name in created_paths:
            (root / name).unlink(missing_ok=True)
        if ignore_size is None:
            ignore_file.unlink(missing_ok=True)
        else:
            os.truncate(ignore_file, ignore_size)  # DVC only appends; this needs no free space
        if isinstance(error, OSError):
            raise GlassnetError(
                f"Could not add {path}: {error.strerror or error}. Nothing was added."
            ) from None
        raise


def _track_table(root: Path, file: Path, path: str, in_git: bool) -> str:
    """Queued experiments run in a copy, which has only the files that git or DVC tracks."""
    if not (root / path).exists():
        with replace_atomically(root / path, root / TEMPORARY_DIRECTORY) as temporary_path:
            shutil.copyfile(file, temporary_path)
    if try_git(root, "ls-files", "--error-unmatch", "--", path):
        return "git"
    if in_git and not (root / f"{path}.dvc").exists():
        run_git(root, "add", "--", path)
        return "git"
    with open_dvc_repo(root) as repo:
        repo.add(path)
    ignore_file = ["data/raw/.gitignore"] if (root / "data/raw/.gitignore").exists() else []
    run_git(root, "add", "--force", "--", f"{path}.dvc", *ignore_file)
    return "DVC"
