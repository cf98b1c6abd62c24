"""Run one stage as DVC would, and measure its time and peak memory. Linux and macOS only."""

import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
STAGES = ["prepare", "train", "evaluate", "explain", "bayes", "reduce", "report"]


def run_stage(directory: Path, stage: str, study: str) -> tuple[float, float]:
    """Return the seconds, and the largest process's peak memory in GB."""
    return run_module(directory, f"stages.{stage}", study)


def run_module(directory: Path, module: str, *arguments: str) -> tuple[float, float]:
    """Like `run_stage`, for `python -m module arguments`."""
    start, command = time.perf_counter(), [sys.executable, "-m", module, *arguments]
    with subprocess.Popen(
        command, cwd=directory, env=os.environ | {"PYTHONPATH": str(ROOT)}
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{module} failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - start, peak / 1e9
