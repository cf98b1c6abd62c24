"""Running commands as a user does, isolated from this machine's git and DVC configuration."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

AUTHOR = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in {"NAME": "Test", "EMAIL": "test@example.com"}.items()
}


@dataclass(frozen=True)
class Shell:
    root: Path
    environment: dict
    python: str = sys.executable

    def run(self, *command, fails=False):
        result = subprocess.run(
            list(map(str, command)),
            cwd=self.root,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=900,
        )
        assert bool(result.returncode) == fails, f"{command}:\n{result.stdout}"
        assert "Traceback" not in result.stdout, result.stdout
        return result.stdout

    def glassnet(self, *arguments, fails=False):
        return self.run(self.python, "-m", "glassnet", *arguments, fails=fails)

    def dvc(self, *arguments, fails=False):
        return self.run(self.python, "-m", "dvc", *arguments, fails=fails)

    def repro(self, *arguments):
        """The stages that were run, or restored from the run cache."""
        output = self.dvc("repro", *arguments)
        matches = re.findall(r"Running stage '(.+)'|Stage '(.+)' is cached", output)
        return {run or restored for run, restored in matches}

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--quiet", "--message", "Update")

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    def read_json(self, name):
        return json.loads(self.read(name))

    def write(self, name, text):
        (self.root / name).write_text(text, encoding="utf-8", newline="\n")

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def with_root(self, root):
        return replace(self, root=root)

    def clone(self, root):
        self.run("git", "clone", "--quiet", self.root, root)
        return self.with_root(root)


def create_shell(root, config_directory):
    """A shell in `root`, with this Python's environment activated."""
    excluded = ("GIT_", "DVC_", "DASK_", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
    environment = {key: value for key, value in os.environ.items() if not key.startswith(excluded)}
    environment |= AUTHOR | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "GIT_CONFIG_GLOBAL": str(config_directory / "gitconfig"),
        "GIT_CONFIG_NOSYSTEM": "1",
        "DVC_GLOBAL_CONFIG_DIR": str(config_directory / "dvc"),
        "DVC_SITE_CACHE_DIR": str(config_directory / "site"),
        "DVC_NO_ANALYTICS": "1",
        "PYTHONIOENCODING": "utf-8",
    }
    (config_directory / "gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    return Shell(root, environment)
