"""Fit naive Bayes on each of the study's feature sets, and compare them."""

from glassnet.project.stage import Stage, run_stage

SECTIONS = ["bayes"]


def main(stage: Stage) -> None:
    section, settings = stage.create_section("Naive Bayes"), stage.settings.bayes
    if settings is False:
        return stage.finish(section.disable())

    from glassnet.preprocessing.dataset import Dataset
    from glassnet.report.sections.bayes.section import add_bayes_blocks
    from glassnet.studies.bayes_summary import evaluate_bayes

    dataset = Dataset.load(stage.paths.prepared)
    add_bayes_blocks(section, dataset, evaluate_bayes(dataset, settings), settings)
    stage.finish(section)


if __name__ == "__main__":
    run_stage("bayes", SECTIONS, main)
