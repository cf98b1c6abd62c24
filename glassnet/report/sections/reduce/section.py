"""The dimension reduction section: the recommendation, the scores and each fit's history."""

import pandas as pd

from glassnet.preprocessing.column_encoders import CategoryEncoder
from glassnet.preprocessing.dataset import Dataset
from glassnet.report.reducer_names import METHOD_PHRASES, format_reducer_name
from glassnet.report.sections.reduce.images import (
    add_components,
    add_embedding_map,
    add_reconstruction,
)
from glassnet.report.sections.section import Section
from glassnet.report.sections.validation_label import get_validation_label
from glassnet.studies.reduce.comparison import UNREDUCED, ReducerComparison
from glassnet.studies.reduce.summary import ReductionSummary
from glassnet.utils.formatting import format_count, format_rounded, join_names

MAX_TEST_ERROR_RATIO = 1.2  # a higher test error, relative to the unreduced one, is reported
MAX_DEAD_FRACTION = 0.25  # of a reducer's units; more than this gets a warning


def add_reduction_blocks(section: Section, dataset: Dataset, summary: ReductionSummary) -> None:
    comparison, metric_name = summary.comparison, dataset.target.loss.metric_name
    for name, score in comparison.scores.items():
        metrics = (
            {metric_name: score.test_error}
            if score.accuracy is None
            else {"accuracy": score.accuracy}
        )
        if name != UNREDUCED:
            metrics["reconstruction_mse"] = score.reconstruction_mse
        section.metrics[name] = metrics
    _add_recommendation(section, dataset, comparison)
    _add_method(section, dataset, comparison)
    _add_scores(section, dataset, comparison)
    add_embedding_map(section, dataset, summary.embedding_map)
    add_reconstruction(section, comparison, summary.reconstruction)
    _add_histories(section, summary)
    if summary.components:
        add_components(section, comparison, summary.components)


def _add_recommendation(section: Section, dataset: Dataset, comparison: ReducerComparison) -> None:
    best, scores, preprocessor = (
        comparison.recommended,
        comparison.scores,
        comparison.fitted.preprocessor,
    )
    featured = best or min(comparison.fitted.reducers, key=lambda r: scores[r.name].cv_error)
    feature_text = format_count(len(preprocessor.columns), "input")
    if len(preprocessor.names) != len(preprocessor.columns):
        feature_text += f" ({len(preprocessor.names):,} numbers once encoded)"
    reduction = (
        f"{format_count(featured.dimensions, 'dimension')} by {METHOD_PHRASES[featured.method]}"
    )
    evidence = (
        f"{get_validation_label(dataset)} {dataset.target.loss.metric_label} "
        f"{format_rounded(scores[featured.name].cv_error)} "
        f"against {format_rounded(scores[UNREDUCED].cv_error)}"
    )
    if best:
        section.result = f"{best.name} is the smallest with no clear loss in validation"
        finding = f"The {feature_text} can be cut to {reduction} at no clear loss: {evidence}."
        reduced_error, unreduced_error = scores[best.name].test_error, scores[UNREDUCED].test_error
        if reduced_error > MAX_TEST_ERROR_RATIO * unreduced_error:
            errors = f"{format_rounded(reduced_error)} against {format_rounded(unreduced_error)}"
            finding += f" The test rows disagree: {errors}."
    else:
        section.result = "no reduction predicts as well as all inputs"
        finding = (
            f"No reduction tried predicts as well as the {feature_text}. "
            f"The nearest is {reduction}: {evidence}."
        )
    section.facts["recommended"] = best.name if best else UNREDUCED
    section.findings.append(finding)
    section.add_text(
        f"{finding} The choice is made on training rows alone, to within one standard error."
    )


def _add_method(section: Section, dataset: Dataset, comparison: ReducerComparison) -> None:
    hidden = ", ".join(map(str, comparison.network.hidden))
    network = f"hidden layers {hidden}" if hidden else "no hidden layer"
    is_shared = comparison.fitted.preprocessor.scaling == "shared"
    scale = "on one scale from 0 to 1" if is_shared else "in standard deviations"
    section.add_text(
        f"Each reducer is fitted on training rows, without the target. One network ({network}) "
        "then learns from its codes, and from the unreduced inputs. It is fitted for this "
        "comparison alone, so its scores differ from those of the study's best network. "
        f"Reconstruction error is the mean squared error per input, with numbers {scale} and "
        "categories as 0/1 indicators."
    )
    if any(reducer.method == "rbm" for reducer in comparison.fitted.reducers):
        section.add_text(
            "An RBM is a restricted Boltzmann machine: a layer of on-or-off units that learns "
            "which inputs occur together. Its codes are the units' probabilities of being on."
        )
    if not dataset.is_test.any():
        section.add_text(
            "This study has no test rows. Test scores come from outer folds, with the reducers "
            "and the network fitted anew in each. The pictures show reducers fitted on all rows."
        )
    if comparison.fit_row_count < len(dataset.train_indices):
        section.add_text(
            f"Reducers and networks were fitted on a sample of {comparison.fit_row_count:,} of the "
            f"{len(dataset.train_indices):,} training rows. Every row is in the reduced tables."
        )
    encoders = comparison.fitted.preprocessor.encoders
    if high_cardinality_labels := [
        section.get_label(e.column)
        for e in encoders
        if isinstance(e, CategoryEncoder) and e.is_high_cardinality
    ]:
        section.add_text(
            f"Reducers see only the commonest levels of {join_names(high_cardinality_labels)}. "
            "The unreduced network also gets each level's effect on the target."
        )


def _add_scores(section: Section, dataset: Dataset, comparison: ReducerComparison) -> None:
    reducers, scores = comparison.fitted.reducers, list(comparison.scores.values())
    classes, metric_label = dataset.target.classes, dataset.target.loss.metric_label
    dimensions = [len(comparison.fitted.preprocessor.names), *(r.dimensions for r in reducers)]
    primary_scores = [s.test_error if s.accuracy is None else s.accuracy for s in scores]
    mses = [s.reconstruction_mse for s in scores]
    columns = {
        "inputs": [format_reducer_name(name) for name in comparison.scores],
        "dimensions": dimensions,
        **({"test accuracy": primary_scores} if classes else {}),
        f"test {metric_label}": [s.test_error for s in scores],
        f"{get_validation_label(dataset)} {metric_label}": [s.cv_error for s in scores],
        "reconstruction error": mses,
    }
    caption = f"Test scores are from {format_count(len(comparison.test_indices), 'row')}."
    section.add_table("scores", pd.DataFrame(columns), caption, shown=40)
    methods = [UNREDUCED, *(reducer.method for reducer in reducers)]
    section.add_figure(
        "scores_by_dimensions",
        "reduction_scores",
        pd.DataFrame(
            {
                "method": methods,
                "dimensions": dimensions,
                "score": primary_scores,
                "reconstruction_mse": mses,
            }
        ),
        "Left: the nearer a point is to the dashed line, the less the reduction costs. Right: "
        "lower is a closer copy of the inputs. A close copy can still lose what predicts.",
        score="Accuracy"
        if classes
        else f"{metric_label} of {section.get_label(dataset.target.column)}",
    )


def _add_histories(section: Section, summary: ReductionSummary) -> None:
    records, dead_unit_texts = [], []
    for reducer in summary.comparison.fitted.reducers:
        dead_units, history = summary.dead_units[reducer.name], reducer.history
        stop_reason = (
            "the held-out error stopped falling"
            if history.converged
            else "at the limit, still improving"
        )
        epoch_text = f"after {history.epochs:,} passes" if history.epochs > 1 else "after 1 pass"
        outcomes = {
            "pca": "exact solution",
            "autoencoder": f"{epoch_text}: {stop_reason}",
            "rbm": epoch_text,
        }
        records.append(
            {
                "reducer": format_reducer_name(reducer.name),
                "layers": " → ".join(map(str, reducer.sizes)),
                "ended": outcomes[reducer.method],
                "saturated codes": dead_units.saturated,
                "constant codes": dead_units.constant,
            }
        )
        if (
            count := dead_units.saturated + dead_units.constant
        ) > MAX_DEAD_FRACTION * reducer.dimensions:
            dead_unit_texts.append(f"{count} of {reducer.name}")
    caption = (
        "How each reducer's fit ended. A saturated code is on, or off, for 99% of the training "
        "rows, and a constant one hardly varies. Neither tells the network much."
    )
    section.add_table("reducers", pd.DataFrame(records), caption, shown=40, folded=True)
    if dead_unit_texts:
        section.warnings.append(
            f"Some codes are saturated or constant: {join_names(dead_unit_texts)}. Ask for fewer "
            "dimensions or, for a restricted Boltzmann machine (RBM), change "
            " reduce.rbm.learning_rate or reduce.rbm.passes."
        )
