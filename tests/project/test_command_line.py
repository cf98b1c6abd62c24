import subprocess
import sys

import pytest

SLOW_IMPORTS = {
    "numpy",
    "pandas",
    "dvc",
    "pydantic",
    "rich",
    "matplotlib",
    "sklearn",
    "keras",
    "ruamel",
}


def run_glassnet(*arguments, directory=None):
    command = [sys.executable, "-X", "importtime", "-m", "glassnet", *arguments]
    result = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    lines = result.stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines if line.startswith("import time")}
    errors = [line for line in lines if not line.startswith("import time")]
    return result, imported, errors


@pytest.mark.parametrize("command", [[], ["add"], ["predict"]])
def test_help_imports_no_slow_package(command):
    result, imported, _ = run_glassnet(*command, "--help")
    assert result.stdout.startswith("Usage: glassnet")
    assert "typer" in imported
    # Typer itself loads pydantic to look at a command's options.
    assert imported & SLOW_IMPORTS <= ({"pydantic"} if command else set())


def test_outside_a_project_a_command_fails_with_one_line(tmp_path):
    result, _, errors = run_glassnet("upgrade", directory=tmp_path)
    assert result.returncode == 1
    [line] = errors
    assert "glassnet init" in line


def test_a_command_finds_the_project_from_a_subdirectory(project):
    assert "up to date" in run_glassnet("upgrade", directory=project / "stages")[0].stdout
