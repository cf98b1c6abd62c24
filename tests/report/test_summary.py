"""The findings in the page's summary, and the grouping of a section's blocks."""

import pytest

from glassnet.config.paths import STAGES
from glassnet.report.page.model_comparison import add_bayes_comparison
from glassnet.report.page.outline import build_outline
from glassnet.report.page.summary import collect_other_findings, collect_warnings
from glassnet.studies.model_comparison import compare_bayes_with_network


def build_sections(directory, bayes_accuracy, has_study_classes=True, threshold=0.5):
    sections = {stage: {"findings": [stage], "warnings": ["few rows"]} for stage in STAGES}
    sections["bayes"]["blocks"] = [{"name": "sets", "caption": ""}]
    scores = {"accuracy": 0.8, "log_loss": 0.5}
    network = {"best": "net", "cv": scores, "test": scores, "threshold": threshold}
    bayes = {"cv": {"accuracy": bayes_accuracy}, "has_study_classes": has_study_classes, "sets": []}
    if comparison := compare_bayes_with_network(bayes, network):
        add_bayes_comparison(sections["bayes"], comparison, directory)
    return sections


def test_the_summary_reports_when_naive_bayes_beats_the_network(tmp_path):
    bayes, _ = collect_other_findings(build_sections(tmp_path, 0.9))
    assert bayes.startswith("bayes ")
    assert "90.0% against 80.0%" in bayes


@pytest.mark.parametrize(
    "arguments",
    [(0.7,), (0.80001,), (0.9, False), (0.9, True, 0.2)],
    ids=["behind", "tie", "another task", "rare class"],
)
def test_naive_bayes_is_not_reported_as_better_otherwise(tmp_path, arguments):
    assert collect_other_findings(build_sections(tmp_path, *arguments)) == ["bayes", "reduce"]


def test_a_warning_from_several_stages_is_listed_once(tmp_path):
    assert collect_warnings(build_sections(tmp_path, 0.5)) == [("few rows", "prepare")]


def test_a_topic_ends_at_the_next_heading_and_files_are_collected():
    text, figure = {"kind": "text"}, {"kind": "figure"}
    file, empty = ({"kind": "table", "rows": [], "shape": [count, 2]} for count in (9, 0))
    more, bare, last = (
        {"kind": "heading", "text": name, "folded": name == "more"}
        for name in ("more", "bare", "last")
    )
    outline = build_outline([text, more, figure, file, bare, empty, last, text])
    assert [(topic.heading, topic.is_collapsed, topic.blocks) for topic in outline.topics] == [
        ("", False, [text]),
        ("more", True, [figure]),
        ("last", False, [text]),
    ]
    assert outline.files == [file]
