"""`save_model` and `load_model`."""

import json
import pickle
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.pipeline import make_pipeline

from glassnet import (
    AdditiveClassifier,
    AdditiveRegressor,
    AutoencoderReducer,
    GlassnetError,
    NaiveBayes,
    NetworkClassifier,
    NetworkRegressor,
    PCAReducer,
    RBMReducer,
    load_model,
    save_model,
)

METHODS = ("predict", "predict_proba", "predict_interval", "predict_terms", "transform")
X_SMALL, Y_SMALL = np.arange(12.0).reshape(6, 2), np.array([0, 0, 1, 0, 1, 1])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.glassnet"


@pytest.mark.parametrize(
    "estimator",
    [
        NetworkRegressor((2,), members=2, max_steps=5, loss="gamma"),
        NetworkClassifier([2], members=1, max_steps=5),
        AdditiveRegressor([("area", "town")], {0: 1}),
        AdditiveClassifier(0),
        NaiveBayes(1, priors={True: 1, False: 2}),
        PCAReducer(2),
        RBMReducer(2, passes=1),
        pytest.param(AutoencoderReducer(2, hidden=[], max_passes=1), marks=pytest.mark.slow),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_loaded_estimator_equals_the_saved_one(estimator, sales, path):
    X = sales(80)
    y = X.pop("price")
    X["noise"] = [f"{1000 + 50 * value:.1f} kg".replace(".", ",") for value in X["noise"]]
    estimator.fit(X, y if hasattr(estimator, "predict_interval") else y > 200)
    save_model(estimator, path)
    loaded = load_model(path)
    assert type(loaded) is type(estimator)
    assert loaded.get_params() == estimator.get_params()
    assert vars(loaded).keys() == vars(estimator).keys()
    assert_array_equal(loaded.feature_names_in_, estimator.feature_names_in_, strict=True)
    rows = X.iloc[:, ::-1].assign(noise="1,050 kg")  # ambiguous without the training format
    for method in METHODS:
        if hasattr(estimator, method):
            expected = getattr(estimator, method)(rows)
            assert_array_equal(getattr(loaded, method)(rows), expected, strict=True)


@pytest.mark.parametrize("dtype", [bool, np.int8, float, "U3", object])
def test_classes_keep_their_dtype(dtype, path):
    y = Y_SMALL.astype(str).astype(object) if dtype is object else Y_SMALL.astype(dtype)
    estimator = NaiveBayes().fit(X_SMALL, y)
    save_model(estimator, path)
    assert_array_equal(load_model(path).classes_, estimator.classes_, strict=True)


def test_integer_column_labels_and_a_generator_are_restored(path):
    X = pd.DataFrame(X_SMALL**2, columns=[7, 3])
    estimator = NetworkRegressor([], random_state=np.random.RandomState(3)).fit(X, Y_SMALL)
    save_model(estimator, path)
    loaded = load_model(path)
    assert_array_equal(loaded.predict(X[[3, 7]]), estimator.predict(X))
    assert loaded.random_state.rand() == estimator.random_state.rand()


def test_a_regressor_without_enough_groups_is_saved_without_intervals(path):
    estimator = NetworkRegressor([], decay=0).fit(X_SMALL, Y_SMALL, groups=np.zeros(6))
    with pytest.raises(GlassnetError, match="too few rows or groups"):
        estimator.predict_interval(X_SMALL)
    save_model(estimator, path)
    assert_array_equal(load_model(path).predict(X_SMALL), estimator.predict(X_SMALL))
    with pytest.raises(GlassnetError, match="without prediction intervals"):
        load_model(path).predict_interval(X_SMALL)


def test_a_failed_save_leaves_the_existing_file(path):
    path.write_text("previous")
    fitted = NaiveBayes().fit(X_SMALL, Y_SMALL)
    for estimator, message in [
        (NaiveBayes(), "not fitted"),
        (make_pipeline(fitted), "type Pipeline"),
        (fitted.set_params(priors=object()), "priors holds"),
    ]:
        with pytest.raises(GlassnetError, match=message):
            save_model(estimator, path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["previous"]


def test_damaged_and_foreign_files_are_rejected(path):
    with pytest.raises(GlassnetError, match="Could not read"):
        load_model(path)
    estimator = NaiveBayes().fit(X_SMALL, Y_SMALL)
    save_model(estimator, path)
    content = path.read_bytes()
    corrupted = content[:60] + bytes([content[60] ^ 255]) + content[61:]
    ZipFile(path, "w").close()
    for invalid in (b"", content[:-30], corrupted, pickle.dumps(estimator), path.read_bytes()):
        path.write_bytes(invalid)
        with pytest.raises(GlassnetError, match="damaged, or was not written by save_model"):
            load_model(path)


@pytest.mark.parametrize("member", ["estimator.json", "model.json"])
def test_a_newer_format_is_rejected(member, path):
    save_model(NaiveBayes().fit(X_SMALL, Y_SMALL), path)
    with ZipFile(path) as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    contents[member] = json.dumps({"format": 99})
    with ZipFile(path, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    with pytest.raises(GlassnetError, match="Install a newer glassnet"):
        load_model(path)
