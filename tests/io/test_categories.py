import pytest

from glassnet.io.text_column import MIN_FREE_TEXT_ROWS


def test_a_postcode_keeps_its_zero(read_column):
    assert read_column("2100", "0800", "8000").tolist() == ["2100", "0800", "8000"]


def test_a_code_that_an_export_wrapped_for_excel(read_column):
    assert read_column('="0800"', '="2100"').tolist() == ["0800", "2100"]


def test_a_zero_far_down_the_file_is_seen(read_column):
    assert read_column(*["2100"] * 3000, "0800").iloc[-1] == "0800"


def test_codes_without_a_zero_are_reported_as_numbers_or_categories(read_column):
    cells = [2100, 8000, 5000] * 4
    named, unnamed = read_column(*cells, name="Postnr"), read_column(*cells, name="district")
    assert (named[0], unnamed[0]) == ("2100", 2100)
    assert "type number" in named.attrs["note_text"]
    assert "type category" in unnamed.attrs["note_text"]
    assert read_column(*cells, name="Postnr", types={"postnr": "number"})[0] == 2100


def test_long_ids_keep_every_digit(read_column):
    cells = ["9007199254740993", "9007199254740995"]
    assert read_column(*cells).tolist() == cells


@pytest.mark.parametrize(
    "cells",
    [
        ["EU", "NA", "ASIA"],
        ["Attached", "None", "Detached"],
        ["AA", "Aa", "aa"],
        ["mW", "MW"],
        ["50-", "55-", "60-"],
        ["1", "2", "3", "4+"] * 3,
        ["2010-11", "2011-12", "2012-13"],
        ["4WD", "2WD"],
        ["12", "14B", "3A", "7", "118"],
        ["4", "6", "8"] * 15 + ["rotary"],
        [*map(str, range(1, 60)), *["36A"] * 5],
        ["May", "June"],
        ["=1+1", "<script>", "$x_1$", "../a"],
    ],
)
def test_categories_stay_as_written(read_column, cells):
    assert read_column(*cells).tolist() == cells


def test_na_among_words_is_missing_and_reported(read_column):
    actual = read_column("red", "NA", "blue")
    assert actual.isna().tolist() == [False, True, False]
    assert "data.not_missing" in actual.attrs["note_text"]
    assert read_column("red", "NA", "blue", not_missing="NA")[1] == "NA"


@pytest.mark.parametrize("word", ["", "n/a", "NULL", "<NA>", "NaN", r"\N", "Err:502", "#VÆRDI!"])
def test_missing_markers_are_not_categories(read_column, word):
    assert read_column("red", word, "North").isna().tolist() == [False, True, False]


def test_unquoted_na_in_r_output_is_missing(read_content):
    frame = read_content('"","region","n"\n"1","EU",1\n"2",NA,NA\n"3","US",3\n')
    assert list(frame) == ["rownames", "region", "n"]
    assert frame["region"].isna().tolist() == frame["n"].isna().tolist() == [False, True, False]


def test_spellings_of_one_category_are_merged_and_reported(read_column):
    actual = read_column("Ja", "ja", " JA ", "Ja", "Ｊａ", "Ja.", "Nej")
    assert actual.tolist() == ["Ja"] * 6 + ["Nej"]
    assert "data.match_case" in actual.attrs["note_text"]
    assert read_column("Ja", "ja", match_case="x").tolist() == ["Ja", "ja"]


def test_accents_and_spaces_that_look_alike_are_one_category(read_column):
    assert set(read_column("São Paulo", "Sa\u0303o\xa0Paulo", "São  Paulo")) == {"São Paulo"}


def test_declared_categories_are_the_same_whichever_program_wrote_them(read_column):
    assert read_column("4", "4.0", "2,5", types={"x": "category"}).tolist() == ["4", "4", "2.5"]


def test_a_long_column_of_ids_keeps_every_cell(read_column):
    cells = [f"S-{row * 7919 % 1_000_003}" for row in range(MIN_FREE_TEXT_ROWS + 1)]
    actual = read_column(*cells, "#N/A", " last ")
    assert actual.dropna().tolist() == [*cells, "last"]
