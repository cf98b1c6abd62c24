"""The content of metrics.json. Its keys are public."""

from dataclasses import asdict
from typing import Any

from glassnet.studies.monitor.result import MonitorResult
from glassnet.studies.monitor.shares import ShareChange


def build_metrics(result: MonitorResult) -> dict[str, Any]:
    predictions, classes = result.predictions, result.target.classes
    averages = {
        name: dict(zip(classes, means.tolist(), strict=True)) if classes else float(means[0])
        for name, means in zip(("reference", "new"), predictions.means, strict=True)
    }
    return {
        "alarm": result.has_alarm,
        "drift": result.has_drift,
        "degraded": result.is_degraded,
        "drifted_columns": result.drifted_columns,
        "rows": result.row_counts,
        "reference": "test" if result.has_test_rows else "out_of_fold",
        "columns": {
            each.column: {
                "drift": each.has_drifted,
                "p_value": each.change.p_value,
                "effect": result.effects[each.column].mean_absolute,
                "mean_shift": result.effects[each.column].mean,
                "change": _serialize_change(each.change),
                "missing": {
                    "reference": each.missing.reference_share,
                    "new": each.missing.new_share,
                },
                "new_levels": asdict(each.new_levels),
            }
            for each in result.columns
        },
        "predictions": {
            "drift": predictions.has_drifted,
            "p_value": predictions.p_value,
            "change": _serialize_change(predictions.change),
            "class_shares" if classes else "mean": averages,
        },
        "performance": {
            metric.name: {
                key: getattr(metric, key) for key in ("reference", "new", "p_value", "verdict")
            }
            for metric in result.performance
        },
    }


def _serialize_change(change: ShareChange) -> dict[str, Any]:
    return {
        "values": change.description,
        "reference": change.reference_share,
        "new": change.new_share,
        "effect_size": change.effect_size,
    }
