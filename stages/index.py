"""Link the studies that params.yaml names, and summarize them for git."""

from pathlib import Path
from typing import Any

from glassnet.config.params import Params
from glassnet.config.paths import StudyPaths
from glassnet.project.invalidation import INDEX_PAGE
from glassnet.project.stage import run_project_stage
from glassnet.report.page.index import render_index_markdown, render_index_page
from glassnet.studies.staleness import find_changes
from glassnet.utils.files import read_json, write_text
from glassnet.utils.progress import log


def main(params: Params) -> None:
    summaries = {study: read_summary(params, study) for study in params.studies}
    write_text(INDEX_PAGE, render_index_page(summaries))
    write_text(Path("reports", "README.md"), render_index_markdown(summaries))
    log.info("Open reports/index.html")


def read_summary(params: Params, study: str) -> dict[str, Any] | None:
    """None for a study that is not built, or whose page an unfinished run removed. A fresh clone
    has no pages either, but its committed headlines are current."""
    paths = StudyPaths(study)
    is_outdated = not paths.page.exists() and find_changes(paths.root, params, study)
    return dict(read_json(paths.headline)) if paths.headline.exists() and not is_outdated else None


if __name__ == "__main__":
    run_project_stage(main)
