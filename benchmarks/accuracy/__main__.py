import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit

from benchmarks import tables
from benchmarks.accuracy.peers import build_boosted_trees, build_mlp, compute_test_error
from glassnet import NetworkClassifier, NetworkRegressor
from glassnet.config.data import DataSettings
from glassnet.config.prepare import PrepareSettings
from glassnet.config.train import TrainSettings
from glassnet.io.reader import Table
from glassnet.studies.prepare import prepare_dataset
from glassnet.studies.train.selection import train_study

UCI_TABLES = ["boston", "concrete", "energy", "yacht", "kin8nm", "power"]
# Chosen before any was run, and not consulted while the defaults were set.
OTHER_TABLES = [
    ("ggplot2::diamonds", "price"),
    ("AER::CPS1988", "wage"),
    ("AER::HousePrices", "price"),
    ("carData::SLID", "wages"),
    ("modeldata::Sacramento", "price"),
    ("ggplot2::txhousing", "median", ("volume",)),
    ("ISLR::Auto", "mpg", ("name",)),
    ("modeldata::attrition", "Attrition"),
    ("modeldata::credit_data", "Status"),
    ("modeldata::lending_club", "Class"),
    ("palmerpenguins::penguins", "species"),
    ("carData::Chile", "vote"),
    ("openintro::email", "spam", ("time",)),
    ("AER::SwissLabor", "participation"),
]


def print_row(*cells) -> None:
    texts = [f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells]
    print(f"| {' | '.join(texts)} |", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")


def compute_mean_error(model, x, y, splits) -> float:
    return float(np.mean([compute_test_error(model, x, y, *split) for split in splits]))


def compare_on_standard_tables(arguments) -> None:
    """The narrow networks are what `hidden: auto` gives under `trainer: lm`."""
    print_header("Table", "glassnet", "Narrow networks", "Boosted trees")
    cases = [(name, *tables.load_uci(arguments.data, name)) for name in UCI_TABLES]
    x, price, split = tables.load_king_county(arguments.data)
    cases.append(("King County", x, np.log(price), [split]))
    for name, x, y, splits in cases:
        models = NetworkRegressor(), NetworkRegressor(trainer="lm"), build_boosted_trees(False)
        print_row(name, *(compute_mean_error(m, x, y, splits[: arguments.splits]) for m in models))


def compare_on_other_tables(_) -> None:
    print_header("Table", "Rows", "Error", "glassnet", "÷ MLP", "÷ boosted trees")
    ratios = []
    for name, *rest in OTHER_TABLES:
        x, y = tables.load_r_table(name, *rest)
        is_classification = y.nunique() <= 10
        splitter_class = StratifiedShuffleSplit if is_classification else ShuffleSplit
        splits = list(
            splitter_class(1 if len(x) > 9000 else 3, test_size=0.25, random_state=0).split(x, y)
        )
        network = NetworkClassifier() if is_classification else NetworkRegressor()
        models = network, build_mlp(is_classification), build_boosted_trees(is_classification)
        error, *peer_errors = (compute_mean_error(model, x, y, splits) for model in models)
        ratios.append([error / peer_error for peer_error in peer_errors])
        print_row(
            name, f"{len(x):,}", "log loss" if is_classification else "RMSE", error, *ratios[-1]
        )
    print_row("Geometric mean", "", "", "", *np.exp(np.log(ratios).mean(axis=0)))


def measure_coverage(arguments) -> None:
    data = arguments.data
    print_header("Table", "Test rows", "Inside the 90% interval")
    cases = [("King County, log target", *tables.load_king_county(data)[:2], True)]
    cases += [
        (name, *tables.load_uci(data, name)[:2], False) for name in ("concrete", "kin8nm", "power")
    ]
    cases += [(table[0], *tables.load_r_table(*table), False) for table in OTHER_TABLES[:2]]
    for name, x, y, log in cases:
        table = Table(x.assign(target=y), np.arange(len(x)) + 2, [], [], {})
        source = DataSettings(path=name, target="target")
        study, _ = prepare_dataset(table, source, PrepareSettings(log_target=log), 0)
        (outer_split,) = train_study(study, TrainSettings()).outer_splits
        lower, upper = outer_split.calibration.compute_interval(
            outer_split.predicted[outer_split.best], 0.9
        )
        print_row(
            name,
            f"{len(lower):,}",
            f"{y.iloc[study.test_indices].between(lower, upper).mean():.1%}",
        )


def compare_on_noise(_) -> None:
    """One informative feature in ten, with as much noise as signal or four times as much."""
    print_header("Rows", "Noise ÷ signal, in variance", "glassnet", "Ridge", "Ratio")
    for row_count in (30, 100, 300):
        for noise_sd in (1, 2):
            errors = []
            for seed in range(100, 120):
                rng = np.random.default_rng(seed)
                x = pd.DataFrame(rng.normal(size=(row_count + 2000, 10)))
                y = x[0] + noise_sd * rng.normal(size=len(x))
                models = NetworkRegressor(), RidgeCV(np.logspace(-2, 4, 30))
                errors.append(
                    [
                        compute_test_error(m, x, y, slice(row_count), slice(row_count, None))
                        for m in models
                    ]
                )
            error, ridge = np.mean(errors, axis=0)
            print_row(row_count, noise_sd**2, error, ridge, error / ridge)


def main() -> None:
    parts = {
        "standard": compare_on_standard_tables,
        "others": compare_on_other_tables,
        "intervals": measure_coverage,
        "noise": compare_on_noise,
    }
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", help=f"some of: {', '.join(parts)}")
    parser.add_argument("--data", type=Path, required=True, help="has king_county.csv and uci/")
    parser.add_argument("--splits", type=int, default=20, help="of each UCI table")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    for name in arguments.parts or parts:
        parts[name](arguments)


if __name__ == "__main__":
    main()
