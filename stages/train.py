"""Fit the study's networks, and choose the best by cross-validation."""

from glassnet.preprocessing.dataset import Dataset
from glassnet.project.stage import Stage, run_stage
from glassnet.report.sections.section import Section
from glassnet.report.sections.train.section import describe_training
from glassnet.studies.train.selection import train_study
from glassnet.studies.train.summary import summarize_training

SECTIONS = ["train"]


def main(stage: Stage) -> None:
    dataset = Dataset.load(stage.paths.prepared)
    selection = train_study(dataset, stage.settings.train)
    selection.save(stage.paths.networks, dataset.schema.file_format)

    # No labels: this stage must not depend on them, or a new label would refit every network.
    section = Section(stage.name, "Networks", labels={})
    describe_training(section, summarize_training(dataset, selection))
    stage.finish(section)


if __name__ == "__main__":
    run_stage("train", SECTIONS, main)
