"""A default study of 20 mixed columns, at 100,000 rows and at a million."""

import argparse
import json
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.stage_runs import STAGES, run_stage

SIZES = [100_000, 1_000_000]


def write_study(directory: Path, row_count: int) -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(15, row_count))
    table = pd.DataFrame(x.T.round(4)).add_prefix("x")
    y = x[0] * x[1] + np.sin(2 * x[2]) + x[3:8].sum(axis=0) + rng.normal(0, 0.5, row_count)
    for category_count in (2, 5, 12, 600):
        codes = rng.integers(0, category_count, row_count)
        table[f"kind{category_count}"] = pd.Categorical.from_codes(
            codes, [f"L{k}" for k in range(category_count)]
        )
        y += rng.normal(size=category_count)[codes]
    table["day"] = np.datetime64("2020-01-01") + rng.integers(0, 2000, row_count).astype("m8[D]")
    table.loc[::50, "x9"] = np.nan
    table.assign(y=y.round(4)).to_csv(directory / "table.csv", index=False)
    study = {"data": {"path": "table.csv", "target": "y"}} | {name: {} for name in STAGES}
    (directory / "params.yaml").write_text(json.dumps({"seed": 0, "studies": {"long": study}}))


def measure(row_count: int, stages: list[str]) -> list[tuple[float, float]]:
    with tempfile.TemporaryDirectory() as directory:
        # In a subprocess, because a stage would inherit this process's peak memory.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_study, Path(directory), row_count).result()
        return [run_stage(Path(directory), stage, "long") for stage in stages]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    parser.add_argument("--stages", nargs="+", default=STAGES, choices=STAGES)
    options = parser.parse_args()
    results = [measure(row_count, options.stages) for row_count in options.sizes]
    print("| Stage |", *(f"{row_count:,} rows |" for row_count in options.sizes))
    print("|---" * (1 + len(options.sizes)) + "|")
    for stage, *runs in zip(options.stages, *results, strict=True):
        print(f"| {stage} |", *(f"{seconds:.1f} s, {peak:.2f} GB |" for seconds, peak in runs))


if __name__ == "__main__":
    main()
