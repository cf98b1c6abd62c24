"""The three transformers: their mathematics, mixed tables, and scikit-learn's contract."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.neural_network import BernoulliRBM
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from glassnet import AutoencoderReducer, GlassnetError, NetworkClassifier, PCAReducer, RBMReducer
from glassnet.data.validation_split import ValidationSplitter
from glassnet.models.reducers.autoencoder import build_shift_indices
from glassnet.models.reducers.rbm import apply_centred_update

FAST_REDUCERS = [PCAReducer(), AutoencoderReducer(hidden=[], max_passes=2), RBMReducer(passes=2)]


@pytest.fixture(scope="module")
def digits():
    return load_digits(return_X_y=True)


def make_low_rank(row_count, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(row_count, 2)) @ rng.normal(size=(2, 6))
    return (x + 0.2 * rng.normal(size=x.shape)) * [1, 10, 100, 1, 1, 0.01] + 50


def standardize(x):
    return (x - x.mean(axis=0)) / x.std(axis=0)


@pytest.mark.parametrize("reducer", FAST_REDUCERS, ids=lambda reducer: type(reducer).__name__)
def test_scikit_learn_checks(reducer):
    check_estimator(reducer, on_skip=None)


@pytest.mark.parametrize("row_count", [5, 200])
def test_pca_equals_the_singular_value_decomposition(row_count):
    x = make_low_rank(row_count)
    left, values, right = np.linalg.svd(standardize(x), full_matrices=False)
    pca = PCAReducer(2).fit(x)
    np.testing.assert_allclose(abs(pca.transform(x)), abs(left * values)[:, :2], atol=1e-9)
    np.testing.assert_allclose(abs(pca.components_), abs(right[:2]), atol=1e-9)
    np.testing.assert_allclose(pca.explained_variance_ratio_, values[:2] ** 2 / x.size)
    assert pca.reconstruction_error(x).mean() == pytest.approx(np.sum(values[2:] ** 2) / x.size)


@pytest.mark.parametrize("fraction", [0.3, 0.9, 0.995])
def test_variance_fraction_selects_the_minimum_component_count(fraction):
    ratios = PCAReducer(fraction).fit(make_low_rank(200)).explained_variance_ratio_
    assert ratios[:-1].sum() < fraction <= ratios.sum()


def test_all_components_reconstruct_a_mixed_table(sales):
    table = sales(60).set_axis(range(100, 160))
    table["sold"] = table["sold"].astype("datetime64[s]")
    reconstructed = PCAReducer(8).fit(table).reconstruct(table)
    assert (reconstructed["sold"] - table["sold"]).abs().max() <= pd.Timedelta(seconds=1)
    pd.testing.assert_frame_equal(reconstructed.drop(columns="sold"), table.drop(columns="sold"))


def test_the_single_layer_autoencoder_finds_the_error_of_pca():
    x = make_low_rank(600)
    plain = AutoencoderReducer(2, hidden=[]).fit(x)
    assert plain.reducer_.sizes == [6, 2]
    best = PCAReducer(2).fit(x).reconstruction_error(x).mean()
    assert best <= plain.reconstruction_error(x).mean() < 1.05 * best


def test_one_dimension_fits_a_curve_that_pca_cannot():
    t = np.random.default_rng(0).uniform(-2, 2, 800)
    x = np.column_stack([t, t**2, np.sin(2 * t)])
    errors = AutoencoderReducer(1, activation="relu").fit(x[:500]).reconstruction_error(x[500:])
    assert errors.mean() < 0.1 * PCAReducer(1).fit(x[:500]).reconstruction_error(x[500:]).mean()


def test_shifted_images_equal_slices_whatever_the_order_of_the_pixels():
    pixel_indices = np.random.default_rng(0).permutation(20).reshape(4, 5)
    image, row = np.arange(20.0).reshape(4, 5), np.empty(20)
    row[pixel_indices] = image
    padded = np.pad(image, 1, mode="edge")
    expected = [padded[dy : dy + 4, dx : dx + 5] for dy in range(3) for dx in range(3)]
    np.testing.assert_array_equal(
        [row[indices][pixel_indices] for indices in build_shift_indices(pixel_indices, 1)], expected
    )


def test_on_images_the_autoencoder_beats_pca_and_stays_in_range(digits):
    x, _ = digits
    reducer = AutoencoderReducer(4, hidden=64, image_shape=(8, 8), max_passes=150).fit(x[:1400])
    reconstructed, pca = reducer.reconstruct(x[1400:]), PCAReducer(4).fit(x[:1400])
    assert 0 <= reconstructed.min() <= reconstructed.max() <= 16
    error = reducer.reconstruction_error(x[1400:]).mean()
    assert error == pytest.approx(np.mean((reconstructed - x[1400:]) ** 2) / 16**2)
    assert error < 0.9 * pca.reconstruction_error(x[1400:]).mean()


def test_a_cascade_equals_its_rbms_applied_in_turn(digits):
    x, _ = digits
    reducer = RBMReducer(20, hidden=[48]).fit(x)
    values = x / 16
    for kernel, bias in reducer.reducer_.layers[:2]:
        rbm = BernoulliRBM()
        rbm.components_, rbm.intercept_hidden_ = kernel.T, bias
        values = rbm.transform(values)
    np.testing.assert_allclose(reducer.transform(x), values, atol=1e-9)
    assert reducer.reconstruction_error(x).mean() < 0.75 * (x / 16).var(axis=0).mean()


def test_an_update_follows_the_centred_gradient():
    rng = np.random.default_rng(0)
    weights, batch = rng.normal(size=(3, 5)), rng.random((4, 5))
    visible_mean, hidden_mean, chains = rng.random(5), rng.random(3), rng.random((4, 3)).round()
    rbm = BernoulliRBM(3, learning_rate=0.1)
    rbm.components_, rbm.h_samples_ = weights.copy(), chains
    rbm.intercept_visible_, rbm.intercept_hidden_ = np.zeros(5), np.zeros(3)
    apply_centred_update(rbm, batch, (visible_mean, hidden_mean.copy()), np.random.default_rng(1))

    negative_visible = np.random.default_rng(1).uniform(size=(4, 5)) < expit(chains @ weights)
    positive_hidden, negative_hidden = expit(batch @ weights.T), expit(negative_visible @ weights.T)
    step = (
        0.1
        / 4
        * (
            (positive_hidden - hidden_mean).T @ (batch - visible_mean)
            - (negative_hidden - hidden_mean).T @ (negative_visible - visible_mean)
        )
    )
    np.testing.assert_allclose(rbm.components_, weights + step)
    hidden, visible = (
        (positive_hidden - negative_hidden).mean(axis=0),
        (batch - negative_visible).mean(axis=0),
    )
    np.testing.assert_allclose(rbm.intercept_hidden_, 0.1 * hidden - step @ visible_mean)
    np.testing.assert_allclose(rbm.intercept_visible_, 0.1 * visible - hidden_mean @ step)


def test_an_rbm_finds_two_groups_in_numbers_of_any_scale():
    rng = np.random.default_rng(0)
    group = rng.integers(2, size=400)
    x = (group[:, None] + 0.2 * rng.normal(size=(400, 6))) * [1e6, -3, 1, 1, 1e-4, 9] - 40
    x[0] *= 100
    embedding = RBMReducer(1).fit_transform(x)
    assert abs(np.corrcoef(embedding[:, 0], group)[0, 1]) > 0.95


@pytest.mark.parametrize("reducer", FAST_REDUCERS, ids=lambda reducer: type(reducer).__name__)
def test_columns_match_by_name_and_missing_or_unseen_values_are_imputed(reducer, sales):
    table = sales(80).astype({"town": str})
    table.loc[:5, ["area", "town"]] = None
    embedding = reducer.fit(table).transform(table)
    np.testing.assert_array_equal(reducer.fit(table.iloc[:, ::-1]).transform(table), embedding)
    assert np.isfinite(reducer.transform(table.assign(town="New", noise=np.nan))).all()
    assert list(reducer.reconstruct(table)) == list(table)[::-1]


def test_reducer_precedes_a_network_in_a_pipeline(digits):
    x, y = digits
    model = make_pipeline(PCAReducer(16), NetworkClassifier([], members=1))
    model.set_output(transform="pandas").fit(x[:1400], y[:1400])
    assert model.score(x[1400:], y[1400:]) > 0.85
    assert list(model[-1].feature_names_in_[:2]) == ["pca_1", "pca_2"]


def test_pixels_share_a_scale_and_other_numbers_do_not(digits):
    x, _ = digits
    assert PCAReducer().fit(x).encoding_.scaling == "shared"
    assert PCAReducer().fit(x * np.geomspace(1, 1e4, 64)).encoding_.scaling == "standard"


@pytest.mark.parametrize(
    ("reducer", "message"),
    [
        (PCAReducer(7), "Choose 6 or fewer"),
        (PCAReducer(5), "5 components in 4 rows"),
        (PCAReducer(0), "dimensions"),
        (PCAReducer(n_jobs=0), "n_jobs"),
        (PCAReducer(scaling="z"), "scaling"),
        (RBMReducer(hidden=[0]), "hidden"),
        (AutoencoderReducer(image_shape=(2, 2)), "image_shape"),
        (AutoencoderReducer(image_shape=(-2, -3)), "image_shape"),
    ],
)
def test_a_bad_argument_is_named(reducer, message):
    with pytest.raises(GlassnetError, match=message):
        reducer.fit(make_low_rank(4))


def test_inverse_transform_rejects_unreduced_rows():
    with pytest.raises(GlassnetError, match="reconstruct"):
        PCAReducer().fit(make_low_rank(9)).inverse_transform(make_low_rank(9))


def test_private_bernoulli_rbm_fit_equals_partial_fit():
    """`apply_centred_update` calls `BernoulliRBM._fit`, which scikit-learn may change."""
    batch = np.random.default_rng(0).random((4, 5))
    public, private = (
        BernoulliRBM(3, batch_size=4, random_state=0).partial_fit(batch) for _ in range(2)
    )
    public.partial_fit(batch)
    private._fit(batch, private.random_state_)
    for name in ("components_", "intercept_hidden_", "intercept_visible_", "h_samples_"):
        np.testing.assert_array_equal(getattr(private, name), getattr(public, name))


def test_autoencoder_validates_on_whole_groups(monkeypatch):
    splits, split = [], ValidationSplitter.split

    def record_split(*arguments):
        splits.append(split(*arguments))
        return splits[-1]

    monkeypatch.setattr(ValidationSplitter, "split", record_split)
    groups = np.tile(list("abcdefghijklmnopqrst"), 5)
    clone(FAST_REDUCERS[1]).fit(make_low_rank(100), groups=groups)
    ((train_indices, validation_indices),) = splits
    assert len(validation_indices) == 10
    assert set(groups[train_indices]).isdisjoint(groups[validation_indices])


def test_autoencoder_fits_a_single_group():
    x = make_low_rank(600)
    errors = AutoencoderReducer(2, hidden=[]).fit(x, groups=[7] * 600).reconstruction_error(x)
    assert errors.mean() < 1.05 * PCAReducer(2).fit(x).reconstruction_error(x).mean()


@pytest.mark.parametrize("groups", [[1, 2, 3], np.ones((4, 2))])
def test_invalid_groups_are_rejected(groups):
    with pytest.raises(GlassnetError, match="but X has 4 rows"):
        PCAReducer().fit(make_low_rank(4), groups=groups)


@pytest.mark.parametrize("reducer", FAST_REDUCERS, ids=lambda reducer: type(reducer).__name__)
def test_embedding_is_independent_of_n_jobs(reducer):
    x = make_low_rank(100)
    serial, parallel = (clone(reducer).set_params(n_jobs=n).fit_transform(x) for n in (1, None))
    np.testing.assert_array_equal(serial, parallel)


def test_get_feature_names_out_validates_input_features():
    reducer = PCAReducer().fit(pd.DataFrame(make_low_rank(9), columns=list("abcdef")))
    assert reducer.get_feature_names_out(list("abcdef")).tolist() == ["pca_1", "pca_2"]
    with pytest.raises(ValueError, match="input_features"):
        reducer.get_feature_names_out(list("uvwxyz"))
