"""Diagnostic plots for classification."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from glassnet.report.plots.style import (
    GRAY,
    PALETTE,
    apply_style,
    create_figure,
    measure_text_width,
    truncate_text,
)

MAX_ANNOTATED_CLASSES, MAX_TICK_LABELS = 15, 40
PANELS = {
    "roc": ("ROC", "False positive rate", "True positive rate"),
    "precision": ("Precision and recall", "Recall", "Precision"),
    "calibration": ("Calibration", "Predicted probability", "Observed share"),
}


@apply_style
def confusion_matrix(table: pd.DataFrame, target: str = "class") -> Figure:
    """Plot a confusion matrix, shaded by the fraction of each actual class.

    Parameters
    ----------
    table : DataFrame
        Columns `actual`, `predicted` and `rows` (the count).
    target : str
        The target's display name.

    Returns
    -------
    Figure
    """
    classes = list(dict.fromkeys([*table["actual"], *table["predicted"]]))
    counts = table.pivot(index="actual", columns="predicted", values="rows")
    counts = counts.reindex(index=classes, columns=classes).fillna(0).to_numpy(int)
    fractions = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    names = [truncate_text(name, 22) for name in classes]
    max_name_width = max(map(measure_text_width, names))
    has_horizontal_labels = max_name_width * len(names) <= 44
    label_height = 0 if has_horizontal_labels else 0.06 * max_name_width
    figure, axes = create_figure(min(1.2 + 0.38 * len(classes), 6.2) + label_height)
    if has_horizontal_labels:  # cells no wider than their names need
        axes.set_box_aspect(0.38 / max(0.1 * max_name_width, 0.6))
    axes.pcolormesh(fractions, cmap="Blues", vmin=0, vmax=1)
    if len(classes) <= MAX_ANNOTATED_CLASSES:
        for (row, column), count in np.ndenumerate(counts):
            if count or len(classes) <= 4:
                color = "white" if fractions[row, column] > 0.55 else "black"
                size = 10 if len(classes) <= 6 else 8
                position = (column + 0.5, row + 0.5)
                axes.text(
                    *position, count, ha="center", va="center", c=color, size=size, in_layout=False
                )
    step, size = (
        -(-len(classes) // MAX_TICK_LABELS),
        10 if len(classes) <= MAX_ANNOTATED_CLASSES else 7,
    )
    positions = np.arange(len(classes))[::step] + 0.5
    rotation = (
        {} if has_horizontal_labels else {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    )
    axes.set_xticks(positions, names[::step], fontsize=size, **rotation)
    axes.set_yticks(positions, names[::step], fontsize=size)
    axes.set(xlabel="Predicted", ylabel="Actual", ylim=(len(classes), 0))
    axes.set_title(f"Confusion matrix for {truncate_text(target, 44)}")
    return figure


@apply_style
def class_curves(table: pd.DataFrame) -> Figure:
    """Plot ROC, precision-recall and calibration curves.

    Parameters
    ----------
    table : DataFrame
        Columns `curve` ("roc", "precision" or "calibration"), `class`, `x` and `y`.

    Returns
    -------
    Figure
    """
    classes = list(dict.fromkeys(table.loc[table["curve"] == "roc", "class"]))
    names = [truncate_text(name, 22) for name in classes]
    column_count = 5 if max(map(measure_text_width, names), default=0) <= 10 else 3
    legend_row_count = -(-len(classes) // column_count) if len(classes) > 1 else 0
    figure, panels = create_figure(2.7 + 0.24 * legend_row_count, 1, 3)
    colors = dict(zip(classes, PALETTE, strict=False))
    for axes, (curve, (title, x, y)) in zip(panels, PANELS.items(), strict=True):
        for name, points in table[table["curve"] == curve].groupby("class", sort=False):
            axes.plot(
                points["x"],
                points["y"],
                color=colors.get(name, "black"),
                linewidth=1.3,
                marker="o" if curve == "calibration" else "",
                markersize=4,
                drawstyle="steps-pre" if curve == "precision" else "default",
            )
        if curve != "precision":
            axes.plot([0, 1], [0, 1], color=GRAY, linewidth=0.8, linestyle="--")
        axes.set(title=title, xlabel=x, ylabel=y, xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
        axes.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    if legend_row_count:
        lines = panels[0].lines[: len(classes)]
        figure.legend(lines, names, loc="outside lower center", ncols=column_count, fontsize=9)
    return figure
