"""Shapley values against brute force and closed forms."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression

from glassnet import Network, NetworkRegressor, shapley
from glassnet.explain.frame_inputs import build_model_input
from glassnet.explain.inputs import build_explainer_input
from glassnet.explain.shapley.engine import estimate_shapley
from glassnet.explain.shapley.imputers.base import ImputerOptions
from glassnet.explain.shapley.imputers.registry import create_imputer
from glassnet.explain.shapley.msev import compute_msev
from glassnet.explain.shapley.values import ShapleyValues

TIGHT = {"rtol": 1e-9, "atol": 1e-10}


def test_a_three_way_interaction_equals_brute_force(brute_force, correlated):
    def predict(x):
        return x[:, 0] * x[:, 1] * x[:, 2] + np.sin(x[:, 3]) * x[:, 0]

    background, rows = correlated(30, 5), correlated(4, 5, 1)
    result = shapley(predict, background, rows)
    assert_allclose(result.values, brute_force(predict, background, rows), **TIGHT)


@pytest.mark.usefixtures("either_processor")
@pytest.mark.parametrize("activation", ["tanh", "logistic", "relu"])
@pytest.mark.parametrize("sizes", [[4, 1], [4, 3, 1], [4, 3, 5, 2, 1], [4, 3, 3]])
@pytest.mark.parametrize("output", ["linear", "probability"])
def test_the_fast_path_equals_brute_force(
    brute_force, correlated, random_network, activation, sizes, output
):
    network = random_network(sizes, 0, activation, output)
    background, rows = correlated(37, 4), correlated(2, 4, 1)
    result = shapley(network, background, rows)
    assert_allclose(result.values, brute_force(network.predict, background, rows), **TIGHT)


@pytest.mark.usefixtures("either_processor")
@pytest.mark.parametrize("scale", [1, 8, 30, 1000])
def test_inputs_that_saturate_the_units_overflow_nothing(
    brute_force, correlated, random_network, scale
):
    network = random_network([4, 3, 5, 1])
    background, rows = scale * correlated(37, 4), scale * correlated(6, 4, 1)
    expected, std = brute_force(network.predict, background, rows), network.predict(rows).std()
    assert_allclose(shapley(network, background, rows).values, expected, **TIGHT)
    single = shapley(network, background, rows, precision="single").values
    assert_allclose(single, expected, rtol=0, atol=1e-5 * std)


@pytest.mark.parametrize("approach", ["marginal", "empirical"])
def test_values_do_not_depend_on_block_or_task_boundaries(correlated, random_network, approach):
    """The wide layer spreads the network's work over many blocks, tiles and tasks."""
    network = random_network([7, 400, 1])
    background, rows = correlated(131, 7), correlated(23, 7, 1)
    expected = shapley(network.predict, background, rows, approach, sigma=0.5)
    actual = shapley(network, background, rows, approach, sigma=0.5, precision="double")
    assert_allclose(actual.values, expected.values, **TIGHT)


def test_an_ensemble_under_a_log_target_equals_brute_force(brute_force, regressor, table):
    logged = replace(regressor.model_.target, log=True, offset=5.0, scale=0.5)
    model, background, rows = (
        replace(regressor.model_, target=logged),
        table[0][:20],
        table[0][34:36],
    )
    result = shapley(model, background, rows)
    assert not model.encoding.is_plain
    assert result.names == list(rows.columns)
    assert_allclose(result.values, brute_force(model.predict, background, rows), **TIGHT)
    assert result.baseline == pytest.approx(model.predict(background).mean())


def test_each_class_gets_values_in_probability(brute_force, classifier, table):
    background, rows = table[0][:15], table[0][40:42]
    result = shapley(classifier, background, rows)
    assert_allclose(result.values, brute_force(classifier.predict_proba, background, rows), **TIGHT)
    assert result.classes == list(classifier.classes_)


def test_a_members_values_are_those_of_that_member_alone(classifier, table):
    model, background, rows = classifier.model_, table[0][:15], table[0][40:43]
    explainer_input = build_model_input(
        model, background, rows, list(rows.columns), include_members=True
    )
    imputer = create_imputer(explainer_input, "marginal", None, ImputerOptions())
    result = ShapleyValues.from_estimate(imputer, estimate_shapley(imputer, 4096, 0, "double", 0))
    assert_allclose(result.values, shapley(model, background, rows).values, **TIGHT)
    for index, values in enumerate(result.members):
        assert_allclose(
            values, shapley(model.select_member(index), background, rows).values, **TIGHT
        )


def test_a_group_is_one_player(brute_force, regressor, table):
    background, rows = table[0][:15], table[0][40:42]
    result = shapley(regressor, background, rows, groups={"place": ["town", "garden"]})
    players = [["area"], ["town", "garden"], ["sold"], ["noise"]]
    assert result.names == ["area", "place", "sold", "noise"]
    assert_allclose(
        result.values, brute_force(regressor.predict, background, rows, players), **TIGHT
    )


@pytest.mark.parametrize("approach", ["marginal", "empirical"])
def test_a_function_of_a_mixed_table_gets_the_fast_paths_values(regressor, table, approach):
    arguments = (table[0][:60], table[0][68:70], approach)
    expected = shapley(regressor, *arguments).values
    assert_allclose(shapley(regressor.predict, *arguments).values, expected, **TIGHT)


@pytest.mark.parametrize("approach", ["gaussian", "copula"])
def test_drawn_numbers_are_encoded_as_the_model_encodes_them(table, approach):
    X = table[0][["area", "noise", "sold"]]
    fitted, complete = NetworkRegressor([3], members=2, max_steps=8).fit(X, table[1]), X.dropna()
    fast, slow = (shapley(m, complete, complete[:2], approach) for m in (fitted, fitted.predict))
    assert_allclose(fast.values, slow.values, atol=1e-4)


def test_other_libraries_estimators_are_explained(brute_force, table, correlated):
    X, y = table[0].drop(columns="sold"), table[1]
    trees = HistGradientBoostingRegressor(max_iter=5).fit(X, y)
    result = shapley(trees, X[:10], X[17:18])
    assert_allclose(result.values, brute_force(trees.predict, X[:10], X[17:18]), **TIGHT)
    numbers = correlated(40, 3)
    linear = LogisticRegression().fit(numbers, numbers[:, 0] > 0)
    expected = brute_force(linear.predict_proba, numbers, numbers[:2])
    assert_allclose(shapley(linear, numbers, numbers[:2]).values, expected, **TIGHT)


def build_linear_gaussian_game(coefficients, background, row):
    mean, cov = background.mean(axis=0), np.cov(background.T)

    def compute_value(subset):
        known = list(subset)
        shift = np.linalg.solve(cov[np.ix_(known, known)], (row - mean)[known])
        return coefficients @ (mean + cov[:, known] @ shift)

    return compute_value


@pytest.mark.parametrize(("approach", "atol"), [("gaussian", 1e-9), ("copula", 0.06)])
def test_a_linear_model_on_correlated_gaussians_has_its_closed_form(
    shapley_formula, correlated, approach, atol
):
    coefficients, background = np.array([2.0, -1.0, 0.0, 0.5]), correlated(20_000, 4)
    rows = correlated(3, 4, 1) / 2
    result = shapley(Network([(coefficients[:, None], [3.0])]), background, rows, approach)
    expected = [
        shapley_formula(build_linear_gaussian_game(coefficients, background, row), 4)
        for row in rows
    ]
    assert_allclose(result.values, expected, atol=atol)


def test_marginal_values_of_a_linear_model_are_its_terms_even_when_sampled(correlated):
    coefficients, background, rows = np.arange(40.0) - 9, correlated(20, 40), correlated(3, 40, 1)
    result = shapley(lambda x: x @ coefficients, background, rows)
    assert not result.is_exact
    assert_allclose(result.values, (rows - background.mean(axis=0)) * coefficients, atol=1e-9)


def test_empirical_weights_a_category_by_its_documented_distance(shapley_formula):
    background = pd.DataFrame({"kind": list("aaabbc"), "size": [1.0, 2, 4, 3, 7, 5]})
    row, sigma = pd.DataFrame({"kind": ["b"], "size": [2.5]}), 0.8

    def predict(frame):
        return frame["size"] * frame["kind"].map({"a": 1.0, "b": 2.0, "c": -1.0}).astype(float)

    unequal_pairs = 1 - (3 * 2 + 2 * 1) / (6 * 5)
    distances = [
        (background["kind"] != "b") * 2 / unequal_pairs,
        (background["size"] - 2.5) ** 2 / background["size"].var(),
    ]

    def compute_value(subset):
        mixed = background.assign(**{row.columns[index]: row.iloc[0, index] for index in subset})
        weights = np.exp(-distances[subset[0]] / 2 / sigma**2) if len(subset) == 1 else None
        return np.average(predict(mixed), weights=weights)

    result = shapley(predict, background, row, "empirical", sigma=sigma, eta=1)
    assert_allclose(result.values[0], shapley_formula(compute_value, 2), **TIGHT)
    sizes = [(w := np.exp(-d / 2 / sigma**2)).sum() ** 2 / (w**2).sum() for d in distances]
    assert result.neighbours[0] == pytest.approx(np.sqrt(np.prod(sizes)))


def test_msev_has_its_closed_form_and_favours_the_true_distribution(correlated):
    coefficients, background, rows = (
        np.array([2.0, 1.0, 1.5]),
        correlated(500, 3),
        correlated(60, 3, 1),
    )
    explainer_input = build_explainer_input(
        Network([(coefficients[:, None], [0.0])]), background, rows
    )
    result = {
        name: compute_msev(create_imputer(explainer_input, name, None, ImputerOptions()), 0)
        for name in ("marginal", "gaussian")
    }
    compute_value = build_linear_gaussian_game(coefficients, background, rows[0])
    subsets = [(0,), (1,), (2,), (0, 1), (0, 2), (1, 2)]
    expected = np.mean(
        [(rows[0] @ coefficients - compute_value(subset)) ** 2 for subset in subsets]
    )
    assert result["gaussian"][0] == pytest.approx(expected)
    assert result["gaussian"].mean() < result["marginal"].mean()
