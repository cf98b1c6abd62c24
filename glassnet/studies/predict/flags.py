"""Flagging rows that lie outside the training distribution."""

import numpy as np
import pandas as pd

from glassnet.data.columns import MISSING, UNSEEN, as_numbers, encode_categories
from glassnet.preprocessing.column_encoders import CategoryEncoder
from glassnet.preprocessing.preprocessor import Preprocessor
from glassnet.utils.arrays import BoolArray

# Far means beyond the training range by more than this fraction of its width.
RANGE_MARGIN = 0.25


def flag_out_of_distribution(
    preprocessor: Preprocessor, frame: pd.DataFrame
) -> dict[str, BoolArray]:
    """Return each flag that applies to some row, with the mask of those rows."""
    row_flags = {}
    for encoder in preprocessor.encoders:
        name = encoder.column
        if isinstance(encoder, CategoryEncoder):
            codes = encode_categories(frame[name], encoder.categories)
            row_flags[f"{name}: unseen level"], is_missing = codes == UNSEEN, codes == MISSING
        else:
            values, margin = (
                as_numbers(frame[name]),
                RANGE_MARGIN * (encoder.data_max - encoder.data_min),
            )
            row_flags[f"{name}: far below the training range"] = values < encoder.data_min - margin
            row_flags[f"{name}: far above the training range"] = values > encoder.data_max + margin
            is_missing = np.isnan(values)
        if not encoder.has_missing_indicator:
            row_flags[f"{name}: missing but never so in training"] = is_missing
    return {flag: is_flagged for flag, is_flagged in row_flags.items() if is_flagged.any()}


def format_flags(row_flags: dict[str, BoolArray], row_count: int) -> pd.Series:
    """Return each row's flags as one string, which is empty if it has none."""
    texts = np.full(row_count, "", dtype=object)
    for flag, is_flagged in row_flags.items():
        texts[is_flagged] += f" | {flag}"
    return pd.Series(texts, dtype="str").str.removeprefix(" | ")
