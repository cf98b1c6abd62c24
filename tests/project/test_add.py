"""Adding a table to a project."""

import errno
import re
import shutil

import numpy as np
import pandas as pd
import pytest

from glassnet.config.base import PLAIN_NAME
from glassnet.config.params import StudySettings, load_params
from glassnet.io.reader import load_table
from glassnet.project.add import add_table
from glassnet.project.check import find_stale_stages
from glassnet.project.describe import describe_added_table
from glassnet.project.names import is_safe_name, make_safe_name
from glassnet.project.study_template import build_study_document, parse_settings
from glassnet.project.tools import run_git
from glassnet.project.yaml_files import dump_yaml, parse_plain
from glassnet.studies.prepare import prepare_dataset
from glassnet.utils.errors import GlassnetError


@pytest.fixture
def add_frame(project, tmp_path):
    def run_add(table, *targets, file="sales.csv", name=None, settings=(), in_git=True):
        table.to_csv(tmp_path / file, index=False)
        overrides = parse_settings(list(settings))
        return add_table(project, tmp_path / file, list(targets), name, overrides, in_git)

    return run_add


def load_studies(project):
    return load_params(project / "params.yaml").studies


def prepare_study(project, name):
    params = load_params(project / "params.yaml")
    study = params.studies[name]
    table = load_table(project / study.data.path, study.data)
    return prepare_dataset(table, study.data, study.prepare, params.seed)[0]


def test_the_description_matches_the_prepare_stage(add_frame, project, sales):
    table = sales(100).assign(country="DK", sale_id=np.arange(100), ward=np.tile([2100, 8000], 50))
    table.loc[:2, "price"] = np.nan
    text = describe_added_table(add_frame(table, "PRICE"))
    dataset = prepare_study(project, "sales")
    assert re.findall(r"(?m)^  (\w+) .* input$", text) == dataset.schema.feature_names
    assert (
        f"{len(dataset.train_indices)} training rows and {len(dataset.test_indices)} test rows"
        in text
    )
    assert "Rows left out, 3:" in text
    for line in ("area +number", "town +category +Aby, Bro, Cap", "sold +date", "sale_id .* id: "):
        assert re.search(line, text)
    assert re.search("country .* left out: it has only one value", text)
    assert re.search('"ward" .*number.* codes, give it the type category', text)
    assert dataset.schema.id_columns == ["sale_id"]


def test_comments_and_earlier_studies_stay_as_they_were(add_frame, project, sales):
    add_frame(sales(40), "price")
    params = project / "params.yaml"
    before = params.read_text().replace("seed: 4321", "seed: 7   # my lucky number") + "# the end\n"
    params.write_text(before)
    add_frame(sales(40), "area")
    assert params.read_text().startswith(before)
    assert list(load_studies(project)) == ["sales", "sales_area"]


def test_the_settings_written_out_are_the_defaults():
    written = StudySettings.model_validate(parse_plain(dump_yaml(build_study_document({}))))
    sections = dict.fromkeys(("prepare", "train", "evaluate", "explain"))
    networks = {"linear": {"hidden": []}, "additive": {"additive": True}, "auto": {}}
    sections["train"] = {"networks": networks}
    data_settings = {"path": "table.csv", "target": "column"}
    minimal = StudySettings.model_validate(
        sections | {"data": data_settings, "bayes": False, "reduce": False}
    )
    assert written.model_dump() == minimal.model_dump()


@pytest.mark.parametrize("has_missing_values", [False, True])
def test_several_targets_share_one_split_and_none_is_another_s_input(
    add_frame, project, sales, has_missing_values
):
    table = sales(90)
    if has_missing_values:
        table.loc[[3, 20], "price"] = table.loc[[7], "town"] = np.nan
    add_frame(table, "price", "town")
    price, town = (prepare_study(project, name) for name in ("sales_price", "sales_town"))
    assert (
        price.schema.feature_names
        == town.schema.feature_names
        == ["area", "garden", "sold", "noise"]
    )
    test_masks = [
        pd.Series(dataset.is_test, index=dataset.line_numbers) for dataset in (price, town)
    ]
    first, second = test_masks[0].align(test_masks[1], join="inner")
    assert len(first) >= 87
    assert first.equals(second)


def test_a_table_goes_to_dvc_and_its_rows_stay_out_of_git(add_frame, project, sales):
    assert add_frame(sales(40), "price", in_git=False).tracked_by == "DVC"
    run_git(project, "add", "--all")
    tracked = run_git(project, "ls-files", "data").split()
    assert tracked == ["data/raw/.gitignore", "data/raw/sales.csv.dvc"]


def test_another_table_of_the_same_name_overwrites_nothing(add_frame, project, sales):
    add_frame(sales(40), "price")
    first = (project / "data/raw/sales.csv").read_bytes()
    assert add_frame(sales(50), "price").path == "data/raw/sales_2.csv"
    assert (project / "data/raw/sales.csv").read_bytes() == first


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("prize", {}, 'no column "prize". Did you mean "price"'),
        ("price", {}, 'The study "sales" already predicts'),
        ("area", {"name": "Sales"}, "already a study"),
        ("area", {"name": "../a"}, "cannot name a study.*--name a"),
        ("area", {"name": "$(date)"}, "cannot name a study"),
        ("area", {"name": "nul"}, "cannot name a study"),
        ("area", {"settings": ["prepare.testsize=0.2"]}, 'Did you mean "test_size"'),
        ("area", {"settings": ["prepare.test_size"]}, "should be KEY=VALUE"),
        ("noise", {"settings": ["prepare.log_target=true"]}, "positive target"),
        ("sold", {"file": "other.csv"}, "is a date"),
    ],
)
def test_a_refused_addition_changes_nothing(add_frame, project, sales, target, options, message):
    add_frame(sales(40), "price")
    run_git(project, "add", "--all")
    before = run_git(project, "status", "--porcelain", "--ignored")
    with pytest.raises(GlassnetError, match=message):
        add_frame(sales(40), target, **options)
    assert run_git(project, "status", "--porcelain", "--ignored") == before


def test_settings_from_the_command_line_reach_the_study(add_frame, project, sales):
    settings = ["prepare.split={time: sold}", "data.types.no.2=category", "explain=false"]
    add_frame(sales(40).assign(**{"no.2": [1, 2] * 20}), "price", settings=settings)
    study = load_studies(project)["sales"]
    assert (study.prepare.split.time, study.explain) == ("sold", False)
    assert study.data.types == {"no.2": "category"}


def test_a_date_from_the_command_line_is_written_so_that_dvc_can_read_it(add_frame, project, sales):
    add_frame(sales(60), "price", settings=["data.keep={sold: [2021-01-01, null]}"])
    assert prepare_study(project, "sales").frame["sold"].min().year == 2021
    assert "prepare@sales" in find_stale_stages(project)


def test_any_column_name_round_trips_through_params_yaml_and_gives_a_safe_study_name(
    add_frame, project, sales
):
    names = [
        "<script>a",
        "=1+1",
        "$x_1$",
        "../a",
        "no",
        "1e3",
        "a: b # c",
        "${seed}",
        "价格",
        "売上",
    ]
    rng = np.random.default_rng(0)
    table = sales(30)[["area"]].assign(**{name: rng.normal(size=30) for name in names})
    add_frame(table, *names, file="$(x) 'y' ø.csv")
    studies = load_studies(project)
    assert [study.data.target for study in studies.values()] == names
    assert all(map(is_safe_name, studies))
    assert {study.data.path for study in studies.values()} == {"data/raw/x_y_o.csv"}


def test_a_control_character_in_a_cell_does_not_reach_the_terminal(add_frame, sales):
    table = sales(40).assign(**{"no\x1b[2Jte": ["a\x1b[2Jb\x9b", "c"] * 20})
    text = describe_added_table(add_frame(table, "price"))
    assert not {"\x1b", "\x9b"} & set(text)
    assert re.search(r"no.*te +category +a.*b", text)


def test_any_text_gives_a_name_that_yaml_reads_back_as_itself():
    rng = np.random.default_rng(0)
    pieces = [*"aZ09 _-./\\$'\"`;&\nÆøß价😀", "con", "NUL", "true", "1e3", "0x1f", "x" * 70]
    for _ in range(300):
        name = make_safe_name("".join(rng.choice(pieces, rng.integers(0, 5))), "table")
        assert is_safe_name(name)
        assert re.match(PLAIN_NAME, name)
        assert parse_plain(name) == name
    assert make_safe_name("Boligpriser på Ærø", "table") == "boligpriser_pa_aero"


def test_a_column_that_says_train_or_test_decides_the_split(add_frame, project, sales):
    add_frame(sales(40).assign(side=["Train"] * 31 + ["Test"] * 9), "price")
    assert list(prepare_study(project, "sales").test_indices) == list(range(31, 40))


@pytest.mark.parametrize("failing_step", ["copy", "cache"])
def test_a_full_disk_leaves_the_project_unchanged(
    add_frame, project, sales, monkeypatch, failing_step
):
    def write_partially(source, destination):
        destination.write_bytes(source.read_bytes()[:100])
        raise_disk_full()

    def raise_disk_full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        if failing_step == "copy":
            patch.setattr(shutil, "copyfile", write_partially)
        else:
            patch.setattr("dvc.output.Output.add", raise_disk_full)
        with pytest.raises((GlassnetError, OSError), match="No space left"):
            add_frame(sales(60), "price", in_git=False)
    assert run_git(project, "status", "--porcelain") == ""
    assert not list(project.glob("data/raw/*"))
    assert add_frame(sales(60), "price", in_git=False).path == "data/raw/sales.csv"


def test_add_quotes_a_numeric_column_name(add_frame, project, sales):
    table = sales(60).rename(columns={"garden": "2024"})
    add_frame(table, "price", settings=["data.labels={2024: Year, area: Size}"])
    params = parse_plain((project / "params.yaml").read_text())
    assert params["studies"]["sales"]["data"]["labels"] == {"2024": "Year", "area": "Size"}
