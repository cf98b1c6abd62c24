"""Calling git and DVC."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

from glassnet.utils.errors import GlassnetError

TEMPORARY_DIRECTORY = Path(".dvc", "tmp")  # ignored by git, even if the process is killed
FALLBACK_AUTHOR = ["-c", "user.name=glassnet", "-c", "user.email=glassnet@localhost"]


def require_git() -> None:
    if not shutil.which("git"):
        raise GlassnetError("git is not installed, and DVC needs it. Get it from git-scm.com.")


def run_git(root: Path, *arguments: str) -> str:
    result = _run_git_process(root, *arguments)
    if result.returncode:
        raise GlassnetError(f"git failed in {root}: {(result.stderr or result.stdout).strip()}")
    return result.stdout


def try_git(root: Path, *arguments: str) -> bool:
    """Return whether git exits with 0."""
    return _run_git_process(root, *arguments).returncode == 0


def find_git_prefix(root: Path) -> str | None:
    """The path of `root` in its git repository: "" at the top level, else as in "a/b/".

    None if `root`, which need not exist, is outside any repository or is ignored by it.
    """
    root = root.resolve()
    existing = next(path for path in (root, *root.parents) if path.is_dir())
    result = _run_git_process(existing, "rev-parse", "--show-prefix")
    if result.returncode:
        return None
    missing_parts = root.relative_to(existing).parts
    prefix = result.stdout.rstrip("\n") + "".join(f"{part}/" for part in missing_parts)
    probe = "/".join([".", *missing_parts, "dvc.yaml"])
    return None if prefix and try_git(existing, "check-ignore", "-q", probe) else prefix


def commit_paths(root: Path, paths: list[str], message: str) -> None:
    """Commit these paths and no others, even if git has no identity configured."""
    author = [] if try_git(root, "var", "GIT_COMMITTER_IDENT") else FALLBACK_AUTHOR
    run_git(root, "add", "--force", "--", *paths)
    run_git(root, *author, "commit", "--quiet", "--message", message, "--", *paths)


def _run_git_process(root: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    require_git()
    command = ["git", *arguments]
    return subprocess.run(
        command, cwd=root, capture_output=True, encoding="utf-8", errors="replace"
    )


@contextmanager
def use_project_environment(root: Path) -> Iterator[None]:
    """Change to `root`, and put this interpreter first on PATH for dvc.yaml's commands."""
    scripts_directory, path = str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)
    if not shutil.which("python", path=scripts_directory):
        raise GlassnetError(
            f"The stages start with `python`, and there is none in {scripts_directory}. "
            "Install glassnet in a virtual environment (`python3 -m venv`), or with pipx."
        )
    os.environ["PATH"] = os.pathsep.join([scripts_directory, path])
    try:
        with chdir(root):
            yield
    finally:
        os.environ["PATH"] = path


def run_dvc(root: Path, *arguments: str) -> None:
    """Run a DVC command in this process, which saves starting another. DVC prints its errors."""
    from dvc.cli import main

    with use_project_environment(root):
        if main(list(arguments)):
            raise GlassnetError(f"`dvc {' '.join(arguments)}` stopped; the cause is above.")


@contextmanager
def open_dvc_repo(root: Path) -> Iterator[Any]:
    """DVC's `Repo`, for what its exit codes and `dvc.api` do not tell.

    It is not a stable interface, so every use needs a test in tests/project/test_dvc_internals.py.
    """
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        with chdir(root), Repo() as repo:
            repo.scm_context.quiet = True  # no advice on what to `git add`
            yield repo
    except DvcException as error:
        raise GlassnetError(f"DVC: {error}") from None
