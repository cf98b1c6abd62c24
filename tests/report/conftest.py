"""A real browser, and pages built by the real stages."""

import os
import shutil
import sys

import numpy as np
import pandas as pd
import pytest

from glassnet.config.paths import STAGES
from glassnet.utils.files import read_json, write_json

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome", "chrome")
    program, driver = (
        next(filter(None, map(shutil.which, names)), None),
        shutil.which("chromedriver"),
    )
    if not (program and driver):
        stop = pytest.fail if os.environ.get("CI") and sys.platform == "linux" else pytest.skip
        stop("Chromium and chromedriver are not both on PATH")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = program
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        chrome.set_window_size(1200, 900)
        yield chrome


class Project:
    """A project directory whose `studies` a test can edit before it reruns stages."""

    def __init__(self, root, rerun_stages):
        self.root, self.rerun_stages = root, rerun_stages
        self.studies = read_json(root / "params.yaml")["studies"]

    def run(self, *stages):
        """Run `stages` for every study, then the index stage."""
        write_json(self.root / "params.yaml", {"seed": 1, "studies": self.studies})
        self.rerun_stages(self.root, *stages, "index")
        return self

    def read(self, path):
        return (self.root / "reports" / path).read_text(encoding="utf-8")


@pytest.fixture(scope="session")
def markup_names():
    return [
        "</script><script>document.title='hit'</script>",
        "--><img src=x onerror=alert(1)>",
        "$x_1$ and $\\frac{$",
        "../a",
        "=1+1",
        "*a*|[b](https://example.org)`c`",
        "{{ 7 * 7 }}",
    ]


@pytest.fixture(scope="session")
def built(run_study, rerun_stages, markup_names):
    """One study of 60 columns with long non-Latin names, and names and categories that look like
    markup. Those columns drive the target, so they appear in every ranking."""
    rng, row_count = np.random.default_rng(0), 150
    stems = [
        "最寄り駅から物件までの徒歩による所要時間の平均値",
        "Среднегодовая_температура_в_помещении",
    ]
    names = markup_names[1:] + [f"{stems[k % 2]}{k}" for k in range(52)]
    table = pd.DataFrame(rng.normal(size=(row_count, len(names))).round(3), columns=names)
    codes = rng.integers(0, len(markup_names), row_count)
    score = table.iloc[:, :8].sum(axis=1) + 2 * (codes - 3)
    table["Περιοχή_της_πόλης_όπου_βρίσκεται_το_ακίνητο"] = np.array(markup_names)[codes]
    table[markup_names[0]] = np.where(score > 0, markup_names[1], markup_names[2])
    sections = {
        "prepare": {"folds": 2},
        "train": {"networks": {"small": {"hidden": [2], "members": 1, "max_steps": 10}}},
        "evaluate": {},
        "explain": {},
        "bayes": {},
        "reduce": {"methods": ["pca"], "dimensions": [2]},
        "report": {"title": markup_names[5]},
    }
    study = run_study(table, markup_names[0], stages=(*STAGES, "report", "index"), **sections)
    return Project(study.paths.root, rerun_stages)


@pytest.fixture
def project(built, tmp_path):
    """A copy of the built project, to change."""
    shutil.copytree(built.root, tmp_path, dirs_exist_ok=True)
    return Project(tmp_path, built.rerun_stages)


@pytest.fixture(scope="session")
def price_study(run_study, sales):
    """A regression study with missing values, plain networks and an ensemble."""
    frame = sales(600).assign(key=[f"{index:04}" for index in range(600)])
    frame.loc[::17, "area"], frame.loc[::23, "town"] = None, None
    networks = {
        "line": {"hidden": [], "plain": True, "decay": 0, "inputs": ["sold", "garden", "noise"]},
        "plain": {"hidden": [3, 2], "plain": True, "activation": "logistic"},
        "ensemble": {"hidden": [4], "members": 2},
    }
    return run_study(
        frame,
        "price",
        {"id": ["key"], "labels": {"price": "Price (€)", "area": "Floor area"}},
        stages=(*STAGES, "report"),
        prepare={"scaling": "range"},
        train={"networks": networks},
        evaluate={"by": ["town", "area"], "worked_network": "plain", "members_drawn": 2},
    )
