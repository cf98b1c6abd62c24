"""The labels that the section uses."""

import pandas as pd

from glassnet.report.sections.row_names import prepend_row_identifiers
from glassnet.report.sections.section import Section
from glassnet.studies.explain.context import ExplanationContext
from glassnet.utils.arrays import IntArray


def format_outcome(
    section: Section, context: ExplanationContext, class_index: int | None = None
) -> str:
    """Name the explained quantity: for one class, or else for each row's predicted class."""
    target = context.model.target
    if not target.classes:
        exposure = target.exposure_column
        unit = f" per unit of {section.get_label(exposure)}" if exposure else ""
        return "median " * target.log + section.get_label(target.column) + unit
    if class_index is None and len(set(context.class_indices.tolist())) > 1:
        return "the chance of the predicted class"
    name = target.classes[context.class_indices[0] if class_index is None else class_index]
    column = section.get_label(target.column)
    return f"the chance that {column} is {name}"


def get_player_labels(section: Section, context: ExplanationContext) -> list[str]:
    """Columns that share a label get their column name appended."""
    labels = pd.Series([section.get_label(name) for name in context.player_names])
    triples = zip(labels, context.player_names, labels.duplicated(keep=False), strict=True)
    return [f"{label} ({name})" if is_shared else label for label, name, is_shared in triples]


def get_row_noun(context: ExplanationContext) -> str:
    return "test row" if len(context.dataset.test_indices) else "training row"


def add_row_identifiers(
    context: ExplanationContext, foreground_indices: IntArray, table: pd.DataFrame
) -> pd.DataFrame:
    return prepend_row_identifiers(
        context.dataset, context.row_indices[foreground_indices], table.reset_index(drop=True)
    )
