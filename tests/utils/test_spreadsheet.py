import pandas as pd
import pytest

from glassnet.utils.spreadsheet import escape_table_formulas


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-1+2", "@SUM(A1)", "  =1+1", "\t=1", "＝1+1", "-2+cmd|' /C calc'!A0"]
)
def test_a_formula_in_a_name_or_a_cell_gets_an_apostrophe(text):
    safe = escape_table_formulas(pd.DataFrame({text: pd.Categorical([text, "plain"])}))
    assert safe.columns[0].startswith("'")
    assert safe.iloc[0, 0].replace("'", "") == text.replace("'", "")
    assert safe.iloc[:, 0].str[0].tolist() == ["'", "p"]


def test_a_formula_after_another_programs_separator():
    assert escape_table_formulas(pd.DataFrame({"a": ["x;=1+1"]}))["a"][0] == "x;'=1+1"


def test_signed_numbers_and_ordinary_text_are_untouched():
    texts = ["-5", "-1.234,5", "+3%", "-", "a=b", "2024-01-03", "me@example.org", None]
    table = pd.DataFrame({"text": texts, "number": -1.5})
    pd.testing.assert_frame_equal(escape_table_formulas(table), table)
