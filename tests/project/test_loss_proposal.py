"""The loss and the target type that `glassnet add` proposes."""

import numpy as np
import pandas as pd
import pytest

from glassnet.config.params import load_params
from glassnet.project.add import add_table
from glassnet.project.describe import describe_added_table

RNG, ROW_COUNT = np.random.default_rng(0), 600
RARE_COUNTS = RNG.poisson(0.4, ROW_COUNT)
AMOUNTS = RNG.gamma(2, 500, ROW_COUNT) * (RNG.random(ROW_COUNT) < 0.3)
CASES = {
    "rare counts": (RARE_COUNTS, {}, "poisson"),
    "overdispersed counts": (RNG.negative_binomial(1, 0.15, ROW_COUNT), {}, "poisson"),
    "amounts": (AMOUNTS, {}, "tweedie"),
    "whole amounts": (AMOUNTS.round(), {}, "tweedie"),
    "indicator with exposure": (RARE_COUNTS.clip(0, 1), {"data.exposure": "years"}, "poisson"),
    "prices": (RNG.lognormal(10, 1, ROW_COUNT).round(), {}, "number"),
    "signed amounts": (AMOUNTS - 5 * (np.arange(ROW_COUNT) == 3), {}, "number"),
    "explicit loss": (AMOUNTS, {"train.loss": "squared_error"}, "number"),
    "indicator": (RARE_COUNTS.clip(0, 1), {}, "classes"),
    "balanced labels": (RNG.integers(0, 4, ROW_COUNT), {}, "classes"),
    "imbalanced labels": (RNG.choice(3, ROW_COUNT, p=[0.6, 0.1, 0.3]), {}, "classes"),
    "declared classes": (RARE_COUNTS, {"data.types": {"Y": "category"}}, "classes"),
}


@pytest.mark.parametrize(("y", "settings", "expected"), CASES.values(), ids=CASES)
def test_the_proposal_is_written_and_described(project, tmp_path, y, settings, expected):
    values = np.random.default_rng(1).uniform(0.1, 1, (ROW_COUNT, 2))
    pd.DataFrame(values, columns=["x", "years"]).assign(y=y).to_csv(tmp_path / "t.csv", index=False)
    added = add_table(project, tmp_path / "t.csv", ["y"], None, settings, in_git=True)
    study, text = load_params(project / "params.yaml").studies["t"], describe_added_table(added)
    is_proposed = expected in ("poisson", "tweedie")
    assert list(study.train.networks) == ["linear", "additive", "auto"]
    assert study.train.loss == (expected if is_proposed else "squared_error")
    assert (f"train.loss is {expected}" in text) == is_proposed
    assert bool(added.studies["t"][0].target.classes) == (expected == "classes")
    assert (study.data.types == {"y": "number"}) == ("taken as counts" in text)
