import json
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from glassnet.cli import app


@pytest.fixture(scope="session")
def make_loans():
    def make_frame(row_count, seed, first_day="2024-01-01", day_count=700):
        rng = np.random.default_rng(seed)
        income, loan = rng.lognormal(10.6, 0.45, row_count), rng.lognormal(9.5, 0.5, row_count)
        age, region = rng.integers(20, 70, row_count), rng.integers(0, 3, row_count)
        risk = 2 * (np.log(loan / income) + 1.1) - (age - 45) / 15 + 0.5 * (region - 1)
        days = pd.to_timedelta(rng.integers(0, day_count, row_count), unit="D")
        return pd.DataFrame(
            {
                "age": age,
                "region": np.array(["east", "north", "west"])[region],
                "applied": pd.Timestamp(first_day) + days,
                "noise": rng.normal(size=row_count).round(4),
                "loan": loan.round(-2),
                "income": income.round(),
                "status": np.where(risk > rng.logistic(size=row_count), "bad", "good"),
            }
        )

    return make_frame


@pytest.fixture(scope="session")
def train(run_study):
    """Return the root of a project with a trained study and no raw table."""

    def run(table, target, data=None, **sections):
        root = run_study(table, target, data, ("prepare", "train"), **sections).paths.root
        (root / "table.csv").unlink()
        return root

    return run


@pytest.fixture(scope="session")
def credit(train, make_loans):
    return train(make_loans(1500, 0), "status")


@pytest.fixture
def monitor(tmp_path):
    """Run the command. Return metrics.json, with the `exit_code`, `stdout` and `page`."""

    def run(root, table, *options, study="study", **csv_options):
        table.to_csv(tmp_path / "new.csv", index=False, **csv_options)
        output = tmp_path / "output"
        arguments = ["monitor", study, str(tmp_path / "new.csv"), "-o", str(output), *options]
        with chdir(root):
            result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        return json.loads((output / "metrics.json").read_bytes()) | {
            "exit_code": result.exit_code,
            "stdout": result.stdout,
            "page": (output / "index.html").read_text(encoding="utf-8"),
        }

    return run
