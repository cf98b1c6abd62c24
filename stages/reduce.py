"""Fit each reducer, and compare one network on the embeddings and on all features."""

from glassnet.project.stage import Stage, run_stage
from glassnet.utils.files import atomic_directory, write_json

SECTIONS = ["reduce"]


def main(stage: Stage) -> None:
    section, settings = stage.create_section("Dimension reduction"), stage.settings.reduce
    if settings is False:
        for path in (stage.paths.reduced, stage.paths.reducers):
            with atomic_directory(path) as directory:
                write_json(directory / "off.json", {"off": True})
        stage.finish(section.disable())
        return

    from glassnet.models.reducers.storage import save_reducers
    from glassnet.preprocessing.dataset import Dataset
    from glassnet.report.sections.reduce.section import add_reduction_blocks
    from glassnet.studies.reduce.embeddings import save_embeddings
    from glassnet.studies.reduce.summary import evaluate_reducers

    dataset = Dataset.load(stage.paths.prepared)
    summary = evaluate_reducers(dataset, settings, stage.stage_seed)
    save_reducers(stage.paths.reducers, summary.comparison.fitted)
    save_embeddings(stage.paths.reduced, dataset, summary.comparison.embeddings)
    add_reduction_blocks(section, dataset, summary)
    stage.finish(section)


if __name__ == "__main__":
    run_stage("reduce", SECTIONS, main)
