"""The output of `glassnet add`: how the prepare stage will treat each column."""

import pandas as pd

from glassnet.data.columns import count_categories, get_column_type
from glassnet.preprocessing.dataset import Dataset
from glassnet.project.add import AddedTable
from glassnet.project.terminal import align_columns, escape_control_characters
from glassnet.report.sections.prepare.section import describe_grouping
from glassnet.studies.prepare import Exclusions
from glassnet.utils.formatting import format_count

LOSS_REASONS = {"poisson": "is a count", "tweedie": "is an amount that can be 0"}


def describe_added_table(added_table: AddedTable) -> str:
    frame = added_table.table.frame
    lines = [f"{len(frame):,} rows and {frame.shape[1]:,} columns.", *added_table.table.notes]
    lines.append(f"The table is now {added_table.path}, kept by {added_table.tracked_by}.")
    for name, (dataset, exclusions) in added_table.studies.items():
        lines += ["", *_describe_study(name, dataset, exclusions)]
        lines += _describe_loss(added_table, dataset.target.column)
    lines += ["", "The settings are in params.yaml. Next: glassnet run"]
    return "\n".join(map(escape_control_characters, lines))


def _describe_study(name: str, dataset: Dataset, exclusions: Exclusions) -> list[str]:
    target = dataset.target
    target_description = f"one of {len(target.classes)} classes" if target.classes else "a number"
    split = (
        f"{len(dataset.train_indices):,} training rows and {len(dataset.test_indices):,} test rows"
    )
    lines = [
        f'Study "{name}" predicts "{target.column}", {target_description}, from '
        f"{format_count(len(dataset.schema.feature_names), 'input')}, with {split}."
    ]
    for reason, count in exclusions.rows["reason"].astype("str").value_counts().items():
        lines.append(f"Rows left out, {count:,}: {reason}")
    lines += describe_grouping(dataset.schema)

    columns = [dataset.frame[column] for column in dataset.frame]
    table = [
        [
            escape_control_characters(column.name),
            get_column_type(column),
            _summarize_values(column),
            _describe_role(column.name, dataset, exclusions),
        ]
        for column in columns
    ]
    lines += ["", *align_columns([["Column", "Type", "Holds", "Use"], *table])]

    if target.classes and get_column_type(dataset.frame[target.column]) == "number":
        lines.append(
            f'"{target.column}" holds a few whole numbers, taken as classes. If they are amounts, '
            "give it the type number under data.types."
        )
    return lines


def _describe_loss(added_table: AddedTable, target: str) -> list[str]:
    lines = []
    if target in added_table.count_targets:
        lines.append(
            f'"{target}" holds a few whole numbers, taken as counts. If they are classes, give it '
            "the type category under data.types, and set train.loss to squared_error."
        )
    if loss := added_table.proposed_losses.get(target):
        lines.append(
            f'"{target}" {LOSS_REASONS[loss]}, so train.loss is {loss}: predictions are never '
            "negative and, unlike those of a log target, add up to the total. To minimize RMSE "
            "instead, set it to squared_error."
        )
    return lines


def _describe_role(name: str, dataset: Dataset, exclusions: Exclusions) -> str:
    if name == dataset.target.column:
        return "target"
    if name in dataset.schema.id_columns:
        return "id: not an input, but names each row in the results"
    if name == dataset.schema.weight_column:
        return "sample weight"
    if name == dataset.target.exposure_column:
        return "exposure"
    return f"left out: {exclusions.columns[name]}" if name in exclusions.columns else "input"


def _summarize_values(column: pd.Series) -> str:
    column_type, missing_count = get_column_type(column), len(column) - column.count()
    if not column.count():
        return "nothing"
    if column_type == "category":
        categories = list(count_categories(column))
        category_list = escape_control_characters(", ".join(categories[:4]))
        text = (
            category_list
            if len(categories) <= 4 and len(category_list) <= 30
            else f"{len(categories):,} levels"
        )
    else:
        format_spec = "%Y-%m-%d" if column_type == "date" else ".10g"
        text = f"{column.min():{format_spec}} to {column.max():{format_spec}}"
    return f"{text}; {missing_count:,} empty" if missing_count else text
