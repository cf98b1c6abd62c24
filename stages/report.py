"""Render the stored sections: figures and tables under reports/<study>/, then the study's page."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from glassnet.config.paths import STAGES
from glassnet.models.model import Model
from glassnet.preprocessing.dataset import Dataset
from glassnet.project.invalidation import remove_index_page
from glassnet.project.stage import Stage, run_stage
from glassnet.report.page.methods import describe_methods
from glassnet.report.page.model_comparison import add_bayes_comparison
from glassnet.report.page.stored_sections import StoredSections, copy_section_files, embed_files
from glassnet.report.page.study import build_headline, format_settings, render_study_page
from glassnet.report.page.what_if import find_listed_rows, serialize_what_if
from glassnet.report.plots.renderer import RenderTask, build_render_tasks, rendering
from glassnet.report.sections.storage import read_section
from glassnet.studies.model_comparison import compare_bayes_with_network
from glassnet.studies.train.result import SelectionResult
from glassnet.studies.what_if import build_what_if
from glassnet.utils.files import atomic_directory, read_json, write_json, write_text
from glassnet.utils.progress import log

SECTIONS = ["data", *STAGES, "report"]
CM_PER_INCH = 2.54


def main(stage: Stage) -> None:
    paths = stage.paths
    sections = {name: read_section(paths.sections / name) for name in STAGES}
    with ExitStack() as stack:
        directories = {
            name: stack.enter_context(atomic_directory(paths.reports / name))
            for name in (*STAGES, stage.name)
        }
        # First, so that the workers' imports overlap with the rest of this block.
        stack.enter_context(rendering(list_render_tasks(stage, directories)))
        for name in STAGES:
            copy_section_files(paths.sections / name, directories[name])
        dataset, labels = Dataset.load(paths.prepared), read_json(paths.labels)
        selection = SelectionResult.load(paths.networks)
        model = selection.models[selection.best]
        what_if = build_what_if_panel(stage, model, dataset, labels, sections)
        methods = describe_methods(dataset, selection, stage.settings, sections, labels, stage.seed)
        write_text(directories[stage.name] / "methods.txt", f"{methods}\n")
        settings = format_settings(paths.study, stage.settings, stage.seed)
        write_text(directories[stage.name] / "settings.yaml", settings)
        bayes, evaluation = sections["bayes"], sections["evaluate"]
        if comparison := compare_bayes_with_network(bayes["facts"], evaluation["facts"]):
            add_bayes_comparison(bayes, comparison, directories[stage.name])

    embed_files(sections, paths.reports)
    headline = build_headline(paths.study, stage.settings, dataset, model.target, labels, sections)
    write_text(paths.page, render_study_page(headline, sections, what_if, settings, methods))
    write_json(paths.headline, headline)
    remove_index_page(paths.root)  # it may list this study as not built, with the same headline
    log.info("%s, report: %s", paths.study, paths.page.as_posix())


def list_render_tasks(stage: Stage, directories: dict[str, Path]) -> list[RenderTask]:
    """Return the page's PNG files, then the files that `report.figures` requests."""
    settings, sections = stage.settings.report, stage.paths.sections
    tasks = [t for name in STAGES for t in build_render_tasks(sections / name, directories[name])]
    for name in STAGES if settings.figures else ():
        tasks += build_render_tasks(
            sections / name,
            directories[stage.name] / name,
            settings.figures,
            width=settings.width_cm / CM_PER_INCH,
            dpi=settings.dpi,
        )
    return tasks


def build_what_if_panel(
    stage: Stage, model: Model, dataset: Dataset, labels: dict[str, str], sections: StoredSections
) -> dict[str, Any] | None:
    if not stage.settings.report.what_if:
        return None
    panel = build_what_if(model, dataset, find_listed_rows(sections, dataset))
    return serialize_what_if(panel, dataset, labels, stage.settings.evaluate.coverage)


if __name__ == "__main__":
    run_stage("report", SECTIONS, main)
