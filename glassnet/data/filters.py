"""Row filters (`data.keep` and missing targets), with the reason for each exclusion."""

import numpy as np
import pandas as pd

from glassnet.config.data import Cell
from glassnet.data.columns import (
    MISSING,
    count_categories,
    encode_categories,
    format_category,
    get_column_type,
)
from glassnet.utils.arrays import BoolArray
from glassnet.utils.errors import GlassnetError, find_column, quote_names


def find_exclusion_reasons(
    frame: pd.DataFrame, target: str, keep: dict[str, list[Cell]]
) -> pd.Series:
    """Return each row's first exclusion reason, or NaN if the row is kept."""
    masks_by_reason = {}
    for name, allowed in keep.items():
        column = frame[find_column(name, frame.columns, "data.keep")]
        if get_column_type(column) == "category":
            masks_by_reason[f"{column.name} is not a kept level"] = ~_flag_allowed_categories(
                column, allowed
            )
        else:
            range_text = " to ".join(
                "any" if bound is None else format_category(bound) for bound in allowed
            )
            masks_by_reason[f"{column.name} is not in the range {range_text}"] = ~_flag_in_range(
                column, allowed
            )
    masks_by_reason[describe_missing_target(target)] = frame[target].isna().to_numpy()
    reason_codes = np.select(list(masks_by_reason.values()), list(range(len(masks_by_reason))), -1)
    return pd.Series(pd.Categorical.from_codes(reason_codes, list(masks_by_reason)))


def describe_missing_target(target: str) -> str:
    return f"{target} is empty"


def _flag_allowed_categories(column: pd.Series, allowed: list[Cell]) -> BoolArray:
    categories = list(count_categories(column))
    folded = [category.casefold() for category in categories]
    requested = {
        format_category(category).casefold() for category in allowed if category is not None
    }
    if unknown := sorted(requested - set(folded)):
        raise GlassnetError(
            f"data.keep.{column.name}: no row has {quote_names(unknown)}. Choose from "
            f"{quote_names(categories)}."
        )
    kept_codes = [code for code, category in enumerate(folded) if category in requested]
    return np.isin(
        encode_categories(column, categories), kept_codes + [MISSING] * (None in allowed)
    )


def _flag_in_range(column: pd.Series, bounds: list[Cell]) -> BoolArray:
    is_date = get_column_type(column) == "date"

    def parse_bound(bound: Cell) -> object:
        return (
            pd.to_datetime(format_category(bound), format="ISO8601")
            if is_date
            else float(str(bound))
        )

    try:
        minimum, maximum = (None if bound is None else parse_bound(bound) for bound in bounds)
    except ValueError:
        example = '["2020-01-01", "2020-12-31"]' if is_date else "[0, 4000]"
        raise GlassnetError(
            f"data.keep.{column.name} should be a range such as {example}, with null for an open "
            "end. To list levels instead, give the column the type category under data.types."
        ) from None
    # The upper bound includes its whole day.
    values = column.dt.tz_localize(None).dt.normalize() if is_date else column
    is_in_range = values.notna()
    if minimum is not None:
        is_in_range &= values >= minimum
    if maximum is not None:
        is_in_range &= values <= maximum
    return np.asarray(is_in_range, dtype=bool)
