"""`glassnet predict` and `glassnet monitor` on long files: `python -m benchmarks.new_rows`.

The table is that of `benchmarks.scale`, with 20 mixed columns and a target.
"""

import argparse
import json
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd

from benchmarks.scale import write_study
from benchmarks.stage_runs import run_module, run_stage

COMMANDS = {"predict": "predicted.csv", "monitor": "monitoring"}


def write_files(directory: Path, training_count: int, sizes: list[int], hidden: str) -> None:
    """Write the training table and the new files, all from one distribution."""
    write_study(directory, training_count + max(sizes))
    table = pd.read_csv(directory / "table.csv")
    table[:training_count].to_csv(directory / "table.csv", index=False)
    for size in sizes:
        table[training_count:][:size].to_csv(directory / f"new_{size}.csv", index=False)
    params = json.loads((directory / "params.yaml").read_text())
    network = {"hidden": hidden if hidden == "auto" else [int(hidden)]}
    params["studies"]["long"]["train"] = {"networks": {"network": network}}
    (directory / "params.yaml").write_text(json.dumps(params))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[250_000, 1_000_000])
    parser.add_argument("--training-rows", type=int, default=5_000)
    parser.add_argument("--hidden", default="auto", help="auto, or the units of one hidden layer")
    options = parser.parse_args()
    lines = []
    with tempfile.TemporaryDirectory() as temporary_directory:
        root = Path(temporary_directory)
        # In a subprocess, because a command would inherit this process's peak memory.
        with ProcessPoolExecutor(1) as pool:
            arguments = (root, options.training_rows, options.sizes, options.hidden)
            pool.submit(write_files, *arguments).result()
        for stage in ("prepare", "train"):
            run_stage(root, stage, "long")
        for command, output in COMMANDS.items():
            runs = [
                run_module(
                    root, "glassnet", command, "long", f"new_{n}.csv", "-o", output, "--force"
                )
                for n in options.sizes
            ]
            cells = [f"{seconds:.1f} s, {peak:.2f} GB" for seconds, peak in runs]
            lines.append(f"| {command} | {' | '.join(cells)} |")
    print("| Command |", *(f"{size:,} rows |" for size in options.sizes))
    print("|---" * (1 + len(options.sizes)) + "|", *lines, sep="\n")


if __name__ == "__main__":
    main()
