"""Keeping users' text from running as a formula when a CSV file is opened in a spreadsheet."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# Spreadsheets skip spaces before a formula, and some take full-width signs for plain ones.
_FORMULA = r"^(?:[\t\r]|[\s\pZ\pC]*[-+=@－＋＝＠])"
# A sign before one number, with perhaps a currency or a unit, can compute nothing.
_SIGNED_NUMBER = (
    r"^ *(?:-+|\+|[-+] ?\p{Sc}? ?[.,]?\d[\d.,'\pZ]*(?:[eE][-+]?\d+)?(?:%|\p{Sc}|\pL+[23²³.]?)?) *$"
)
# A spreadsheet that splits lines at another separator than the comma starts a cell there.
_INNER_FORMULA = r'([,;\t\r\n][ "]*)(=|[-+@][^,;]*(?:\pL\(|\|))'


def can_contain(texts: pa.Array | pa.ChunkedArray, characters: str) -> bool:
    """False if no text contains the first byte of any of `characters`. Faster than a regex."""
    chunks = texts.chunks if isinstance(texts, pa.ChunkedArray) else [texts]
    buffers = (bytes(chunk.buffers()[2] or b"") for chunk in chunks)
    return any(character.encode()[:1] in text for text in buffers for character in characters)


def escape_formulas(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """The texts with an apostrophe wherever a spreadsheet could see the start of a formula."""
    if not can_contain(texts, "-+=@\t\r＝"):
        return texts
    is_formula = pc.match_substring_regex(texts, _FORMULA)
    if pc.any(is_formula).as_py():
        is_formula = pc.and_not(is_formula, pc.match_substring_regex(texts, _SIGNED_NUMBER))
        texts = pc.if_else(is_formula, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)
    has_inner_cells = can_contain(texts, ",;\t\r\n")
    while has_inner_cells and pc.any(pc.match_substring_regex(texts, _INNER_FORMULA)).as_py():
        texts = pc.replace_substring_regex(texts, _INNER_FORMULA, r"\1'\2")
    return texts


def escape_table_formulas(table: pd.DataFrame) -> pd.DataFrame:
    """Escape formulas in column names and text values. Numbers and dates are unchanged."""
    escaped = table.set_axis(range(table.shape[1]), axis=1)
    for index, dtype in enumerate(table.dtypes):
        if dtype.kind not in "iufbM":
            escaped[index] = pd.array(
                escape_formulas(pa.array(escaped[index].astype("str"))), dtype="str"
            )
    names = pa.array([str(name) for name in table.columns], pa.string())
    return escaped.set_axis(escape_formulas(names).to_pylist(), axis=1)
