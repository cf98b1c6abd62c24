"""Finding the table in a text file: separator, header, and lines that hold no data."""

import pandas as pd
import pytest

from glassnet.config.reading import ReadSettings
from glassnet.io.reader import load_table

ROWS = "Aby,80,100\nBro,95,250\nCap,60,175\nDal,70,300\n"
CLEAN = "town,area,price\n" + ROWS


@pytest.mark.parametrize(
    "text",
    [
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", ", ", " ; ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n", ",\n", "\n\n", "\n,,\n")),
        CLEAN.replace("\n", "\r", 2),
        CLEAN.replace("\n", "\n,").removesuffix(",").replace("town", ",town"),
        CLEAN.rstrip(),
        "sep=;\r\n" + CLEAN.replace(",", ";"),
        "Sales, 2024\n\n" + CLEAN,
        "Exported,2024-01-03\nRows,4\n\n" + CLEAN,
        "# made by hand\n# in Aby, Bro, Cap\n" + CLEAN,
        CLEAN.replace(",", " "),
        CLEAN.replace(",", "   ").replace("\n", "\n  "),
        "Where,Measures,\n" + CLEAN,
        '"town", "area", "price"\n' + ROWS.replace("Aby", '"Aby"'),
        f"```csv\n{CLEAN}```\n",
    ],
)
def test_dialect_variants_equal_the_clean_file(read_content, text):
    pd.testing.assert_frame_equal(read_content(text), read_content(CLEAN))


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (CLEAN + "Total,305,825\n", 6),
        (CLEAN + ",305,825\n", 6),
        (CLEAN + "All four towns,305,825\n", 6),
        (CLEAN + "\nSource: the land registry\n", 7),
        (CLEAN.replace("price\n", "price\n,m²,kr\n"), 2),
        (CLEAN.replace("price\n", "price\n,-,-\n"), 2),
        (CLEAN.replace("Cap", "town,area,price\nCap"), 4),
    ],
)
def test_a_line_that_is_no_data_is_excluded_and_reported(read_content, text, line):
    frame = read_content(text)
    pd.testing.assert_frame_equal(frame, read_content(CLEAN))
    assert any(note.startswith(f"Line {line} is left out") for note in frame.attrs["notes"])


@pytest.mark.parametrize("end", ["", "Grand Total,305,825\n", ",305,825\n"])
def test_subtotals_are_excluded(read_content, end):
    text = CLEAN.replace("Cap", "North total,175,350\nCap") + "South total,130,475\n" + end
    pd.testing.assert_frame_equal(read_content(text), read_content(CLEAN))


def test_a_last_row_that_happens_to_sum_some_columns_is_data(read_content):
    assert len(read_content("id,a,b\n1,5,7\n2,3,2\n3,2,1\n4,10,10\n")) == 4


def test_a_category_named_total_is_data(read_content):
    assert len(read_content("loss,cost\npart,1\npart,2\ntotal,3\npart,2\ntotal,9\npart,4\n")) == 6


def test_the_total_of_a_long_table(read_content):
    assert len(read_content("a,b\n" + "1,2.5\n3,-1\n" * 60_000 + "240000,90000\n")) == 120_000


def test_a_firm_named_total_is_data(read_content):
    assert (
        len(read_content("firm,land,staff\nShell,UK,90\nEni,IT,30\nBP,UK,70\nTotal,FR,100\n")) == 4
    )


def test_line_numbers_are_tracked(tmp_path):
    path = tmp_path / "notes.csv"
    path.write_bytes(b'Title\r\n\r\na,b,c\r\n1,"x, y\r\nz, u, v\r\nw",2\r\n\r\n3,t,4\r\n')
    table = load_table(path, ReadSettings())
    assert table.line_numbers.tolist() == [4, 8]
    assert table.frame["b"].tolist() == ["x, y z, u, v w", "t"]


def test_names_in_any_script(read_content):
    assert list(read_content("面積;цена;Størrelse \n1;2;3\n")) == ["面積", "цена", "Størrelse"]


@pytest.mark.parametrize("names", ["2022,2023,2024", "0,1,2", "10m,20m,30m"])
def test_names_that_look_like_values(read_content, names):
    assert list(read_content(f"{names}\n5,9,7\n8,3,6\n")) == names.split(",")


def test_r_write_table_has_no_name_for_its_row_names(read_content):
    frame = read_content('"a"\t"b"\n"1"\t5\t6\n"2"\t7\t8\n')
    assert frame.to_dict("list") == {"rownames": [1, 2], "a": [5, 7], "b": [6, 8]}


def test_one_column_of_decimal_commas(read_content):
    assert read_content("area\n85,5\n120\n")["area"].tolist() == [85.5, 120]


def test_a_file_without_names_needs_the_setting(read_content, get_error_message):
    assert "data.header_line" in get_error_message(read_content, ROWS)
    assert read_content(ROWS, header_line=0)["column_2"].tolist() == [80, 95, 60, 70]


def test_short_rows_are_filled_and_reported(read_content):
    frame = read_content(CLEAN.replace("95,250", "95"))
    assert frame["price"].isna().tolist() == [False, True, False, False]
    assert "the first on line 3" in " ".join(frame.attrs["notes"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (CLEAN.replace("area", "price"), 'columns 2 and 3 are both named "price"'),
        (CLEAN.replace("Bro", "Bro, north"), "line 3: the row has 4 cells"),
        (CLEAN.replace("Bro", '"Bro'), "line 3: a quote"),
        (CLEAN.replace("Bro", '"Bro').replace("Cap", '"Cap"'), "line 3: a quote"),
        (CLEAN.replace("Aby", '"Aby').replace("Cap", 'Cap"'), "line 2: a quote"),
        ("", "empty"),
        (" \n\n", "empty"),
        ("town,area\n", "no rows of data"),
        ('[{"a": 1}]', "JSON"),
        (bytes(range(256)) * 4, "neither text nor a workbook"),
    ],
)
def test_a_broken_file_is_rejected_with_the_cause(read_content, get_error_message, text, expected):
    assert expected in get_error_message(read_content, text)
