"""The tables and number formats that every stage's section is built from."""

import numpy as np
import pandas as pd
import pytest

from glassnet import GlassnetError
from glassnet.report.sections.section import Section
from glassnet.report.sections.storage import read_figure_specs, read_section
from glassnet.report.sections.tables import format_cells, read_csv, write_csv
from glassnet.utils.files import read_json, write_json
from glassnet.utils.formatting import format_number, format_rounded, join_names


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("x", [0.869, 0.86419, -0.001606], ["0.8690", "0.8642", "−0.0016"]),
        ("x", [1220.7, 28156.4, np.nan], ["1,221", "28,156", ""]),
        ("x", [0.5, 1.25], ["0.50", "1.25"]),
        ("x", [1999, 2010], ["1999", "2010"]),
        ("x", [900, 59058], ["900", "59,058"]),
        ("x", [0.0123, 180_000.5], ["0.0123", "180,000"]),
        ("x", [1e-20, 1.0], ["1.00e−20", "1"]),
        ("test accuracy", [0.8, 1.0], ["80.0%", "100.0%"]),
        ("source_line", [12345], ["12345"]),
    ],
)
def test_a_columns_digits_line_up_but_no_value_is_rounded_away(name, values, expected):
    assert format_cells(pd.DataFrame({name: values}), 9)["rows"] == [[text] for text in expected]


def test_numbers_and_lists_in_sentences():
    assert [format_number(x) for x in (2010, 19039.4, 0.012346, 0)] == [
        "2010",
        "19,039",
        "0.01235",
        "0",
    ]
    assert [format_rounded(x) for x in (19039.4, 3.3712)] == ["19,000", "3.37"]
    assert [join_names(list(x), 3) for x in ("a", "abc", "abcde")] == [
        "a",
        "a, b and c",
        "a, b, c and 2 more",
    ]


def test_a_table_is_read_back_as_it_was_written(tmp_path):
    table = pd.DataFrame(
        {
            "level": ["0800", "NA", None],
            "value": [0.1 + 0.2, np.nan, 1e-300],
            "count": [1, 2, 3],
            "day": pd.to_datetime(["2024-01-03", None, "2024-03-01"]),
        }
    )
    write_csv(tmp_path / "table.csv", table)
    pd.testing.assert_frame_equal(read_csv(tmp_path / "table.csv", "OfiM"), table, check_exact=True)


def test_a_section_replaces_its_old_files_and_rounds_its_metrics(tmp_path):
    for name in ("old", "new"):
        section = Section("evaluate", "Title", {}, metrics={"test": {"rmse": 1 / 3}})
        section.add_table(name, pd.DataFrame({"x": [1]}), "Caption")
        section.write(tmp_path)
        section.write_metrics(tmp_path)
    assert {path.name for path in (tmp_path / "evaluate").iterdir()} == {"new.csv", "section.json"}
    assert read_json(tmp_path / "evaluate.json") == {"test": {"rmse": 0.33333}}


def test_a_name_cannot_end_the_script_of_dvcs_plots(tmp_path):
    plot = pd.DataFrame({"input": ["</script>"], "importance": [0.5]})
    Section("explain", "Title", {}, plots={"importance": plot}).write_metrics(tmp_path)
    assert (tmp_path / "plots/importance.csv").read_text("utf-8").endswith("\n‹/script>,0.5\n")


def test_a_metric_that_is_not_a_number_is_never_written(tmp_path):
    with pytest.raises(ValueError, match="JSON"):
        Section("train", "Title", {}, metrics={"rmse": float("nan")}).write_metrics(tmp_path)
    assert not (tmp_path / "train.json").exists()


def test_unversioned_files_load_like_current_ones(tmp_path):
    section = Section("evaluate", "Title", {})
    section.add_figure("curve", "activation_curves", pd.DataFrame({"sum": [0.5, None]}), "Caption")
    section.write(tmp_path)
    directory = tmp_path / "evaluate"
    specs = {"curve": {"draw": "activation_curves", "table": {"sum": [0.5, None]}, "options": {}}}
    assert read_json(directory / "figures.json") == {"format": 2, "figures": specs}
    fields = read_json(directory / "section.json")
    assert fields.pop("format") == 2
    assert (read_section(directory), read_figure_specs(directory)) == (fields, specs)

    write_json(directory / "section.json", fields)
    write_json(directory / "figures.json", specs)
    assert (read_section(directory), read_figure_specs(directory)) == (fields, specs)


@pytest.mark.parametrize(
    ("content", "message"),
    [('{"format": 3}', "Install a newer glassnet"), ('{"format": 0}', "damaged"), ("{", "damaged")],
)
def test_an_unreadable_section_is_refused(tmp_path, content, message):
    (tmp_path / "section.json").write_text(content)
    with pytest.raises(GlassnetError, match=message):
        read_section(tmp_path)
