"""The stage's directions, categories, cycles and interactions, and its sample weights."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from glassnet import AdditiveRegressor, Network, NetworkRegressor
from glassnet.config.explain import ExplainSettings
from glassnet.explain.permutation import compute_permutation_importance
from glassnet.explain.shapley.kernels.batched_ensemble import BatchedEnsemble
from glassnet.losses import REGRESSION_LOSSES
from glassnet.report.plots.figure_specs import draw_from_spec
from glassnet.report.sections.explain.section import describe_explanation
from glassnet.report.sections.section import Section
from glassnet.studies.explain.explanation import explain_model
from glassnet.studies.explain.sampling import sample_background_rows


@pytest.fixture(scope="module")
def dataset(prepared):
    rng, dates = np.random.default_rng(0), pd.date_range("2020-01-01", periods=800)
    cost, shop = rng.uniform(1, 3, 800), rng.choice(["east", "north", "west"], 800)
    units = 80 - cost * np.where(shop == "west", 20, 8) + 15 * (dates.day_of_week == 5)
    frame = pd.DataFrame({"day": dates, "cost": cost, "shop": pd.Categorical(shop)})
    return prepared(frame.assign(units=units + rng.normal(size=800)), "units")


def build_section(dataset, estimator):
    indices, settings = dataset.train_indices, ExplainSettings(sample=30)
    model = estimator.fit(dataset.get_features(indices), dataset.y[indices]).model_
    model = replace(model, target=replace(model.target, column="units"))
    section = Section("explain", "", {})
    describe_explanation(section, "net", explain_model(dataset, model, settings, 1), settings)
    return section


@pytest.mark.parametrize(
    "estimator",
    [NetworkRegressor([4], members=2, max_steps=40), AdditiveRegressor(1, loss="poisson")],
    ids=["dense", "additive"],
)
def test_planted_effects_are_reported(dataset, estimator):
    section = build_section(dataset, estimator)
    text = " ".join(block.get("text", "") for block in section.blocks)
    assert ", units falls from" in text
    assert "Where day is a Saturday, units is highest" in text
    levels = section.tables["category_effects"].set_index("level")["effect"]
    assert_allclose(levels[["east", "north", "west"]], [8, 8, -16], atol=2.5)
    assert section.tables["interactions"].iloc[0, :2].tolist() == ["cost", "shop"]
    if isinstance(estimator, NetworkRegressor):
        weekdays = section.tables["calendar_cycles"].query("cycle == 'weekday'")["prediction"]
        assert_allclose(weekdays - weekdays.median(), [0, 0, 0, 0, 0, 15, 0], atol=1.5)
    else:
        assert "Both leave out the pairwise terms" in text
    trend = section.tables["partial_dependence"].query("input == 'day' and curve == 'mean'")
    assert np.ptp(trend["prediction"]) < 3
    block = next(block for block in section.blocks if block.get("name") == "agreement")
    cells = np.char.replace(np.array(block["rows"])[:, 1:], "−", "-").astype(float)
    assert_allclose(cells, cells.T)
    for name in section.figure_specs.keys() & {"category_effects", "calendar_cycles"}:
        assert draw_from_spec("explain", section.figure_specs[name]).axes
    assert draw_from_spec("explain", section.figure_specs["pair_dependence"]).axes


def test_a_background_is_drawn_by_weight(dataset):
    frame = dataset.frame.assign(w=dataset.frame["shop"].astype(str).map({"east": 3, "west": 1}))
    weighted = replace(
        dataset, frame=frame.fillna({"w": 0}), schema=replace(dataset.schema, weight_column="w")
    )
    indices = sample_background_rows(weighted, 400, 0)
    shares = frame["shop"].iloc[indices].value_counts(normalize=True)
    assert not dataset.is_test[indices].any()
    assert shares["north"] == 0
    assert shares["east"] == pytest.approx(0.75, abs=0.06)


def test_permutation_importance_follows_the_weights():
    x = np.concatenate([np.tile([-1.0, 1.0], 100), np.full(50, 100.0)])[None]
    network = Network([(np.ones((1, 1)), np.zeros(1))])
    ensemble = BatchedEnsemble.from_networks([network], np.asarray, np.zeros(1))
    loss, weights = REGRESSION_LOSSES["squared_error"], 2.0 * (x[0] < 50)
    result = compute_permutation_importance(ensemble, loss, x, x[0], [np.array([0])], 0, weights)
    assert result.item() == pytest.approx(2**0.5, rel=0.03)
