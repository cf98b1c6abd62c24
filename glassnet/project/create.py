"""Creating a project."""

from pathlib import Path

from glassnet.project.outputs import find_existing_files, list_outputs
from glassnet.project.template import (
    Files,
    build_initial_files,
    build_lockfile,
    build_pipeline_files,
)
from glassnet.project.tools import commit_paths, find_git_prefix, require_git, run_git
from glassnet.project.yaml_files import parse_plain
from glassnet.utils.errors import GlassnetError, quote_names


def create_project(root: Path, examples: bool) -> None:
    """`root` may contain other files, such as the table; they are not modified."""
    require_git()
    if root.exists() and not root.is_dir():
        raise GlassnetError(f"{root} is a file. Name a directory for the project.")
    git_prefix = find_git_prefix(root)
    pipeline = build_pipeline_files(git_prefix or "")
    files = build_initial_files(examples) | pipeline | build_lockfile(pipeline)
    studies = parse_plain(files["params.yaml"].decode())["studies"]
    outputs = list_outputs(files["dvc.yaml"], studies)
    directories = [name for name in files if (root / name).is_dir()]
    if conflicts := find_existing_files(root, [*files, *outputs, "dvc.lock"]) or directories:
        raise GlassnetError(
            f"{root} already contains {quote_names(conflicts, 4)}, which a new project would "
            "overwrite. Choose another directory; to update a project, run `glassnet upgrade` "
            "in it."
        )
    write_files(root, files)
    if git_prefix is None:
        run_git(root, "-c", "init.defaultBranch=main", "init", "--quiet")
    commit_paths(root, list(files), "Start a glassnet project")


def write_files(root: Path, files: Files) -> None:
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
