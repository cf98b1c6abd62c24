"""The evaluation in a few sentences."""

from glassnet.model_selection.metrics import Scores
from glassnet.preprocessing.target import Target
from glassnet.report.sections.evaluate.additive_gap import describe_additive_gap
from glassnet.report.sections.evaluate.leaderboard import METRIC_DEFINITIONS
from glassnet.report.sections.evaluate.regression import format_percent
from glassnet.report.sections.section import Section
from glassnet.studies.evaluate.additive_gap import AdditiveGap
from glassnet.studies.evaluate.baselines import GLM, MAJORITY, MEAN
from glassnet.studies.evaluate.diagnostics import (
    ClassificationDiagnostics,
    CostSummary,
    HoldoutDiagnostics,
    RegressionDiagnostics,
)
from glassnet.studies.evaluate.leaderboard import Leaderboard, LeaderboardRow
from glassnet.utils.formatting import format_count, format_number, format_rounded, join_names


def add_findings(
    section: Section,
    target: Target,
    leaderboard: Leaderboard,
    diagnostics: HoldoutDiagnostics,
    gap: AdditiveGap | None,
) -> None:
    metric_label, best, details = target.loss.metric_label, leaderboard.best, diagnostics.details
    test_description = _describe_tested_rows(leaderboard, len(diagnostics.first_repeat))
    headline, notes = _describe_test_error(section, target, leaderboard, test_description), []
    if isinstance(details, RegressionDiagnostics):
        notes.append(_describe_medians(target, leaderboard))
        notes.append(_describe_intervals(details, diagnostics.nominal_coverage))
        score = f"{metric_label} {format_number(best.test.error.value)}"
    elif details.detection_scores:
        headline = _describe_detection(leaderboard, details, test_description)
        threshold = format_number(details.threshold, 3)
        score = f"{_list_scores(details.detection_scores)} at threshold {threshold}"
    else:
        notes.append(_describe_rare_class(details))
        score = f"accuracy {best.test.scores['accuracy']:.1%}"
    if isinstance(details, ClassificationDiagnostics) and details.costs:
        notes.append(_describe_costs(details.costs, details.threshold))
    sentences = [
        *_describe_better_baselines(leaderboard, metric_label),
        headline,
        _describe_other_baselines(leaderboard, metric_label),
        describe_additive_gap(gap, leaderboard, metric_label) if gap else "",
        *notes,
    ]
    section.findings = [sentence for sentence in sentences if sentence]
    if definition := METRIC_DEFINITIONS.get(target.loss.metric_name):
        _define_first_use(section.findings, metric_label, definition)
    section.result = f'best network is "{best.name}", with test {score}'
    section.result += _summarize_better_baselines(leaderboard)


def _define_first_use(findings: list[str], term: str, definition: str) -> None:
    for index, finding in enumerate(findings):
        if term in finding:
            findings[index] += f" {definition}"
            return


def _summarize_better_baselines(leaderboard: Leaderboard) -> str:
    """Return the log's clause, which names where each baseline leads, since only the network's
    test score stands beside it."""
    names_by_scope: dict[str, list[str]] = {}
    for row in leaderboard.better_baselines:
        leads = {f"in {leaderboard.validation_label}": row.cv, leaderboard.test_label: row.test}
        scopes = [scope for scope, scores in leads.items() if scores.difference.value < 0]
        scope = " and ".join(scopes) + " only" * (len(scopes) == 1)
        names_by_scope.setdefault(scope, []).append(_format_name(row))
    return "".join(
        f"; it is behind {join_names(names)} {scope}" for scope, names in names_by_scope.items()
    )


def _describe_costs(costs: CostSummary, threshold: float) -> str:
    return (
        f"train.costs sets the threshold to {format_number(threshold, 3)}: a false positive costs "
        f"{format_number(costs.false_positive)} and a false negative "
        f"{format_number(costs.false_negative)}. The mean cost per row tested is "
        f"{format_rounded(costs.mean_cost)}, against "
        f"{format_rounded(costs.default_threshold_cost)} at a threshold of 0.5 and "
        f"{format_rounded(costs.constant_cost)} for the cheaper constant decision."
    )


def _format_name(row: LeaderboardRow) -> str:
    return f"the {row.name}" if row.name in (MEAN, MAJORITY, GLM) else row.name


def _describe_better_baselines(leaderboard: Leaderboard, metric_label: str) -> list[str]:
    if not leaderboard.better_baselines:
        return []
    best = leaderboard.best
    top, *others = sorted(
        leaderboard.better_baselines, key=lambda row: row.significance != "better"
    )
    where, validation = leaderboard.test_label, leaderboard.validation_label
    beat = f'{_format_name(top)} beat the best network, "{best.name}",'
    if top.significance == "better":
        headline = f"A baseline wins: {beat} by more than chance would explain."
    elif top.cv.difference.value >= 0:
        headline = f"A baseline may be better: {beat} {where}, but not in {validation}."
    elif top.test.difference.value >= 0:
        headline = f"A baseline may be better: {beat} in {validation}, but not {where}."
    else:
        headline = f"A baseline is ahead: {beat} though the difference could be chance."
    cv, test = (
        f"{format_rounded(baseline.error.value, 4)} against the network's "
        f"{format_rounded(network.error.value, 4)}"
        for baseline, network in ((top.cv, best.cv), (top.test, best.test))
    )
    also = f" Also ahead: {join_names([_format_name(row) for row in others])}." if others else ""
    scores = f"{cv} in {validation}, and {test} {where}"
    return [headline, f"{_format_name(top).capitalize()}: {metric_label} {scores}.{also}"]


def _list_scores(detection: Scores) -> str:
    return join_names(
        [
            f"AUC {value:.3f}" if name == "auc" else f"{name} {value:.1%}"
            for name, value in detection.items()
        ]
    )


def _describe_detection(
    leaderboard: Leaderboard, details: ClassificationDiagnostics, test_description: str
) -> str:
    classes, positive, threshold = details.classes, details.positive, details.threshold
    assert positive is not None
    positive_count = details.class_sizes[positive]
    scope = " in the final model; each outer fold sets its own" * leaderboard.is_nested
    return (
        f'The best network, "{leaderboard.best.name}", detects "{classes[positive]}" with '
        f"{_list_scores(details.detection_scores)} over {test_description}, "
        f"{positive_count:,} of them in that class. The decision threshold is "
        f"{format_number(threshold, 3)}{scope}."
    )


def _describe_medians(target: Target, leaderboard: Leaderboard) -> str:
    if not target.log:
        return ""
    return (
        "Under prepare.log_target each prediction is a median, not a mean: the predictions sum to "
        f"{leaderboard.best.test.scores['total_ratio']:.0%} of the actual total of the rows "
        "tested. If "
        "you add predictions up, turn log_target off."
    )


def _describe_tested_rows(leaderboard: Leaderboard, row_count: int) -> str:
    if leaderboard.is_nested:
        return f"{format_count(row_count, 'row')} in nested cross-validation"
    return format_count(row_count, "test row")


def _describe_test_error(
    section: Section, target: Target, leaderboard: Leaderboard, test_description: str
) -> str:
    scores, label = leaderboard.best.test.scores, section.get_label(target.column)
    network = f'The best network, "{leaderboard.best.name}",'
    if target.classes:
        predicate = f"correctly predicts {label}"
        if target.binarize_threshold is not None:
            predicate = f"correctly says whether {label} is {target.classes[1]}"
        majority_note = "".join(
            f", against {row.test.scores['accuracy']:.1%} for always guessing the majority class"
            for row in leaderboard.baselines
            if row.name == MAJORITY
        )
        accuracy = scores["accuracy"]
        return f"{network} {predicate} for {accuracy:.1%} of {test_description}{majority_note}."
    if target.exposure_column:
        label += f" per unit of {section.get_label(target.exposure_column)}"
    if target.loss.link == "log":
        totals = ""
        if "total_ratio" in scores:
            totals = f", and its predictions sum to {scores['total_ratio']:.1%} of the actual total"
        return (
            f"{network} predicts {label} with a {target.loss.metric_label} of "
            f"{format_rounded(scores['deviance'])} over {test_description}{totals}."
        )
    details = [f"RMSE {format_rounded(scores['rmse'])}"]
    if "r2" in scores:
        details.append(f"R² {scores['r2']:z.3f}" if scores["r2"] > -100 else "R² far below 0")
    predicate = (
        f"misses {label} by {format_rounded(scores['mae'])} on average over {test_description}"
    )
    return f"{network} {predicate} ({', '.join(details)})."


def _describe_other_baselines(leaderboard: Leaderboard, metric_label: str) -> str:
    """Each comparison quotes the errors that it is based on."""

    def list_errors(rows: list[LeaderboardRow], split_name: str) -> str:
        return join_names(
            [
                f"{_format_name(row)} ({format_rounded(getattr(row, split_name).error.value)})"
                for row in rows
            ]
        )

    remaining = [row for row in leaderboard.baselines if row not in leaderboard.better_baselines]
    tied = [row for row in remaining if row.significance != "worse"]
    worse_on_test = [
        row for row in remaining if row not in tied and row.test_significance == "worse"
    ]
    worse_in_cv = [row for row in remaining if row not in tied + worse_on_test]
    clauses = [f"really beats {list_errors(worse_on_test, 'test')}"] * bool(worse_on_test)
    # With no margin on either side, even a large difference cannot be put to the test.
    is_untested = (
        leaderboard.best.test.error.half_width is None
        and leaderboard.best.cv.error.half_width is None
    )
    tie_predicate = (
        "has too little data to be judged against" if is_untested else "cannot be told apart from"
    )
    clauses += [f"{tie_predicate} {list_errors(tied, 'test')}"] * bool(tied)
    test, cv, sentences = (
        format_rounded(leaderboard.best.test.error.value),
        format_rounded(leaderboard.best.cv.error.value),
        [],
    )
    kind = "nested" if leaderboard.is_nested else "test"
    if clauses:
        sentences.append(
            f"With a {kind} {metric_label} of {test}, the network {', but '.join(clauses)}."
        )
    if worse_in_cv:
        sentences.append(
            f"In {leaderboard.validation_label} its {metric_label} of {cv} clearly beats "
            f"{list_errors(worse_in_cv, 'cv')}; "
            "the test rows point the same way, but would not prove it alone."
        )
    return " ".join(sentences)


def _describe_rare_class(details: ClassificationDiagnostics) -> str:
    positive = details.positive
    if positive is None or not details.is_positive_rare:
        return ""
    true_positives, false_positives = details.confusion[[positive, 1 - positive], positive].tolist()
    return (
        f'The class "{details.classes[positive]}" is rare, so accuracy says little: the network '
        f"finds {true_positives:,} of its {format_count(details.class_sizes[positive], 'row')}, "
        f"with {format_count(false_positives, 'false alarm')}."
    )


def _describe_intervals(details: RegressionDiagnostics, coverage: float) -> str:
    interval, exception = details.typical_interval, ""
    if not isinstance(interval, tuple):
        size = f"± {format_rounded(interval)}"
    elif interval[0] == 0:
        size = f"from 0 to {format_rounded(interval[1], 2)} times the prediction"
    else:
        size = f"from {1 - interval[0]:.0%} below to {interval[1] - 1:.0%} above the prediction"
    if details.is_width_variable:
        size = f"typically {size}"
    if details.undercovered_quintile:
        fraction, end = details.undercovered_quintile
        exception = f", but for only {fraction:.0%} of the fifth with the {end} predictions"
    return (
        f"The {format_percent(coverage)} prediction intervals ({size}) held the actual value for "
        f"{details.coverage.value:.1%} of the rows tested{exception}."
    )
