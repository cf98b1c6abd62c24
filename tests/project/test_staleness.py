"""Stale models and pages, through real DVC runs."""

import subprocess
from contextlib import chdir

import pytest
from typer.testing import CliRunner

from glassnet import GlassnetError, load_study
from glassnet.cli import app

pytestmark = pytest.mark.slow
TABLE = "data/raw/tiny.csv"
PAGES = ["reports/tiny/index.html", "reports/index.html"]
PREDICT = ["predict", "tiny", "rows.csv", "-o", "out.csv"]
EXPORT = ["export", "tiny", "-o", "out.keras"]


def invoke_cli(shell, *arguments):
    shell.write("rows.csv", "area,garden\n100,yes\n")
    with chdir(shell.root):
        assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0


def list_pages(shell):
    return [page for page in PAGES if (shell.root / page).exists()]


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("params.yaml", "seed: 1", "seed: 2", "seed changed"),
        ("params.yaml", "target: price", "target: area", "tiny.data.target changed"),
        ("params.yaml", "folds: 2", "folds: 3", "tiny.prepare.folds changed"),
        ("params.yaml", "hidden: [2]", "hidden: [3]", "tiny.train.networks changed"),
        (TABLE, "1", "2", f"{TABLE} changed"),  # the size stays the same
        ("models/tiny/networks/training.json", "{", "{ ", "dvc checkout"),
        ("dvc.lock", "stages:", "<<<<<<< HEAD\nstages:", "not valid YAML"),
    ],
)
def test_a_stale_model_is_refused_unless_allowed(checkout, path, old, new, expected):
    checkout.edit(path, old, new)
    for command in (PREDICT, EXPORT):
        with pytest.raises(GlassnetError, match=f"{expected}.*--allow-stale"):
            invoke_cli(checkout, *command)
    assert not list(checkout.root.glob("out.*"))
    with pytest.warns(UserWarning, match=expected):
        load_study("tiny", checkout.root)
    invoke_cli(checkout, *PREDICT, "--allow-stale")
    assert "predicted" in checkout.read("out.csv")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("target: price", "target: price, labels: {area: Area}", "data.labels"),
        ("coverage: 0.9", "coverage: 0.8", "evaluate.coverage"),
        ("bayes: false", "bayes: {}", "tiny.bayes"),
        ("bayes: false", "bayes: false\n    report: {title: T}", "report.title"),
    ],
)
def test_other_sections_only_make_load_study_warn(checkout, old, new, expected):
    checkout.edit("params.yaml", old, new)
    invoke_cli(checkout, *PREDICT)
    with pytest.warns(UserWarning, match=expected):
        load_study("tiny", checkout.root)


def test_new_library_code_an_absent_table_and_an_explicit_default_are_not_stale(checkout):
    checkout.write("requirements.txt", "numpy==99\n")
    checkout.write("models/tiny/networks/.DS_Store", "x")
    checkout.edit("params.yaml", "target: price", "target: price, drop: []")
    (checkout.root / TABLE).unlink()
    invoke_cli(checkout, *PREDICT)
    assert load_study("tiny", checkout.root).best == "net"  # pytest makes a warning an error


def test_prepare_without_train_is_stale_and_yaml_1_1_scalars_are_not(checkout):
    scalars = "missing: [off, 1:30, 1e-05, '1e3', '010', '2020-01-01', '='], labels: {area: no}"
    checkout.edit("params.yaml", "target: price", f"target: price, {scalars}")
    checkout.edit("params.yaml", "test_size: 0.25", "test_size: 3e-1")
    checkout.repro("prepare@tiny")
    with pytest.raises(GlassnetError, match=r"stale: train has not run since prepare did\. Run"):
        invoke_cli(checkout, *PREDICT)
    assert list_pages(checkout) == []


@pytest.mark.parametrize("command", [("glassnet", "run"), ("dvc", "repro")], ids=" ".join)
def test_a_failed_run_leaves_no_page(checkout, command):
    checkout.edit("params.yaml", "coverage: 0.9", "by: [absent]")
    assert "absent" in checkout.run(checkout.python, "-m", *command, fails=True)
    assert list_pages(checkout) == []


def test_the_index_omits_a_failed_study_until_it_is_rebuilt(checkout):
    table, summary = checkout.read(TABLE), checkout.read("reports/README.md")
    checkout.edit(TABLE, "price", "cost")
    checkout.dvc("repro", fails=True)
    checkout.repro("--single-item", "index")
    assert "not built" in checkout.read("reports/README.md")
    checkout.write(TABLE, table)
    checkout.repro()
    assert list_pages(checkout) == PAGES
    assert checkout.read("reports/README.md") == summary


def test_a_setting_that_fails_validation_in_a_stage_leaves_no_page(checkout):
    checkout.edit("params.yaml", "folds: 2", "folds: many")
    checkout.dvc("repro", fails=True)
    assert list_pages(checkout) == []


def test_git_holds_no_target_value_and_dvc_plots_shows_them(checkout):
    plot_rows = checkout.read("reports/tiny/plots/predictions.csv").splitlines()[1:]
    targets = [row.split(",")[0] for row in plot_rows]
    assert len(targets) == 15
    patterns = [argument for target in targets for argument in ("-e", target)]
    search = ["git", "grep", "--fixed-strings", "--word-regexp", *patterns, "HEAD", "--"]
    matches = subprocess.run([*search, "reports", "dvc.lock"], cwd=checkout.root, check=False)
    assert matches.returncode == 1
    checkout.dvc("plots", "show")
    assert targets[0] in checkout.read("dvc_plots/index.html")


def test_file_manager_metadata_makes_no_stage_stale(checkout):
    for directory in ("models/tiny/networks", "reports/_headlines", "reports/tiny/evaluate"):
        for name in (".DS_Store", "._scores.csv", "Thumbs.db", "~$scores.csv"):
            checkout.write(f"{directory}/{name}", "x")
    assert checkout.repro() == set()
