"""`predict` writes the user's own columns back with their values unchanged."""

from decimal import Decimal

import numpy as np
import pandas as pd


def test_parquet_columns_keep_their_values(prices, sales):
    rows = sales(3, seed=5)
    timestamps = pd.to_datetime(["2024-01-03 12:30", "2024-07-03 00:00", None])
    extra = {
        "key": [Decimal(10**30 + 1), Decimal(10**30 + 2), None],
        "count": pd.array([2**60 + 1, 2, None], "Int64"),
        "amount": [Decimal("12345678901234567.89"), Decimal("0.10"), None],
        "seen": timestamps.tz_localize("Europe/Copenhagen"),
        "month": timestamps.to_period("M"),
        "ratio": np.array([0.1, -2.7, np.nan], np.float32),
        "tags": [["a"], [], None],
    }
    expected = {
        "key": [str(10**30 + 1), str(10**30 + 2), ""],
        "count": [str(2**60 + 1), "2", ""],
        "amount": ["12345678901234567.89", "0.10", ""],
        "seen": ["2024-01-03 12:30:00+0100", "2024-07-03 00:00:00+0200", ""],
        "month": ["2024-01", "2024-07", ""],
        "ratio": ["0.1", "-2.7", ""],
        "tags": ['["a"]', "[]", ""],
    }
    actual = prices.predict(rows.assign(**extra).to_parquet(), dtype=str)
    assert actual[list(expected)].to_dict("list") == expected
