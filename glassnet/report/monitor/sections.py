"""The monitor page's sections: columns, predictions and error."""

import pandas as pd

from glassnet.report.monitor.summary import (
    VERDICTS,
    format_change,
    format_metric,
    get_reference_name,
)
from glassnet.report.sections.section import Section
from glassnet.studies.monitor.result import MonitorResult
from glassnet.utils.formatting import format_count, join_names

MAX_BARS = 12
MAX_TABLE_ROWS = 300  # so that the CSV file is embedded; metrics.json has every column


def build_sections(result: MonitorResult, labels: dict[str, str]) -> list[Section]:
    sections = [_build_column_section(result, labels), _build_prediction_section(result, labels)]
    return sections + ([_build_error_section(result, labels)] if result.performance else [])


def _format_p_value(p_value: float) -> str:
    return "< 0.001" if p_value < 0.001 else f"{p_value:.2g}"


def _name_prediction(result: MonitorResult, section: Section) -> str:
    target = result.target
    if target.classes and target.positive is not None:
        return f'probability of "{target.classes[target.positive]}"'
    name = section.get_label(target.column)
    unit = f" per {section.get_label(target.exposure_column)}" if target.exposure_column else ""
    return "class probabilities" if target.classes else f"predicted {name}{unit}"


def _build_column_section(result: MonitorResult, labels: dict[str, str]) -> Section:
    section, columns = Section("columns", "Columns", labels), result.columns[:MAX_TABLE_ROWS]
    names = [section.get_label(each.column) for each in columns]
    effects = [result.effects[each.column] for each in columns]
    sizes, has_drifted = [e.mean_absolute for e in effects], [c.has_drifted for c in columns]
    section.add_figure(
        "effects",
        "draw_effects",
        pd.DataFrame({"column": names, "effect": sizes, "drift": has_drifted}).head(MAX_BARS),
        "Each column's effect: how far a new row's prediction moves, on average, when that column "
        "alone is mapped back to its training distribution. Sampling noise gives every column "
        "some effect.",
        label=f"Mean absolute change in the {_name_prediction(result, section)}",
    )
    table = pd.DataFrame(
        {
            "column": names,
            "drift": [
                "yes" if each.has_drifted else "not tested" if each.kind == "date" else "no"
                for each in columns
            ],
            "effect": sizes,
            "mean shift": [effect.mean for effect in effects],
            "share of values, training → new": [format_change(each.change) for each in columns],
            "p-value": [_format_p_value(each.change.p_value) for each in columns],
        }
    )
    section.add_table(
        "drift",
        table.dropna(axis=1, how="all"),
        "Each column's strongest change. Drift means both significant and large enough to matter. "
        "The p-values are adjusted for all tests on this page. Of dates, only the missing values "
        "are tested.",
        digits=2,
    )
    for index, (name, profile) in enumerate(result.column_profiles.items(), 1):
        label = section.get_label(name)
        caption = f'The distribution of "{label}".'
        options = {"title": label, "reference_name": "training rows"}
        section.add_figure(f"distribution_{index}", "draw_shares", profile, caption, **options)
    _add_data_quality(section, result)
    return section


def _add_data_quality(section: Section, result: MonitorResult) -> None:
    section.add_heading("New levels and missing values")
    levels = [
        (section.get_label(each.column), new.count, f"{new.share:.1%}", join_names(new.examples, 9))
        for each in result.columns
        if (new := each.new_levels).count
    ]
    if levels:
        header = ["column", "new levels", "share of rows", "most frequent"]
        table = pd.DataFrame(levels[:MAX_TABLE_ROWS], columns=header)
        section.add_table("new_levels", table, "Levels that no training row has.")
    missing = [
        (section.get_label(each.column), f"{shares.reference_share:.1%}", f"{shares.new_share:.1%}")
        for each in result.columns
        if (shares := each.missing).reference_share or shares.new_share
    ]
    if missing:
        header = ["column", "training rows", "new rows"]
        table = pd.DataFrame(missing[:MAX_TABLE_ROWS], columns=header)
        section.add_table("missing", table, "The share of missing values.")
    if absent := ["new levels"] * (not levels) + ["missing values"] * (not missing):
        section.add_text(f"There are no {' or '.join(absent)}.")


def _build_prediction_section(result: MonitorResult, labels: dict[str, str]) -> Section:
    section, drift = Section("predictions", "Predictions", labels), result.predictions
    reference, target = get_reference_name(result), result.target
    is_multiclass = bool(target.classes) and target.positive is None
    title = "highest probability" if is_multiclass else _name_prediction(result, section)
    section.add_figure(
        "distribution",
        "draw_shares",
        result.prediction_profile,
        f"The predictions, beside those for the {reference}, which the model was not fitted to. "
        f"The strongest change: {format_change(drift.change)}. The p-value, which discounts any "
        f"effect of later dates, is {_format_p_value(drift.p_value)}.",
        title=title[0].upper() + title[1:],
        reference_name=reference,
    )
    if target.classes:
        before, after = ([f"{share:.1%}" for share in shares] for shares in drift.means)
        table = pd.DataFrame({"class": target.classes, reference: before, "new rows": after})
        section.add_table("classes", table, "How often each class is predicted.")
    return section


def _build_error_section(result: MonitorResult, labels: dict[str, str]) -> Section:
    section, reference = Section("error", "Error", labels), get_reference_name(result)
    rows = [
        (
            metric.label,
            format_metric(metric, metric.reference),
            format_metric(metric, metric.new),
            VERDICTS[metric.verdict],
            _format_p_value(metric.p_value),
        )
        for metric in result.performance
    ]
    section.add_table(
        "metrics",
        pd.DataFrame(rows, columns=["metric", reference, "new rows", "change", "p-value"]),
        f"{format_count(result.row_counts['scored'], 'new row')} with a target, beside "
        f"{result.row_counts['reference']:,} {reference}. Bias is the mean of predicted minus "
        "actual.",
    )
    assert result.calibration is not None
    section.add_figure(
        "calibration",
        "draw_calibration",
        result.calibration,
        "Calibration: the rows in bins of equal size, by prediction. Above the dotted line the "
        "model predicts too little, and below it too much.",
        reference_name=reference,
        is_class=bool(result.target.classes),
    )
    return section
