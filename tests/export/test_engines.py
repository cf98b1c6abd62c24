"""ONNX Runtime, SQLite, DuckDB and PostgreSQL give the output of `glassnet predict`."""

import json
from functools import cache

import numpy as np
import onnx
import pandas as pd
import pytest
from scipy.special import expit

from glassnet import GlassnetError
from glassnet.studies.predict.study import load_trained_study

OWNER, QUOTED, INJECTION = "O'Brien", 'a"b', "x); DROP TABLE t"
LEVELS = [OWNER, QUOTED, INJECTION, "back\\slash %s ?", "Ærø"]
DENSE = {"hidden": [3], "members": 2, "max_steps": 8}
PAIRS = [[QUOTED, "time"], [OWNER, QUOTED], [OWNER, "code"]]
PAIRS += [["time (weekday)", "time (hour)"], [OWNER, "time (season)"]]
ADDITIVE = {"additive": True, "interactions": PAIRS}
LINEAR = {"hidden": []}
# The kind of target, the network, and further settings by section.
CASES = {
    "tanh": ("number", DENSE, {}),
    "log target": ("number", DENSE | {"hidden": [3, 2]}, {"prepare": {"log_target": True}}),
    "logistic": ("number", DENSE | {"plain": True, "activation": "logistic"}, {}),
    "poisson": ("count", DENSE, {"train": {"loss": "poisson"}, "data": {"exposure": "years"}}),
    "gamma": ("number", LINEAR, {"train": {"loss": "gamma"}}),
    "two classes": ("two classes", LINEAR, {"train": {"decision_threshold": 0.3}}),
    "three classes": ("three classes", DENSE | {"activation": "relu"}, {}),
    "additive": ("number", ADDITIVE, {}),
    "additive tweedie": (
        "count",
        ADDITIVE | {"interactions": 0},
        {"train": {"loss": "tweedie"}, "data": {"exposure": "years"}},
    ),
    "additive two classes": ("two classes", ADDITIVE, {"data": {"positive": "bad"}}),
    "additive three classes": ("three classes", ADDITIVE | {"interactions": [[OWNER, QUOTED]]}, {}),
}


def make_rows(row_count, seed, target_kind="number"):
    rng = np.random.default_rng(seed)
    level, street = rng.integers(0, len(LEVELS), row_count), rng.integers(0, 40, row_count)
    seconds = rng.integers(0, 4 * 365 * 86_400, row_count)
    rows = pd.DataFrame(
        {
            OWNER: np.array(LEVELS)[level],
            QUOTED: rng.lognormal(0, 0.7, row_count),
            INJECTION: rng.normal(55.7, 0.01, row_count),
            "time": pd.Timestamp("2019-06-01") + pd.to_timedelta(seconds, unit="s"),
            "street": [f"s{number}" for number in street],
            "code": rng.choice([800, 2100, 9000], row_count),
            "flag": rng.random(row_count) < 0.4,
            "years": rng.uniform(0.2, 2, row_count),
        }
    )
    signal = np.log(rows[QUOTED]) * (level / 3 + seconds / 1e8) + street / 40 + rows["flag"]
    signal += (rows["time"].dt.day_of_week > 4) + np.sin(rows["time"].dt.hour / 4)
    signal += rows["code"] / 5000 + rng.normal(0, 0.3, row_count)
    rows["y"] = {
        "number": np.exp(signal / 3),
        "count": rng.poisson(np.exp(signal / 3) * rows["years"]),
        "two classes": pd.qcut(signal, 2, labels=["bad", "good"]).astype(str),
        "three classes": pd.qcut(signal, 3, labels=LEVELS[:3]).astype(str),
    }[target_kind]
    for name in (OWNER, QUOTED, "time"):
        rows.loc[rng.random(row_count) < 0.08, name] = None
    return rows


def make_new_rows():
    rows = make_rows(40, 1).drop(columns="y")
    rows.loc[0, [OWNER, "street", "code"]] = ["unseen", "unseen", 7]
    rows.loc[1, [OWNER, QUOTED, INJECTION, "time", "street"]] = None
    rows.loc[2, [OWNER, "street"]] = ["", "S3"]
    rows.loc[3:4, QUOTED] = [1e4, -1e4]
    rows.loc[11:12, OWNER] = ["NA", "null"]
    times = ["2020-02-29 23:59:59", "2020-12-31 23:59:59", "2021-01-01", "2020-03-01", "1969-12-31"]
    rows.loc[5:10, "time"] = pd.to_datetime([*times, "2100-03-01 01:00"], format="ISO8601")
    return rows


@pytest.fixture(scope="module")
def train_case(run_study):
    @cache
    def train(case):
        target_kind, network, sections = CASES[case]
        return run_study(
            make_rows(240, 0, target_kind),
            "y",
            {"types": {"code": "category"}} | sections.get("data", {}),
            stages=("prepare", "train"),
            prepare={"folds": 2} | sections.get("prepare", {}),
            train={"networks": {"net": network}} | sections.get("train", {}),
        ).paths.root

    return train


@pytest.fixture
def assert_equals_predict(run_command, tmp_path):
    def check(root, rows, actual, *options):
        rows.to_csv(tmp_path / "new.csv", index=False)
        paths = [tmp_path / "new.csv", "-o", tmp_path / "out.csv"]
        run_command(root, "predict", "study", *paths, "--force", *options)
        expected = pd.read_csv(tmp_path / "out.csv").iloc[:, rows.shape[1] :].drop(columns="flags")
        pd.testing.assert_frame_equal(
            actual.iloc[:, : expected.shape[1]], expected, check_dtype=False, rtol=1e-6, atol=1e-7
        )

    return check


@pytest.mark.parametrize("case", CASES)
def test_export_equals_predict(train_case, run_export, assert_equals_predict, case):
    root, rows = train_case(case), make_new_rows()
    assert_equals_predict(root, rows, run_export(root, rows))


@pytest.mark.parametrize("representation", ["text", "time zone"])
def test_dates_count_in_utc(train_case, run_export, assert_equals_predict, representation):
    root, rows = train_case("tanh"), make_new_rows()
    times = (rows["time"] + pd.Timedelta("250ms")).dt.tz_localize("UTC")
    times = times.dt.tz_convert("America/St_Johns")
    if representation == "text":
        times = times.map(pd.Timestamp.isoformat, na_action="ignore")
        times[[7, 8, 9]] = ["2021-01-01T02:00+02:00", "2020-03-01T00:00:00Z", "1969-12-31"]
    actual = run_export(root, rows.assign(time=times), "--coverage", 0.5)
    assert_equals_predict(root, rows, actual, "--coverage", 0.5)


def test_typed_categories_match(train_case, run_export, assert_equals_predict):
    root, rows = train_case("tanh"), make_new_rows()
    typed_rows = rows.astype({"code": float, "flag": int})
    assert_equals_predict(root, rows, run_export(root, typed_rows))


def test_missing_exposure_gives_missing_outputs(train_case, run_export):
    rows = make_new_rows()
    rows.loc[0, "years"] = None
    output = run_export(train_case("poisson"), rows)
    assert output.isna().sum(axis=1).tolist() == [3] + [0] * (len(rows) - 1)


@pytest.mark.parametrize("engine", ["sqlite", "duckdb", "postgres"])
def test_terms_sum_to_the_positive_class_log_odds(train_case, run_export):
    root = train_case("additive two classes")
    output = run_export(root, make_new_rows())
    term_names = load_trained_study(root, "study").model.term_names
    assert {"time (weekday)", "time (hour)", "time (season)"} <= set(term_names)
    assert f"{OWNER} × {QUOTED}" in term_names
    log_odds = output[["intercept_bad", *(f"term_{name}_bad" for name in term_names)]].sum(axis=1)
    np.testing.assert_allclose(expit(log_odds), output["probability_bad"])


def test_colliding_names_get_a_suffix(run_study, run_export, engine):
    rng, classes = np.random.default_rng(0), ["é" * 40 + suffix for suffix in "ab"]
    rows = pd.DataFrame({"Predicted": rng.normal(size=60), "y": rng.choice(classes, 60)})
    train = {"networks": {"net": LINEAR}}
    root = run_study(rows, "y", stages=("prepare", "train"), train=train).paths.root
    output = run_export(root, rows.drop(columns="y"))
    assert output.columns[0] == "predicted_2"
    assert output.columns.is_unique
    np.testing.assert_allclose(output.iloc[:, 1:].sum(axis=1), 1)


@pytest.mark.parametrize("engine", ["onnx"])
def test_onnx_accepts_no_rows_and_rejects_other_date_formats(train_case, run_export):
    root, rows = train_case("tanh"), make_new_rows()
    assert run_export(root, rows[:0]).shape == (0, 3)
    with pytest.raises(Exception, match='"time" must hold ISO 8601 dates'):
        run_export(root, rows.assign(time="01/02/2020"))


def test_onnx_metadata_describes_the_interface(train_case, run_command, tmp_path):
    run_command(train_case("two classes"), "export", "study", "-o", tmp_path / "model.onnx")
    metadata = json.loads(onnx.load(tmp_path / "model.onnx").metadata_props[0].value)
    assert [each["name"] for each in metadata["inputs"]] == list(make_new_rows())
    assert metadata["outputs"] == ["predicted", "probability_bad", "probability_good"]
    assert metadata["threshold"] == 0.3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["model.sql"], "needs --dialect"),
        (["model.sql", "--dialect", "oracle"], "sqlite"),
        (["model.onnx", "--table", "t"], "only to a .sql file"),
        (["model.onnx", "--coverage", "90"], "fraction"),
        (["params.yaml"], r"params\.onnx"),
    ],
)
def test_invalid_options_are_refused(train_case, run_command, arguments, message):
    with pytest.raises(GlassnetError, match=message):
        run_command(train_case("tanh"), "export", "study", "-o", *arguments)
