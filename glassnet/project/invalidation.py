"""Removing outdated pages, so that an unfinished run leaves none that passes as current.

DVC removes a stage's outputs only when it reaches that stage, and the pages come last. They are
removed, not edited, because `dvc checkout` restores a missing output but refuses a modified one.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from glassnet.config.params import Params, load_params
from glassnet.config.paths import StudyPaths
from glassnet.studies.staleness import find_changes
from glassnet.utils.dvc_lock import read_lock
from glassnet.utils.errors import GlassnetError
from glassnet.utils.progress import log

INDEX_PAGE = Path("reports", "index.html")


def remove_stale_pages(root: Path, params: Params, studies: Iterable[str]) -> None:
    for study in studies:
        if StudyPaths(study, root).page.exists() and find_changes(root, params, study):
            _remove_study_page(root, study)


def remove_pages_after_failure(root: Path, failed_study: str | None = None) -> None:
    """DVC stops at the first failure, so the studies that it did not reach may be stale too."""
    with suppress(GlassnetError):  # an invalid params.yaml may be the failure itself
        if failed_study:
            _remove_study_page(root, failed_study)
        params = load_params(root / "params.yaml")
        remove_stale_pages(root, params, params.studies)


def remove_index_page(root: Path) -> None:
    if (root / INDEX_PAGE).exists() and "index" in read_lock(root):
        (root / INDEX_PAGE).unlink()


def _remove_study_page(root: Path, study: str) -> None:
    # Without an entry in dvc.lock, the file is not glassnet's.
    if f"report@{study}" not in read_lock(root):
        return
    if (page := StudyPaths(study, root).page).exists():
        page.unlink()
        log.info("%s: removed the outdated page; the report stage writes a new one.", study)
    remove_index_page(root)
