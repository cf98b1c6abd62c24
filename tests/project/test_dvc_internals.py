"""Each use of DVC outside `dvc.api`, so that a DVC release that changes one fails here by name."""

import json
import re
import sys
from hashlib import md5
from pathlib import Path

import pytest

from glassnet.project.tools import commit_paths, open_dvc_repo, run_dvc, run_git
from glassnet.utils.dvc_lock import hash_directory, hash_file, parse_lock, read_lock
from glassnet.utils.errors import GlassnetError
from glassnet.utils.fingerprint import LIBRARY

pytestmark = pytest.mark.slow
SCRIPT = """\
from pathlib import Path
Path("model").mkdir()
Path("model/a.txt").write_text("a")
Path("metrics.json").write_text('{"error": 1}')
"""
STAGES = {
    "fit": {
        "cmd": f'"{sys.executable}" fit.py',
        "deps": ["fit.py"],
        "outs": ["model"],
        "metrics": [{"metrics.json": {"cache": False}}],
    }
}


@pytest.fixture
def root(project):
    """A committed run of one trivial stage. Runs `dvc.cli.main`."""
    (project / "fit.py").write_text(SCRIPT)
    (project / "dvc.yaml").write_text(json.dumps({"stages": STAGES}))
    run_git(project, "config", "user.name", "Test")
    run_git(project, "config", "user.email", "test@example.com")
    run_dvc(project, "repro")
    commit_paths(project, ["fit.py", "dvc.yaml", "dvc.lock", "metrics.json", ".gitignore"], "Run")
    return project


def test_every_imported_dvc_name_is_tested_here():
    source = "".join(path.read_text(encoding="utf-8") for path in LIBRARY.rglob("*.py"))
    assert set(re.findall(r"(?m)^ *((?:from|import) dvc\b.*)", source)) == {
        "from dvc.cli import main",
        "from dvc.exceptions import DvcException",
        "from dvc.repo import Repo",
    }


def test_cli_main_returns_an_exit_code_and_repo_raises_dvc_exception(project):
    with pytest.raises(GlassnetError, match="dvc repro absent"):
        run_dvc(project, "repro", "absent")
    with pytest.raises(GlassnetError, match=r"DVC: .*absent"), open_dvc_repo(project) as repo:
        repo.add("absent")


def test_repo_add_writes_a_pointer_file_and_scm_context_quiet_exists(project):
    (project / "a.csv").write_text("a")
    with open_dvc_repo(project) as repo:
        assert "quiet" in vars(type(repo.scm_context)(repo.scm))
        repo.add("a.csv")
    assert md5(b"a").hexdigest() in (project / "a.csv.dvc").read_text()


def test_stage_changed_with_allow_missing_and_index_graph(root):
    def get_changes():
        with open_dvc_repo(root) as repo, repo.lock:
            [stage] = repo.index.stages
            upstream = list(repo.index.graph.successors(stage))
            return {stage.addressing: stage.changed(allow_missing=True, upstream=upstream)}

    (root / "model/a.txt").unlink()
    (root / "model").rmdir()
    assert get_changes() == {"fit": False}
    (root / "fit.py").write_text("pass")
    assert get_changes() == {"fit": True}


def test_cache_oid_to_path_stage_cache_dir_and_directory_hash(root):
    file_hash = hash_file(root / "model/a.txt")
    directory_hash = hash_directory({"a.txt": file_hash})
    assert directory_hash in [output["md5"] for output in read_lock(root)["fit"]["outs"]]
    with open_dvc_repo(root) as repo:
        listing = Path(repo.cache.local.oid_to_path(directory_hash))
        assert Path(repo.stage_cache.cache_dir) == root / ".dvc/cache/runs"
    assert json.loads(listing.read_bytes()) == [{"md5": file_hash, "relpath": "a.txt"}]


def test_run_cache_entry_has_the_format_of_a_lock_entry(root):
    stage = STAGES["fit"] | {"metrics": []}  # DVC's run cache omits stages with uncached outputs
    (root / "dvc.yaml").write_text(json.dumps({"stages": {"fit": stage}}))
    run_dvc(root, "repro", "--force")
    entries = [parse_lock(path.read_bytes()) for path in root.glob(".dvc/cache/runs/*/*/*")]
    assert read_lock(root)["fit"]["outs"] in [entry["outs"] for entry in entries]


def test_experiments_ls_repo_switch_and_output_attributes(root):
    (root / "fit.py").write_text(SCRIPT.replace(": 1", ": 2"))
    run_dvc(root, "exp", "run", "--name", "trial")
    with open_dvc_repo(root) as repo:
        [[(name, experiment_commit)]] = repo.experiments.ls().values()
        assert name == "trial"
        for commit, expected in {repo.scm.get_rev(): 1, experiment_commit: 2}.items():
            with repo.switch(commit):
                [output] = [output for output in repo.index.outs if output.metric]
                assert output.exists
                assert output.stage.name == "fit"
                assert output.fs_path == repo.fs.join(repo.root_dir, "metrics.json")
                content = repo.fs.read_bytes(output.fs_path)
                assert json.loads(content) == {"error": expected}
                assert output.hash_info.value == md5(content).hexdigest()
                [dependency] = output.stage.deps
                assert not dependency.workspace_status()
