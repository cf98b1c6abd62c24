"""Running one stage of one study, as DVC calls it: `python -m stages.<stage> <study>`."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from glassnet.config.lockfile import check_lockfile
from glassnet.config.params import Params, StudySettings, load_params
from glassnet.config.paths import StudyPaths
from glassnet.project.invalidation import remove_pages_after_failure, remove_stale_pages
from glassnet.report.sections.section import Section
from glassnet.utils.errors import GlassnetError, quote_names
from glassnet.utils.files import read_json
from glassnet.utils.progress import log, show_progress


@dataclass(frozen=True)
class Stage:
    name: str
    paths: StudyPaths
    settings: StudySettings  # only the sections that the stage declares
    seed: int  # the same for every stage and study, so that studies of one table share a split

    @property
    def stage_seed(self) -> int:
        from glassnet.utils.seeds import derive_seed  # a disabled stage needs no NumPy

        return derive_seed(self.seed, self.name)

    def create_section(self, title: str) -> Section:
        """Return an empty section with the column labels from `data.labels`."""
        return Section(self.name, title, read_json(self.paths.labels))

    def finish(self, section: Section) -> None:
        """Store the section and its metrics, and log its warnings and result."""
        section.write(self.paths.sections)
        section.write_metrics(self.paths.reports)
        for warning in section.warnings:
            log.warning("Warning: %s", warning)
        log.info("%s, %s: %s", self.paths.study, self.name, section.result)


def run_stage(name: str, sections: Sequence[str], main: Callable[[Stage], None]) -> None:
    """Pass `main` only the params `sections`, because DVC tracks only declared params."""
    study = sys.argv[1] if len(sys.argv) == 2 else ""

    def run_study(params: Params) -> None:
        if study not in params.studies:
            raise GlassnetError(f"Name one study after the stage: {quote_names(params.studies)}.")
        remove_stale_pages(Path(), params, [study])  # first, because a stage can be killed
        declared = {key: getattr(params.studies[study], key) for key in sections}
        try:
            main(
                Stage(
                    name, StudyPaths(study), StudySettings.model_construct(**declared), params.seed
                )
            )
        except GlassnetError as error:
            raise GlassnetError(f"studies.{study}: {error}") from None

    try:
        run_project_stage(run_study)
    except BaseException:
        remove_pages_after_failure(Path(), study)
        raise


def run_project_stage(main: Callable[[Params], None]) -> None:
    """Pass `main` all of params.yaml. A GlassnetError exits with its message and no traceback."""
    show_progress()
    try:
        check_lockfile(Path())
        main(load_params(Path("params.yaml")))
    except GlassnetError as error:
        sys.exit(str(error))
