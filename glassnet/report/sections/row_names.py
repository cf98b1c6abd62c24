"""Identifying rows in the report."""

import pandas as pd

from glassnet.data.columns import format_category
from glassnet.preprocessing.dataset import Dataset
from glassnet.utils.arrays import IntArray


def get_row_names(dataset: Dataset, row_indices: IntArray) -> list[str]:
    """Return the rows' ids, or their line numbers if any id is missing or duplicated."""
    line_names = [f"line {line}" for line in dataset.line_numbers[row_indices]]
    if not dataset.schema.id_columns:
        return line_names
    ids = dataset.frame[dataset.schema.id_columns[0]].iloc[row_indices]
    names = [format_category(value) for value in ids.tolist()]
    if ids.hasnans or len(set(names)) < len(names):
        return line_names
    return [f"{ids.name} {name}" if name.isdigit() else name for name in names]


def prepend_row_identifiers(
    dataset: Dataset, row_indices: IntArray, table: pd.DataFrame
) -> pd.DataFrame:
    """Prepend the rows' ids and line numbers. On a name collision, the id column is renamed."""
    identifiers = dataset.get_row_identifiers(row_indices).rename(
        columns=lambda c: f"{c} (id)" if c in table else c
    )
    return pd.concat([identifiers, table], axis=1)
