"""Start-up overhead: `dvc repro` on a current project, and `glassnet --help`."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row, measure_time
from glassnet.project.create import create_project
from glassnet.project.tools import use_project_environment
from glassnet.project.yaml_files import dump_yaml, parse_plain
from glassnet.utils.fingerprint import TEMPLATE

HEAVY_MODULES = {"dvc", "keras", "matplotlib", "numpy", "pandas", "pydantic", "rich", "sklearn"}


def run_python(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.executable, *arguments], check=True, capture_output=True, text=True)


def run(data: Path | None) -> Iterator[Row]:
    yield _time_help()
    with tempfile.TemporaryDirectory() as temporary:
        project = Path(temporary, "project")
        create_project(project, examples=True)
        params = parse_plain((project / "params.yaml").read_text(encoding="utf-8"))
        params["studies"] = {"cars": params["studies"]["cars"]}
        (project / "params.yaml").write_text(dump_yaml(params), encoding="utf-8")
        with use_project_environment(project):
            run_python("-m", "dvc", "repro")
        yield _compare_noop_repro("a user's project, one study", project, Path(temporary, "empty"))

        with use_project_environment(TEMPLATE):
            is_current = run_python("-m", "dvc", "status", "--json").stdout.strip() == "{}"
        if is_current:
            yield _compare_noop_repro("this repository", TEMPLATE, Path(temporary, "empty too"))
        else:
            print("Skipped this repository's idle `dvc repro`: run `make reports` first.")


def _time_help() -> Row:
    seconds, _ = measure_time(lambda: run_python("-m", "glassnet", "--help"), repeats=15)
    peer_seconds, _ = measure_time(lambda: run_python("-c", "pass"), repeats=15)
    log = run_python("-X", "importtime", "-m", "glassnet", "--help").stderr
    heavy = HEAVY_MODULES & {line.rpartition("|")[2].strip() for line in log.splitlines()}
    quality = f"heavy imports: {', '.join(sorted(heavy)) or 'none'}"
    return Row("`glassnet --help`", "", "bare Python", seconds, peer_seconds, None, quality)


def _compare_noop_repro(name: str, project: Path, empty: Path) -> Row:
    seconds, stage_count = _time_noop_repro(project)
    # As many stages, each with one small input and output. With none, DVC would always run them.
    create_project(empty, examples=False)
    stage = {"cmd": "echo > ${item}.txt", "deps": [".dvcignore"], "outs": ["${item}.txt"]}
    pipeline = {"stages": {"empty": {"foreach": list(range(stage_count)), "do": stage}}}
    (empty / "dvc.yaml").write_text(dump_yaml(pipeline), encoding="utf-8")
    with use_project_environment(empty):
        run_python("-m", "dvc", "repro")
    peer_seconds, skipped_count = _time_noop_repro(empty)
    quality = f"{stage_count} and {skipped_count} stages skipped, none run"
    work, peer = "`dvc repro` with nothing to do", "DVC on empty stages"
    return Row(work, name, peer, seconds, peer_seconds, round(1 / 1.5, 2), quality)


def _time_noop_repro(root: Path) -> tuple[float, int]:
    with use_project_environment(root):
        seconds, process = measure_time(
            lambda: run_python("-m", "dvc", "repro"), repeats=5, time_budget=10
        )
    if "Running stage" in process.stdout:
        raise RuntimeError(f"The pipeline in {root} was not current.")
    return seconds, process.stdout.count("didn't change")
