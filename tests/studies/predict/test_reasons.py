"""`predict --reasons`, `--scale link`, and exposure."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from glassnet import GlassnetError
from glassnet.studies.predict.files import predict_file
from glassnet.studies.predict.study import load_trained_study


def test_reasons_are_the_largest_shapley_values_with_their_cells(prices, sales):
    rows = sales(8, seed=3).round({"area": 1, "noise": 2})
    output = prices.predict(rows, "--reasons", "9", "--explain")
    assert "reason_6" not in output
    for row in output.iloc:
        values = row.filter(like="shapley_").sort_values(key=abs, ascending=False)
        for rank, (name, value) in enumerate(values.items(), 1):
            column, cell = name.removeprefix("shapley_"), row[f"reason_{rank}_value"]
            assert (row[f"reason_{rank}"], row[f"reason_{rank}_contribution"]) == (column, value)
            assert type(row[column])(cell) == row[column]


def test_two_classes_are_explained_towards_the_positive_one(project, sales):
    table = sales(150)
    table["price"] = np.where(table["area"] + 20 * table["noise"] < 80, "cheap", "dear")
    trained, rows = project(table, "price", network="{additive: true}"), table[:3].assign(area=41)
    output = trained.predict(rows, "--reasons", "1", "--explain", "--scale", "link")
    assert set(output["explained_class"]) == {"cheap"}
    assert 'raises the log-odds of "cheap"' in output.attrs["stdout"]
    assert set(output["reason_1"]) == {"area"}
    assert (output["reason_1_contribution"] > 0).all()
    log_odds = output["baseline"] + output.filter(like="shapley_").sum(axis=1)
    assert_allclose(1 / (1 + np.exp(-log_odds)), output["probability_cheap"])


@pytest.fixture
def predict_with_exposure(run_study, sales, tmp_path):
    table = sales(120).assign(years=np.tile([0.5, 2], 60))
    train = {"loss": "poisson", "networks": {"line": {"hidden": [], "members": 1}}}
    options = {"data": {"exposure": "years"}, "stages": ("prepare", "train"), "train": train}
    root = run_study(
        table.assign(price=table["price"] * table["years"]), "price", **options
    ).paths.root
    study = load_trained_study(root, "study")

    def predict(rows, **options):
        rows.to_csv(tmp_path / "new.csv", index=False)
        predict_file(study, tmp_path / "new.csv", tmp_path / "out.csv", force=True, **options)
        return pd.read_csv(tmp_path / "out.csv")

    return predict


def test_exposure_multiplies_every_output(predict_with_exposure, sales):
    rows = sales(1).iloc[[0, 0]].assign(years=[1, 2.5])
    output = predict_with_exposure(rows, explain=True)
    assert (output["lower"] < output["upper"]).all()
    assert output["lower"][1] > output["upper"][0]
    output = output.filter(regex="predicted|baseline|shapley_")
    assert_allclose(output.iloc[1], 2.5 * output.iloc[0], atol=1e-6)
    output = predict_with_exposure(rows, explain=True, scale="link")
    assert_allclose(
        np.exp(output.filter(regex="baseline|shapley_").sum(axis=1)), output["predicted"]
    )
    with pytest.raises(GlassnetError, match='needs "years"'):
        predict_with_exposure(rows.drop(columns="years"))
    with pytest.raises(GlassnetError, match='is "-1" on line 3'):
        predict_with_exposure(rows.assign(years=[1, -1]))
