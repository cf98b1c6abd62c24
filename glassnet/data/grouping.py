"""Rows that are not independent: those that share a repeated identifier, and duplicates."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from zlib import crc32

import numpy as np
import pandas as pd

from glassnet.data.columns import as_numbers, get_column_type
from glassnet.data.roles import ID_NAME
from glassnet.data.splits import get_first_rows
from glassnet.utils.arrays import BoolArray, IntArray

# An identifier of at most this cardinality is a category, unless it names a person.
MAX_CATEGORY_COUNT = 32
MIN_PERSON_COUNT = 10
# A group with a larger fraction of the rows would dominate the test set.
MAX_GROUP_FRACTION = 0.25
SPARSE_GROUPS_PER_ROW = 0.9
# Below this many possible rows per actual row, equal rows come about by chance.
COMBINATIONS_PER_ROW = 100
MAX_SAMPLE_ROWS = 5_000
PERSON_NAME = re.compile(
    r"(?i)(patient|subject|participant|respondent|person|customer|client|user|student|employee)"
    r"(?P<suffix>[\W_]*(id|uuid|guid|no|nr|num|number|code|#)\.?)?"
)


@dataclass(frozen=True)
class Grouping:
    """The inferred dependence between rows."""

    columns: tuple[str, ...] = ()  # repeated identifiers
    duplicate_count: int = 0  # rows equal to an earlier row in every feature and the target
    is_sparse: bool = False  # nearly every row is a group of its own


def infer_groups(
    frame: pd.DataFrame, keys: IntArray, candidates: list[str], compared_columns: list[str]
) -> tuple[Grouping, IntArray]:
    """Merge the groups in `keys` by repeated identifiers and by duplicate rows.

    `candidates` are the columns that may be identifiers. Duplicates are equal in all other
    `compared_columns`. Each returned key is the index of its group's first row.
    """
    keys, columns = get_first_rows(keys), []
    identifiers = [name for name in candidates if _is_repeated_identifier(frame[name])]
    identifiers.sort(key=lambda n: (not PERSON_NAME.fullmatch(n), -frame[n].nunique(), n))
    for name in identifiers:
        column_keys = get_column_keys(frame[name])
        merged = _merge_groups(keys, column_keys)
        # Crossed identifiers, such as users and products, would chain all rows into one group.
        largest_size = max(int(np.bincount(k).max()) for k in (keys, column_keys))
        if np.bincount(merged).max() <= max(MAX_GROUP_FRACTION * len(frame), largest_size):
            keys = merged
            columns.append(name)
    originals = find_originals(frame, [name for name in compared_columns if name not in columns])
    duplicate_count = int((originals != np.arange(len(frame))).sum())
    if duplicate_count:
        keys = _merge_groups(keys, originals)
    is_sparse = SPARSE_GROUPS_PER_ROW <= (keys == np.arange(len(frame))).mean() < 1
    return Grouping(tuple(columns), duplicate_count, bool(is_sparse)), keys


def find_originals(frame: pd.DataFrame, columns: list[str]) -> IntArray:
    """For each row, the first row that equals it in all `columns`. It is the row itself if the
    columns allow so few combinations that equal rows come about by chance."""
    originals = np.arange(len(frame))
    indices, keys = originals.copy(), np.zeros(len(frame), dtype=np.int64)
    # Adjacent columns are often alike, as pixels are, so a shuffled order rules rows out sooner.
    for name in sorted(columns, key=lambda name: crc32(name.encode())):
        codes, categories = pd.factorize(frame[name].iloc[indices], use_na_sentinel=False)
        keys = pd.factorize(keys * len(categories) + codes)[0]
        is_repeated = np.bincount(keys)[keys] > 1
        indices, keys = indices[is_repeated], keys[is_repeated]
        if not len(indices):
            return originals
    sample = frame.iloc[:: 1 + len(frame) // MAX_SAMPLE_ROWS]
    if _has_many_combinations((sample[name] for name in columns), len(frame)):
        originals[indices] = indices[get_first_rows(keys)]
    return originals


def get_column_keys(column: pd.Series) -> IntArray:
    """For each row, the first row with the same value. Missing values equal nothing."""
    return np.where(column.isna(), np.arange(len(column)), get_first_rows(pd.factorize(column)[0]))


def flag_oversized_groups(keys: IntArray) -> BoolArray:
    is_oversized: BoolArray = np.bincount(keys)[keys] > MAX_GROUP_FRACTION * len(keys)
    return is_oversized


def _is_repeated_identifier(column: pd.Series) -> bool:
    """Decided by the column's name and cardinality, never by the target."""
    name, kind = str(column.name), get_column_type(column)
    person = PERSON_NAME.fullmatch(name)
    # A repeating "index" is a measurement, such as a price index.
    if kind == "date" or not (person or ID_NAME.search(name)) or name.lower().endswith("index"):
        return False
    distinct_count, row_count = column.nunique(), column.count()
    if distinct_count == row_count or (kind == "number" and np.nansum(as_numbers(column) % 1)):
        return False
    if person and person["suffix"]:
        return bool(distinct_count >= MIN_PERSON_COUNT)
    # A categorical feature has more rows per category than it has categories.
    return bool(distinct_count > MAX_CATEGORY_COUNT and (person or distinct_count**2 > row_count))


def _has_many_combinations(columns: Iterable[pd.Series], row_count: int) -> bool:
    combination_count = 1
    for column in columns:
        combination_count *= column.nunique(dropna=False)
        if combination_count >= COMBINATIONS_PER_ROW * row_count:
            return True
    return False


def _merge_groups(first_keys: IntArray, second_keys: IntArray) -> IntArray:
    """The connected components of two groupings, whose keys are row indices."""
    row_count = len(first_keys)
    if (first_keys == np.arange(row_count)).all():
        return second_keys
    # Imported here because it is slow to import, and most tables have nothing to merge.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    edges = np.tile(np.arange(row_count), 2), np.concatenate([first_keys, second_keys])
    graph = coo_array((np.ones(2 * row_count), edges), shape=(row_count, row_count))
    return get_first_rows(connected_components(graph, directed=False)[1])
