"""Small files that would take gigabytes if they were not measured first."""

import gzip
import zipfile
from io import BytesIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from glassnet import read_table
from glassnet.io.limits import MAX_BYTES, MAX_COLUMNS


def build_edited_workbook(engine, member, old, new, extra_parts=None):
    """A small workbook with one of its parts changed."""
    buffer, output = BytesIO(), BytesIO()
    pd.DataFrame({"a": [1, 2], "b": [3, 4]}).to_excel(buffer, engine=engine, index=False)
    with (
        zipfile.ZipFile(buffer) as source,
        zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as destination,
    ):
        parts = {name: source.read(name).decode() for name in source.namelist()} | (
            extra_parts or {}
        )
        assert old in parts[member]
        for name, text in parts.items():
            destination.writestr(name, text.replace(old, new + old) if name == member else text)
    return output.getvalue()


def build_xlsx(rows, extra_parts=None):
    return build_edited_workbook(
        "openpyxl", "xl/worksheets/sheet1.xml", "</sheetData>", rows, extra_parts
    )


def build_ods(row_count, column_count, text):
    kind = 'office:value-type="string"' if text else ""
    row = (
        f'<table:table-row table:number-rows-repeated="{row_count}"><table:table-cell {kind} '
        f'table:number-columns-repeated="{column_count}"><text:p>{text}</text:p></table:table-cell>'
        "</table:table-row>"
    )
    return build_edited_workbook("odf", "content.xml", "</table:table>", row)


def test_a_file_past_the_size_limit_is_not_read(tmp_path, get_error_message):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    assert "the limit is 2,000 MB" in get_error_message(read_table, tmp_path / "big.csv")


def test_too_many_columns(read_content, get_error_message):
    names = ",".join(f"c{index}" for index in range(MAX_COLUMNS + 1))
    assert "the limit is 20,000" in get_error_message(read_content, f"{names}\n1\n")


def test_a_wide_header_over_many_empty_lines(read_content, get_error_message):
    names = ",".join(f"c{index}" for index in range(5_000))
    assert "250,000,000 cells" in get_error_message(
        read_content, f"{names}\n{'1,' * 4_999}1" + "\n" * 100_000
    )


def test_gzip_that_unpacks_a_thousandfold(read_content, get_error_message):
    assert "unpacks to more than" in get_error_message(
        read_content, gzip.compress(b"1,1\n" * 250_000) * 300
    )


def test_one_cell_in_the_far_corner_of_a_sheet(read_content, get_error_message):
    distant_row = '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
    assert "stray cells far from the table" in get_error_message(
        read_content, build_xlsx(distant_row)
    )


def test_one_long_text_that_every_cell_of_a_sheet_frequencies(read_content, get_error_message):
    shared = {"xl/sharedStrings.xml": f"<sst><si><t>{'a' * 30_000}</t></si></sst>"}
    rows = '<row><c t="s"><v>0</v></c></row>' * 20_000
    assert "unpacks to more than" in get_error_message(read_content, build_xlsx(rows, shared))


@pytest.mark.parametrize(
    ("row_count", "column_count", "text"),
    [(10**6, 90, "a"), (20_000, 1, "a" * 30_000)],
    ids=["cells", "letters"],
)
def test_repeated_cells_in_ods(read_content, get_error_message, row_count, column_count, text):
    assert "limit" in get_error_message(read_content, build_ods(row_count, column_count, text))


def test_the_empty_rest_of_an_ods_sheet_is_not_counted(read_content):
    assert read_content(build_ods(1_048_000, 16_384, "")).shape == (2, 2)


def test_one_long_text_that_every_row_of_a_parquet_file_frequencies(
    read_content, get_error_message
):
    texts = pa.DictionaryArray.from_arrays(pa.repeat(0, 100_000), ["a" * 30_000])
    buffer = BytesIO()
    pq.write_table(pa.table({"a": texts}), buffer, store_schema=False)
    assert "the limit is 2,000 MB" in get_error_message(read_content, buffer.getvalue())
