import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from glassnet import GlassnetError
from glassnet.studies.predict.study import load_trained_study

HEADER = "area,town,garden,sold,noise\n"


@pytest.fixture(scope="module")
def rows(sales):
    return sales(300, seed=5)


def test_predictions_are_the_models_and_the_intervals_cover(prices, rows):
    output = prices.predict(rows)
    model = load_trained_study(prices.root, "study").model
    np.testing.assert_allclose(output["predicted"], model.predict(rows), rtol=1e-12)
    assert 0.8 < output["price"].between(output["lower"], output["upper"]).mean() < 0.98
    half = prices.predict(rows, "--coverage", "0.5")
    assert 0.35 < half["price"].between(half["lower"], half["upper"]).mean() < 0.65


def test_a_coverage_that_the_rows_cannot_vouch_for_is_said(prices, rows):
    assert "at most" in prices.predict(rows[:1], "--coverage", "0.9999").attrs["stdout"]


def test_one_row_with_columns_in_any_order_and_case_and_no_target(prices, rows):
    expected = prices.predict(rows[:5])["predicted"]
    for at in range(5):
        row = rows.iloc[[at], -2::-1].rename(columns=str.upper)
        assert prices.predict(row)["predicted"][0] == pytest.approx(expected[at], rel=1e-12)


@pytest.mark.parametrize("kind", ["xlsx", "parquet"])
def test_workbooks_and_parquet_give_the_same_predictions(prices, rows, tmp_path, kind):
    path = tmp_path / f"new.{kind}"
    (rows.to_excel if kind == "xlsx" else rows.to_parquet)(path, index=False)
    output, expected = prices.predict(path.read_bytes()), prices.predict(rows)
    pd.testing.assert_frame_equal(output, expected, rtol=1e-12)


def test_the_users_cells_separator_and_decimal_mark_are_kept(prices):
    lines = ["note;area;town;garden;sold;noise", '"Ø; 007";1.100,50;aby;JA;29.01.2021;0,10']
    lines += ["007;80;Bro;no;03.02.2021;-1"]
    output = prices.predict("\r\n".join(lines).encode("cp1252"), sep=";", decimal=",")
    written = output.attrs["bytes"].decode("utf-8-sig").splitlines()
    assert all(
        actual.startswith(f"{expected};") for actual, expected in zip(written, lines, strict=True)
    )
    clean = prices.predict(HEADER + "1100.5,Aby,JA,2021-01-29,0.1\n80,Bro,no,2021-02-03,-1\n")
    np.testing.assert_allclose(output["predicted"], clean["predicted"], rtol=1e-12)


def test_doubtful_rows_are_flagged(prices):
    cells = ["90,Aby", "90,Zed", "900,Aby", ",Zed", "205,Aby"]
    output = prices.predict(HEADER + "".join(f"{c},no,2021-01-01,0\n" for c in cells))
    assert output["flags"].tolist() == [
        "",
        "town: unseen level",
        "area: far above the training range",
        "area: missing but never so in training | town: unseen level",
        "",
    ]
    assert np.isfinite(output["predicted"]).all()
    assert "town: unseen level (2 rows, from line 3)" in output.attrs["stdout"]


def test_numbered_classes_come_out_as_they_went_in(grades, rows):
    output = grades.predict(rows, dtype={"predicted": str})
    chances = output[["probability_1", "probability_2", "probability_3"]].to_numpy()
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert output["predicted"].tolist() == [str(at + 1) for at in chances.argmax(axis=1)]
    assert output.groupby("predicted")["price"].mean().is_monotonic_increasing


def test_a_file_with_one_level_is_encoded_as_in_training(grades, rows):
    is_kept = (rows["town"] == "Cap") & (rows["garden"] == "yes")
    expected = grades.predict(rows)["probability_3"][is_kept]
    np.testing.assert_allclose(grades.predict(rows[is_kept])["probability_3"], expected)


def test_shapley_values_add_up_and_stand_under_their_own_names(prices, rows):
    output = prices.predict(rows[:20], "--explain")
    values = output.filter(like="shapley_")
    np.testing.assert_allclose(output["baseline"] + values.sum(axis=1), output["predicted"])
    assert output["shapley_area"].corr(output["area"]) > 0.95
    assert values.abs().mean().nlargest(2).index.tolist() == ["shapley_area", "shapley_town"]


def test_shapley_values_of_classes_add_up_to_the_predicted_ones_probability(grades, rows):
    output = grades.predict(rows[:9], "--explain")
    total = output["baseline"] + output.filter(like="shapley_").sum(axis=1)
    np.testing.assert_allclose(total, output.filter(like="probability_").max(axis=1))
    assert output["explained_class"].equals(output["predicted"])


def test_formulas_stay_text(project, sales):
    table = sales(60).rename(columns={"area": "=1+1"})
    table["price"] = np.where(table["price"] > 180, "=HYPERLINK(1)", "@low")
    output = project(table, "price").predict(table.assign(town="+cmd|x", **{"=1+1": 9e3}))
    assert output.columns[0] == "'=1+1"
    assert set(output["predicted"]) <= {"'=HYPERLINK(1)", "'@low"}
    assert (output["town"] == "'+cmd|x").all()
    assert output["flags"][0].startswith("'=1+1: far above")


def test_the_users_own_column_named_predicted_is_kept(prices, rows):
    output = prices.predict(rows[:2].assign(predicted="mine"))
    assert output["predicted"].tolist() == ["mine", "mine"]
    assert output["predicted_2"].dtype == float


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("aera,town,garden,sold,noise\n1,Aby,no,2021-01-01,0\n", [], 'Did you mean "aera"'),
        (HEADER + "big,Aby,no,2021-01-01,0\n", [], 'line 2, column "area": "big".*--missing'),
        (HEADER + "1,Aby,no,01/02/2021,0\n", [], "--date-order"),
        (HEADER + "1,Aby,no,2021-01-01,0\n", ["--coverage", "90"], "such as 0.9"),
        (HEADER + "1,Aby,no,2021-01-01,0\n", ["--network", "deep"], 'Choose from "net"'),
    ],
)
def test_bad_input_is_named(prices, text, options, words):
    with pytest.raises(GlassnetError, match=words):
        prices.predict(text, *options)


def test_no_file_is_overwritten_unasked(prices, tmp_path):
    (mine := tmp_path / "mine.csv").write_text("mine")
    with pytest.raises(GlassnetError, match="--force"):
        prices.run_command("predict", "study", "table.csv", "-o", mine)
    with pytest.raises(GlassnetError, match="itself"):
        prices.run_command("predict", "study", "table.csv", "-o", "./table.csv", "--force")
    with pytest.raises(GlassnetError, match="cannot be read"):
        prices.run_command("predict", "study", "absent.csv", "-o", mine, "--force")
    assert mine.read_text() == "mine"
    assert list(tmp_path.iterdir()) == [mine]


def test_predict_imports_neither_keras_nor_scikit_learn(prices, tmp_path):
    code = (
        "import sys; from glassnet.cli import app; app(sys.argv[1:], standalone_mode=False); "
        "print({'keras', 'jax', 'sklearn', 'matplotlib', 'dvc'} & set(sys.modules))"
    )
    arguments = ["predict", "study", "table.csv", "-o", tmp_path / "out.csv", "--explain"]
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, cwd=prices.root, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == "set()"
    assert (tmp_path / "out.csv").exists()


class Touch:
    """Unpickling this makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.fixture
def stored(prices, tmp_path):
    shutil.copytree(prices.root, tmp_path, dirs_exist_ok=True)
    return tmp_path / "models" / "study" / "networks"


def test_a_pickle_in_a_stored_model_is_not_run(stored, tmp_path):
    np.savez(stored / "network-net.npz", kernel_0=np.array([Touch(tmp_path / "ran")]))
    with pytest.raises(GlassnetError, match="damaged"):
        load_trained_study(tmp_path, "study")
    assert not (tmp_path / "ran").exists()


def test_a_stored_model_cannot_name_a_file_elsewhere(stored, tmp_path):
    contents = json.loads((stored / "training.json").read_text())
    (stored / "training.json").write_text(json.dumps(contents | {"best": "/../../other"}))
    with pytest.raises(GlassnetError, match="damaged"):
        load_trained_study(tmp_path, "study")


def test_a_model_whose_stage_was_cut_off_is_no_result(stored, tmp_path):
    stored.rename(stored.with_name(".networks.partial"))
    with pytest.raises(GlassnetError, match="glassnet run"):
        load_trained_study(tmp_path, "study")
