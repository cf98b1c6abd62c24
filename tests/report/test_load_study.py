"""`load_study` and `glassnet.figures`."""

import inspect
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure

from glassnet import GlassnetError, Network, figures, load_study
from glassnet.config.paths import STAGES
from glassnet.report.plots.figure_specs import get_figure_functions


def get_texts(figure):
    return {text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text"))}


def test_rows_are_typed_and_indexed_by_their_line_in_the_file(price_study):
    lines = (price_study.paths.root / "table.csv").read_text("utf-8").splitlines()
    line = price_study.test.index[5]
    assert lines[line - 1].endswith("," + price_study.test["key"][line])
    assert sorted([*price_study.train.index, *price_study.test.index]) == list(
        price_study.data.index
    )
    assert price_study.data["sold"].dtype.kind == "M"
    assert price_study.inputs == ["area", "town", "garden", "sold", "noise"]


def test_a_study_loads_from_a_directory_below_the_project(price_study, monkeypatch):
    monkeypatch.chdir(price_study.paths.reports)
    study = load_study("study")
    monkeypatch.chdir("/")
    assert study.table("scores").equals(price_study.table("evaluate/scores"))


def test_predictions_keep_the_rows_index_and_follow_the_coverage(price_study):
    rows = price_study.test.iloc[[4, 2], ::-1].drop(columns="price")
    wide, narrow = price_study.predict(rows), price_study.predict(rows, coverage=0.5)
    assert wide.index.equals(rows.index)
    assert (narrow["upper"] < wide["upper"]).all()
    model, encoded = price_study.models["plain"], price_study.encode(rows, "plain")
    expected = model.target.inverse_transform(model.members[0].compute_outputs(encoded))
    np.testing.assert_allclose(price_study.predict(rows, "plain")["predicted"], expected)


def test_polars_rows_are_matched_by_name(price_study):
    rows = price_study.test[price_study.inputs]
    reversed_rows = pl.from_pandas(rows.iloc[:, ::-1])
    np.testing.assert_array_equal(price_study.predict(reversed_rows), price_study.predict(rows))
    np.testing.assert_array_equal(price_study.encode(reversed_rows), price_study.encode(rows))


def test_tables_come_back_with_their_types(price_study):
    worst = price_study.table("worst_rows")
    assert list(worst["key"]) == list(
        price_study.data["key"][worst["source_line"]]
    )  # "0042" stays so
    assert list(worst["sold"]) == list(price_study.data["sold"][worst["source_line"]])
    assert all(isinstance(price_study.table(name), pd.DataFrame) for name in price_study.tables)


def test_a_figure_drawn_again_is_the_reports_own(price_study, tmp_path):
    assert len(price_study.figures) >= 10
    for name in price_study.figures:
        figures.save_figure(price_study.figure(name), tmp_path / "again.png")
        original = price_study.paths.reports / f"{name}.png"
        assert (tmp_path / "again.png").read_bytes() == original.read_bytes(), name


def test_figures_carry_the_labels_and_take_other_options(price_study):
    assert "Actual Price (€)" in get_texts(price_study.figure("actual_against_predicted"))
    assert "Actual Preis" in get_texts(
        price_study.figure("actual_against_predicted", target="Preis")
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda study: load_study("stody", study.paths.root), 'Did you mean "study"?'),
        (lambda study: study.table("evaluate/score"), 'Did you mean "evaluate/scores"?'),
        (lambda study: study.figure("../train"), 'There is no figure "../train"'),
        (lambda study: study.predict(study.test, "deep"), 'Choose from "line", "plain"'),
        (lambda study: study.predict(study.test[["area"]]), "The rows lack the input columns"),
        (lambda study: figures.draw_network(study.model, member=9), "should be from 0 to"),
        (lambda study: figures.draw_network(study), "Cannot draw a Study"),
    ],
)
def test_a_wrong_name_gets_the_choices(price_study, call, message):
    with pytest.raises(GlassnetError, match=re.escape(message)):
        call(price_study)


def test_a_study_that_has_not_been_run_says_how_to_run_it(run_study, sales):
    root = run_study(sales(40), "price", stages=["prepare", "train"]).paths.root
    shutil.rmtree(root / "models")
    with pytest.raises(GlassnetError, match="Run `glassnet run`"):
        load_study("study", root)


def test_tables_findings_and_figures_load_before_the_report_stage_has_run(run_study, sales):
    study = run_study(sales(60), "price")
    assert not list(study.paths.root.rglob("*.png"))
    assert study.findings
    assert not study.table("evaluate/scores").empty
    assert study.figure("leaderboard").axes


def test_a_failed_stage_does_not_load_its_outdated_copy_in_reports(price_study, tmp_path):
    root = shutil.copytree(price_study.paths.root, tmp_path / "copy")
    shutil.rmtree(root / "data/prepared/study/sections/evaluate")  # as DVC does before the stage
    (root / "reports/study/evaluate.json").unlink()
    study = load_study("study", root)
    assert "evaluate" not in study.results
    assert not study.figures


def test_a_stored_spec_can_name_only_a_figure_function(price_study, tmp_path):
    root = Path(shutil.copytree(price_study.paths.root, tmp_path / "copy"))
    specs = {"leaderboard": {"draw": "__loader__", "table": {}, "options": {}}}
    (root / "data/prepared/study/sections/evaluate/figures.json").write_text(json.dumps(specs))
    with pytest.raises(GlassnetError, match='no figure function "__loader__"'):
        load_study("study", root).figure("leaderboard")


@pytest.mark.parametrize("stage", ["evaluate", "explain", "bayes", "reduce"])
def test_every_figure_function_of_a_stage_is_public_and_documented(stage):
    directory = Path(figures.__file__).parent / "report" / "plots" / stage
    source = "".join(path.read_text("utf-8") for path in directory.rglob("*.py"))
    names = re.findall(r"@apply_style\ndef (\w+)", source)
    assert names
    for name in names:
        draw = getattr(figures, name)
        assert f".{stage}." in draw.__module__  # no other stage has taken the name
        assert re.findall(r"^(\w+) : ", inspect.getdoc(draw), re.M) == list(
            inspect.signature(draw).parameters
        )
        assert inspect.signature(draw).return_annotation in (Figure, "Figure")
    assert set(figures.__all__) >= {name for each in STAGES for name in get_figure_functions(each)}


def test_a_bare_network_is_drawn_with_its_weights_and_names():
    network = Network([([[1.5], [-0.25]], [0.75]), ([[2.0]], [-3.0])])
    texts = get_texts(figures.draw_network(network, "Mine", inputs=["a", "b"], labels={"b": "Bee"}))
    assert {"Mine", "a", "Bee", "y", "1.50", "−0.25", "0.75", "2.00", "−3.00"} <= texts
    with pytest.raises(GlassnetError, match="inputs holds 1 names, but the network has 2"):
        figures.draw_network(network, inputs=["a"])
