"""Every estimator, with every explainer, gives the same result for every frame library."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from sklearn.base import is_classifier

import glassnet
from glassnet import GlassnetError
from glassnet.studies.train.result import load_network

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "size": np.where(np.arange(40) == 7, np.nan, RANDOM.normal(size=40)),
        "age": RANDOM.integers(0, 30, 40),
        "town": RANDOM.choice(["Aby", "Bro", "Cap"], 40),
        "member": RANDOM.random(40) < 0.5,
        "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(RANDOM.integers(0, 999, 40), "D"),
    }
)
TARGET = (3 * FRAME["size"].fillna(0) + 0.1 * FRAME["age"] + FRAME["member"]).to_numpy()
LIBRARIES = {
    "pandas": lambda frame: frame,
    "pandas_arrow": lambda frame: pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.from_pandas,
    "pyarrow": pa.table,
    "numpy": lambda frame: frame.to_numpy(),
}
PREDICTORS = {
    "NetworkRegressor": {"hidden": [2], "members": 1, "max_steps": 5},
    "NetworkClassifier": {"hidden": [2], "members": 1, "max_steps": 5},
    "AdditiveRegressor": {"interactions": 1},
    "AdditiveClassifier": {"interactions": 1},
    "NaiveBayes": {},
}
REDUCERS = {
    "PCAReducer": {},
    "RBMReducer": {"passes": 2},
    "AutoencoderReducer": {"hidden": [], "max_passes": 1},
}
EXPLAINERS = {
    "shapley": lambda model, X, size: glassnet.shapley(model, X, X[:2], samples=8).values,
    "garson": lambda model, X, size: glassnet.garson(model, rows=X),
    "olden": lambda model, X, size: glassnet.olden(model, rows=X),
    "input_gradients": lambda model, X, size: glassnet.input_gradients(model, X),
    "lek_profile": lambda model, X, size: glassnet.lek_profile(model, X, size, steps=3),
    "partial_dependence": lambda model, X, size: glassnet.partial_dependence(model, X, size, 3),
}
NEED_NETWORK = ("garson", "olden", "input_gradients")


@cache
def fit_estimator(name, library):
    estimator = getattr(glassnet, name)(**(PREDICTORS | REDUCERS)[name])
    y = np.where(TARGET > 2, "high", "low") if is_classifier(estimator) else TARGET
    if library == "numpy":
        # Names decide the order of the inputs, so an array lists them as the names sort.
        return estimator.fit(FRAME.sort_index(axis=1).to_numpy(), y)
    target = LIBRARIES[library](pd.DataFrame({"y": y}))["y"]
    return estimator.fit(LIBRARIES[library](FRAME), target)


def convert_rows(library):
    """The rows in another column order than at `fit`, which only an array cannot have."""
    return LIBRARIES[library](FRAME.sort_index(axis=1))


def test_the_matrix_lists_every_public_estimator():
    public = {name for name in glassnet.__all__ if hasattr(getattr(glassnet, name), "get_params")}
    assert public == {*PREDICTORS, *REDUCERS}


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("name", PREDICTORS | REDUCERS)
def test_estimators_match_columns_by_name(name, library):
    actual, expected = fit_estimator(name, library), fit_estimator(name, "pandas")
    methods = ("predict_proba", "predict", "transform")
    method = next(method for method in methods if hasattr(actual, method))
    assert_allclose(
        getattr(actual, method)(convert_rows(library)), getattr(expected, method)(FRAME)
    )


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("explainer", EXPLAINERS)
@pytest.mark.parametrize("name", PREDICTORS)
def test_explainers_agree_across_libraries(name, explainer, library):
    explain, model = EXPLAINERS[explainer], fit_estimator(name, library)
    size = 2 if library == "numpy" else "size"
    if name == "NaiveBayes" and explainer in NEED_NETWORK:
        with pytest.raises(GlassnetError, match="NaiveBayes has no network weights"):
            explain(model, convert_rows(library), size)
        return
    actual = explain(model, convert_rows(library), size)
    expected = explain(fit_estimator(name, "pandas"), convert_rows("pandas"), "size")
    if isinstance(expected, pd.Series):
        actual, expected = actual.sort_index(), expected.sort_index()
    assert np.ptp(np.asarray(expected)) > 0
    assert_allclose(actual, expected, atol=1e-12)


@pytest.mark.parametrize("explainer", EXPLAINERS)
@pytest.mark.parametrize("name", REDUCERS)
def test_explainers_refuse_reducers(name, explainer):
    with pytest.raises(GlassnetError, match=r"Give a Network|Leave rows out"):
        EXPLAINERS[explainer](fit_estimator(name, "pandas"), FRAME, "size")


@pytest.mark.parametrize("library", ["pandas_arrow", "polars", "pyarrow"])
def test_a_stored_model_matches_columns_by_name(library):
    directory = Path(__file__).parents[2] / "stored" / "format_1"
    X = glassnet.read_table(directory / "rows.csv", types={"postcode": "category"})
    model = load_network(directory / "price")[1]
    assert_allclose(model.predict(LIBRARIES[library](X.iloc[:, ::-1])), model.predict(X))
    with pytest.raises(GlassnetError, match="matched by name"):
        model.predict(X.to_numpy())


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_a_function_receives_frames_of_the_callers_library(library):
    X = LIBRARIES[library](FRAME[["town", "age"]])

    def predict_double_age(frame):
        assert type(frame) is type(X)
        return 2.0 * frame["age"].to_numpy()

    values = glassnet.shapley(predict_double_age, X, X).to_frame()
    assert_allclose(values["age"], 2 * (FRAME["age"] - FRAME["age"].mean()), atol=1e-9)
    curves = glassnet.partial_dependence(predict_double_age, X, "age", 3)
    assert_allclose(curves.mean(axis=1), 2 * curves.index)


def test_a_lazy_frame_is_rejected():
    with pytest.raises(GlassnetError, match="Collect it first"):
        fit_estimator("NaiveBayes", "pandas").predict(pl.from_pandas(FRAME).lazy())
