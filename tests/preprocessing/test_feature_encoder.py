"""Each feature step's transform, derivative and exported form agree."""

import numpy as np
import pandas as pd
import pytest

from glassnet import NetworkRegressor


@pytest.fixture(scope="module", params=range(2))
def fitted(request):
    rng = np.random.default_rng(request.param)
    frame = pd.DataFrame(
        {
            "skewed": rng.lognormal(size=900),
            "sparse": np.where(rng.random(900) < 0.2, np.nan, rng.normal(50, 9, 900)),
            "postcode": pd.Categorical(rng.integers(0, 60, 900).astype(str)),
            "kind": rng.choice(["a", "b", "c", None], 900),
        }
    )
    model = NetworkRegressor(trainer="lm", members=1, max_steps=1)
    encoder = model.fit(frame[:700], np.sin(3 * frame["skewed"][:700])).model_.encoding
    assert encoder.target_encoders
    assert encoder.is_piecewise_linear.any()
    return encoder, frame[700:]


def test_exported_forms_give_the_encoded_features(fitted):
    encoder, frame = fitted
    exported = np.full((len(frame), len(encoder.names)), np.nan)
    for index, feature in encoder.export_numeric_features({"sparse": 40}).items():
        origin = 40 if feature.column == "sparse" else 0
        exported[:, index] = feature.evaluate(np, frame[feature.column].to_numpy() - origin)
    for table in encoder.export_category_tables():
        # -1, for a missing value, selects the last row.
        codes = pd.Index(table.categories).get_indexer(frame[table.column].astype(object))
        exported[:, table.feature_indices] = table.values[codes]
    np.testing.assert_allclose(exported, encoder.encode(frame), atol=1e-12)


def test_derivatives_equal_finite_differences(fitted):
    encoder, frame = fitted
    above, below = (
        encoder.encode(frame.assign(skewed=frame["skewed"] + step, sparse=frame["sparse"] + step))
        for step in (1e-7, -1e-7)
    )
    expected = (above - below).T / 2e-7
    np.testing.assert_allclose(encoder.compute_derivatives(frame), expected, atol=1e-5)
