"""Run benchmarks: `python -m benchmarks [NAME ...] [--data DIRECTORY]`."""

import argparse
import pkgutil
from importlib import import_module
from pathlib import Path

from benchmarks import speed


def main() -> None:
    available_names = [module.name for module in pkgutil.iter_modules(speed.__path__)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of: {', '.join(available_names)}")
    parser.add_argument("--data", type=Path, help="the directory with king_county.csv and uci/")
    arguments = parser.parse_args()
    print("| Work | Input | Peer | Ours, s | Peer, s | Ratio | Target | Quality |")
    print("|---|---|---|---|---|---|---|---|")
    for name in arguments.names or available_names:
        for row in import_module(f"benchmarks.speed.{name}").run(arguments.data):
            print(row, flush=True)


if __name__ == "__main__":
    main()
