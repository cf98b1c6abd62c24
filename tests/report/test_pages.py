"""What the report and index stages write."""

import re
from base64 import b64decode
from xml.etree import ElementTree

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from matplotlib.text import Text
from PIL import Image

from glassnet import GlassnetError
from glassnet.config.params import load_params
from glassnet.config.paths import STAGES
from glassnet.report.page.rendering import escape_markdown
from glassnet.report.plots.figure_specs import draw_from_spec
from glassnet.report.sections.storage import read_figure_specs
from glassnet.utils.files import read_json

pytestmark = pytest.mark.slow


def parse_page(project, path="study/index.html"):
    return BeautifulSoup(project.read(path), "html.parser")


def test_the_page_opens_with_the_answer_then_what_was_learned_then_the_evidence(built):
    page = parse_page(built)
    expected = ["answer", "explain", "what-if", "evaluate", "prepare", "train", "bayes", "reduce"]
    expected += ["methods", "reproduce"]
    assert [section["id"] for section in page.select("section")] == expected
    assert [link["href"] for link in page.select("nav a")] == [f"#{name}" for name in expected]
    sections = {s: read_json(built.root / f"reports/study/{s}/section.json") for s in STAGES}
    assert page.select_one(".headline").text == sections["evaluate"]["findings"][0]
    for section in sections.values():
        for sentence in section["findings"] + section["warnings"]:
            assert sentence in page.select_one("#answer").text


def test_every_figure_is_in_the_page_with_a_caption_and_its_numbers(built):
    figures = parse_page(built).select("figure:has(img)")
    embedded = {
        b64decode(f.img["src"].split(",")[1]): b64decode(f.a["href"].split(",")[1]) for f in figures
    }
    png_paths = built.root.glob("reports/study/*/*.png")
    assert embedded == {png.read_bytes(): png.with_suffix(".csv").read_bytes() for png in png_paths}
    assert all(len(figure.figcaption.text) > 30 for figure in figures)
    alt_texts = [figure.img["alt"] for figure in figures]
    assert all(len(text.split()) > 2 for text in alt_texts), alt_texts


def test_a_very_large_table_is_linked_not_embedded(project):
    with (project.root / "data/prepared/study/sections/prepare/split.csv").open("a") as file:
        file.write("2,train\n" * 30_000)
    links = parse_page(project.run("report")).select("a.csv:not([download])")
    assert "prepare/split.csv" in [link["href"] for link in links]
    assert all((project.root / "reports/study" / link["href"]).is_file() for link in links)


def test_naive_bayes_stands_beside_the_best_network(built):
    table = parse_page(built).select_one("#bayes table")
    saved = pd.read_csv(built.root / "reports/study/report/bayes_sets.csv", index_col="set")
    assert [row.td.text for row in table.select("tbody tr")] == saved.index.tolist()
    for name, stage in [('network "small"', "evaluate"), ("all", "bayes")]:
        accuracy = read_json(built.root / f"reports/study/{stage}.json")["test"]["accuracy"]
        assert saved.loc[name, "test accuracy"] == pytest.approx(accuracy, abs=1e-4)


def test_the_same_results_give_the_same_bytes_in_another_directory(built, project):
    project.run("bayes", "report")
    for path in ("study/index.html", "index.html", "README.md", "_headlines/study.json"):
        assert project.read(path) == built.read(path)


def test_the_settings_on_the_page_rebuild_the_study(built):
    saved = built.root / "reports/study/report/settings.yaml"
    assert load_params(saved) == load_params(built.root / "params.yaml")
    assert parse_page(built).select("#reproduce pre")[-1].text == saved.read_text(encoding="utf-8")


def test_a_stage_turned_off_leaves_nothing_on_the_page(project):
    project.studies["study"] |= {"bayes": False, "reduce": False, "report": {"what_if": False}}
    page = parse_page(project.run("bayes", "reduce", "report"))
    assert not page.select("#bayes, #reduce, #what-if, #model, a[href='#bayes']")
    assert "Naive Bayes" not in page.select_one("#answer").text
    assert len(page.select("img")) == len(list(project.root.glob("reports/study/*/*.png")))


def test_the_index_follows_params_not_directories(project):
    assert [a["href"] for a in parse_page(project, "index.html").select("a")] == [
        "study/index.html"
    ]
    project.studies = {"later": project.studies["study"]}
    for path in ("index.html", "README.md"):
        assert "study/" not in project.run().read(path)
        assert "not built yet" in project.read(path).lower()
    project.studies = {}
    for path in ("index.html", "README.md"):
        assert "no studies yet" in project.run().read(path)


def test_a_missing_result_is_named(project):
    (project.root / "data/prepared/study/sections/bayes/densities.csv").unlink()
    with pytest.raises(GlassnetError, match=r"densities\.csv does not exist"):
        project.run("report")


def test_figures_for_papers_have_the_set_width_and_go_when_no_longer_asked_for(project):
    off = dict.fromkeys(["explain", "reduce"], False)
    report_settings = {"figures": ["png", "svg", "pdf"], "width_cm": 12.7, "dpi": 60}
    project.studies["study"] |= off | {"report": report_settings}
    directory = project.run(*off, "report").root / "reports/study/report"
    png_paths = list(project.root.glob("reports/study/*/*.png"))
    assert png_paths
    for png_path in png_paths:
        saved = directory / png_path.parent.name / png_path.name
        with Image.open(saved) as image:
            assert image.width == 300
        assert saved.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
        svg = ElementTree.parse(saved.with_suffix(".svg")).getroot()
        assert svg.get("width") == "360pt"
        assert not [tag for tag in svg.iter() if tag.tag.endswith(("script", "img"))]
    project.studies["study"]["report"] = {}
    project.run("report")
    assert {path.name for path in directory.iterdir()} == {
        "settings.yaml",
        "methods.txt",
        "bayes_sets.csv",
    }


def test_names_that_look_like_markup_stay_text_in_html(built, markup_names):
    page, index = parse_page(built), parse_page(built, "index.html")
    assert len(page.select("script")) == 2  # the model and our own
    assert not index.select("script, img") + page.select("[onerror]")
    for name in markup_names:
        assert name in page.select_one("#prepare").text
    assert markup_names[0] in index.text


def test_names_that_look_like_markup_stay_text_in_markdown(built, markup_names):
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    page = BeautifulSoup(markdown.render(built.read("README.md")), "html.parser")
    assert [cell.text for cell in page.select("td")[:2]] == [markup_names[5], markup_names[0]]
    for name in [*markup_names, "~~a~~ &amp; _b_ \\", "![a](b) <https://example.org>"]:
        line = BeautifulSoup(markdown.renderInline(escape_markdown(name)), "html.parser")
        assert (line.text, line.find_all()) == (name, [])


def test_names_stay_text_in_figures_and_never_name_a_file(built):
    texts = []
    for stage in STAGES:
        for spec in read_figure_specs(built.root / "reports/study" / stage).values():
            figure = draw_from_spec(stage, spec)
            figure.draw_without_rendering()
            texts += [text for text in figure.findobj(Text) if "$x_1$" in text.get_text()]
    assert texts
    assert not any(text.get_parse_math() for text in texts)
    assert all(re.fullmatch(r"[\w.-]+", path.name, re.ASCII) for path in built.root.rglob("*"))
