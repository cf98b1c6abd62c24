"""Comparing DVC experiments by the metrics that follow from each one's own settings.

`dvc exp show` reads every metrics file of a revision, including those that an experiment
inherited from its parent commit because it stopped before their stage.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from glassnet.config.location import find_study
from glassnet.project.terminal import align_columns, escape_control_characters
from glassnet.project.tolerance import flatten_dict
from glassnet.project.tools import open_dvc_repo
from glassnet.project.yaml_files import parse_plain
from glassnet.utils.errors import GlassnetError

COMPARED_STAGES = ("train", "evaluate")


@dataclass(frozen=True)
class Revision:
    name: str
    params: dict[str, Any]
    metrics: dict[str, dict[str, Any]]  # by study and dotted name; from current stages only


def compare_experiments(root: Path, study: str | None) -> str:
    """One table per study: HEAD and its experiments, sorted by cross-validated error."""
    with open_dvc_repo(root) as repo:
        commits = {"HEAD": repo.scm.get_rev()}
        for entries in repo.experiments.ls().values():
            commits |= {name: commit for name, commit in entries if commit}
        revisions = [_read_revision(repo, name, commit) for name, commit in commits.items()]
    if len(revisions) == 1:
        raise GlassnetError("The last commit has no finished experiment. See `dvc queue status`.")
    studies = {name: None for revision in revisions for name in revision.params["studies"]}
    if study is not None:
        find_study(studies, study)
    tables = [_format_table(revisions, name) for name in ([study] if study else studies)]
    return "\n\n".join([*tables, "- means that the stage has not run with that row's settings."])


def _read_revision(repo: Any, name: str, commit: str) -> Revision:
    with repo.switch(commit):
        producers = {output.fs_path: output for output in repo.index.outs}

        @cache
        def is_stage_current(stage: Any) -> bool:
            return all(output.hash_info for output in stage.outs) and all(
                map(is_dependency_current, stage.deps)
            )

        def is_dependency_current(dependency: Any) -> bool:
            # Cached outputs are not in git, so compare their recorded hashes.
            if output := producers.get(dependency.fs_path):
                is_same = output.hash_info.value == dependency.hash_info.value
                return is_same and is_stage_current(output.stage)
            return not dependency.workspace_status()

        params_path = repo.fs.join(repo.root_dir, "params.yaml")
        params = parse_plain(repo.fs.read_bytes(params_path).decode())
        stages = {stage.name: stage for stage in repo.index.stages if hasattr(stage, "name")}
        metrics: dict[str, dict[str, Any]] = {study: {} for study in params["studies"]}
        for study, values in metrics.items():
            for stage in (stages[f"{stage_name}@{study}"] for stage_name in COMPARED_STAGES):
                for output in stage.outs:
                    if output.metric and output.exists and is_stage_current(stage):
                        values |= flatten_dict(json.loads(repo.fs.read_bytes(output.fs_path)))
    return Revision(name, params, metrics)


def _format_table(revisions: list[Revision], study: str) -> str:
    revisions = [revision for revision in revisions if study in revision.metrics]
    settings = {
        revision.name: flatten_dict(
            {"seed": revision.params["seed"], **revision.params["studies"][study]}
        )
        for revision in revisions
    }
    keys = dict.fromkeys(key for values in settings.values() for key in values)
    varied_keys = [key for key in keys if len({str(row.get(key)) for row in settings.values()}) > 1]
    metric_names = dict.fromkeys(name for revision in revisions for name in revision.metrics[study])

    def get_cv_error(revision: Revision) -> float:
        errors = (
            value for name, value in revision.metrics[study].items() if name.startswith("cv.")
        )
        return next((error for error in errors if error is not None), float("inf"))

    table = [["Experiment", *metric_names, *varied_keys]] + [
        [
            revision.name,
            *(revision.metrics[study].get(name, "-") for name in metric_names),
            *(settings[revision.name].get(key, "default") for key in varied_keys),
        ]
        for revision in sorted(revisions, key=get_cv_error)
    ]
    escaped_table = [[escape_control_characters(str(cell)) for cell in row] for row in table]
    return "\n".join([f'Study "{study}"', *align_columns(escaped_table)])
