"""Format 1 models with a multiclass target and a time split still predict the same."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

SAMPLES = Path(__file__).parent / "format_1"


@pytest.mark.parametrize(
    ("study", "expected_columns"),
    [("price", ["price", "lower", "upper"]), ("town", ["Aby", "Bro", "Cap"])],
)
def test_stored_params_and_models_give_the_stored_predictions(
    project, shell, study, expected_columns
):
    shutil.copy(SAMPLES / "params.yaml", project)
    (project / "dvc.lock").unlink()  # it describes other models
    shutil.rmtree(project / "models")
    shutil.copytree(SAMPLES / study, project / "models" / study / "networks")
    shell.glassnet("predict", study, SAMPLES / "rows.csv", "-o", "output.csv")
    actual = pd.read_csv(project / "output.csv").filter(regex=r"^(predicted|lower|upper|prob)")
    expected = pd.read_csv(SAMPLES / "predicted.csv")[expected_columns]
    np.testing.assert_allclose(actual.select_dtypes("number"), expected, rtol=1e-9)
