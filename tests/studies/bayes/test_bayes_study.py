"""The bayes stage's comparison and its section of the report."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from glassnet import GlassnetError, NaiveBayes
from glassnet.config.bayes import BayesSettings
from glassnet.report.plots.figure_specs import draw_from_spec, read_figure_specs
from glassnet.report.sections.bayes.section import add_bayes_blocks
from glassnet.report.sections.section import Section
from glassnet.studies.bayes import MAJORITY, compare_feature_sets
from glassnet.studies.bayes_summary import evaluate_bayes


def build_section(data, **raw_settings):
    section, settings = Section("bayes", "Naive Bayes", {}), BayesSettings(**raw_settings)
    add_bayes_blocks(section, data, evaluate_bayes(data, settings), settings)
    return section


def get_text(section):
    return " ".join(block["text"] for block in section.blocks if block["kind"] == "text")


@pytest.fixture(scope="module")
def cars(reference, prepared):
    case = reference("naive_bayes_mtcars")
    frame = pd.concat(pd.DataFrame(case[side]).assign(side=side) for side in ("train", "test"))
    frame = frame.drop(columns=case["target"]).astype(dict.fromkeys(["cyl", "vs", "am"], int))
    return prepared(frame, "mpg", {"id": "car"}, split={"column": "side"})


def test_the_cars_study_shows_the_reference_posterior_and_confusion_matrices(cars, reference):
    models = reference("naive_bayes_mtcars")["models"]
    sets = {model["name"]: model["features"] for model in models}
    section = build_section(cars, sets=sets, categories=["am", "vs", "cyl"])
    assert section.tables["worked_am_vs"].to_numpy().tolist() == [
        ["prior", "15/27 = 0.5556", "12/27 = 0.4444"],
        ["× am = 0", "13/15 = 0.8667", "2/12 = 0.1667"],
        ["× vs = 1", "3/15 = 0.2", "9/12 = 0.75"],
        ["product", "0.0963", "0.05556"],
        ["probability", "0.6341463", "0.3658537"],
    ]
    for model in models:
        confusion = section.tables[f"confusion_{model['name']}"].iloc[:, 1:].to_numpy()
        assert confusion.T.tolist() == model["confusion_predicted_by_actual"]
    assert section.metrics["best"] == "am_cyl"


def test_low_cardinality_integers_are_reported_with_the_remedy(cars):
    assert 'bayes.categories to ["cyl", "vs", "am"]' in get_text(build_section(cars))
    assert 'to ["vs", "cyl", "am"]' in get_text(build_section(cars, categories=["vs"]))
    assert "bayes.categories" not in get_text(build_section(cars, categories=["am", "vs", "cyl"]))


def test_test_rows_change_neither_the_threshold_nor_the_model_nor_the_choice(prepared, sales):
    data = prepared(sales(), "price")
    frame = data.frame.assign(town=data.frame["town"].cat.add_categories("Oz"))
    frame.loc[data.test_indices, ["price", "area", "town"]] = 1e6, -5.0, "Oz"
    settings = BayesSettings(laplace=1, sets={"all": "all", "noise": ["noise"]})
    clean, corrupted = (
        compare_feature_sets(data, settings),
        compare_feature_sets(replace(data, frame=frame), settings),
    )
    assert clean.target == corrupted.target
    assert clean.target.binarize_threshold == pytest.approx(data.y[data.train_indices].mean())
    assert clean.best == corrupted.best == "all"
    assert (
        clean.models["all"].predict(data.frame) == corrupted.models["all"].predict(data.frame)
    ).all()
    assert corrupted.unseen_counts["town"] == len(data.test_indices)


def test_without_a_split_each_outer_fold_is_binarized_at_its_own_mean(prepared, sales):
    data = prepared(sales(60), "price", split="none")
    comparison = compare_feature_sets(data, BayesSettings(sets={"all": "all", "area": ["area"]}))
    expected = [data.y[test] > data.y[train].mean() for train, test in data.get_outer_splits()]
    assert (comparison.chosen.y == np.concatenate(expected)).all()
    assert comparison.chosen.accuracy > comparison.test[MAJORITY].accuracy + 0.15


def test_missing_values_and_unseen_categories_are_counted(prepared, sales):
    frame = sales(40).astype({"town": "str"}).assign(side=["train"] * 30 + ["test"] * 10)
    frame.loc[[0, 1, 30], "area"], frame.loc[[30, 31], "town"] = np.nan, "Oz"
    section = build_section(prepared(frame, "price", split={"column": "side"}))
    assert "3 missing cells and 2 test cells with a level" in get_text(section)
    worked = section.tables["worked_all"].set_index("step")
    assert (worked.loc[["× area is missing", "× town = Oz"]] == "skipped").all(axis=None)


def test_an_unseen_category_counts_once_however_often_its_row_is_tested(prepared, sales):
    frame = sales(40).astype({"town": "str"})
    frame.loc[0, "town"] = "Oz"
    assert (
        compare_feature_sets(prepared(frame, "price", split="none"), BayesSettings()).unseen_counts[
            "town"
        ]
        == 1
    )


def test_rows_are_chosen_by_id(cars):
    assert "Take Valiant, a training row" in get_text(build_section(cars, rows=["Valiant"]))
    with pytest.raises(GlassnetError, match='no row "Tesla"'):
        build_section(cars, rows=["Tesla"])


def test_derived_classes_take_priors_by_their_short_names(cars):
    comparison = compare_feature_sets(
        cars, BayesSettings(above=25, priors={"above": 3, "at most": 1})
    )
    assert comparison.models["all"].priors.tolist() == [0.25, 0.75]


@pytest.mark.parametrize(
    ("raw_settings", "message"),
    [
        ({"above": 99}, "bayes.above: all training"),
        ({"sets": {"a": ["mpg"]}}, "bayes.sets.a"),
        ({"priors": {"high": 1}}, "bayes: priors names"),
    ],
)
def test_impossible_settings_are_named(cars, raw_settings, message):
    with pytest.raises(GlassnetError, match=message):
        build_section(cars, **raw_settings)


def make_many_classes(sales):
    """Twelve classes, some named like the tables' own columns, and one with a single row."""
    frame = sales(240)
    names = ["column", "level", "step", "$x_1$", *"abcdefgh"]
    frame["price"] = pd.qcut(frame["price"], 12, labels=names).cat.add_categories("alone")
    frame.loc[0, "price"] = "alone"
    return frame, {}


def make_images(_):
    rng = np.random.default_rng(0)
    y = np.arange(60) % 3
    frame = pd.DataFrame(rng.poisson(5, (60, 12)) * (np.arange(12) % 4 == y[:, None]))
    return frame.add_prefix("p").assign(price=y), {"image_shape": [3, 4]}


@pytest.mark.parametrize("make", [make_many_classes, make_images])
def test_every_figure_is_written_and_can_be_redrawn(prepared, sales, make, tmp_path):
    frame, data = make(sales)
    section = build_section(prepared(frame, "price", data, split="none"), rows=3)
    section.write(tmp_path)
    specs = read_figure_specs(tmp_path / "bayes")
    assert len(specs) == 2
    for spec in specs.values():
        assert draw_from_spec("bayes", spec).get_suptitle()


def test_the_stage_fits_and_scores_with_sample_weights(prepared, sales):
    frame = sales(120).assign(weight=np.random.default_rng(0).integers(1, 9, 120))
    frame["price"] = pd.Categorical(np.where(frame["price"] > 200, "high", "low"))
    data = prepared(frame, "price", {"weight": "weight"})
    train, test = (data.frame.iloc[i] for i in (data.train_indices, data.test_indices))
    train, test = (rows.loc[rows.index.repeat(rows["weight"])] for rows in (train, test))
    expected = NaiveBayes().fit(train[data.schema.feature_names], train["price"])
    chosen = compare_feature_sets(data, BayesSettings()).chosen
    assert chosen.probabilities == pytest.approx(expected.predict_proba(test.drop_duplicates()))
    assert chosen.accuracy == pytest.approx(expected.score(test, test["price"]))
    assert build_section(data).metrics["test"]["accuracy"] == chosen.accuracy
