"""Upgrading what the user owns and `glassnet upgrade` cannot replace: ignore files, git's index."""

from pathlib import Path

from glassnet.project.tools import run_git
from glassnet.utils.fingerprint import TEMPLATE

ROW_LEVEL_PLOTS = "reports/*/plots/predictions.csv"


def migrate_project(root: Path) -> list[str]:
    """Idempotent. Returns one sentence for each change."""
    changes = []
    required_patterns = {
        ".gitignore": [f"/{ROW_LEVEL_PLOTS}".encode()],
        ".dvcignore": (TEMPLATE / ".dvcignore").read_bytes().splitlines(),
    }
    for name, patterns in required_patterns.items():
        path = root / name
        content = path.read_bytes() if path.exists() else b""
        if missing := [pattern for pattern in patterns if pattern not in content.splitlines()]:
            separator = b"\n" if content and not content.endswith(b"\n") else b""
            with path.open("ab") as file:
                file.write(separator + b"\n".join(missing) + b"\n")
            changes.append(f"Added ignore patterns to {name}.")

    pathspec = f":(glob){ROW_LEVEL_PLOTS}"
    if run_git(root, "ls-files", "--", pathspec):
        # With --cached, --force overrides only the check of the index; the files stay on disk.
        run_git(root, "rm", "--cached", "--force", "--quiet", "--", pathspec)
        changes.append(
            f"Untracked {ROW_LEVEL_PLOTS}, which holds test rows' target values. "
            "Earlier commits still contain it."
        )
    return changes
