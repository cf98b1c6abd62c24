"""Reading a clean CSV file, beside `pandas.read_csv` with its defaults."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks.harness import Row, measure_time
from glassnet import read_table

MILLION = 1_000_000
COLUMN_COUNT = 20
SHIPPED = Path(__file__).parents[2] / "data" / "raw"


def run(data: Path | None) -> Iterator[Row]:
    real = [SHIPPED / "ames.csv", SHIPPED / "mnist_5k.csv.gz"]
    for path in [*real, data / "king_county.csv"] if data else real:
        yield compare(path, path.name, None)
    with TemporaryDirectory() as directory:
        path = Path(directory) / "table.csv"
        generators = {
            "decimals": make_decimals,
            "whole numbers": make_integers,
            "mixed": make_mixed,
        }
        for kind, make_columns in generators.items():
            columns = make_columns(np.random.default_rng(0))
            plain = csv.WriteOptions(quoting_style="none", quoting_header="none")
            csv.write_csv(
                pa.table({f"x{index}": x for index, x in enumerate(columns)}), path, plain
            )
            name = f"{MILLION:,} rows × {len(columns)}, {kind}"
            yield compare(path, name, 1)


def compare(path: Path, name: str, target: float | None) -> Row:
    seconds, actual = measure_time(lambda: read_table(path), time_budget=5)
    peer_seconds, expected = measure_time(lambda: pd.read_csv(path), time_budget=5)
    equal = sum(is_equal(actual[column], expected[column]) for column in expected)
    quality = f"{equal} of {expected.shape[1]} columns equal"
    if dates := actual.select_dtypes("datetime").shape[1]:
        quality += f"; pandas leaves {dates} of dates as text"
    return Row("Read a clean CSV", name, "pandas.read_csv", seconds, peer_seconds, target, quality)


def is_equal(actual: pd.Series, expected: pd.Series) -> bool:
    if actual.dtype.kind in "if":
        return np.allclose(actual, expected, rtol=1e-12, atol=0, equal_nan=True)
    if actual.dtype.kind == "M":
        return bool((actual == pd.to_datetime(expected)).all())
    return actual.astype("str").equals(expected.astype("str"))


def make_decimals(rng: np.random.Generator) -> list[np.ndarray]:
    return [
        rng.normal(0, 10 ** (index % 4), MILLION).round(1 + index % 6)
        for index in range(COLUMN_COUNT)
    ]


def make_integers(rng: np.random.Generator) -> list[np.ndarray]:
    return [rng.integers(0, 10 ** (1 + index % 6), MILLION) for index in range(COLUMN_COUNT)]


def make_mixed(rng: np.random.Generator) -> list[np.ndarray | pa.Array]:
    """An id, a date, five categories, and numbers of which some have missing values."""

    def make_category(count: int) -> pa.Array:
        names = pa.array([f"Sø {code}" for code in range(count)])
        return names.take(rng.integers(0, count, MILLION))

    ids = pa.array([f"S-{row:07}" for row in rng.permutation(MILLION)])
    days = np.datetime64("2015-01-01") + rng.integers(0, 3000, MILLION).astype("m8[D]")
    with_missing = [pa.array(x, mask=rng.random(MILLION) < 0.05) for x in make_decimals(rng)[:8]]
    return [
        ids,
        days,
        *map(make_category, (2, 5, 12, 70, 900)),
        *with_missing,
        *make_integers(rng)[:5],
    ]
