import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from glassnet import GlassnetError
from glassnet.studies.predict.study import load_trained_study
from glassnet.utils.keras_backend import import_keras


def to_keras_inputs(rows, description):
    """The model's input, built from its description alone."""
    columns = []
    for entry in description["inputs"]:
        cells = rows[entry["column"]]
        if entry["type"] == "category":
            cells = pd.Series(pd.Index(entry["levels"]).get_indexer(cells)).mask(cells.isna())
        elif entry["type"] != "number":
            hours = (cells - cells.dt.normalize()) / pd.Timedelta(hours=1)
            days = cells.dt.day_of_year - 1 + hours / 24
            years = cells.dt.year + days / (365 + cells.dt.is_leap_year)
            cells = hours if entry["type"] == "hour" else years
        columns.append(cells - entry.get("subtract", 0))
    return np.column_stack(columns).astype("float32")


def make_edge_case_table(sales, rows, seed):
    """With missing cells, a skewed and a narrow number, and a category of many levels."""
    table, rng = sales(rows, seed), np.random.default_rng(seed)
    street = rng.integers(0, 40, rows)
    table = table.assign(street=[f"s{n}" for n in street], plot=rng.lognormal(6, 1, rows))
    table["latitude"] = rng.normal(55.7, 0.01, rows)
    table["seen"] = table["sold"] + pd.to_timedelta(rng.integers(0, 86_400, rows), unit="s")
    table["price"] += street + 1000 * (table["latitude"] - 55.66)
    for name in ("area", "town", "sold"):
        table.loc[rng.random(rows) < 0.05, name] = None
    return table


@pytest.mark.parametrize(
    ("classes", "prepare", "network"),
    [
        (0, "{}", "{hidden: [3], members: 1}"),
        (0, "{}", "{additive: true, interactions: [[area, town]]}"),
        (0, "{log_target: true}", "{hidden: [4, 3], members: 3}"),
        (0, "{scaling: range}", "{hidden: [3], plain: true, activation: logistic}"),
        (2, "{}", "{hidden: [], inputs: [area, garden]}"),
        (3, "{}", "{hidden: [3], members: 2, activation: relu}"),
    ],
)
def test_keras_predicts_the_same(project, sales, classes, prepare, network):
    table = make_edge_case_table(sales, 400, 0)
    if classes:
        table["price"] = pd.qcut(table["price"], classes, labels=list("abc")[:classes])
    study = project(table, "price", prepare, network)
    study.run_command("export", "study", "-o", "model.keras")
    rows = make_edge_case_table(sales, 100, 1)
    rows.loc[0, ["street", "garden", "plot"]] = ["unseen", None, None]

    description = json.loads((study.root / "model.inputs.json").read_bytes())
    model = import_keras().saving.load_model(study.root / "model.keras", safe_mode=True)
    output = np.asarray(model(to_keras_inputs(rows, description)))
    expected = load_trained_study(study.root, "study").model.predict(rows)
    np.testing.assert_allclose(
        output.reshape(expected.shape), expected, rtol=1e-5, atol=1e-5 * bool(classes)
    )
    with zipfile.ZipFile(study.root / "model.keras") as archive:
        layers = json.loads(archive.read("config.json"))["config"]["layers"]
    assert all(layer["module"].startswith("keras.") for layer in layers)


def test_export_overwrites_nothing_unasked(prices, tmp_path):
    (tmp_path / "model.inputs.json").write_text("mine")
    with pytest.raises(GlassnetError, match="--force"):
        prices.run_command("export", "study", "-o", tmp_path / "model.keras")
    with pytest.raises(GlassnetError, match=r"model\.keras"):
        prices.run_command("export", "study", "-o", tmp_path / "model.h5")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
