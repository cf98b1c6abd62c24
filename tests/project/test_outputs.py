"""No command deletes a file that glassnet did not write."""

import re
import shutil

import pytest

from glassnet.project.add import add_table
from glassnet.project.create import create_project
from glassnet.project.tools import run_git
from glassnet.utils.errors import GlassnetError


def write_user_files(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("user content")


@pytest.mark.parametrize(
    "name",
    ["reports/index.html", "reports/README.md", "models/cars/networks/x.txt", "dvc.lock", "models"],
)
def test_init_refuses_before_writing(tmp_path, name):
    write_user_files(tmp_path, name)
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(GlassnetError, match=re.escape(f'"{name}"')):
        create_project(tmp_path, examples=True)
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize(
    "name",
    [
        "reports/index.html",
        "reports/sales/report/x.txt",
        "reports/sales/train.json",
        "reports/sales/plots/importance.csv",
        "data/prepared/sales/table/a/b.txt",
        "models/sales/reducers/x.txt",
    ],
)
def test_add_refuses_before_writing(project, tmp_path, sales, name):
    sales(60).to_csv(tmp_path / "sales.csv", index=False)
    write_user_files(project, name, "reports/sales/notes.md", "params.yaml.partial")
    before = run_git(project, "status", "--porcelain")
    with pytest.raises(GlassnetError, match=re.escape(f'delete "{name}", which')):
        add_table(project, tmp_path / "sales.csv", ["price"], None, {})
    assert run_git(project, "status", "--porcelain") == before

    (project / name).unlink()
    add_table(project, tmp_path / "sales.csv", ["price"], None, {})
    assert (project / "params.yaml.partial").read_text() == "user content"


@pytest.mark.slow
def test_run_refuses_files_added_or_edited_later(checkout):
    names = ["models/tiny/networks/x.txt", "reports/README.md", "reports/tiny/report/x.txt"]
    write_user_files(checkout.root, *names, "reports/tiny/train/.DS_Store")
    expected = ", ".join(f'"{name}"' for name in names)
    assert f"delete {expected}, which" in checkout.glassnet("run", "--force", fails=True)
    assert [checkout.read(name) for name in names] == ["user content"] * 3


@pytest.mark.slow
def test_run_recognizes_the_outputs_of_an_earlier_or_uncached_run(checkout):
    checkout.edit("params.yaml", "coverage: 0.9", "coverage: 0.8")
    checkout.dvc("repro")
    checkout.run("git", "checkout", "--", ".")  # leaves the pages of a run that no commit records
    checkout.glassnet("run")
    # As after a merge that kept our dvc.lock and added their metrics files.
    checkout.write("dvc.lock", "schema: '2.0'\nstages: {}\n")
    shutil.rmtree(checkout.root / ".dvc/cache")
    checkout.edit("params.yaml", "target: price", "target: absent")
    assert 'no column "absent"' in checkout.glassnet("run", fails=True)


@pytest.mark.slow
def test_run_replaces_the_partial_outputs_of_a_failed_run(checkout):
    finish = "    stage.finish(section)"
    checkout.edit("params.yaml", "test_size: 0.25", "test_size: 0.3")
    checkout.edit("stages/prepare.py", finish, f"{finish}\n    raise SystemExit('injected')")
    assert "injected" in checkout.glassnet("run", fails=True)
    assert (checkout.root / "data/prepared/tiny/table").exists()
    assert "injected" in checkout.glassnet("run", fails=True)


@pytest.mark.slow
def test_check_refuses_a_file_that_dvc_ignores(checkout):
    checkout.write(".dvcignore", checkout.read(".dvcignore") + "\n*.bak\n")
    write_user_files(checkout.root, "reports/tiny/report/x.bak")
    assert '"reports/tiny/report/x.bak"' in checkout.glassnet("check", fails=True)
    assert checkout.read("reports/tiny/report/x.bak") == "user content"
