"""The check that CI runs: the committed results are current, and reproducible."""

import json
from pathlib import Path

from glassnet.config.lockfile import check_lockfile
from glassnet.config.params import load_params
from glassnet.config.paths import STAGES, StudyPaths
from glassnet.project.outputs import guard_outputs, list_project_outputs
from glassnet.project.tolerance import find_mismatches, flatten_dict, get_tolerance
from glassnet.project.tools import open_dvc_repo, run_dvc, run_git, try_git
from glassnet.utils.errors import GlassnetError, quote_names
from glassnet.utils.files import read_json

REMEDY = "Run `glassnet run`, and commit dvc.lock and reports/ with your change."


def check_project(root: Path, tolerance: float | None = None) -> int:
    """Rerun every stage in place. Returns the number of metrics compared."""
    check_lockfile(root)
    studies = load_params(root / "params.yaml").studies
    if stale_stages := find_stale_stages(root):
        raise GlassnetError(
            f"The results are stale: DVC would run {quote_names(stale_stages)}. {REMEDY}"
        )
    metric_paths = {
        (study, stage): f"reports/{study}/{stage}.json" for study in studies for stage in STAGES
    }
    committed = {
        key: flatten_dict(json.loads(_read_committed_file(root, path)))
        for key, path in metric_paths.items()
    }

    # Without --force, DVC could restore the old results from its run cache and compute nothing.
    with guard_outputs(root, list_project_outputs(root, studies)):
        run_dvc(root, "repro", "--force")

    mismatches = []
    for (study, stage), path in metric_paths.items():
        actual = flatten_dict(read_json(root / path))
        stage_tolerance = tolerance
        if stage_tolerance is None:
            stage_tolerance = get_tolerance(StudyPaths(study, root), studies[study], stage)
        mismatches += [
            f"  {path}: {mismatch}"
            for mismatch in find_mismatches(committed[study, stage], actual, stage_tolerance)
        ]
    if mismatches:
        heading = "These metrics did not come out as committed:"
        raise GlassnetError("\n".join([heading, *mismatches, "The new results are in reports/."]))
    return sum(map(len, committed.values()))


def find_stale_stages(root: Path) -> list[str]:
    """Apply the check of `dvc repro --dry` to every stage.

    The command itself stops at the first stale stage whose inputs are absent, as in a fresh clone.
    """
    with open_dvc_repo(root) as repo, repo.lock:
        graph = repo.index.graph
        return [
            stage.addressing
            for stage in repo.index.stages
            if stage.changed(allow_missing=True, upstream=list(graph.successors(stage)))
        ]


def _read_committed_file(root: Path, path: str) -> str:
    if not try_git(root, "cat-file", "-e", f"HEAD:./{path}"):
        raise GlassnetError(f"{path} is not in the last commit. {REMEDY}")
    return run_git(root, "show", f"HEAD:./{path}")
