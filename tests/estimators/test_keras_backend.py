"""Estimators in a process whose Keras is set to another backend."""

import os
import subprocess
import sys

import pytest

SCRIPT = """
import sys
import numpy as np
import glassnet as g

X = np.random.default_rng(0).normal(size=(40, 3))
y = X[:, 0] > 0
for estimator in (
    g.NetworkRegressor([2], members=1), g.NetworkClassifier([2], members=1, trainer="rprop"),
    g.AdditiveRegressor(), g.NaiveBayes(), g.PCAReducer(), g.RBMReducer(passes=1),
):
    g.save_model(estimator.fit(X, y), "model.glassnet")
    loaded = g.load_model("model.glassnet")
    assert len(loaded.predict(X) if hasattr(loaded, "predict") else loaded.transform(X)) == 40
assert "keras" not in sys.modules
"""


@pytest.mark.slow
def test_estimators_that_need_no_keras_work_under_the_torch_backend(tmp_path):
    environment = os.environ | {"KERAS_BACKEND": "torch"}
    subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, env=environment, check=True)
