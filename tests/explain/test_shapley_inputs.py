"""What `shapley` takes, and how it refuses the rest."""

import subprocess
import sys
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from glassnet import GlassnetError, NetworkRegressor, garson, olden, shapley
from glassnet.config.explain import ApproachName
from glassnet.explain.shapley.imputers.registry import APPROACHES

ONES = np.arange(12.0).reshape(4, 3)


def sum_columns(x):
    return np.asarray(x).sum(axis=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"approach": "ctree"}, 'one of "marginal"'),
        ({"samples": 0}, "samples is 0"),
        ({"approach": "gaussian", "samples": 2}, "at least 8"),
        ({"sigma": 0}, "sigma is 0"),
        ({"eta": 1.5}, "eta is 1.5"),
        ({"baseline": [1, 2]}, "should be a number"),
        ({"coalitions": 10**9}, "coalitions is"),
        ({"groups": {"a": [0], "b": [0, 1]}}, "in both"),
        ({"groups": {"a": ["x9"]}}, 'no column "x9"'),
        ({"rows": ONES[:, :2]}, "rows has 2 columns"),
        ({"rows": ONES[:0]}, "at least one row"),
        ({"model": 3}, "Give a Network"),
        ({"model": NetworkRegressor()}, "not fitted"),
        ({"model": lambda x: np.full(len(x), np.nan)}, "NaN or infinity"),
        ({"model": lambda x: 1.0}, "one number per row"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(GlassnetError, match=message):
        shapley(**{"model": sum_columns, "background": ONES, "rows": ONES} | options)


@pytest.mark.parametrize("approach", ["gaussian", "copula"])
def test_approaches_that_draw_numbers_refuse_categories_and_missing_values(
    regressor, table, approach
):
    with pytest.raises(GlassnetError, match=r'categories in .*"town".*marginal or empirical'):
        shapley(regressor, table[0], table[0][:1], approach)
    with pytest.raises(GlassnetError, match='missing values in "x1"'):
        shapley(lambda x: x[:, 0], ONES, [1, np.nan, 2], approach)


def test_a_network_refuses_missing_values(random_network):
    with pytest.raises(GlassnetError, match="x2"):
        shapley(random_network([3, 1]), ONES, [[1, 2, np.nan]])


@pytest.mark.parametrize("approach", ["marginal", "empirical", "gaussian", "copula"])
def test_the_smallest_games_work(approach):
    assert_allclose(shapley(sum_columns, ONES[:, :1], [[1.0]], approach).values, [[-3.5]])
    assert_allclose(
        shapley(sum_columns, ONES[:1], ONES[1], approach).values, [[3, 3, 3]], atol=1e-9
    )
    assert not shapley(sum_columns, ONES[:1], ONES[:1], approach).values.any()


def test_lists_integers_and_one_row_of_a_frame_are_taken():
    expected = shapley(sum_columns, ONES, ONES[:1]).values
    frame = pd.DataFrame(ONES, columns=list("abc"))
    assert_allclose(shapley(sum_columns, ONES.astype(int).tolist(), [0, 1, 2]).values, expected)
    assert_allclose(
        shapley(sum_columns, frame, frame.iloc[0]).to_frame()[["a", "b", "c"]], expected
    )


def test_a_function_that_writes_to_its_input_harms_nothing():
    def multiply_inplace(x):
        x *= 2
        return x.sum(axis=1)

    background = ONES.copy()
    assert_allclose(shapley(multiply_inplace, background, ONES[:1]).values, [[-9, -9, -9]])
    assert (background == ONES).all()


@pytest.mark.parametrize("approach", ["marginal", "empirical"])
def test_an_unseen_category_is_explained_and_an_unread_column_gets_nothing(
    regressor, table, approach
):
    background = table[0][:50].assign(price=table[1])
    rows = background[:2].assign(town=["Dal", None])
    result = shapley(regressor.model_, background, rows, approach)
    assert_allclose(result.baseline + result.values.sum(axis=1), regressor.predict(rows))
    assert not result.to_frame()["price"].any()


def test_columns_are_matched_by_name(regressor, table):
    background, rows = table[0][:20], table[0][20:22]
    reordered = shapley(regressor, background, rows[rows.columns[::-1]]).to_frame()
    assert_allclose(reordered[rows.columns], shapley(regressor, background, rows).values, atol=1e-9)


@pytest.mark.slow
def test_a_keras_model_is_explained_through_its_weights_or_else_its_predictions(brute_force):
    from glassnet.utils.keras_backend import import_keras

    keras, x = import_keras(), ONES / 10
    for activation in ("tanh", "elu"):
        layers = [keras.Input((3,)), keras.layers.Dense(4, activation), keras.layers.Dense(1)]
        model = keras.Sequential(layers)
        expected = brute_force(lambda x, model=model: np.asarray(model(x))[:, 0], x, x[:1])
        assert_allclose(shapley(model, x, x[:1]).values, expected, atol=1e-5)
        if activation == "tanh":
            first, _, second, _ = model.get_weights()
            assert_allclose(olden(model), (first @ second)[:, 0], atol=1e-6)
    with pytest.raises(GlassnetError, match="elu"):
        garson(model)


def test_params_accept_exactly_the_registered_approaches():
    assert get_args(ApproachName) == tuple(APPROACHES)


def test_plain_arrays_do_not_import_pandas():
    code = (
        "import sys, glassnet as g; network = g.Network([([[1.0], [2.0]], [0.0])]);"
        "g.garson(network); g.olden(network); g.shapley(network, [[0.0, 1.0]], [[1.0, 0.0]]);"
        "g.shapley(network.predict, [[0.0, 1.0]], [[1.0, 0.0]]); print('pandas' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
