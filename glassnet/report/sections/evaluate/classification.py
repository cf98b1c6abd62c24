"""Diagnostics for a class target."""

import numpy as np
import pandas as pd

from glassnet.model_selection.curves import MAX_CURVES
from glassnet.preprocessing.target import Target
from glassnet.report.sections.section import Section
from glassnet.studies.evaluate.diagnostics import (
    ClassificationDiagnostics,
)
from glassnet.utils.formatting import format_number


def describe_classification(
    section: Section, target: Target, diagnostics: ClassificationDiagnostics
) -> None:
    classes, threshold = diagnostics.classes, diagnostics.threshold
    label = section.get_label(target.column)
    if target.positive is not None and (threshold != 0.5 or diagnostics.costs):
        reason = (
            "No row took part in setting the threshold that it is tested at. A lower one finds "
            "more of a rare class at some cost in accuracy."
        )
        if diagnostics.costs:
            reason = "At that probability both decisions have the same expected cost."
        section.add_text(
            f'"{classes[target.positive]}" is predicted from a probability of '
            f"{format_number(threshold, 3)} up{', not 0.5' * (threshold != 0.5)}. {reason}"
        )
    columns = {
        "actual": np.repeat(classes, len(classes)),
        "predicted": np.tile(classes, len(classes)),
        "rows": diagnostics.confusion.ravel(),
    }
    section.add_figure(
        "confusion",
        "confusion_matrix",
        pd.DataFrame(columns),
        "Test rows by actual and predicted class. Right answers lie on the diagonal; the shade is "
        "the share of the actual class.",
        target=label,
    )
    section.add_table(
        "classes",
        diagnostics.class_report,
        "Scores for each class. Recall is the share of a class that was found; precision is the "
        "share of its predictions that were right. A cell is empty where the test rows cannot give "
        "a value.",
        shown=30,
        folded=len(classes) > 4,
    )
    points = diagnostics.curves
    if points.empty:
        return
    calibration = points[points["curve"] == "calibration"]
    section.plots["predictions"] = calibration.rename(columns={"x": "predicted", "y": "actual"})
    if target.positive is not None:
        subject = f'The positive class is "{classes[target.positive]}".'
    elif len(classes) > MAX_CURVES:
        subject = f"Each of the {MAX_CURVES} commonest classes is set against the rest."
    else:
        subject = "Each class is set against the rest."
    section.add_figure(
        "class_curves",
        "class_curves",
        points,
        f"{subject} The first two panels follow the decision threshold from high to low; closer "
        "to the top is better. In the third, probabilities that mean what they say lie on the "
        "diagonal" + ("; it shows each row's likeliest class." if len(classes) > 2 else "."),
    )
