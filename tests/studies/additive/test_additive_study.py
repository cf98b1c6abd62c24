"""A fitted additive network: its identities, its stored form, and its part of the report."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

from glassnet import AdditiveRegressor, GlassnetError, figures
from glassnet.models.storage import load_model, save_model
from glassnet.report.sections.storage import read_section

STAGES = ("prepare", "train", "explain")
EXPLAIN = {"sample": 2, "background": 4, "worst": 0, "approaches": ["marginal"]}
PAIRS = [["area", "town"], ["area", "noise"], ["sold (weekday)", "garden"]]


@pytest.fixture(scope="module", params=["number", "log", "two classes", "three classes"])
def study(request, run_study, sales):
    frame = sales(240).rename(columns={"price": "y"})
    frame.loc[::9, "area"] = frame.loc[::11, "garden"] = np.nan
    data, prepare = {}, {"folds": 2, "log_target": request.param == "log"}
    if request.param == "two classes":
        frame["y"], data = np.where(frame["y"] > 220, "bad", "good"), {"positive": "bad"}
    elif request.param == "three classes":
        frame["y"] = pd.qcut(frame["y"], 3, ["low", "mid", "top"])
    train = {"networks": {"a": {"additive": True, "interactions": PAIRS}}}
    return run_study(frame, "y", data, STAGES, prepare=prepare, train=train, explain=EXPLAIN)


@pytest.fixture(scope="module")
def queries(sales):
    """Rows beyond the training range, with missing values and an unseen category."""
    X = sales(40, seed=1).drop(columns="price").astype({"town": "str", "garden": "str"})
    X["noise"] *= 3
    X.loc[::4, "town"] = "Dal"
    return X.mask(np.random.default_rng(0).random(X.shape) < 0.15)


def read_term_tables(study):
    paths = sorted((study.paths.sections / "explain").glob("term_*.csv"))
    return [pd.read_csv(path) for path in paths]


def read_input(name, row):
    if not name.startswith("sold") or pd.isna(date := row["sold"]):
        return row[name.split()[0]]
    season = (date.day_of_year - 1) / (365 + date.is_leap_year)
    phases = {"sold (season)": season, "sold (weekday)": date.day_of_week}
    return phases.get(name, date.year + season)


def look_up_effect(table, row):
    """The rule that the report states, one key column at a time."""
    name = table.columns[0]
    if name in ("effect", "class"):
        return table["effect"].to_numpy()
    value = read_input(name, row)
    if pd.isna(value) or isinstance(value, str):
        rows = table[table[name].isna() if pd.isna(value) else table[name] == value]
        return look_up_effect(rows.drop(columns=name), row) if len(rows) else 0
    knots = table[name].dropna().unique()
    lower, fraction = divmod(np.interp(value, knots, range(len(knots))), 1)
    start, end = (
        look_up_effect(table[table[name] == knots[int(index)]].drop(columns=name), row)
        for index in (lower, lower + (fraction > 0))
    )
    return start + fraction * (end - start)


def test_csv_tables_recompute_predictions(study, queries):
    tables, intercept = read_term_tables(study), study.table("additive_intercept")
    queries = queries[:16]
    sums = intercept["intercept"].to_numpy() + [
        sum(look_up_effect(table, row) for table in tables) for _, row in queries.iterrows()
    ]
    model = study.models["a"]
    actual = model.predict(queries)
    if len(intercept) == 3:
        expected = softmax(sums, axis=1)
    elif "class" in intercept:
        assert intercept["class"].tolist() == ["bad"]
        actual, expected = actual[:, model.target.classes.index("bad")], expit(sums[:, 0])
    elif "upper bound" in intercept:
        expected = np.exp(sums[:, 0].clip(*intercept.loc[0, ["lower bound", "upper bound"]]))
    else:
        expected = sums[:, 0].clip(intercept.loc[0, "lower bound"])
    np.testing.assert_allclose(actual, expected, rtol=1e-7)


def test_terms_add_up_to_outputs(study, queries):
    model = study.models["a"]
    total = model.terms.intercept + model.predict_terms(queries).sum(axis=0).T
    np.testing.assert_allclose(total, model.predict_outputs(queries), atol=1e-10)


def test_dense_equivalent_equals_the_model(study, queries):
    model = study.models["a"]
    actual = model.compute_outputs(model.encoding.encode(queries))
    np.testing.assert_allclose(actual, model.predict_outputs(queries), rtol=1e-8, atol=1e-8)


def test_terms_are_centered_and_pairs_hold_no_category_effect(study):
    model = study.models["a"]
    terms = model.predict_terms(study.train)
    tolerance = 1e-5 * np.abs(terms).max()
    np.testing.assert_allclose(terms.mean(axis=2), 0, atol=tolerance)
    pair = pd.DataFrame(terms[model.find_term(["area", "town"])].T)
    np.testing.assert_allclose(
        pair.groupby(study.train["town"].to_numpy()).mean(), 0, atol=tolerance
    )
    importances = study.table("additive_terms").set_index("term")["importance"]
    assert importances["area"] == pytest.approx(np.abs(terms[model.find_term("area")]).mean())


def test_additive_part_comes_first_and_its_figures_draw(study, tmp_path):
    blocks = read_section(study.paths.sections / "explain")["blocks"]
    assert blocks[0]["text"] == 'The whole model: "a"'
    for kind in ("shape_functions", "category_effects", "pair_maps"):
        figures.save_figure(study.figure(f"additive_{kind}"), tmp_path / "figure.png", dpi=20)
    assert "Sunday" in set(study.table("additive_category_effects")["level"])


def test_sentences_and_concurvity_note_follow_the_planted_shapes(run_study):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(0, 100, (900, 4)), columns=["a", "b", "c", "../d"])
    frame["twin"] = (frame["c"] - 50) ** 2 + rng.normal(0, 50, 900)
    frame["y"] = np.minimum(frame["a"], 40) + np.abs(frame["b"] - 60) + frame["twin"] / 50
    frame["y"] += rng.normal(0, 0.5, 900)
    networks = {"line": {"hidden": []}, "a": {"additive": True, "interactions": 0}}
    sections = {"train": {"networks": networks}, "explain": EXPLAIN | {"network": "line"}}
    study = run_study(frame, "y", stages=STAGES, prepare={"folds": 2}, **sections)
    shapes = study.table("additive_terms").set_index("term")["shape"]
    assert shapes["a"] in [f"rises up to about {x}, then flat" for x in range(38, 43)]
    assert shapes["b"] in [f"falls up to about {x}, then rises" for x in range(58, 63)]
    assert shapes["../d"] == "no clear effect of its own"
    texts = [
        block.get("text", "") for block in read_section(study.paths.sections / "explain")["blocks"]
    ]
    assert any("not one by one: twin with c." in text for text in texts)
    assert len(read_term_tables(study)) == 5


@pytest.fixture(scope="module")
def estimator(sales):
    frame = sales(150)
    return AdditiveRegressor(PAIRS, {"area": 1}).fit(frame.drop(columns="price"), frame["price"])


def test_saved_model_loads_unchanged(estimator, queries, tmp_path):
    model = estimator.model_
    save_model(model, tmp_path, "model", {})
    loaded, _ = load_model(tmp_path, "model")
    assert loaded.is_constrained
    np.testing.assert_array_equal(loaded.predict(queries), estimator.predict(queries))
    for index, name in enumerate(model.term_names):
        pd.testing.assert_frame_equal(
            loaded.build_term_table(index), estimator.get_term_table(name)
        )


def test_drawn_shape_equals_the_term(estimator, queries):
    x, y = figures.draw_terms(estimator, "area").axes[0].lines[1].get_data()
    expected = estimator.predict_terms(queries.iloc[[0] * len(x)].assign(area=x))["area"]
    np.testing.assert_allclose(y, expected, atol=1e-9)


def test_terms_of_different_kinds_are_rejected(estimator):
    with pytest.raises(GlassnetError, match="of one kind"):
        figures.draw_terms(estimator, "area", "town")
    with pytest.raises(GlassnetError, match="draw_terms"):
        figures.draw_network(estimator)
