"""Starting and upgrading a project."""

import json
import os
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

from glassnet.config.lockfile import check_lockfile
from glassnet.config.params import load_params
from glassnet.project import upgrade
from glassnet.project.create import create_project
from glassnet.project.run import run_project
from glassnet.project.template import WORKFLOW, build_pipeline_files
from glassnet.project.tools import run_git
from glassnet.project.upgrade import upgrade_project
from glassnet.project.yaml_files import parse_plain
from glassnet.utils import fingerprint
from glassnet.utils.errors import GlassnetError


def read_stages(root):
    stages = parse_plain((root / "dvc.yaml").read_text(encoding="utf-8"))["stages"]
    return {name: stage.get("do", stage) for name, stage in stages.items()}


def test_the_pipeline_depends_on_the_lockfile_instead_of_the_library(project):
    template_stages, project_stages = read_stages(fingerprint.TEMPLATE), read_stages(project)
    assert list(template_stages) == list(project_stages)
    for name, stage in template_stages.items():
        retained_deps = {
            d for d in stage["deps"] if not d.startswith(("glassnet/", "requirements"))
        }
        assert set(project_stages[name]["deps"]) == retained_deps | {"glassnet.lock"}
        assert project_stages[name] | {"deps": []} == stage | {"deps": []}
        assert (project / "stages" / f"{name}.py").exists()


def test_a_new_project_is_committed_and_dvc_telemetry_is_off(project):
    assert run_git(project, "status", "--porcelain") == ""
    config = run_git(project, "show", "HEAD:.dvc/config")
    assert "analytics = false" in config
    assert "check_update = false" in config


def test_the_examples_come_with_their_tables_in_git(tmp_path):
    create_project(tmp_path, examples=True)
    studies = load_params(tmp_path / "params.yaml").studies
    assert list(studies) == ["houses", "boston", "cars", "digits"]
    assert {study.data.path for study in studies.values()} <= set(
        run_git(tmp_path, "ls-files").split()
    )


def test_files_already_in_the_directory_are_neither_overwritten_nor_committed(tmp_path):
    (tmp_path / "private.csv").write_text("a\n1\n")
    (tmp_path / "params.yaml").write_text("mine")
    with pytest.raises(GlassnetError, match=r'already contains "params\.yaml"'):
        create_project(tmp_path, examples=False)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["params.yaml", "private.csv"]

    (tmp_path / "params.yaml").unlink()
    run_git(tmp_path, "init", "--quiet")
    run_git(tmp_path, "add", "private.csv")
    create_project(tmp_path, examples=False)
    assert run_git(tmp_path, "status", "--porcelain") == "A  private.csv\n"


@pytest.mark.slow
def test_a_project_with_no_study_runs(source, tmp_path):
    source.glassnet("init", tmp_path / "empty")
    library = {"PYTHONPATH": str(source.root)}
    project = type(source)(tmp_path / "empty", source.environment | library)
    assert project.repro() == {"index"}
    assert 'There is no study "sales". Add one' in project.glassnet("run", "sales", fails=True)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_project_s_workflow_passes_actionlint(project):
    subprocess.run(["actionlint", WORKFLOW], cwd=project, check=True)


def test_the_project_s_workflow_checks_without_make_and_can_only_read(project):
    workflow = parse_plain((project / WORKFLOW).read_text(encoding="utf-8"))
    commands = "\n".join(step.get("run", "") for step in workflow["jobs"]["regenerate"]["steps"])
    assert "glassnet check" in commands
    assert "make " not in commands
    assert workflow["permissions"] == {"contents": "read"}


@pytest.mark.parametrize("package", ["glassnet", "numpy"])
def test_another_library_or_package_stops_the_run_until_the_upgrade(project, package):
    check_lockfile(project)
    lockfile = project / "glassnet.lock"
    lockfile.write_text(lockfile.read_text().replace(f"{package}==", f"{package}==0"))
    with pytest.raises(GlassnetError, match=rf"has {package} \S+ instead of 0.*glassnet upgrade"):
        run_project(project, None, force=False)
    [change] = upgrade_project(project)
    assert package in change
    check_lockfile(project)
    assert upgrade_project(project) == []


def test_an_upgrade_updates_generated_files_and_loses_no_edit(project, monkeypatch):
    new_files = build_pipeline_files() | {"stages/train.py": b"new", "stages/explain.py": b"new"}
    del new_files["stages/bayes.py"]
    monkeypatch.setattr(upgrade, "build_pipeline_files", lambda git_prefix: new_files)
    for name in ("stages/explain.py", "stages/prepare.py", "stages/own.py"):
        (project / name).write_text("edited")
    (project / "stages/explain.py.yours").write_text("older edit")
    (project / WORKFLOW).unlink()

    changes = upgrade_project(project)
    scripts = {path.name: path.read_text() for path in (project / "stages").iterdir()}
    assert scripts["train.py"] == scripts["explain.py"] == "new"
    assert scripts["explain.py.yours1"] == scripts["prepare.py"] == scripts["own.py"] == "edited"
    assert scripts["explain.py.yours"] == "older edit"
    assert "bayes.py" not in scripts
    assert not (project / WORKFLOW).exists()
    assert any("explain.py.yours1" in change for change in changes)
    assert upgrade_project(project) == []


def get_workflow_step(root, name):
    steps = parse_plain((root / WORKFLOW).read_text())["jobs"]["regenerate"]["steps"]
    return next(step for step in steps if step.get("name", "").startswith(name))


def test_init_inside_a_git_repository_commits_to_it(tmp_path):
    run_git(tmp_path, "init", "--quiet")
    root = tmp_path / "analyses/prices"
    create_project(root, examples=False)
    assert not (root / ".git").exists()
    assert "analyses/prices/dvc.yaml" in run_git(tmp_path, "ls-tree", "-r", "--name-only", "HEAD")
    job = parse_plain((root / WORKFLOW).read_text())["jobs"]["regenerate"]
    assert job["defaults"]["run"]["working-directory"] == "analyses/prices/"
    assert upgrade_project(root) == []
    assert run_project(root, None, force=False).exists()
    if shutil.which("actionlint"):
        subprocess.run(["actionlint", WORKFLOW], cwd=root, check=True)


def test_init_in_an_ignored_directory_creates_its_own_repository(tmp_path):
    run_git(tmp_path, "init", "--quiet")
    (tmp_path / ".gitignore").write_text("/scratch/\n")
    create_project(tmp_path / "scratch/prices", examples=False)
    assert (tmp_path / "scratch/prices/.git").is_dir()
    assert run_git(tmp_path, "ls-files") == ""


def test_an_upgrade_refuses_to_replace_a_file_that_glassnet_never_wrote(project, monkeypatch):
    new_files = build_pipeline_files() | {"stages/train.py": b"new", "stages/own.py": b"new"}
    monkeypatch.setattr(upgrade, "build_pipeline_files", lambda *_: new_files)
    (project / "stages/own.py").write_text("user content")
    with pytest.raises(GlassnetError, match=r"stages/own\.py"):
        upgrade_project(project)
    assert run_git(project, "status", "--porcelain") == "?? stages/own.py\n"


def test_the_workflow_installs_from_a_committed_url_without_credentials(tmp_path, monkeypatch):
    metadata = tmp_path / "site/glassnet-1.dist-info"
    metadata.mkdir(parents=True)
    origin = {
        "url": "https://token@example.com/glassnet",
        "vcs_info": {"vcs": "git", "commit_id": "abc123"},
    }
    (metadata / "direct_url.json").write_text(json.dumps(origin))
    (metadata / "METADATA").write_text("Name: glassnet\nVersion: 1\n")
    monkeypatch.syspath_prepend(metadata.parent)
    root = tmp_path / "project"
    create_project(root, examples=False)
    assert "vars." not in (root / WORKFLOW).read_text()
    assert "-r .github/glassnet-source.txt" in get_workflow_step(root, "Install")["run"]
    source = run_git(root, "show", "HEAD:.github/glassnet-source.txt")
    assert source.splitlines()[-1] == "git+https://example.com/glassnet@abc123"


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="the workflow runs on Linux")
def test_the_job_summary_renders_column_names_as_text(source, project, tmp_path):
    text = "<img src=x> [link](x) ``` **bold**"
    study = {"data": {"path": "t.csv", "target": text, "labels": {"a": f"x\r# {text}\n\n{text}"}}}
    sections = dict.fromkeys(["prepare", "train", "evaluate", "explain", "bayes", "reduce"], False)
    (project / "params.yaml").write_text(
        json.dumps({"seed": 1, "studies": {"s": study | sections}})
    )
    summary = tmp_path / "summary.md"
    variables = {"BASE": "HEAD", "GITHUB_STEP_SUMMARY": str(summary)}
    shell = type(source)(project, source.environment | variables)
    shell.run("bash", "-eo", "pipefail", "-c", get_workflow_step(project, "Summarize")["run"])
    tokens = MarkdownIt().parse(summary.read_bytes().decode())
    assert {token.type for token in tokens if text in token.content} == {"code_block"}
