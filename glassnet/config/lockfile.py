"""glassnet.lock: the library that a user's project was made with.

Such a project has no glassnet/ directory for DVC to track, so its stages depend on this file
instead. It is also a requirements file, from which pip installs the same packages elsewhere.
"""

import re
from pathlib import Path

from glassnet.utils.errors import GlassnetError

LOCKFILE = "glassnet.lock"
_HEADER = "# Written by glassnet; `glassnet upgrade` renews it. Every stage depends on this file.\n"


def format_lockfile(versions: dict[str, str], file_hashes: dict[str, str]) -> str:
    """`file_hashes` has the hash of each generated file, so that upgrades can detect edits."""
    lines = [f"# wrote {name} {digest}" for name, digest in file_hashes.items()]
    for name, version in versions.items():
        # glassnet's line is a comment, because its fingerprint is no version that pip could find.
        lines.append(f"{'# ' if name == 'glassnet' else ''}{name}=={version}")
    return _HEADER + "\n".join(lines) + "\n"


def read_locked_versions(root: Path) -> dict[str, str]:
    return dict(re.findall(r"(?m)^(?:# )?([\w-]+)==(\S+)$", _read_lockfile(root)))


def read_locked_file_hashes(root: Path) -> dict[str, str]:
    return dict(re.findall(r"(?m)^# wrote (\S+) (\w+)$", _read_lockfile(root)))


def check_lockfile(root: Path) -> None:
    """Raise if the installed versions differ, since dvc.lock would misattribute the results."""
    if not (root / LOCKFILE).exists():
        return  # glassnet's source checkout, where DVC tracks the code itself
    from glassnet.utils.fingerprint import describe_differences, get_installed_versions

    if differences := describe_differences(read_locked_versions(root), get_installed_versions()):
        raise GlassnetError(
            f"The installed library is not the one in {LOCKFILE}: it has {differences}. "
            "Run `glassnet upgrade` to rebuild the results with it, or install what it lists."
        )


def _read_lockfile(root: Path) -> str:
    path = root / LOCKFILE
    return path.read_text(encoding="utf-8") if path.exists() else ""
