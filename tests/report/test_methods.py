"""The methods paragraph states what each study did."""

import numpy as np
import pytest

from glassnet.config.params import load_params
from glassnet.preprocessing.dataset import Dataset
from glassnet.report.page.methods import describe_methods
from glassnet.studies.train.result import SelectionResult

LINEAR = {"hidden": [], "members": 1, "max_steps": 3}
SMALL = {"hidden": [3, 2], "members": 2, "max_steps": 3}


@pytest.mark.parametrize(
    ("data", "sections", "expected"),
    [
        (
            {"weight": "years"},
            {
                "prepare": {"folds": 1, "log_target": True, "split": {"time": "sold"}},
                "train": {"networks": {"a": SMALL, "b": SMALL}},
                "explain": {"approaches": ["marginal", "gaussian"]},
            },
            [
                "We predicted price from 5 inputs, using 120 rows.",
                "90 for training and 30 for testing, in time order.",
                "squared error of the target's logarithm, with rows weighted by years.",
                "Of 2 networks (a and b), one was selected by one validation split of 18 rows",
                "2 networks (members) with hidden layers of 3 and 2 tanh units, fitted by Leven",
                "90% conformal prediction intervals",
                "Shapley values (marginal and gaussian approaches).",
            ],
        ),
        (
            {"exposure": "years"},
            {
                "prepare": {"folds": 2},
                "train": {
                    "loss": "gamma",
                    "networks": {"a": {"additive": True, "interactions": [["area", "town"]]}},
                },
            },
            [
                "gamma deviance with a log link, with years as the exposure.",
                "1 pairwise interaction,",
            ],
        ),
        (
            {},
            {
                "prepare": {"folds": 2, "split": "none", "above": 200},
                "train": {"networks": {"a": LINEAR}, "decision_threshold": 0.3},
            },
            [
                "whether price is above 200",
                "5 outer folds drawn at random, stratified by class, repeated 3 times.",
                "a network with no hidden layer",
                '"above 200" was predicted from a probability of 0.3 up.',
            ],
        ),
    ],
    ids=["weighted log target", "additive with exposure", "nested classes"],
)
def test_the_paragraph_follows_the_study(run_study, sales, data, sections, expected):
    frame = sales(120).assign(years=np.linspace(1, 2, 120))
    paths = run_study(frame, "price", data, ("prepare", "train"), **sections).paths
    text = describe_methods(
        Dataset.load(paths.prepared),
        SelectionResult.load(paths.networks),
        load_params(paths.root / "params.yaml").studies["study"],
        {"explain": {"facts": {"network": "a"}}},
        {},
        1,
    )
    assert [phrase for phrase in expected if phrase not in text] == [], text
    assert ("Shapley" in text) == ("explain" in sections)
