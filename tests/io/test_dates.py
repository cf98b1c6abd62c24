import pandas as pd
import pytest

THIRD_AND_29TH = [pd.Timestamp("2024-01-03"), pd.Timestamp("2024-01-29")]


@pytest.mark.parametrize(
    "cells",
    [
        ("03.01.2024", "29.01.2024"),
        ("3/1/24", "29/1/24"),
        ("1/3/2024", "1/29/2024"),
        ("2024-01-03", "2024-01-29"),
        ("2024-01-03", "29.01.2024"),
        ("2024/01/03", "2024/1/29"),
        ("3 Jan 2024", "29-JAN-24"),
        ("3. januar 2024", "mandag den 29. januar 2024"),
        ("January 3rd, 2024", "Mon, Jan 29, 2024"),
        ("2024年1月3日", "2024年1月29日"),
        ("20240103T000000", "20240129T000000"),
        ("2024-01-03T01:00:00+01:00", "2024-01-29T00:00:00Z"),
    ],
)
def test_date_formats_are_parsed(read_column, cells):
    assert read_column(*cells).tolist() == THIRD_AND_29TH


def test_iso_dates_ignore_the_date_order(read_column):
    assert (
        read_column("2024-01-03", "2024-01-29", date_order="day_first").tolist() == THIRD_AND_29TH
    )


def test_times_of_day(read_column):
    actual = read_column("1/13/2024 12:05 AM", "1/13/2024 1:30:15 PM")
    assert actual.dt.strftime("%H:%M:%S").tolist() == ["00:05:00", "13:30:15"]


def test_dates_that_are_ambiguous_name_the_setting(read_column, get_error_message):
    cells = ("03.01.2024", "04.02.2024")
    assert "data.date_order" in get_error_message(read_column, *cells)
    assert read_column(*cells, date_order="day_first")[0] == pd.Timestamp("2024-01-03")
    assert read_column(*cells, date_order="month_first")[0] == pd.Timestamp("2024-03-01")


def test_a_day_that_does_not_exist_is_named(read_column, get_error_message):
    days = [f"{day}.01.2024" for day in range(10, 30)]
    assert 'line 22, column "x": "31.02.2024"' in get_error_message(
        read_column, *days, "31.02.2024"
    )


def test_two_orders_in_one_column_are_rejected(read_column, get_error_message):
    days = [f"{day}/01/2024" for day in range(13, 30)]
    assert "01/29/2024" in get_error_message(read_column, *days, "01/29/2024")


@pytest.mark.parametrize(
    "years", [(1963, 1969), (1998, 2003), (2020, 2030, 2045), (1940, 1965, 1999, 2010)]
)
def test_years_of_two_digits_stay_together(read_column, years):
    actual = read_column(*(f"25/11/{year % 100:02}" for year in years), date_order="day_first")
    assert tuple(actual.dt.year) == years
    assert "years of two digits" in actual.attrs["note_text"]


def test_serial_dates_are_reported_and_can_be_declared(read_column):
    assert "type date" in read_column(45294, 45320, name="Sale date").attrs["note_text"]
    assert read_column(45294, 45320, types={"x": "date"}).tolist() == THIRD_AND_29TH
