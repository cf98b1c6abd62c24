import numpy as np
import pytest


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "2", "-0,25"], [1.5, 2, -0.25]),
        (["1.234,5", "412.000", "7"], [1234.5, 412000, 7]),
        (["1,234.5", "412,000", "7"], [1234.5, 412000, 7]),
        (["1.250.000", "412.000"], [1250000, 412000]),
        (["1\xa0234,5", "1 000", "1'234.5"], [1234.5, 1000, 1234.5]),
        (["12,34,567.5", "1.5"], [1234567.5, 1.5]),
        (["$1,200.50", "$3", "-$4.25"], [1200.5, 3, -4.25]),
        (["1.200,50 kr.", "3 kr.", "400,- kr."], [1200.5, 3, 400]),
        (["12.3%", "5%"], [0.123, 0.05]),
        (["(1.5)", "2.5-", "−3", "+4"], [-1.5, -2.5, -3, 4]),
        (["1e3", "2.5E-02"], [1000, 0.025]),
        (["１２", "٣", " 4 "], [12, 3, 4]),
        (["120 m²", "85,5 m²"], [120, 85.5]),
        (["1", "NA", "#DIV/0!", "n/a", "-", "", "#I/T", "2"], [1, *[np.nan] * 6, 2]),
    ],
)
def test_number_formats_are_parsed(read_column, cells, expected):
    np.testing.assert_array_equal(read_column(*cells), expected)


def test_thousands_points_follow_the_files_decimal_commas(read_content):
    frame = read_content("area;price\n85,5;412.000\n120;950.000\n")
    assert frame["price"].tolist() == [412000, 950000]


def test_three_decimals_in_a_comma_separated_file_are_decimals(read_column):
    assert read_column("412.000", "1.234", separator=",").tolist() == [412, 1.234]


def test_an_ambiguous_decimal_separator_is_an_error(read_column, get_error_message):
    message = get_error_message(read_column, "412.000", "1.234")
    assert 'line 2, column "x": "412.000"' in message
    assert "data.decimal" in message
    assert read_column("412.000", "1.234", decimal=",").tolist() == [412000, 1234]
    assert read_column("412.000", "1.234", decimal=".").tolist() == [412, 1.234]


def test_the_decimal_setting_overrides_inference(read_column):
    assert read_column("412.000", "1.5", decimal=",").tolist() == [412000, 1.5]


def test_the_decimal_separator_is_inferred_from_cells_far_down_the_file(read_column):
    assert read_column(*["412.000"] * 1500, *["1.250.000"] * 100)[0] == 412000


def test_one_invalid_cell_is_named_and_makes_no_category(read_column, get_error_message):
    cells = [str(value) for value in range(40, 2040)]
    cells[212] = "approx. 120"
    message = get_error_message(read_column, *cells, name="Area")
    assert 'line 214, column "Area": "approx. 120" is not a number, though 1,999' in message
    assert read_column(*cells, missing=["approx. 120"]).isna().sum() == 1


@pytest.mark.parametrize(
    "invalid_value", ["inf", "1e999", "12O", "0x1F", "120k", "1.2.3", "about 3"]
)
def test_no_invalid_cell_becomes_a_value(read_column, get_error_message, invalid_value):
    assert "line 42" in get_error_message(read_column, *range(100, 140), invalid_value)


def test_quantities_on_several_scales_are_rejected(read_column, get_error_message):
    assert "300 g" in get_error_message(read_column, *(f"{n} kg" for n in range(1, 20)), "300 g")


def test_a_configured_numeric_missing_marker(read_column):
    np.testing.assert_array_equal(read_column(5, -999, "-999,0", missing=-999), [5, np.nan, np.nan])


def test_a_table_can_be_edited(read_content):
    frame = read_content("a,b,c\n1,2.5,2024-01-03\n2,3.5,2024-01-04\n")
    frame.iloc[0] = frame.iloc[1]
    assert frame["b"].tolist() == [3.5, 3.5]
