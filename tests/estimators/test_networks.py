import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    parametrize_with_checks,
)

from glassnet import GlassnetError, NetworkClassifier, NetworkRegressor


def compute_rmse(model, x, y):
    return np.sqrt(np.mean((model.predict(x) - y) ** 2))


def get_expected_failures(estimator):
    reason = (
        'decay="auto" holds out random rows for validation. A weighted row is held out whole, but '
        "its copies fall on both sides of the split. Robust scaling also ignores weights."
    )
    is_validated = estimator.decay == "auto"
    return {"check_sample_weight_equivalence_on_dense_data": reason} if is_validated else {}


@parametrize_with_checks(
    [
        NetworkRegressor([4], members=2),
        NetworkClassifier([4], members=2),
        NetworkRegressor([], decay=0.1),
        NetworkClassifier([], decay=0.1),
    ],
    expected_failed_checks=get_expected_failures,
    xfail_strict=True,
)
def test_scikit_learn_accepts_the_estimators(estimator, check):
    check(estimator)


def test_a_grid_search_over_a_pipeline_finds_the_hidden_layer():
    x = np.random.default_rng(0).normal(size=(150, 2))
    pipeline = make_pipeline(StandardScaler(), NetworkClassifier(members=1))
    grid = {"networkclassifier__hidden": [(), (6,)], "networkclassifier__max_steps": np.array([30])}
    search = GridSearchCV(pipeline, grid, cv=2).fit(x, np.where(x.prod(axis=1) > 0, "on", "off"))
    assert search.best_params_["networkclassifier__hidden"] == (6,)
    assert search.best_score_ > 0.85


def test_a_raw_frame_with_missing_values_is_fitted_and_matched_by_name(sales):
    rows, new = sales(400), sales(200, seed=1)
    rows.loc[:20, "noise"], rows.loc[30:35, "garden"] = np.nan, np.nan
    price = rows.pop("price")
    model = NetworkRegressor(members=2).fit(rows.astype({"town": object}), price)
    assert compute_rmse(model, new.iloc[:, ::-1], new["price"]) < 7  # the noise alone is 5
    with pytest.raises(ValueError, match="area"):
        model.predict(new.drop(columns=["area", "price"]))


def test_durations_are_days_booleans_are_0_and_1_and_dates_stay_dates(sales):
    rows = sales(60)[["sold"]].assign(wait=pd.to_timedelta(range(60), "D"), on=[True, False] * 30)
    y = 2.0 * np.arange(60) + 5 * rows["on"]
    model = NetworkRegressor([], decay=0).fit(rows, y)
    np.testing.assert_allclose(model.predict(rows.astype({"on": int})), y, atol=1e-8)
    with pytest.raises(GlassnetError, match='"sold" held dates in training'):
        model.predict(rows.assign(sold=20240101))


def test_an_unseen_level_is_predicted_between_the_known_ones(sales):
    rows = sales(300)
    model = NetworkRegressor(members=2).fit(rows.drop(columns="price"), rows["price"])
    first = rows.iloc[[0, 0, 0]].assign(town=["Aby", "New", "Cap"])
    low, middle, high = model.predict(first)
    assert low < middle < high


def test_six_hundred_postcodes_become_a_few_inputs_and_are_learned():
    rng = np.random.default_rng(0)
    effects, codes = rng.normal(size=600), rng.integers(0, 600, 9000)
    rows = pd.DataFrame({"postcode": codes.astype(str), "x": rng.normal(size=9000)})
    y = effects[codes] + rows["x"] + rng.normal(0, 0.3, 9000)
    model = NetworkRegressor([4], members=1).fit(rows[:8000], y[:8000])
    assert model.networks_[0].sizes[0] < 15
    assert model.model_.histories[0].trainer == "lm"
    assert compute_rmse(model, rows[8000:], y[8000:]) < 0.35


def test_extra_segments_go_to_the_number_that_a_line_fits_worst():
    x = np.random.default_rng(0).uniform(-2, 2, (2000, 12))
    y = x[:, 0] + np.sin(4 * x[:, 7])
    transforms = (
        NetworkRegressor(members=1, max_steps=1).fit(x, y).model_.encoding.numeric_transforms
    )
    assert [transform.segment_count for transform in transforms] == [4] * 7 + [12] + [4] * 4


def test_an_extreme_input_gives_no_extreme_prediction():
    x = np.random.default_rng(0).lognormal(size=(300, 2))
    y = np.log(x[:, 0])
    x[0, 1] = 1e9
    assert compute_rmse(NetworkRegressor(members=2).fit(x[:200], y[:200]), x[200:], y[200:]) < 0.2


@pytest.mark.parametrize("rows", [2, 3, 8, 30, 100])
@pytest.mark.parametrize("seed", range(3))
def test_pure_noise_is_not_overfitted(rows, seed):
    rng = np.random.default_rng(seed)
    x, y, new = (
        rng.normal(size=(rows, 10)),
        rng.normal(size=rows),
        rng.normal(size=(99, 10)),
    )
    assert np.std(NetworkRegressor(members=4).fit(x, y).predict(new)) < 0.8
    # Labels carry no signal, so the expected log loss on new rows is ln 2 = 0.69 at best. The
    # unregularized fit shows that these rows can be overfitted.
    labels = np.arange(rows) % 2
    regularized, overfitted = (
        -np.log(model.fit(x, labels).predict_proba(new) + 1e-15).mean()
        for model in (NetworkClassifier(members=4), NetworkClassifier([6], members=1, decay=0))
    )
    assert regularized < (0.85 if rows > 3 else 1.5)
    assert regularized < overfitted


def test_more_columns_than_rows_do_about_as_well_as_ridge():
    x = np.random.default_rng(0).normal(size=(530, 60))
    y = x[:, :10].sum(axis=1)
    network, ridge = (m.fit(x[:30], y[:30]) for m in (NetworkRegressor(members=4), RidgeCV()))
    assert compute_rmse(network, x[30:], y[30:]) < 1.15 * compute_rmse(ridge, x[30:], y[30:])


def test_a_constant_target_and_a_constant_column_are_harmless():
    x = np.column_stack([np.arange(40.0), np.full(40, 0.1)])
    np.testing.assert_allclose(NetworkRegressor().fit(x, np.full(40, 7.0)).predict(x), 7, atol=1e-3)
    assert compute_rmse(NetworkRegressor(members=2).fit(x, x[:, 0]), x, x[:, 0]) < 0.5


@pytest.mark.parametrize("trainer", ["lm", "rprop", "adam"])
@pytest.mark.parametrize("labels", [[3, 1, 2], list("hgfedcba")])
def test_one_row_per_class_gives_back_the_same_labels(labels, trainer):
    x = np.eye(len(labels))
    assert list(NetworkClassifier(trainer=trainer, members=2).fit(x, labels).predict(x)) == labels


def test_a_wrong_argument_is_named_with_the_allowed_values():
    with pytest.raises(GlassnetError, match=r"trainer is 'sgd'.*'lm', 'rprop' or 'adam'"):
        NetworkRegressor(trainer="sgd").fit([[0], [1]], [0, 1])
