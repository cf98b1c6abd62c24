"""The index of all studies, as HTML and as Markdown for git hosts."""

from typing import Any

from glassnet.report.page.rendering import render_template

# By study, in the order of params.yaml; None for one that is not built yet.
Summaries = dict[str, dict[str, Any] | None]


def render_index_page(summaries: Summaries) -> str:
    return render_template("index.html", summaries=summaries)


def render_index_markdown(summaries: Summaries) -> str:
    return render_template("index.md", summaries=summaries)
