import gzip
from decimal import Decimal

import openpyxl
import pandas as pd
import pytest

from glassnet import read_table

TEXT = "by;pris\nKøge;1,5\nÆrø €;2\n"


@pytest.mark.parametrize(
    ("encoding", "expected_note"),
    [("utf-8", "utf-8"), ("utf-8-sig", "utf-8"), ("utf-16", "utf-16"), ("cp1252", "cp1252")],
)
def test_common_encodings_need_no_setting_and_are_reported(read_content, encoding, expected_note):
    frame = read_content(TEXT.encode(encoding))
    assert frame.to_dict("list") == {"by": ["Køge", "Ærø €"], "pris": [1.5, 2]}
    assert expected_note in frame.attrs["notes"][0]


def test_one_letter_at_the_end_of_a_long_file_decides_the_encoding(read_content):
    assert (
        read_content(("a;b\n" + "x;1\n" * 300_000 + "ø;2\n").encode("cp1252"))["a"].iloc[-1] == "ø"
    )


def test_the_encoding_setting(read_content, get_error_message):
    assert read_content("a,b\nŁódź,1\n".encode("cp1250"), encoding="cp1250")["a"][0] == "Łódź"
    assert "encoding" in get_error_message(read_content, TEXT, encoding="klingon")


def test_gzip_is_known_by_its_content(read_content, get_error_message):
    compressed = gzip.compress(TEXT.encode())
    pd.testing.assert_frame_equal(read_content(compressed), read_content(TEXT))
    assert "damaged" in get_error_message(read_content, compressed[:-12])


@pytest.fixture
def save_workbook(tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


def test_the_sheet_with_the_table_is_detected_and_any_can_be_chosen(
    save_workbook, get_error_message
):
    table = [["a", "b", "c"], *([n, n * n, 1] for n in range(9))]
    path = save_workbook(Cover=[["Sales"], ["By the team"]], Data=table, Old=table[:3])
    assert len(read_table(path)) == 9
    assert 'The sheet "Data" is read' in read_table(path).attrs["notes"][0]
    assert len(read_table(path, sheet="old")) == len(read_table(path, sheet=3)) == 2
    assert '"Cover", "Data", "Old"' in get_error_message(read_table, path, sheet="New")


def test_stored_numbers_beside_typed_ones_and_error_cells(save_workbook):
    path = save_workbook(Data=[["k", "x"], ["a", 1.234], ["b", "2,5"], ["c", "#DIV/0!"]])
    assert read_table(path)["x"].fillna(-1).tolist() == [1.234, 2.5, -1]


def test_a_invalid_cell_in_a_sheet_is_named_by_its_row(save_workbook, get_error_message):
    rows = [[], ["Title"], [], ["k", "x"], *(["a", n + 0.5] for n in range(5)), ["b", "ca. 3"]]
    assert 'line 10, column "x"' in get_error_message(read_table, save_workbook(Data=rows))


def test_a_damaged_workbook_or_parquet_file_is_rejected(
    save_workbook, read_content, get_error_message
):
    assert "workbook" in get_error_message(
        read_content, save_workbook(Data=[["a"], [1]]).read_bytes()[:-300]
    )
    assert "Parquet" in get_error_message(read_content, pd.DataFrame({"a": [1]}).to_parquet()[:-20])


def test_parquet_types(read_content, get_error_message):
    stored = {
        "flag": [True, None],
        "cost": [Decimal("1.25"), Decimal("2.50")],
        "size": pd.array([1, None], "UInt8"),
        "level": pd.Categorical(["7", "8"]),
    }
    frame = read_content(pd.DataFrame(stored).to_parquet())
    assert frame.iloc[0].tolist() == ["TRUE", 1.25, 1, "7"]
    assert 'column "a"' in get_error_message(
        read_content, pd.DataFrame({"a": [[1], [2]]}).to_parquet()
    )


def test_a_missing_file_is_an_error(tmp_path, get_error_message):
    assert "Check the path" in get_error_message(read_table, tmp_path / "none.csv")
