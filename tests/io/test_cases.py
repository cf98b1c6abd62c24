"""Exports with extra headers, footers, flags, sentinels and spreadsheet features."""

import datetime as dt
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from glassnet import read_table
from glassnet.config.data import DataSettings
from glassnet.io.reader import load_table

CASES = Path(__file__).parent / "cases"


@pytest.mark.parametrize(
    ("filename", "names", "dtype_kinds", "note"),
    [
        ("merged_cells.xlsx", "site,moisture,growth", "Off", "Merged cells"),
        ("spaces_and_tab.txt", "yield,rain,sun,plot,variety", "fffiO", "utf-8"),
        ("persian_separators.csv", "area,year,price", "iii", "utf-8"),
        ("durations.xlsx", "age,lap,pulse", "iii", "numbers in s"),
        (
            "survey_extra_headers.csv",
            "StartDate,Progress,Duration (in seconds),Q1,Q2",
            "MiiiO",
            "Line 3 is left out",
        ),
        ("multiindex_header.csv", "Date,Close,High,Low", "Mfff", "Line 3 is left out"),
        ("scattered_footer.xlsx", "plot,crop,height,sown", "OOiM", "Line 28 is left out"),
        ("two_column_preamble.xlsx", "observation_date,WIDGETS", "Mf", "on line 7"),
        ("flagged_values.tsv", "geo,2019,2020,2021", "Oiii", '"231 b"'),
        ("symbol_missing.csv", "year,spring,autumn", "iff", '"***" is read as missing (2 cells)'),
    ],
)
def test_columns_types_and_notes(filename, names, dtype_kinds, note):
    frame = read_table(CASES / filename)
    assert len(frame) == 24
    assert list(frame) == names.split(",")
    assert "".join(dtype.kind for dtype in frame.dtypes) == dtype_kinds
    assert note in " ".join(frame.attrs["notes"])


@pytest.mark.parametrize(
    ("filename", "name", "expected"),
    [
        ("merged_cells.xlsx", "site", ["Hill"] * 8 + ["Marsh"] * 8 + ["Coast"] * 8),
        ("spaces_and_tab.txt", "variety", ["early red", "late gold", "tall green"]),
        ("persian_separators.csv", "price", [6_973_000, 2_677_000]),
        ("durations.xlsx", "lap", [1120, 1145]),
        ("flagged_values.tsv", "2020", [230, 231, 165, 28, 249]),
    ],
)
def test_leading_values(filename, name, expected):
    assert read_table(CASES / filename)[name].tolist()[: len(expected)] == expected


@pytest.mark.parametrize(
    ("filename", "expected"),
    [
        ("headerless_missing_first_row.csv", "data.header_line"),
        ("headerless_repeated_values.csv", "data.header_line"),
        ("uncached_formulas.xlsx", 'column "area": the column holds formulas with no cached'),
        ("arff.arff", "ARFF"),
    ],
)
def test_errors_name_the_cause(get_error_message, filename, expected):
    assert expected in get_error_message(read_table, CASES / filename)


def test_na_in_the_first_row_does_not_make_it_a_header(read_content, get_error_message):
    assert "header_line" in get_error_message(
        read_content, "oak,NA,13.9\nash,220,10.9\nelm,285,12.1\n"
    )


def test_a_sentinel_is_a_warning_until_it_is_listed_as_missing():
    path = CASES / "sentinel_missing.csv"
    table = load_table(path, DataSettings(path=path.name, target="ozone"))
    (warning,) = table.warnings
    assert '-200 in "temp" (5 cells), "humidity" (5 cells), "ozone" (8 cells)' in warning
    assert "data.missing" in warning
    assert warning in table.notes
    frame = read_table(path, missing=-200)
    assert frame.isna().sum().tolist() == [5, 5, 8]
    assert warning not in frame.attrs["notes"]


@pytest.mark.parametrize(
    ("values", "is_sentinel"),
    [
        ([-9999, 10, 500, 9000, 40_000, 2_000_000], True),
        ([999, 18, 25, 33, 47, 61], True),
        ([-99.9, -4.5, 0.5, 3.5, 8.5, 11.5], True),
        ([999, 999, 199, 299, 499, 799, 899], False),
        ([-1, -1, 0, 1, 2, 3, 4], False),
        ([-20, -20, -12, -3, 5, 14, 22], False),
        ([0, 0, 0, 101, 102, 103, 104, 105], False),
    ],
)
def test_only_isolated_codes_are_sentinels(read_column, values, is_sentinel):
    assert ("missing-value code" in read_column(*values).attrs["note_text"]) == is_sentinel


def test_colons_are_missing_numbers_but_star_ratings_are_categories(read_column):
    assert read_column("1.5", ":", ": c", "2.5").isna().tolist() == [False, True, True, False]
    assert read_column("*", "***", "**").tolist() == ["*", "***", "**"]


def test_house_numbers_are_not_flagged_numbers(read_column):
    assert read_column(*range(1, 20), "7 b", name="house")[19] == "7 b"


def test_leading_rows_of_listed_missing_words_are_data(read_content):
    frame = read_content("k,a,b\nx,unknown,unknown\ny,1,2\nz,3,5\nw,4,1\n", missing="unknown")
    assert frame["k"].tolist() == ["x", "y", "z", "w"]


def test_a_sparse_last_row_with_a_label_is_not_a_footnote(read_content, get_error_message):
    text = "k,a,b,c\n" + "".join(f"r{n},{n}.5,2,3\n" for n in range(9)) + "r9,lost,,\n"
    assert '"lost" is not a number' in get_error_message(read_content, text)


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_merged_index_cells_as_pandas_writes_them(tmp_path, suffix):
    frame = pd.DataFrame({"site": list("aaabb"), "plot": list("vwxyz"), "n": [4, 9, 2, 7, 5]})
    path = tmp_path / f"merged.{suffix}"
    frame.set_index(["site", "plot"]).to_excel(path, startrow=2, startcol=1)
    assert read_table(path).to_dict("list") == frame.to_dict("list")


def test_uncached_formulas_outside_the_used_cells_are_ignored(tmp_path):
    book = openpyxl.Workbook()
    for row in [["k", "x", "t"], *([f"r{n}", n, dt.time(9, n)] for n in range(5))]:
        book.active.append(row)
    book.active.append(["Total", "=SUM(B2:B6)"])
    book.create_sheet("Other")["B3"] = "=1+1"
    book.save(tmp_path / "book.xlsx")
    frame = read_table(tmp_path / "book.xlsx")
    assert frame["x"].tolist() == [0, 1, 2, 3, 4]
    assert frame["t"][1] == "09:01:00"
    settings = DataSettings(path="t.xlsx", target="cost", drop=["area"])
    assert len(load_table(CASES / "uncached_formulas.xlsx", settings).frame) == 24
