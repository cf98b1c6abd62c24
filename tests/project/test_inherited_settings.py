"""The user's matplotlib and Keras configuration changes no result."""

from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pytest

from glassnet import Network, NetworkRegressor, load_study
from glassnet.figures import draw_network, save_figure
from glassnet.utils.keras_backend import import_keras


def test_rcparams_change_no_figure_and_are_restored(tmp_path):
    network = Network([(np.ones((2, 1)), np.zeros(1))], "tanh", "linear")
    save_figure(draw_network(network), tmp_path / "default.png")
    with mpl.rc_context({"figure.facecolor": "black", "font.weight": "bold", "text.color": "r"}):
        save_figure(draw_network(network), tmp_path / "custom.png")
        assert mpl.rcParams["figure.facecolor"] == "black"
    assert (tmp_path / "custom.png").read_bytes() == (tmp_path / "default.png").read_bytes()


def test_training_restores_the_users_keras_precision():
    config, x = import_keras().config, np.random.default_rng(0).normal(size=(40, 7))
    config.set_floatx("float16")
    config.set_dtype_policy("mixed_float16")
    try:
        model = NetworkRegressor(hidden=[11], trainer="adam", members=1).fit(x, x[:, 0])
        assert (config.floatx(), config.dtype_policy().name) == ("float16", "mixed_float16")
    finally:
        config.set_floatx("float32")
        config.set_dtype_policy("float32")
    assert model.score(x, x[:, 0]) > 0.5


@pytest.mark.slow
def test_stages_and_export_ignore_inherited_settings(checkout, tmp_path):
    checkout.edit("params.yaml", "members: 1", "members: 1, trainer: adam")
    checkout.repro("evaluate@tiny")
    expected_lock = checkout.read("dvc.lock")

    (tmp_path / "keras.json").write_text('{"floatx": "float16", "backend": "tensorflow"}')
    (tmp_path / "matplotlibrc").write_text("axes.facecolor: black\nlines.linewidth: 9\n")
    inherited = {
        "KERAS_BACKEND": "torch",
        "KERAS_HOME": str(tmp_path),
        "JAX_ENABLE_X64": "true",
        "MATPLOTLIBRC": str(tmp_path),
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    }
    shell = replace(checkout, environment=checkout.environment | inherited)
    shell.repro("--force", "evaluate@tiny")
    assert shell.read("dvc.lock") == expected_lock  # it holds the hash of every output

    shell.glassnet("export", "tiny", "-o", "tiny.keras")
    with pytest.warns(UserWarning, match="report has not run"):
        study = load_study("tiny", shell.root)
    rows = study.test
    inputs = np.column_stack([rows["area"], rows["garden"] == "yes"]).astype("float32")
    exported = import_keras().saving.load_model(shell.root / "tiny.keras")
    predicted = exported.predict(inputs, verbose=0)[:, 0]
    np.testing.assert_allclose(predicted, study.predict(rows)["predicted"], rtol=1e-5)
