"""shapr's and kernelshap's values for a network fitted by neuralnet."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from glassnet import shapley


@pytest.fixture(scope="module")
def boston(reference):
    return reference("shapley_boston")


@pytest.fixture(params=["network", "function"])
def explain(request, boston, r_network, either_processor):
    network = r_network(boston["network"])
    model = network if request.param == "network" else network.predict
    return lambda rows=boston["x_explain"], **options: shapley(
        model, boston["x_train"], rows, **options
    )


def test_marginal_values_equal_permshap(boston, explain):
    result, expected = explain(), boston["results"]["marginal_exact"]
    assert_allclose(result.values, expected["values"], rtol=0, atol=1e-12)
    assert result.baseline == pytest.approx(expected["phi0"], abs=1e-12)
    assert result.is_exact
    assert not result.errors.any()


def test_marginal_values_in_single_precision_equal_permshap(boston, r_network, either_processor):
    network, background = r_network(boston["network"]), boston["x_train"]
    result = shapley(network, background, boston["x_explain"], precision="single")
    expected, spread = boston["results"]["marginal_exact"], network.predict(background).std()
    assert_allclose(result.values, expected["values"], rtol=0, atol=1e-5 * spread)


def test_marginal_values_from_the_mean_target_equal_independence(boston, explain):
    expected = boston["results"]["independence"]
    result = explain(baseline=expected["phi0"])
    assert_allclose(result.values, expected["values"], rtol=0, atol=1e-7)


@pytest.mark.parametrize(
    ("name", "tolerance"),
    [("empirical_no_cut", 1e-7), ("empirical", 2e-3), ("empirical_capped", 1e-2)],
)
def test_empirical_values_equal_shapr(boston, explain, name, tolerance):
    expected = boston["results"][name]
    options = {
        "samples": expected["n_samples"],
        "sigma": expected["sigma"],
        "eta": expected["eta"],
        "baseline": expected["phi0"],
    }
    result = explain(approach="empirical", **options)
    assert_allclose(result.values, expected["values"], rtol=0, atol=tolerance)


def test_a_row_far_from_the_data_gets_values_and_a_warning(boston, explain):
    far = boston["far_row_case"]
    result = explain([far["x"]], approach="empirical", baseline=far["phi0"])
    assert_allclose(result.values, far["values"], rtol=0, atol=2e-3)
    assert "effective neighbours" in result.warning


@pytest.mark.parametrize(("name", "tolerance"), [("gaussian", 3e-3), ("copula", 5e-4)])
@pytest.mark.parametrize("samples", [None, 16_384])
def test_drawn_values_equal_shapr(boston, explain, name, tolerance, samples):
    expected = boston["results"][name]
    result = explain(approach=name, baseline=expected["phi0"], samples=samples)
    assert (np.abs(result.values - expected["values"]) <= tolerance + 4 * result.errors).all()
    assert result.errors.max() < (2e-3 if samples else 2e-2)
