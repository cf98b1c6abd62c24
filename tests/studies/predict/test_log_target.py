"""Under a log target a prediction is a median, bounded wherever it is computed."""

import json

import numpy as np
import pandas as pd
import pytest

from glassnet import input_gradients
from glassnet.models.storage import load_model, save_model
from glassnet.utils.keras_backend import import_keras

NEW_ROWS = pd.DataFrame({"x": [-40.0, 0.5, 40.0]})


@pytest.fixture(scope="module")
def costs(project):
    """log(cost) is x, which spans 0 to 1 in the training rows and reaches 3 in a test row."""
    x = np.append(np.linspace(0, 1, 40), [0.5, 3])
    table = pd.DataFrame({"x": x, "side": ["train"] * 40 + ["test"] * 2, "cost": np.exp(x)})
    return project(table, "cost", "{log_target: true, split: {column: side}}", "{hidden: []}")


EXPECTED = pytest.approx([1 / 1.5, np.exp(0.5), 1.5 * np.e], rel=1e-3)


def load_network(costs):
    return load_model(costs.root / "models/study/networks", "network-net")[0]


def test_predict_is_bounded_by_the_training_rows_and_says_median(costs):
    output = costs.predict(NEW_ROWS)
    assert output["predicted"].tolist() == EXPECTED
    assert "median" in output.attrs["stdout"]


def test_gradients_vanish_beyond_the_bounds(costs):
    gradients = input_gradients(load_network(costs), NEW_ROWS)["x"]
    assert gradients.tolist() == pytest.approx([0, np.exp(0.5), 0], rel=1e-3)


def test_the_export_is_bounded_and_says_median(costs):
    costs.run_command("export", "study", "-o", "model.keras")
    exported = import_keras().saving.load_model(costs.root / "model.keras")
    assert exported.predict(NEW_ROWS.to_numpy("float32"), verbose=0)[:, 0].tolist() == EXPECTED
    description = json.loads((costs.root / "model.inputs.json").read_text("utf-8"))
    assert "median" in description["output"]["value"]


def test_a_model_stored_without_bounds_extrapolates(costs, tmp_path):
    save_model(load_network(costs), tmp_path, "model", {})
    record = json.loads((tmp_path / "model.json").read_text("utf-8"))
    del record["target"]["log_bounds"]
    (tmp_path / "model.json").write_text(json.dumps(record), "utf-8")
    predicted = load_model(tmp_path, "model")[0].predict(NEW_ROWS)
    assert np.log(predicted) == pytest.approx(NEW_ROWS["x"].to_numpy(), rel=1e-2)
