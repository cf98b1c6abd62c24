"""A study's page, which is one self-contained HTML file."""

from collections.abc import Callable
from io import StringIO
from pathlib import PureWindowsPath
from typing import Any

from ruamel.yaml import YAML

from glassnet.config.base import Settings
from glassnet.config.params import StudySettings
from glassnet.preprocessing.dataset import Dataset
from glassnet.preprocessing.target import Target
from glassnet.report.page.outline import build_outline
from glassnet.report.page.rendering import render_template
from glassnet.report.page.stored_sections import StoredSections
from glassnet.report.page.summary import collect_findings, collect_other_findings, collect_warnings
from glassnet.report.sections.validation_label import get_validation_label
from glassnet.utils.formatting import format_count, format_rounded

# In reading order: what the model learned, then the evidence, then the detail.
OPEN_STAGES = ("explain", "evaluate")
FOLDED_STAGES = ("prepare", "train", "bayes", "reduce")
WHAT_IF_SCRIPTS = ("features.js", "forward.js", "controls.js", "contributions.js", "what_if.js")


def build_headline(
    study: str,
    settings: StudySettings,
    dataset: Dataset,
    target: Target,
    labels: dict[str, str],
    sections: StoredSections,
) -> dict[str, Any]:
    """Return the study's entry in the index. It is committed to git, so scores are rounded.

    `target` is the fitted model's, which holds the loss.
    """
    facts = sections["evaluate"]["facts"]
    name, classes = labels.get(target.column, target.column), target.classes or []
    task = name if target.binarize_threshold is None else f"whether {name} is {classes[1]}"
    metric, metric_label, format_score = _select_headline_metric(target, facts)
    file_name = PureWindowsPath(settings.data.path).name  # splits at both kinds of slash
    return {
        "study": study,
        "title": settings.report.title or study,
        "target": name,
        "about": f"Predicting {task} from "
        f"{format_count(len(dataset.schema.feature_names), 'input')}, on "
        f"{format_count(len(dataset.frame), 'row')} of {file_name}.",
        "best": facts["best"],
        "score": metric_label,
        **{split: format_score(facts[split][metric]) for split in ("cv", "test")},
        "validated": get_validation_label(dataset).capitalize(),
        "tested": "Test" if len(dataset.test_indices) else "Nested",
        "headline": sections["evaluate"]["findings"][0],
        "drivers": sections["explain"]["findings"][:1],
        "warnings": len(collect_warnings(sections)),
    }


def _select_headline_metric(
    target: Target, facts: dict[str, Any]
) -> tuple[str, str, Callable[[float], str]]:
    """Return the metric's key, its label and its formatter."""
    loss = target.loss
    if not loss.is_classification:
        return loss.metric_name, loss.metric_label, format_rounded
    # A decision threshold other than 0.5 does not maximize accuracy.
    if facts.get("threshold", 0.5) != 0.5 and "auc" in facts["cv"] and "auc" in facts["test"]:
        return "auc", "AUC", "{:.3f}".format
    return "accuracy", "accuracy", "{:.1%}".format


def render_study_page(
    summary: dict[str, Any],
    sections: StoredSections,
    what_if: dict[str, Any] | None,
    settings: str,
    methods: str,
) -> str:
    """`what_if` is None if the panel is disabled, and empty if the model is too large for it."""
    return render_template(
        "study.html",
        ("collapse.js", *(WHAT_IF_SCRIPTS if what_if else ())),
        summary=summary,
        findings=collect_findings(sections),
        other_findings=collect_other_findings(sections),
        warnings=collect_warnings(sections),
        sections={stage: sections[stage] for stage in (*OPEN_STAGES, *FOLDED_STAGES)},
        folded_stages=FOLDED_STAGES,
        outlines={stage: build_outline(section["blocks"]) for stage, section in sections.items()},
        what_if=what_if,
        settings=settings,
        methods=methods,
    )


def format_settings(study: str, settings: StudySettings, seed: int) -> str:
    """Return a params.yaml with only this study."""
    sections = {
        name: section.model_dump(exclude_unset=True) if isinstance(section, Settings) else section
        for name, section in settings
    }
    yaml, text = YAML(typ="safe", pure=True), StringIO()
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump({"seed": seed, "studies": {study: sections}}, text)
    return text.getvalue()
