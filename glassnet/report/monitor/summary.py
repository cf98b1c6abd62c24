"""The sentences that the command prints, and that open the page."""

from glassnet.studies.monitor.performance import MetricChange
from glassnet.studies.monitor.result import MonitorResult
from glassnet.studies.monitor.shares import ShareChange
from glassnet.utils.formatting import format_count, format_number, join_names

VERDICTS = {
    "worse": "worse",
    "better": "better",
    "negligible": "real, but too small to matter",
    "unclear": "within chance",
}


def get_reference_name(result: MonitorResult) -> str:
    return "test rows" if result.has_test_rows else "out-of-fold rows"


def format_metric(metric: MetricChange, value: float) -> str:
    return f"{value:.1%}" if metric.name in ("accuracy", "coverage") else format_number(value, 3)


def format_change(change: ShareChange) -> str:
    return f"{change.reference_share:.0%} → {change.new_share:.0%} are {change.description}"


def write_findings(result: MonitorResult, labels: dict[str, str]) -> list[str]:
    """Return the verdict, and then one sentence each on columns, predictions and error."""
    if result.is_degraded:
        verdict = "Alarm: the model does worse on the new rows"
        verdict += ", and they have drifted." if result.has_drift else "."
    elif result.has_drift:
        verdict = "Alarm: the new rows have drifted."
    else:
        verdict = "No alarm: no drift" + " or worse error" * bool(result.performance)
        verdict += " was detected."
    names = [f'"{labels.get(name, name)}"' for name in result.drifted_columns]
    columns = f"None of the {format_count(len(result.columns), 'column')} has drifted."
    if names:
        order = ", largest effect on the predictions first" * (len(names) > 1)
        columns = f"Drift in {len(names):,} of {format_count(len(result.columns), 'column')}"
        columns += f"{order}: {join_names(names)}."
    reference = get_reference_name(result)
    return [
        verdict,
        columns,
        _describe_predictions(result),
        *(
            f"The {metric.label} is {format_metric(metric, metric.new)}, against "
            f"{format_metric(metric, metric.reference)} on the {reference}: "
            f"{VERDICTS[metric.verdict]}."
            for index, metric in enumerate(result.performance)
            if index == 0 or metric.verdict == "worse"
        ),
    ]


def _describe_predictions(result: MonitorResult) -> str:
    (before, after), target = result.predictions.means, result.target
    state = "have drifted" if result.predictions.has_drifted else "show no drift"
    if not result.predictions.has_drifted and any(each.kind == "date" for each in result.columns):
        state += ", apart from any effect of the dates"
    if target.classes:
        code = int(abs(after - before).argmax()) if target.positive is None else target.positive
        detail = (
            f'"{target.classes[code]}" is predicted for {after[code]:.0%} of the rows, '
            f"against {before[code]:.0%} of"
        )
    else:
        unit = f' per unit of "{target.exposure_column}"' if target.exposure_column else ""
        detail = (
            f"their mean{unit} is {format_number(after[0], 3)}, "
            f"against {format_number(before[0], 3)} on"
        )
    return f"The predictions {state}: {detail} the {get_reference_name(result)}."
