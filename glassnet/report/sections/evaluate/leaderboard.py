"""The leaderboard's figure and tables."""

from collections import Counter

import pandas as pd

from glassnet.preprocessing.dataset import Dataset
from glassnet.report.sections.section import Section
from glassnet.studies.evaluate.baselines import GLM, LOGISTIC, MAJORITY, MEAN, RIDGE, TREES
from glassnet.studies.evaluate.leaderboard import Leaderboard, LeaderboardRow
from glassnet.utils.formatting import format_count, join_names

SIGNIFICANCE_LABELS = {"better": "better", "worse": "worse", "unclear": "no clear difference"}
METHODS = {
    MEAN: "The training mean ignores every input.",
    MAJORITY: "The majority class ignores every input, and gives each class its training share.",
    RIDGE: "Linear regression has a ridge penalty chosen on held-out training rows.",
    LOGISTIC: "Logistic regression has a ridge penalty chosen on held-out training rows.",
    GLM: "The generalized linear model has a log link, the networks' loss, and a ridge penalty "
    "chosen on held-out training rows.",
    TREES: "The boosted trees are scikit-learn's HistGradientBoosting, sized to the table, with "
    "their rounds chosen on held-out training rows.",
}
METRIC_DEFINITIONS = {
    "log_loss": "Log loss is the mean of −ln(probability given to the actual class); 0 is perfect.",
    "deviance": "Deviance is squared error's counterpart for counts and amounts; 0 is perfect.",
}
SCORE_NAMES = {
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
    "half_sse": "SSE/2",
    "mape": "MAPE (%)",
    "median_ape": "median APE (%)",
    "rmse_of_log": "RMSE of log",
    "total_ratio": "predicted / actual total",
    "accuracy": "accuracy",
    "log_loss": "log loss",
    "balanced_accuracy": "balanced accuracy",
    "auc": "AUC",
    "mean_cost": "mean cost",
}


def describe_leaderboard(section: Section, dataset: Dataset, leaderboard: Leaderboard) -> None:
    section.add_heading("Networks beside simpler models")
    section.add_text(_describe_method(dataset, leaderboard))
    metric_label, label = dataset.target.loss.metric_label, section.get_label(dataset.target.column)
    if exposure := dataset.target.exposure_column:
        label += f" per unit of {section.get_label(exposure)}"
    definition = METRIC_DEFINITIONS.get(dataset.target.loss.metric_name, "")
    table = pd.DataFrame([_build_error_record(row, leaderboard) for row in leaderboard.rows])
    section.plots["leaderboard"] = table.rename(columns={"cv error": "cv_error"})
    section.add_figure(
        "leaderboard",
        "leaderboard",
        table,
        f"Shorter is better. Bars and numbers are from {leaderboard.validation_label} on the "
        "training rows, and decide which network is best; diamonds are the test scores. Whiskers "
        f"span one standard error each way. {definition}".strip(),
        validation=leaderboard.validation_label,
        error=f"{metric_label} of {label}" if dataset.target.loss.metric_is_root else metric_label,
    )
    others = [row for row in leaderboard.rows if row is not leaderboard.best]
    if others:
        section.add_table(
            "comparisons",
            pd.DataFrame([_build_comparison_record(row) for row in others]),
            f"Which differences are real. Each model's {metric_label} minus the best network's is "
            "paired "
            "row by row, and given with its margin. A negative difference favours the model. "
            + _describe_significance_rule(leaderboard),
            shown=50,
            folded=True,
        )
    scores = pd.DataFrame([{"model": row.name} | row.test.scores for row in leaderboard.rows])
    units_note = "" if dataset.target.classes else f" RMSE and MAE are in the units of {label}."
    if "mape" in scores:
        units_note += " APE is the absolute error in percent of the actual value; MAPE is its mean."
    section.add_table(
        "scores", scores.rename(columns=SCORE_NAMES), f"Test scores.{units_note}", shown=50
    )


def _describe_method(dataset: Dataset, leaderboard: Leaderboard) -> str:
    fold_count = leaderboard.fold_count
    validation = f"{fold_count} folds" if fold_count > 1 else "validation split"
    sentences = [f"Every model is scored on the same {validation} of the training rows."]
    if leaderboard.is_nested:
        chosen = [
            f'"{name}" in {count}'
            for name, count in Counter(leaderboard.best_by_split).most_common()
        ]
        sentences.append(
            "No rows were set aside, so test scores come from nested cross-validation: in each of "
            f"{len(leaderboard.best_by_split)} outer folds the networks were fitted and the best "
            "was chosen "
            f"afresh: {join_names(chosen)}. The test score shown for the best network is that of "
            "those choices."
        )
    else:
        sentences.append(
            f"The {format_count(len(dataset.test_indices), 'test row')} played no part in any "
            "choice."
        )
    if weight := dataset.schema.weight_column:
        sentences.append(f'Fits and scores are weighted by "{weight}"; counts of rows are not.')
    if exposure := dataset.target.exposure_column:
        sentences.append(f'Errors are per unit of "{exposure}", and weighted by it.')
    if names := [f'"{row.name}"' for row in leaderboard.rows if not row.is_eligible]:
        sentences.append(
            f"{join_names(names)} cannot guarantee train.monotonic, so could not be chosen."
        )
    sentences += [METHODS[row.name] for row in leaderboard.baselines]
    fitted = [row.name for row in leaderboard.baselines if row.name in (RIDGE, TREES)]
    if dataset.target.log and fitted:
        sentences.append(f"Like the networks, {join_names(fitted)} learned the target's logarithm.")
    sentences += [
        f"To bound the cost, {row.name} used {join_names(row.limits)}; more might help."
        for row in leaderboard.baselines
        if row.limits
    ]
    return " ".join(sentences)


def _describe_significance_rule(leaderboard: Leaderboard) -> str:
    if leaderboard.is_nested:
        return "A difference counts if it is beyond its 95% margin in the nested test."
    return (
        f"A difference counts if it is beyond its margin in {leaderboard.validation_label} or on "
        "the test rows, and has the same sign in the other. The margin is 95% on the test rows, "
        f"and 99.7% in {leaderboard.validation_label}, which favours the network that it chose."
    )


def _build_error_record(row: LeaderboardRow, leaderboard: Leaderboard) -> dict[str, object]:
    kind = "baseline" if row.is_baseline else "network"
    if not row.is_eligible:
        kind = "unconstrained network"
    return {
        "model": row.name,
        "kind": "best network" if row is leaderboard.best else kind,
        "cv error": row.cv.error.value,
        "cv standard error": row.cv.error.standard_error,
        "test error": row.test.error.value,
        "test standard error": row.test.error.standard_error,
    }


def _build_comparison_record(row: LeaderboardRow) -> dict[str, object]:
    return {
        "model": row.name,
        "verdict": SIGNIFICANCE_LABELS[row.significance],
        "cv difference": row.cv.difference.value,
        "cv margin": row.cv.difference.half_width,
        "test difference": row.test.difference.value,
        "test margin": row.test.difference.half_width,
    }
