"""Writing index.html and metrics.json. No other file in the directory is touched."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from glassnet.report.monitor.metrics import build_metrics
from glassnet.report.monitor.sections import build_sections
from glassnet.report.monitor.summary import write_findings
from glassnet.report.page.outline import build_outline
from glassnet.report.page.rendering import render_template
from glassnet.report.page.stored_sections import StoredSections, embed_files
from glassnet.report.sections.section import Section
from glassnet.report.sections.storage import read_section
from glassnet.studies.monitor.result import MonitorResult
from glassnet.studies.predict.study import TrainedStudy
from glassnet.utils.errors import GlassnetError
from glassnet.utils.files import read_json, write_json, write_text
from glassnet.utils.outputs import atomic_file, check_output

PAGE_FILE, METRICS_FILE = "index.html", "metrics.json"
GENERATOR = "glassnet monitor"
# What identifies an earlier run's files, which may be replaced.
SIGNATURES = {
    PAGE_FILE: f'<p class="brand">{GENERATOR}</p>',
    METRICS_FILE: f'{{\n  "generator": "{GENERATOR}"',
}


def check_directory(directory: Path, force: bool) -> None:
    if os.path.lexists(directory) and not directory.is_dir():
        raise GlassnetError(f"{directory} is a file. Name a directory to write to.")
    for name, signature in SIGNATURES.items():
        path = directory / name
        is_own = path.is_file() and signature.encode() in path.read_bytes()
        check_output(path, force or is_own)


def write_report(
    result: MonitorResult, study: TrainedStudy, file_name: str, directory: Path
) -> list[str]:
    """Write both files, and return the findings."""
    labels = read_json(study.paths.labels) if study.paths.labels.exists() else {}
    findings, sections = write_findings(result, labels), _render(build_sections(result, labels))
    source = {"study": study.paths.study, "network": study.network, "file": file_name}
    page = render_template(
        "monitor.html",
        scripts=(),
        **source,
        result=result,
        findings=findings,
        sections=sections,
        outlines={name: build_outline(section["blocks"]) for name, section in sections.items()},
    )
    with atomic_file(directory / PAGE_FILE) as path, atomic_file(directory / METRICS_FILE) as other:
        write_text(path, page)
        write_json(other, {"generator": GENERATOR, **source, **build_metrics(result)})
    return findings


def _render(sections: list[Section]) -> StoredSections:
    """Return the sections with their figures and tables embedded."""
    from glassnet.report.monitor.plots import FIGURE_FUNCTIONS
    from glassnet.report.plots.drawing import save_figure

    with TemporaryDirectory() as temporary_directory:
        root = Path(temporary_directory)
        for section in sections:
            section.write(root)
            for name, spec in section.figure_specs.items():
                draw = FIGURE_FUNCTIONS[spec["draw"]]
                figure = draw(pd.DataFrame(spec["table"]), **spec["options"])
                save_figure(figure, root / section.stage / f"{name}.png")
        stored = {section.stage: read_section(root / section.stage) for section in sections}
        embed_files(stored, root)
    return stored
