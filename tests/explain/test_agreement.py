"""Permutation importance, and the comparison of methods."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import spearmanr

from glassnet import Network
from glassnet.explain import agreement
from glassnet.explain.frame_inputs import build_model_input
from glassnet.explain.permutation import compute_permutation_importance
from glassnet.explain.shapley.kernels.batched_ensemble import BatchedEnsemble
from glassnet.losses import SquaredError


def test_shuffling_a_term_of_an_exact_linear_fit_adds_twice_its_variance(correlated):
    coefficients, x = np.array([3.0, 0.0, 1.0, -1.0]), correlated(500, 4)
    ensemble = BatchedEnsemble.from_networks(
        [Network([(coefficients[:, None], [0])])], np.asarray, x.mean(axis=0)
    )
    feature_groups = [np.array(group) for group in ([0], [1], [2, 3])]
    actual = compute_permutation_importance(
        ensemble, SquaredError(), x.T, x @ coefficients, feature_groups, 0
    )
    expected = [2**0.5 * (x[:, group] @ coefficients[group]).std() for group in feature_groups]
    assert_allclose(actual[0], expected, rtol=0.03, atol=1e-12)


def test_for_classes_it_is_the_rise_in_log_loss_of_the_ensemble_and_of_each_member(
    classifier, table
):
    model, rows = classifier.model_, table[0][:60]
    y = classifier.predict_proba(rows).argmax(axis=1)
    explainer_input = build_model_input(model, rows, rows, list(rows.columns), include_members=True)
    feature_groups = [
        np.flatnonzero(model.encoding.source_column_indices == model.columns.index("area"))
    ]
    actual = compute_permutation_importance(
        explainer_input.predictor,
        model.target.loss,
        explainer_input.foreground.features,
        y,
        feature_groups,
        0,
    )
    row_indices = np.repeat(np.arange(60), 60)
    swapped = rows.iloc[row_indices].assign(area=np.tile(rows["area"], 60))
    expected = [
        model.target.loss.compute_error(y[row_indices], predictor.predict(swapped))
        - model.target.loss.compute_error(y, predictor.predict(rows))
        for predictor in (model, model.select_member(0), model.select_member(1))
    ]
    assert_allclose(actual[:, 0], expected, rtol=0.08)


def build_importances(**changed):
    methods = [agreement.SHAPLEY, agreement.PERMUTATION, *agreement.WEIGHT_METHODS]
    values = dict.fromkeys(methods, (5, 4, 3, 2, 1)) | changed
    return {
        name: agreement.Importance.from_models(np.array([v], float)) for name, v in values.items()
    }


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ({}, []),
        ({"Olden": [5, 4, 2, 3, 1]}, []),
        ({"Olden": [4, 5, 3, 2, 1]}, [("Olden", 0, 2)]),
        ({"Garson": [5, 4, 3, 2, 9]}, [("Garson", 4, 1)]),
        ({"Garson": [4, 5, 3, 2, 1], "permutation": [4, 5, 3, 2, 1]}, []),
    ],
)
def test_only_real_disagreements_with_both_methods_are_stated(changed, expected):
    actual = agreement.find_disagreements(agreement.compute_ranks(build_importances(**changed)))
    assert [
        (predictor.method, predictor.player, predictor.rank) for predictor in actual
    ] == expected


def test_agreement_is_spearmans_over_the_inputs_that_both_methods_rank():
    actual = agreement.compute_agreement(build_importances(gradient=[1, np.nan, 7, 3, 2]))
    assert actual.loc["Shapley", "gradient"] == pytest.approx(
        spearmanr([5, 3, 2, 1], [1, 7, 3, 2])[0]
    )


def test_the_std_is_across_members():
    actual = agreement.Importance.from_models(np.array([[3.0, 1], [2, 1], [4, 1], [0, 1]]))
    assert_allclose(actual.std, [2, 0])
    assert actual.top_feature_agreement_count == 2
