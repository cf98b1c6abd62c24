"""A project made and run with glassnet 0.1.0 gives the same values through the public interface."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from glassnet import figures, load_reducer, load_study, read_table

EXPECTED = Path(__file__).parent / "format_1" / "expected"
NEW_ROWS = EXPECTED / "new_rows.csv"  # with an unseen level, an outlier and missing values
STUDIES = ["price", "garden"]
REDUCERS = ["pca_2", "autoencoder_2", "rbm_2"]


def read_expected(name):
    return json.loads((EXPECTED / f"{name}.json").read_bytes())


def assert_columns_equal(actual, expected):
    """Later versions may add columns, but may not drop or change one."""
    pd.testing.assert_frame_equal(actual[expected.columns], expected, check_dtype=False, rtol=1e-9)


def assert_same_prepared_rows(study):
    expected = read_expected(f"study_{study.name}")
    expected_rows = (EXPECTED / f"rows_{study.name}.csv").read_text(encoding="utf-8")
    assert study.data.to_csv(lineterminator="\n") == expected_rows
    assert study.data.dtypes.astype(str).to_dict() == expected["dtypes"]
    assert study.train.index.tolist() == expected["train_lines"]
    assert study.test.index.tolist() == expected["test_lines"]


@pytest.fixture(scope="module")
def new_rows():
    return read_table(NEW_ROWS, types={"district": "category"})


@pytest.mark.parametrize("name", STUDIES)
def test_prepared_rows_and_split_are_unchanged(project, name):
    assert_same_prepared_rows(load_study(name, project))


@pytest.mark.parametrize("name", STUDIES)
def test_training_results_are_unchanged(project, name):
    study, expected = load_study(name, project), read_expected(f"study_{name}")
    for attribute in ("target", "inputs", "labels", "best", "results", "findings", "warnings"):
        assert getattr(study, attribute) == expected[attribute]


@pytest.mark.parametrize("name", STUDIES)
def test_every_model_encodes_and_predicts_the_same(project, new_rows, name):
    study, expected = load_study(name, project), read_expected(f"study_{name}")
    assert list(study.models) == list(expected["predictions"])
    for network, predictions in expected["predictions"].items():
        actual = study.predict(new_rows, network, coverage=0.8).to_dict("list")
        assert_columns_equal(pd.DataFrame(actual), pd.DataFrame(predictions))
        encoded = study.encode(new_rows[:4], network)
        np.testing.assert_allclose(encoded, expected["encoded"][network], rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("name", REDUCERS)
def test_every_reducer_gives_the_same_codes(project, new_rows, name):
    reducer = load_reducer(project / "models" / "price" / "reducers" / name)
    expected = read_expected("reducers")[name]
    tolerance = {"rtol": 1e-5, "atol": 1e-6}  # reducers may compute in float32
    np.testing.assert_allclose(reducer.transform(new_rows), expected["codes"], **tolerance)
    errors = reducer.reconstruction_error(new_rows)
    np.testing.assert_allclose(errors, expected["reconstruction_error"], **tolerance)


@pytest.mark.parametrize("name", STUDIES)
def test_every_table_loads(project, name):
    study, shapes = load_study(name, project), read_expected(f"study_{name}")["tables"]
    assert study.tables == list(shapes)
    for table_name, shape in shapes.items():
        table = study.table(table_name)
        assert list(table.shape) == shape, table_name
        stored = pd.read_csv(project / "reports" / name / f"{table_name}.csv")
        assert list(table.columns) == list(stored.columns)
        assert_columns_equal(stored, table.select_dtypes("float"))


@pytest.mark.parametrize("name", STUDIES)
def test_every_figure_draws(project, name, tmp_path):
    study = load_study(name, project)
    assert study.figures == read_expected(f"study_{name}")["figures"]
    for figure_name in study.figures:
        figure = study.figure(figure_name)
        assert any(axes.has_data() for axes in figure.axes), figure_name
        figures.save_figure(figure, tmp_path / "figure.png", dpi=50)


def test_predict_command_is_unchanged_after_upgrade_without_a_rerun(project, shell):
    shell.glassnet("upgrade")
    assert not list(project.rglob("*.yours*")), "upgrade took an unedited file for an edited one"
    for name in STUDIES:
        output = f"predict_{name}.csv"
        shell.glassnet("predict", name, NEW_ROWS, "--output", output)
        assert_columns_equal(pd.read_csv(project / output), pd.read_csv(EXPECTED / output))


@pytest.mark.slow
def test_params_run_unchanged_after_upgrade(project, shell):
    params = (project / "params.yaml").read_bytes()
    shell.glassnet("upgrade")
    # The sample lacks the PNG files, so these directories do not match dvc.lock.
    for directory in project.glob("reports/[!_]*/*/"):
        shutil.rmtree(directory)
    shell.glassnet("run", "--force")
    assert (project / "params.yaml").read_bytes() == params
    for name in STUDIES:
        study, expected = load_study(name, project), read_expected(f"study_{name}")
        assert (project / "reports" / name / "index.html").is_file()
        assert_same_prepared_rows(study)
        assert list(study.models) == list(expected["predictions"])
        for stage, metrics in expected["results"].items():
            assert metrics.keys() <= study.results[stage].keys()
    for name in REDUCERS:
        assert load_reducer(project / "models" / "price" / "reducers" / name).n_features_in_ == 5
