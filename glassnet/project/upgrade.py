"""Upgrading a project to the installed library."""

from itertools import count
from pathlib import Path

from glassnet.config.lockfile import LOCKFILE, read_locked_file_hashes, read_locked_versions
from glassnet.config.params import load_params
from glassnet.project.aliases import expand_params_aliases
from glassnet.project.create import write_files
from glassnet.project.migrations import migrate_project
from glassnet.project.outputs import (
    check_outputs,
    find_existing_files,
    list_outputs,
    list_project_outputs,
)
from glassnet.project.template import Files, build_lockfile, build_pipeline_files
from glassnet.project.tools import find_git_prefix, run_git
from glassnet.utils.errors import GlassnetError, quote_names
from glassnet.utils.fingerprint import (
    compute_short_hash,
    describe_differences,
    get_installed_versions,
)


def upgrade_project(root: Path) -> list[str]:
    """Update glassnet.lock, dvc.yaml, the stage scripts and the workflow. Returns the changes."""
    if (root / "glassnet" / "__init__.py").exists():
        raise GlassnetError(
            "This is glassnet's own checkout, where DVC watches the code itself. Use `git pull`."
        )
    locked_hashes, pipeline = (
        read_locked_file_hashes(root),
        build_pipeline_files(find_git_prefix(root) or ""),
    )
    _check_new_files(
        root,
        {name: new_content for name, new_content in pipeline.items() if name not in locked_hashes},
    )
    studies = load_params(root / "params.yaml").studies
    outputs = list_outputs(pipeline["dvc.yaml"], studies)
    previous_outputs = list_project_outputs(root, studies) if (root / "dvc.yaml").exists() else {}
    check_outputs(root, set(outputs) - set(previous_outputs))

    changes, updated_files = expand_params_aliases(root) + migrate_project(root), {}
    for name in sorted(locked_hashes | pipeline):
        path, new_content = root / name, pipeline.get(name)
        current_content = path.read_bytes() if path.is_file() else None
        if current_content == new_content:
            continue
        is_unmodified = current_content is not None and compute_short_hash(
            current_content
        ) == locked_hashes.get(name)
        if new_content is None:
            if is_unmodified and path.resolve().is_relative_to(root.resolve()):
                path.unlink()
                changes.append(f"Removed {name}.")
        elif is_unmodified or (current_content is None and not _is_opted_out(name, locked_hashes)):
            updated_files[name] = new_content
            changes.append(f"Renewed {name}.")
        elif current_content is not None and compute_short_hash(new_content) != locked_hashes.get(
            name
        ):
            updated_files[name] = new_content
            changes.append(
                f"Renewed {name}. You had edited it: yours is now {_back_up_file(path)}."
            )

    lockfile = build_lockfile(pipeline)
    if not (root / LOCKFILE).exists() or (root / LOCKFILE).read_bytes() != lockfile[LOCKFILE]:
        differences = describe_differences(read_locked_versions(root), get_installed_versions())
        changes.append(f"Renewed {LOCKFILE}{': ' if differences else ''}{differences}.")
        updated_files |= lockfile  # last, so that an interrupted upgrade still counts as not done
    write_files(root, updated_files)
    if updated_files:
        run_git(root, "add", "--", *updated_files)  # queued experiments see only tracked files
    return changes


def _check_new_files(root: Path, files: Files) -> None:
    """Refuse if a path that glassnet has not written before holds a user's file."""
    differing = [
        name
        for name, content in files.items()
        if not (root / name).is_file() or (root / name).read_bytes() != content
    ]
    if user_files := find_existing_files(root, differing):
        raise GlassnetError(
            f"The upgrade would replace {quote_names(user_files)}, which {LOCKFILE} does not "
            "list as written by glassnet. Move or rename each, and run `glassnet upgrade` again."
        )


def _is_opted_out(name: str, locked_hashes: dict[str, str]) -> bool:
    """Deleting a workflow file opts out of it; any other missing file is restored."""
    return name.startswith(".github/") and name in locked_hashes


def _back_up_file(path: Path) -> str:
    backup_paths = (path.with_name(f"{path.name}.yours{number or ''}") for number in count())
    return path.rename(
        next(backup_path for backup_path in backup_paths if not backup_path.exists())
    ).name
