"""pyproject.toml declares every imported package, and requirements.txt pins it."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from glassnet.utils.fingerprint import PACKAGES

ROOT = Path(__file__).parents[2]
METADATA = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def parse_names(requirements):
    return {re.sub("[_.]", "-", re.match(r"[\w.-]+", line)[0]).lower() for line in requirements}


def find_imported_modules():
    modules = set()
    for path in [*ROOT.glob("glassnet/**/*.py"), *ROOT.glob("stages/*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module.partition(".")[0])
    return modules - sys.stdlib_module_names - {"glassnet", "stages"}


def test_every_imported_package_is_declared():
    declared = parse_names(METADATA["dependencies"] + METADATA["optional-dependencies"]["dask"])
    distributions = packages_distributions()
    modules = find_imported_modules()
    assert "numpy" in modules
    assert {name for name in modules if not parse_names(distributions[name]) & declared} == set()


def test_every_declared_or_fingerprinted_package_is_pinned():
    extras = METADATA["optional-dependencies"]
    declared = parse_names([*METADATA["dependencies"], *extras["dask"], *extras["dev"], *PACKAGES])
    assert declared - parse_names((ROOT / "requirements.txt").read_text().split()) == {"glassnet"}
