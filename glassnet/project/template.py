"""The files of a user's project, derived from glassnet's own."""

import json
import sys
from importlib.metadata import distribution
from urllib.parse import urlsplit

from glassnet.config.lockfile import LOCKFILE, format_lockfile
from glassnet.config.paths import HEADLINES
from glassnet.project.yaml_files import dump_yaml, parse_round_trip
from glassnet.utils.fingerprint import TEMPLATE, compute_short_hash, get_installed_versions

Files = dict[str, bytes]  # by path from the project's root
WORKFLOW = ".github/workflows/reports.yml"
COPIED_FILES = [".dvc/.gitignore", ".dvc/config", ".dvcignore", ".gitattributes", ".gitignore"]
EMPTY_PARAMS = """\
# `glassnet add FILE --target COLUMN` writes a study here, for you to edit.
# In a section, {} means all defaults; false turns explain, bayes or reduce off.
seed: 4321
studies: {}
"""
# A committed file, because a pull request from a fork gets no repository variables.
SOURCE_FILE = ".github/glassnet-source.txt"
SOURCE_HEADER = """\
# Where the workflow installs glassnet from, as one line for pip: git+https://HOST/PATH@COMMIT,
# or the path of a committed wheel, relative to params.yaml. Do not put credentials here.
"""
# glassnet is never installed by name: a package index may hold someone else's under it.
INSTALL_SCRIPT = f"""\
if ! grep -q '^[^#[:space:]]' {SOURCE_FILE}; then
  echo "Write the git URL or wheel path of your glassnet in {SOURCE_FILE}." >&2
  exit 1
fi
python -m pip install -r {LOCKFILE} -r {SOURCE_FILE}
"""


def build_pipeline_files(git_prefix: str = "") -> Files:
    """The files that depend on glassnet's version, which `glassnet upgrade` replaces."""
    scripts = sorted((TEMPLATE / "stages").glob("*.py"))
    return {
        "dvc.yaml": _build_dvc_yaml().encode(),
        WORKFLOW: _build_workflow(git_prefix).encode(),
        SOURCE_FILE: (SOURCE_HEADER + _get_install_source()).encode(),
        **{f"stages/{script.name}": script.read_bytes() for script in scripts},
    }


def build_lockfile(pipeline: Files) -> Files:
    file_hashes = {name: compute_short_hash(content) for name, content in pipeline.items()}
    return {LOCKFILE: format_lockfile(get_installed_versions(), file_hashes).encode()}


def build_initial_files(examples: bool) -> Files:
    """The files that the user owns after `glassnet init`."""
    # With no study yet, the index stage still needs the directory that it depends on.
    files = {"params.yaml": EMPTY_PARAMS.encode(), f"{HEADLINES.as_posix()}/.gitkeep": b""}
    names = list(COPIED_FILES)
    if examples:
        studies = parse_round_trip(_read_template("params.yaml"))["studies"].values()
        names += ["params.yaml", "data/README.md", *(study["data"]["path"] for study in studies)]
    return files | {name: (TEMPLATE / name).read_bytes() for name in names}


def _build_dvc_yaml() -> str:
    """glassnet's dvc.yaml, with glassnet.lock replacing the library and requirements.txt deps."""
    lines = _read_template("dvc.yaml").splitlines(keepends=True)
    text = "".join(line for line in lines if not line.lstrip().startswith("- glassnet/"))
    return text.replace("- requirements.txt\n", f"- {LOCKFILE}\n")


def _get_install_source() -> str:
    """The requirement line of this installation if it came from a git server, else ""."""
    origin = json.loads(distribution("glassnet").read_text("direct_url.json") or "{}")
    url = urlsplit(origin.get("url", ""))
    if "vcs_info" not in origin or not url.hostname:
        return ""
    if url.scheme != "ssh":  # the user name can be an access token
        url = url._replace(netloc=url.netloc.rpartition("@")[2])
    fragment = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
    return (
        f"{origin['vcs_info']['vcs']}+{url.geturl()}@{origin['vcs_info']['commit_id']}{fragment}\n"
    )


def _build_workflow(git_prefix: str) -> str:
    """glassnet's workflow, without make, for a project at `git_prefix` in its repository."""
    workflow = parse_round_trip(_read_template(WORKFLOW))
    steps = {step.get("id"): step for step in workflow["jobs"]["regenerate"]["steps"]}
    steps["python"]["with"] = {"python-version": "{}.{}".format(*sys.version_info)}
    steps["install"]["run"] = INSTALL_SCRIPT
    steps["regenerate"]["run"] = "glassnet check"
    if git_prefix:
        workflow["jobs"]["regenerate"]["defaults"] = {"run": {"working-directory": git_prefix}}
        pattern = f"{git_prefix}data/raw/*.dvc".replace("'", "''")
        steps["pull"]["if"] = f"hashFiles('{pattern}') != ''"
        steps["upload"]["with"]["path"] = f"{git_prefix}reports"
    return dump_yaml(workflow)


def _read_template(name: str) -> str:
    return (TEMPLATE / name).read_text(encoding="utf-8")
