"""The digits study on all 70,000 images of Fashion-MNIST or MNIST, with each stage's peak memory.

Only the table and the split change: the test rows are the official ones.
"""

import argparse
import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from benchmarks.stage_runs import ROOT, STAGES, run_stage

DEBIAN_FASHION = Path("/usr/share/datasets/fashion-mnist")
PIXELS = 28 * 28


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "directory", type=Path, help="a new directory for the table and the outputs"
    )
    parser.add_argument("--images", type=Path, default=DEBIAN_FASHION, help="the four IDX files")
    parser.add_argument("--stages", nargs="*", default=STAGES, choices=STAGES)
    arguments = parser.parse_args()
    if not (arguments.images / "train-images-idx3-ubyte.gz").exists():
        parser.error(f"{arguments.images} has no train-images-idx3-ubyte.gz; name it by --images")
    if arguments.directory.exists():
        parser.error(f"{arguments.directory} exists; name a new directory")
    write_study(arguments.directory, arguments.images)
    for stage in arguments.stages:
        seconds, peak = run_stage(arguments.directory, stage, "images")
        print(f"{stage}: {seconds:.0f} s, peak memory {peak:.2f} GB", flush=True)
        if stage == "reduce":
            print((arguments.directory / "reports/images/reduce/scores.csv").read_text("utf-8"))


def write_study(directory: Path, images: Path) -> None:
    directory.mkdir(parents=True)
    splits = [read_split(images, "train", "train"), read_split(images, "t10k", "test")]
    pd.concat(splits).to_parquet(directory / "images.parquet", index=False)
    params = yaml.safe_load((ROOT / "params.yaml").read_text("utf-8"))
    study = params["studies"]["digits"]
    study["data"]["path"] = "images.parquet"
    study["prepare"]["split"] = {"column": "split"}
    study["prepare"].pop("test_size", None)
    (directory / "params.yaml").write_text(yaml.safe_dump(params | {"studies": {"images": study}}))


def read_split(images: Path, prefix: str, split: str) -> pd.DataFrame:
    def read_idx(name: str, header_size: int) -> np.ndarray:
        content = gzip.decompress((images / f"{prefix}-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header_size)

    pixels = pd.DataFrame(read_idx("images-idx3", 16).reshape(-1, PIXELS)).add_prefix("pixel_")
    return pixels.assign(digit=read_idx("labels-idx1", 8), split=split)


if __name__ == "__main__":
    main()
