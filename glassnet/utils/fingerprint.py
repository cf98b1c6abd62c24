"""What determines results besides data and settings: glassnet's code and its dependencies."""

from functools import cache
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

LIBRARY = Path(__file__).parents[1]
# A wheel has the pipeline inside the package; a checkout has it next to the package.
TEMPLATE = LIBRARY / "template" if (LIBRARY / "template").is_dir() else LIBRARY.parent
# Those that compute, read or draw. A new DVC or Typer changes no result.
PACKAGES = (
    "beautifulsoup4",
    "jax",
    "jaxlib",
    "jinja2",
    "keras",
    "markupsafe",
    "matplotlib",
    "narwhals",
    "numpy",
    "pandas",
    "pillow",
    "pyarrow",
    "pypdf",
    "python-calamine",
    "scikit-learn",
    "scipy",
)


def compute_short_hash(content: bytes) -> str:
    return sha256(content).hexdigest()[:16]


@cache
def compute_library_fingerprint() -> str:
    """The same for a checkout and for the wheel built from it, on every system."""
    files = {path.relative_to(LIBRARY).as_posix(): path for path in LIBRARY.rglob("*")}
    lines = [
        f"{name} {compute_short_hash(path.read_bytes())}"
        for name, path in sorted(files.items())
        if not name.startswith("template/")
        and "__pycache__" not in name
        and not path.name.startswith(".")
        and path.is_file()
    ]
    return compute_short_hash("\n".join(lines).encode())


def get_installed_versions() -> dict[str, str]:
    return {"glassnet": compute_library_fingerprint()} | {
        name: _get_version(name) for name in PACKAGES
    }


def describe_differences(expected: dict[str, str], actual: dict[str, str]) -> str:
    """For a message: `numpy 2.5.0 instead of 2.4.6`. Empty when the two agree."""
    return ", ".join(
        f"{name} {actual.get(name, 'none')} instead of {expected.get(name, 'none')}"
        for name in expected | actual
        if expected.get(name) != actual.get(name)
    )


def _get_version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "none"
