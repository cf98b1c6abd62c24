import math

import numpy as np
import pytest

from glassnet.kernels import activations

EXPECTED = {"tanh": math.tanh, "logistic": lambda z: (1 + math.tanh(z / 2)) / 2}


@pytest.mark.usefixtures("either_processor")
@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_curves_are_right_to_rounding_and_never_overflow(name, dtype):
    rng, largest = np.random.default_rng(0), np.finfo(dtype).max
    usual = rng.normal(size=3000) * 10 ** rng.uniform(-9, 3, 3000)
    sums = np.array([*usual, 0, largest, -largest, np.inf, -np.inf, np.nan], dtype)
    expected = [EXPECTED[name](z) for z in sums.tolist()]
    actual = activations.ACTIVATIONS[name].apply(sums)
    assert actual is sums
    np.testing.assert_allclose(actual, expected, rtol=0, atol=2 * np.finfo(dtype).eps)
