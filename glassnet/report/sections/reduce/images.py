"""The section's diagnostics: a 2-D embedding, reconstructions and principal components."""

import pandas as pd

from glassnet.preprocessing.dataset import Dataset
from glassnet.report.reducer_names import format_reducer_name
from glassnet.report.sections.section import Section
from glassnet.studies.reduce.comparison import ReducerComparison
from glassnet.studies.reduce.summary import ComponentSummary
from glassnet.utils.formatting import format_count


def add_embedding_map(section: Section, dataset: Dataset, table: pd.DataFrame) -> None:
    if table.empty:
        return
    row_text = format_count(len(table) // table["method"].nunique(), "row")
    caption = (
        f"Each dot is one of {row_text}. Where colours separate, the codes hold what predicts."
    )
    if table["dimensions"].max() > 2:
        caption += " More than two codes are seen along the two directions in which they vary most."
    section.add_figure(
        "map",
        "code_map",
        table,
        caption,
        target=section.get_label(dataset.target.column),
        classes=dataset.target.classes,
    )


def add_reconstruction(
    section: Section, comparison: ReducerComparison, table: pd.DataFrame
) -> None:
    if comparison.pixel_indices is not None:
        section.add_figure(
            "reconstructions",
            "reconstructions",
            table,
            "The top row is the original. Each row below is rebuilt from that many codes alone.",
            shape=list(comparison.pixel_indices.shape),
        )
        return
    errors = table.rename(columns=format_reducer_name)
    table = errors.rename(index=section.get_label).reset_index(names="column")
    caption = (
        "What each reducer loses of each column. The error is a share of the column's variance: 0 "
        "is a perfect copy, and 1 is no better than the column's mean."
    )
    section.add_table("lost_by_column", table, caption, folded=True)


def add_components(
    section: Section, comparison: ReducerComparison, components: ComponentSummary
) -> None:
    section.add_heading("Principal components", folded=True)
    section.add_figure(
        "explained_variance",
        "explained_variance",
        components.explained_variance,
        "The line is the share of the training rows' variance that the first components keep. "
        "Dots mark the sizes compared above.",
        marked=sorted({reducer.dimensions for reducer in comparison.fitted.reducers}),
    )
    table = components.loadings.copy()
    caption = "Blue raises the component and orange lowers it; a component's sign is arbitrary."
    if comparison.pixel_indices is not None:
        shape = list(comparison.pixel_indices.shape)
        section.add_figure("loadings", "component_images", table, caption, shape=shape)
        return
    feature_labels = [
        section.get_label(encoder.column) + name.removeprefix(encoder.column)
        for encoder in comparison.fitted.preprocessor.encoders
        for name in encoder.names
    ]
    table.insert(0, "input", feature_labels)
    table = table.iloc[components.feature_order].reset_index(drop=True)
    caption += " Inputs are sorted by how much of these components they make; 20 at most are drawn."
    section.add_figure("loadings", "loadings", table, caption)
