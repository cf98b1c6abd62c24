"""Explain one of the study's networks with every method, and compare the methods."""

from glassnet.project.stage import Stage, run_stage
from glassnet.utils.errors import GlassnetError

SECTIONS = ["explain"]


def main(stage: Stage) -> None:
    section, settings = stage.create_section("Explanation"), stage.settings.explain
    if settings is False:
        return stage.finish(section.disable())

    from glassnet.preprocessing.dataset import Dataset
    from glassnet.report.sections.additive.section import describe_additive_model
    from glassnet.report.sections.explain.section import describe_explanation
    from glassnet.studies.additive.summary import load_additive_network, summarize_additive_model
    from glassnet.studies.explain.explanation import explain_model
    from glassnet.studies.train.result import load_network

    dataset = Dataset.load(stage.paths.prepared)
    try:
        name, model, _ = load_network(stage.paths.networks, settings.network)
    except GlassnetError as error:
        raise GlassnetError(f"explain.network: {error}") if settings.network else error from None
    if additive := load_additive_network(stage.paths.networks, name):
        summary = summarize_additive_model(dataset, additive[1], section.get_label)
        describe_additive_model(section, additive[0], summary)
    describe_explanation(
        section, name, explain_model(dataset, model, settings, stage.stage_seed), settings
    )
    stage.finish(section)


if __name__ == "__main__":
    run_stage("explain", SECTIONS, main)
