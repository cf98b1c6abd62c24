import datetime as dt
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from glassnet import read_table
from glassnet.config.data import DataSettings
from glassnet.io.reader import load_table


@pytest.fixture
def round_trip(tmp_path):
    def write_and_read(values, data_type=None, **options):
        path = tmp_path / "table.parquet"
        pq.write_table(pa.table({"x": pa.array(values, data_type)}), path, **options)
        return read_table(path)["x"].tolist()

    return write_and_read


def test_delta_encoded_strings():
    path = Path(__file__).parent / "cases" / "delta_strings.parquet"
    assert read_table(path).to_dict("list") == pd.read_parquet(path).to_dict("list")


@pytest.mark.parametrize("store_schema", [True, False])
def test_uuids(round_trip, store_schema):
    ids = [UUID(int=2**127 + 255), UUID(int=2**126 + 254)]
    actual = round_trip([value.bytes for value in ids], pa.uuid(), store_schema=store_schema)
    assert actual == list(map(str, ids))


def test_binary_is_text_if_utf8_and_otherwise_hexadecimal(round_trip):
    assert round_trip([b"oak", b"elm"]) == ["oak", "elm"]
    assert round_trip([b"\xff\x00", b"a"]) == ["0xff00", "0x61"]


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_durations_are_seconds_in_any_unit(round_trip, unit):
    values = [dt.timedelta(seconds=90), dt.timedelta(days=1)]
    assert round_trip(values, pa.duration(unit)) == [90, 86_400]


def test_int96_beyond_the_nanosecond_range(round_trip):
    values = [dt.datetime(9999, 12, 31), dt.datetime(2024, 1, 3)]
    assert round_trip(values, use_deprecated_int96_timestamps=True) == values


def test_long_decimal_ids_stay_distinct(round_trip):
    ids = [str(10**30 + 1), str(10**30 + 2)]
    assert round_trip(list(map(Decimal, ids)), pa.decimal128(38, 0)) == ids
    assert round_trip([Decimal(5), Decimal(7)], pa.decimal128(38, 0)) == [5, 7]


def test_periods_are_their_start_dates(read_content):
    stored = pd.DataFrame({"x": pd.period_range("2024-03", periods=2, freq="M")})
    expected = [dt.datetime(2024, 3, 1), dt.datetime(2024, 4, 1)]
    assert read_content(stored.to_parquet())["x"].tolist() == expected


def test_a_nested_column_can_be_dropped(tmp_path):
    path = tmp_path / "table.parquet"
    pd.DataFrame({"tags": [[1], [2, 3]], "y": [4, 6]}).to_parquet(path)
    table = load_table(path, DataSettings(path=path.name, target="y", drop=["tags"]))
    assert table.frame["y"].tolist() == [4, 6]
