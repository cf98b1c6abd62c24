"""Running the pipeline."""

from pathlib import Path

from glassnet.config.location import find_study
from glassnet.config.lockfile import check_lockfile
from glassnet.config.params import load_params
from glassnet.config.paths import StudyPaths
from glassnet.project.aliases import expand_params_aliases
from glassnet.project.invalidation import remove_pages_after_failure
from glassnet.project.outputs import guard_outputs, list_project_outputs
from glassnet.project.tools import run_dvc
from glassnet.utils.errors import GlassnetError


def run_project(root: Path, study: str | None, force: bool) -> Path:
    """Bring one study, or all, up to date. Returns the page to open."""
    # DVC would skip every stage as up to date, so no stage would run this check.
    check_lockfile(root)
    studies = load_params(root / "params.yaml").studies
    if study is not None:
        find_study(studies, study)
    repro_arguments = ["repro", "--force"] if force else ["repro"]
    with guard_outputs(root, list_project_outputs(root, [study] if study else studies)):
        for change in expand_params_aliases(root):
            print(change)
        try:
            if study is None:
                run_dvc(root, *repro_arguments)
            else:
                run_dvc(root, *repro_arguments, f"report@{study}")
                run_dvc(root, *repro_arguments, "--single-item", "index")
        except GlassnetError:  # DVC can fail before any stage starts, as for a missing table
            remove_pages_after_failure(root)
            raise
    single_study = study or (next(iter(studies)) if len(studies) == 1 else None)
    return StudyPaths(single_study, root).page if single_study else root / "reports" / "index.html"
