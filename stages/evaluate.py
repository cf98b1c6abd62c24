"""Score the networks against baselines, and inspect them."""

from glassnet.preprocessing.dataset import Dataset
from glassnet.project.stage import Stage, run_stage
from glassnet.report.sections.evaluate.section import describe_evaluation
from glassnet.studies.evaluate.study import evaluate_study
from glassnet.studies.train.result import SelectionResult

SECTIONS = ["evaluate"]


def main(stage: Stage) -> None:
    section = stage.create_section("Evaluation")
    evaluation = evaluate_study(
        Dataset.load(stage.paths.prepared),
        SelectionResult.load(stage.paths.networks),
        stage.settings.evaluate,
        stage.stage_seed,
        section.get_label,
    )
    describe_evaluation(section, evaluation)
    stage.finish(section)


if __name__ == "__main__":
    run_stage("evaluate", SECTIONS, main)
