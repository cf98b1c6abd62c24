"""The reduce stage's comparison, its stored outputs and its part of the report."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression

from glassnet.config.reduce import ReduceSettings
from glassnet.estimators.reducers import load_reducer
from glassnet.models.fitting import fit_models
from glassnet.models.reducers.reducer import Reducer, ReducerHistory
from glassnet.models.reducers.storage import save_reducers
from glassnet.report.plots.figure_specs import draw_from_spec, read_figure_specs
from glassnet.report.sections.reduce.section import add_reduction_blocks
from glassnet.report.sections.section import Section
from glassnet.studies.reduce.embeddings import save_embeddings
from glassnet.studies.reduce.summary import evaluate_reducers
from glassnet.studies.reduce.views import DeadUnits, count_dead_units

LINEAR = {"hidden": [], "decay": 0}
FEW_EPOCHS = {"autoencoder": {"max_passes": 20}, "rbm": {"passes": 5}}


def evaluate(data, **settings):
    return evaluate_reducers(data, ReduceSettings(**{"network": LINEAR} | settings), seed=1)


def build_section(data, summary):
    section = Section("reduce", "Dimension reduction", {})
    add_reduction_blocks(section, data, summary)
    return section


def draw_figures(section, directory):
    section.write(directory)
    specs = read_figure_specs(directory / "reduce")
    return {name: draw_from_spec("reduce", spec) for name, spec in specs.items()}


def get_text(section):
    return " ".join(block.get("text", "") for block in section.blocks)


@pytest.fixture(scope="module")
def study(prepared, sales):
    data = prepared(sales(240), "price")
    return data, evaluate(data, dimensions=[3], **FEW_EPOCHS)


def make_factor_table(row_count=400):
    """Return eight noisy copies of two factors; the target needs the weaker one."""
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(row_count, 2))
    x = factors[:, [0] * 5 + [1] * 3] + 0.1 * rng.normal(size=(row_count, 8))
    return pd.DataFrame(x).add_prefix("x").assign(y=factors[:, 1] + rng.normal(size=row_count))


@pytest.mark.parametrize("scaling", ["standard", "range"])
def test_scores_equal_principal_component_regression(prepared, scaling):
    table = make_factor_table()
    data = prepared(table, "y", scaling=scaling)
    x, y, train, test = (
        table.drop(columns="y").to_numpy(),
        data.y,
        data.train_indices,
        data.test_indices,
    )
    x = (x - x[train].mean(axis=0)) / x[train].std(axis=0)
    pca = PCA(2).fit(x[train])
    embedding, scores = (
        pca.transform(x),
        evaluate(data, methods=["pca"], dimensions=[2]).comparison.scores,
    )
    for name, features in {"unreduced": x, "pca_2": embedding}.items():
        errors = LinearRegression().fit(features[train], y[train]).predict(features[test]) - y[test]
        assert scores[name].test_error == pytest.approx(np.sqrt(np.mean(errors**2)))
    expected_mse = np.mean((pca.inverse_transform(embedding[test]) - x[test]) ** 2)
    assert scores["pca_2"].reconstruction_mse == pytest.approx(expected_mse, rel=1e-4)


def test_the_smallest_size_that_keeps_the_signal_is_recommended(prepared):
    data = prepared(make_factor_table(), "y")
    assert (
        evaluate(data, methods=["pca"], dimensions=[1, 2, 5]).comparison.recommended.name == "pca_2"
    )
    section = build_section(data, evaluate(data, methods=["pca"], dimensions=[1]))
    assert section.facts["recommended"] == "unreduced"
    assert section.findings[0].startswith("No reduction tried predicts as well as the 8 inputs.")


def test_test_rows_that_disagree_are_mentioned_but_change_no_choice(prepared):
    data = prepared(make_factor_table(), "y")
    summary = evaluate(data, methods=["pca"], dimensions=[2])
    worse = replace(summary.comparison.scores["pca_2"], test_error=9.0)
    comparison = replace(summary.comparison, scores=summary.comparison.scores | {"pca_2": worse})
    section = build_section(data, replace(summary, comparison=comparison))
    assert section.facts["recommended"] == "pca_2"
    assert "The test rows disagree: 9" in section.findings[0]
    assert "disagree" not in build_section(data, summary).findings[0]


def test_nothing_fitted_or_chosen_depends_on_test_rows(study):
    data, first = study[0], study[1].comparison
    frame = data.frame.copy()
    frame.loc[data.is_test, ["area", "price"]] *= 3
    second = evaluate(replace(data, frame=frame), dimensions=[3], **FEW_EPOCHS).comparison
    for name, embedding in first.embeddings.items():
        pd.testing.assert_frame_equal(
            embedding.iloc[data.train_indices], second.embeddings[name].iloc[data.train_indices]
        )
        assert first.scores[name].cv_excess == second.scores[name].cv_excess
        assert first.scores[name].test_error != second.scores[name].test_error


def test_stored_reducers_give_the_stored_tables(study, tmp_path):
    data, comparison = study[0], study[1].comparison
    save_reducers(tmp_path / "reducers", comparison.fitted)
    save_embeddings(tmp_path / "reduced", data, comparison.embeddings)
    for name in ("pca_3", "autoencoder_3", "rbm_3"):
        table = pd.read_parquet(tmp_path / "reduced" / f"{name}.parquet")
        reducer = load_reducer(tmp_path / "reducers" / name)
        embedding = table[reducer.get_feature_names_out()]
        np.testing.assert_allclose(reducer.transform(data.frame), embedding, atol=1e-5)
        assert table["source_line"].tolist() == data.line_numbers.tolist()
        assert (table["split"] == "test").tolist() == data.is_test.tolist()


def test_a_target_called_split_keeps_its_name(prepared, tmp_path):
    data = prepared(make_factor_table(60).rename(columns={"y": "split"}), "split")
    save_embeddings(
        tmp_path / "reduced",
        data,
        evaluate(data, methods=["pca"], dimensions=[1]).comparison.embeddings,
    )
    table = pd.read_parquet(tmp_path / "reduced" / "pca_1.parquet")
    assert list(table) == ["source_line", "split", "split_", "pca_1"]


def test_a_table_gets_metrics_and_its_figures(study, tmp_path):
    section = build_section(*study)
    section.write_metrics(tmp_path)
    metrics = json.loads((tmp_path / "reduce.json").read_text())
    assert list(metrics) == ["unreduced", "pca_3", "autoencoder_3", "rbm_3"]
    assert set(metrics["rbm_3"]) == {"rmse", "reconstruction_mse"}
    figure_names = set(draw_figures(section, tmp_path))
    assert figure_names == {"scores_by_dimensions", "map", "explained_variance", "loadings"}


def test_images_are_shown_with_their_pixels_in_the_order_of_the_file(prepared, tmp_path):
    x, y = load_digits(n_class=3, return_X_y=True)
    table = pd.DataFrame(x, columns=[f"p{63 - k}" for k in range(64)])
    table["digit"] = pd.Categorical(y.astype(str))
    data = prepared(table, "digit", {"image_shape": [8, 8]}, scaling="shared", folds=1)
    section = build_section(
        data, evaluate(data, methods=["pca"], dimensions=[60], network={"hidden": []})
    )
    reconstructions = section.tables["reconstructions"]
    np.testing.assert_allclose(
        reconstructions.iloc[:, 2:], x[reconstructions["source_line"] - 2], atol=0.1
    )
    assert section.metrics["pca_60"]["accuracy"] > 0.95
    assert draw_figures(section, tmp_path)["reconstructions"].axes


def test_without_test_rows_each_row_is_tested_once_even_if_a_fold_lacks_a_feature(prepared):
    table = make_factor_table(60)[["x0", "x7", "y"]]
    table.loc[0, "x0"] = np.nan
    data = prepared(table, "y", split="none")
    summary = evaluate(data, methods=["pca"], dimensions=[3])
    assert sorted(summary.comparison.test_indices) == list(range(60))
    assert "outer folds" in get_text(build_section(data, summary))


def test_sampling_is_reported_and_every_row_is_embedded(prepared):
    data = prepared(make_factor_table(), "y")
    summary = evaluate(data, methods=["pca"], max_rows=100)
    comparison = summary.comparison
    assert {name: len(embedding) for name, embedding in comparison.embeddings.items()} == {
        "pca_2": 400,
        "pca_4": 400,
    }
    assert comparison.fitted.reducers[0].history.row_count == 100
    assert "a sample of 100 of" in get_text(build_section(data, summary))


@pytest.mark.parametrize(("max_rows", "expected_fit_count"), [(200, 3), (300, 6)])
def test_a_validation_fit_with_max_rows_is_not_repeated_for_the_test_rows(
    prepared, monkeypatch, max_rows, expected_fit_count
):
    data, requests = prepared(make_factor_table(), "y", folds=1), []

    def record_fits(new_requests, description):
        requests.extend(batch := list(new_requests))
        return fit_models(batch, description)

    monkeypatch.setattr("glassnet.studies.reduce.comparison.fit_models", record_fits)
    evaluate(data, methods=["pca"], max_rows=max_rows)
    assert len(requests) == expected_fit_count
    assert max(len(request.data) for request in requests) == max_rows
    assert not any(request.data.X.index.isin(data.test_indices).any() for request in requests)


def test_one_feature_is_enough(prepared, tmp_path):
    data = prepared(make_factor_table(40)[["x7", "y"]], "y")
    section = build_section(data, evaluate(data, **FEW_EPOCHS))
    assert draw_figures(section, tmp_path)
    assert section.metrics["pca_1"]["rmse"] == pytest.approx(section.metrics["unreduced"]["rmse"])


def test_saturated_and_constant_units_are_counted():
    embedding = np.column_stack(
        [np.full(200, 0.999), np.zeros(200), np.full(200, 0.4), np.eye(200)[0]]
    )
    embedding = np.column_stack([embedding, np.linspace(0, 1, 200)])
    assert count_dead_units(Reducer("rbm", [], [], ReducerHistory(200)), embedding) == DeadUnits(
        3, 1
    )
    assert count_dead_units(Reducer("pca", [], [], ReducerHistory(200)), embedding) == DeadUnits(
        0, 3
    )


def test_dead_units_get_a_warning(prepared):
    table = make_factor_table(80)[["x7", "y"]]
    data = prepared(table.assign(twice=2 * table["x7"]), "y")
    (warning,) = build_section(
        data, evaluate(data, methods=["pca"], network={"hidden": []})
    ).warnings
    assert "1 of pca_2" in warning


def test_stage_writes_reducers_and_embeddings(run_study):
    settings = {"methods": ["pca"], "dimensions": [2], "network": LINEAR}
    table = make_factor_table(60)
    paths = run_study(table, "y", stages=("prepare", "train", "reduce"), reduce=settings).paths
    stored = pd.read_parquet(paths.reduced / "pca_2.parquet")[["pca_1", "pca_2"]]
    embedding = load_reducer(paths.reducers / "pca_2").transform(table)
    np.testing.assert_allclose(embedding, stored, atol=1e-5)
