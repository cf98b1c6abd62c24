"""Read the study's table, split it, and fit the preprocessor."""

from pathlib import Path

from glassnet.io.reader import load_table
from glassnet.project.stage import Stage, run_stage
from glassnet.report.sections.prepare.section import build_data_section
from glassnet.studies.prepare import prepare_study
from glassnet.utils.files import write_json

SECTIONS = ["data", "prepare"]


def main(stage: Stage) -> None:
    data_settings, settings = stage.settings.data, stage.settings.prepare
    table = load_table(Path(data_settings.path), data_settings)
    result = prepare_study(table, data_settings, settings, stage.seed)
    result.dataset.save(stage.paths.prepared)
    write_json(stage.paths.labels, result.labels)

    section = stage.create_section("Data")
    build_data_section(section, result, settings)
    stage.finish(section)


if __name__ == "__main__":
    run_stage("prepare", SECTIONS, main)
