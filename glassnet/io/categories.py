"""Categorical columns: merging spelling variants, and matching the training categories."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from glassnet.io.raw_table import match_pattern, to_bool_array
from glassnet.io.text_column import EncodedTextColumn
from glassnet.utils.arrays import BoolArray
from glassnet.utils.errors import quote_names


def is_na_category(cells: EncodedTextColumn, is_missing: BoolArray) -> bool:
    """Whether "NA" is a category, as among EU and ASIA, instead of R's missing value."""
    others = cells.texts.filter(~is_missing & ~match_pattern(cells.texts, "NA"))
    is_code = match_pattern(others, r"[A-Z]{2,6}") & ~match_pattern(
        others, "YES|NO|TRUE|FALSE|JA|NEJ|NEIN"
    )
    return bool(2 * is_code.sum() >= len(others) > 0)


def is_case_sensitive(texts: pa.Array) -> bool:
    """Whether case distinguishes categories, as in genotypes (AA, Aa) and units (mW, MW)."""
    short = texts.filter(pc.less_equal(pc.binary_length(texts), 8)).slice(0, 1_000).to_pylist()
    mixed_case = [
        text
        for text in short
        if re.fullmatch(r"[a-z][A-Z][A-Za-z]?", text)
        or (
            re.fullmatch(r"(?i)(?:([a-z])/?\1)+", text) and text not in (text.upper(), text.lower())
        )
    ]
    return any(t != other and t.lower() == other.lower() for t in mixed_case for other in short)


def _normalize_keys(texts: pa.Array, match_case: bool) -> pa.Array:
    """Return keys that ignore case, character width and a trailing period, unless `match_case`."""
    if match_case:
        return texts
    normalized = pc.utf8_lower(pc.utf8_normalize(texts, "NFKC"))
    return pc.replace_substring_regex(normalized, r"(\pL{2})\.$", r"\1")


def as_free_text(
    cells: EncodedTextColumn, is_missing: BoolArray
) -> pd.api.extensions.ExtensionArray:
    """Return strings: a categorical with one category per row would be slow to sort."""
    texts = pc.if_else(is_missing, None, cells.texts) if is_missing.any() else cells.texts
    return pd.array(texts, dtype="str")


def as_categorical(
    cells: EncodedTextColumn, is_missing: BoolArray, match_case: bool
) -> tuple[pd.Categorical, list[str]]:
    """Return each category in its most frequent spelling, and a note if spellings were merged."""
    texts = cells.texts.filter(~is_missing)
    if match_pattern(texts, r"-?\d+(?:[.,]\d+)?").all():
        # Normalize numeric categories (4.0 to 4, and 2,5 to 2.5), since programs format them
        # differently.
        texts = pc.replace_substring_regex(texts, "[.,]00?$", "")
        texts = pc.replace_substring(texts, ",", ".")
    keys = _normalize_keys(texts, match_case).dictionary_encode()
    groups, spellings = keys.indices.to_numpy(), texts.dictionary_encode()
    categories, notes = texts, []
    if len(keys.dictionary) < len(texts):
        spelling_codes = spellings.indices.to_numpy()
        counts = np.bincount(spelling_codes, cells.counts[~is_missing])[spelling_codes]
        order = np.lexsort((pc.rank(texts).to_numpy(), -counts, groups))
        categories = texts.take(order[np.unique(groups[order], return_index=True)[1]])
    if len(keys.dictionary) < len(spellings.dictionary):
        merged_group = groups[to_bool_array(pc.not_equal(texts, categories.take(groups))).argmax()]
        notes.append(
            f'"{cells.name}": near spellings, such as '
            f"{quote_names(pc.unique(texts.filter(groups == merged_group)).to_pylist())}, are one "
            "level. "
            "To keep them apart, list the column under data.match_case."
        )
    name_order = pc.sort_indices(categories).to_numpy()
    codes = np.full(len(cells.texts), -1, dtype=np.int32)
    codes[~is_missing] = np.argsort(name_order)[groups]
    names = pd.Index(categories.take(name_order), dtype="str")
    return pd.Categorical.from_codes(codes[cells.codes], names, validate=False), notes


def as_known_categories(
    cells: EncodedTextColumn,
    is_missing: BoolArray,
    known_categories: Sequence[str],
    match_case: bool,
) -> pd.Categorical:
    """Map values to their spelling in `known_categories`. Unseen values are unchanged."""

    def compute_keys(texts: pa.Array) -> list[str]:
        # A spreadsheet turns the postcode 0800 into 800, and 4 into 4.0.
        texts = pc.replace_substring_regex(texts, r"^0*(-?\d+)(?:[.,]00?)?$", r"\1")
        texts = pc.replace_substring_regex(texts, r"^(-?\d+),(\d+)$", r"\1.\2")
        return list(_normalize_keys(texts, match_case).to_pylist())

    category_by_key: dict[str, str | None] = {}
    for category, key in zip(
        known_categories, compute_keys(pa.array(known_categories, pa.string())), strict=True
    ):
        category_by_key[key] = None if key in category_by_key else category
    exact, texts = set(known_categories), cells.texts.to_pylist()
    spellings = [
        None if is_missing else text if text in exact else category_by_key.get(key) or text
        for text, key, is_missing in zip(texts, compute_keys(cells.texts), is_missing, strict=True)
    ]
    return pd.Categorical(pd.array(pa.array(spellings, pa.string()), dtype="str")).take(cells.codes)
