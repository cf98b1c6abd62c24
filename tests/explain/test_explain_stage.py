"""The stage, from a prepared table to its files."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from glassnet import GlassnetError, shapley
from glassnet.config.explain import ExplainSettings
from glassnet.config.train import TrainSettings
from glassnet.preprocessing.dataset import Dataset
from glassnet.report.plots.figure_specs import draw_from_spec, read_figure_specs
from glassnet.report.sections.explain.section import describe_explanation
from glassnet.report.sections.section import Section
from glassnet.studies.explain.explanation import explain_model
from glassnet.studies.train.selection import train_study

COMPUTE_STAGES = ("prepare", "train", "explain")
REPORT_STAGES = (*COMPUTE_STAGES, "evaluate", "bayes", "reduce", "report")
NETWORKS = {
    "small": {"hidden": [3], "members": 2, "max_steps": 12},
    "line": {"hidden": [], "members": 1, "inputs": ["area"]},
}


@pytest.fixture(scope="module")
def study(prepared):
    def make(frame, target="price", networks=None, data_settings=None, **options):
        table = prepared(frame, target, data_settings, folds=2, **options)
        settings = TrainSettings(networks=networks or {"small": NETWORKS["small"]})
        return table, train_study(table, settings)

    return make


@pytest.fixture(scope="module")
def house_frame(sales):
    frame = sales(160).assign(name=[f"house {k}" for k in range(160)])
    frame.loc[::9, ["noise", "town"]] = None
    return frame


@pytest.fixture(scope="module")
def houses(study, house_frame):
    return study(house_frame, networks=NETWORKS, data_settings={"id": ["name"]}, log_target=True)


@pytest.fixture
def run_houses(run_study, house_frame):
    def run(explain, stages=COMPUTE_STAGES, networks=("small",)):
        return run_study(
            house_frame,
            "price",
            {"id": ["name"], "labels": {"area": "Area ($m^2$)"}},
            stages,
            prepare={"folds": 2, "log_target": True},
            train={"networks": {name: NETWORKS[name] for name in networks}},
            explain=explain,
        )

    return run


def build_section(study, network="small", **options):
    """The results and their section, without the cost of drawing."""
    settings, section = ExplainSettings(**options), Section("explain", "", {})
    explanation = explain_model(study[0], study[1].models[network], settings, 1)
    describe_explanation(section, network, explanation, settings)
    return explanation, section


def test_the_stage_writes_values_in_the_targets_units_and_figures_that_redraw(run_houses):
    settings = {"approaches": ["marginal", "empirical"], "background": 500, "rows": ["house 7"]}
    result = run_houses(settings | {"worst": 1}, REPORT_STAGES)
    output_directory = result.paths.reports / "explain"
    dataset, model = Dataset.load(result.paths.prepared), result.model
    for approach in settings["approaches"]:
        table = pd.read_csv(output_directory / f"shapley_{approach}.csv")
        rows = dataset.get_features(table["source_line"].to_numpy() - 2)
        expected = shapley(model, dataset.get_features(dataset.train_indices), rows, approach)
        assert_allclose(table.filter(like="shapley_"), expected.values, atol=1e-3)
        assert_allclose(table["predicted"], model.predict(rows))
    steps, check = (
        pd.read_csv(output_directory / f"{name}.csv") for name in ("waterfall_1", "sum_check")
    )
    assert check["name"][0] == "house 7"
    assert_allclose(check["baseline + sum"], check["predicted"])
    assert steps["shapley"].sum() == pytest.approx(check["sum of values"][0])
    assert steps.set_index("input")["value"]["town"] == dataset.frame["town"][7]
    section = json.loads((result.paths.sections / "explain" / "section.json").read_bytes())
    assert "relies most on Area ($m^2$)" in section["findings"][0]
    assert (
        pd.read_csv(output_directory.parent / "plots" / "importance.csv")["input"][0]
        == "Area ($m^2$)"
    )
    assert set(pd.read_csv(output_directory / "msev.csv")["approach"]) == {"marginal", "empirical"}
    figure_specs = read_figure_specs(result.paths.sections / "explain")
    assert {path.stem for path in output_directory.glob("*.png")} == set(figure_specs)
    assert all(draw_from_spec("explain", spec).axes for spec in figure_specs.values())


def test_a_stage_that_is_off_still_writes_its_outputs(run_houses):
    paths = run_houses(False).paths
    assert json.loads((paths.reports / "explain.json").read_bytes()) == {"off": True}
    assert [path.name for path in (paths.sections / "explain").iterdir()] == ["section.json"]


def test_the_worst_rows_are_shown_and_do_not_enter_the_importances(houses):
    dataset, training = houses
    explanation, _ = build_section(houses, sample=5, rows=0, worst=3)
    absolute_errors = np.abs(
        training.models["small"].predict(dataset.get_features(dataset.test_indices))
        - dataset.y[dataset.test_indices]
    )
    assert list(explanation.context.row_indices[explanation.context.selected_indices]) == list(
        dataset.test_indices[np.argsort(-absolute_errors)[:3]]
    )
    without_worst, _ = build_section(houses, sample=5, rows=0, worst=0)
    assert_allclose(
        explanation.importances["Shapley"].values, without_worst.importances["Shapley"].values
    )


def test_every_method_finds_what_the_data_were_made_from_with_a_spread(houses):
    explanation, section = build_section(houses)
    for method in ("Shapley", "permutation", "gradient"):
        assert (
            explanation.context.player_names[np.nanargmax(explanation.importances[method].values)]
            == "area"
        )
    assert (section.tables["importances"].filter(like="spread").iloc[0] > 0).all()


@pytest.mark.parametrize(("sigma", "count"), [(0.001, 1), (5, 0)])
def test_few_neighbours_bring_a_warning(houses, sigma, count):
    _, section = build_section(houses, approaches="empirical", sigma=sigma, sample=4)
    assert sum("Raise explain.sigma" in warning for warning in section.warnings) == count


def test_groups_a_baseline_and_clusters_are_used(houses):
    groups, profiles = {"place": ["Town", "garden"]}, {"columns": ["sold", "town"], "clusters": 2}
    explanation, section = build_section(
        houses, groups=groups, baseline="mean_target", profiles=profiles
    )
    assert set(section.tables["ranks"]["input"]) == {"area", "place", "sold", "noise"}
    assert explanation.approach_results[0].shapley.baseline == pytest.approx(
        houses[0].y[houses[0].train_indices].mean()
    )
    assert set(section.tables["lek_profiles"]["curve"]) == {"1", "2"}


def test_another_network_with_one_input_is_explained(run_houses):
    settings = {"network": "line", "approaches": ["copula", "gaussian"]}
    paths = run_houses(settings, networks=NETWORKS).paths
    table = pd.read_csv(paths.sections / "explain" / "shapley_copula.csv")
    assert_allclose(table["shapley_area"], table["predicted"] - table["baseline"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"network": "huge"}, 'explain.network: There is no network "huge"'),
        ({"rows": ["shed"]}, 'explain.rows: there is no row "shed"'),
        ({"groups": {"g": ["price"]}}, 'explain.groups.g: there is no column "price"'),
        ({"groups": {"area": ["town"]}}, "is also a column"),
        ({"profiles": {"columns": ["x"]}}, "explain.profiles.columns"),
        ({"of_class": "high"}, "the target is a number"),
        ({"approaches": ["marginal", "gaussian"]}, "cannot handle the categories"),
    ],
)
def test_bad_settings_are_named_before_any_work(run_houses, monkeypatch, settings, message):
    monkeypatch.delattr("glassnet.studies.explain.approaches.estimate_shapley")
    with pytest.raises(GlassnetError, match=message):
        run_houses(settings)


@pytest.mark.parametrize(("of_class", "sign"), [(None, -1), ("dear", 1)])
def test_everything_points_to_the_class_that_is_looked_for(study, sales, of_class, sign):
    frame = sales(120)
    frame["price"] = np.where(frame["price"] < 170, "cheap", "dear")
    explanation, _ = build_section(
        study(frame, data_settings={"positive": "cheap"}), of_class=of_class
    )
    areas = explanation.context.dataset.frame["area"].to_numpy()[
        explanation.context.row_indices[explanation.approach_results[0].indices]
    ]
    curve = next(p for p in explanation.profiles if p.column == "area").individual.mean(axis=1)
    assert sign * np.corrcoef(areas, explanation.approach_results[0].values[:, 0])[0, 1] > 0.5
    assert sign * explanation.olden.values[0] > 0
    assert sign * explanation.gradients.by_row["area"].median() > 0
    assert sign * (curve.iloc[-1] - curve.iloc[0]) > 0


def test_without_test_rows_it_says_so_and_each_class_has_its_table_row(study, sales):
    frame = sales(90)
    frame["price"] = pd.qcut(frame["price"], 3, ["a", "b", "c"])
    _, section = build_section(study(frame, split="none"))
    table = section.tables["shapley_marginal"]
    assert "explains all 90 training rows" in section.blocks[2]["text"]
    assert len(table) == 3 * 90
    assert_allclose(
        table.filter(like="shapley_").sum(axis=1) + table["baseline"],
        table["predicted"],
        atol=1e-12,
    )


def test_pixel_maps_follow_the_files_order_of_columns(run_study):
    pixels = np.random.default_rng(0).random((120, 6))
    frame = pd.DataFrame(pixels, columns=list("fedcba")).assign(price=pixels[:, 1] * 9)
    settings = {"rows": [5], "worst": 0}
    result = run_study(frame, "price", {"image_shape": [2, 3]}, REPORT_STAGES, explain=settings)
    output_directory = result.paths.reports / "explain"
    assert pd.read_csv(output_directory / "importance.csv")["Shapley"].argmax() == 1
    assert_allclose(pd.read_csv(output_directory / "pixel_maps.csv")["pixel 1"], pixels[3])
    assert {path.stem for path in output_directory.glob("*.png")} == {"importance", "pixel_maps"}
