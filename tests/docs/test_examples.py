"""Every code block in README.md and docs/ is run, validated as settings, or skipped by name."""

import json
import re
import shlex
import shutil
import textwrap
import time
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

from glassnet.config.params import load_params
from tests.shell import create_shell

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]}
PROGRAMS = ("glassnet ", "dvc ", "git ", "cd ")

# Both tables map a prefix to the reason for skipping.
SKIPPED_BLOCKS = {
    "┌─ train": "a diagram",
    "| Experiment": "sample output",
    "Path         Param": "sample output",
    "2,930 rows": "sample output",
    "- run: dvc pull": "workflow steps",
    "git checkout --ours": "needs a merge conflict",
    "dask scheduler": "starts daemons on a fixed port",
    "with distributed.Client": "needs a scheduler; tests/utils/test_cluster.py covers it",
    "OPENBLAS_CORETYPE=": "emulates another x86 processor, to list the metrics that differ",
}
SKIPPED_COMMANDS = {
    "python3.14 -m venv": "installation",
    "source env/bin/activate": "installation",
    "pip install": "installation",
    "make ": "installs, then runs the full studies, tests or benchmarks",
    ".venv-bench/bin/python -m benchmarks": "a benchmark",
    ".venv/bin/python -m benchmarks": "a benchmark",
    "python examples/": "the example scripts have their own tests",
    "dvc exp apply dirty-cool": "experiment names are random",
}

# Appended to each `glassnet add`, to keep the run short.
TINY_SETTINGS = [
    "prepare.folds=2",
    "train.networks.auto.hidden=[2]",
    "train.trainer=lm",
    "train.members=1",
    "train.max_steps=5",
    "evaluate.baselines={boosted_trees: false}",
    "evaluate.members_drawn=0",
    "explain={sample: 5, background: 5, worst: 0, coalitions: 64, profiles: {columns: 0}}",
]
PARAMS = """\
seed: 1
studies:
  houses:
    data: {path: data/raw/ames.csv, target: Sale_Price, id: [Sale]}
    prepare: {folds: 2}
    train:
      members: 1
      max_steps: 5
      networks:
        area_2: {hidden: [2], inputs: [Gr_Liv_Area]}
        small: {hidden: [2]}
        additive: {additive: true, interactions: 1}
    evaluate: {baselines: {boosted_trees: false}, members_drawn: 0}
    explain: false
    bayes: false
    reduce: false
  boston:
    data: {path: data/raw/boston.csv, target: medv}
    prepare: {folds: 2}
    train: {members: 1, max_steps: 5, networks: {linear: {hidden: []}}}
    evaluate: {baselines: {boosted_trees: false}, members_drawn: 0}
    explain: false
    bayes: false
    reduce: {methods: [pca], dimensions: [4], network: {hidden: [], max_steps: 5}}
"""


def read_blocks(page):
    """Each fenced block as (language, code). A block without a language is shell commands."""
    text = PAGES[page].read_text(encoding="utf-8")
    matches = re.findall(r"(?ms)^ *```(\w*)\n(.*?)^ *```$", text)
    assert 2 * len(matches) == text.count("```"), f"{page} has a fence that was not parsed"
    return [(language or "sh", textwrap.dedent(code).strip()) for language, code in matches]


def split_commands(code):
    return [line for line in code.replace("\\\n", " ").splitlines() if line.strip()]


def find_examples(page):
    """Each Python block, YAML block and single command that is not skipped, as (language, code)."""
    examples = []
    for language, code in read_blocks(page):
        if code.startswith(tuple(SKIPPED_BLOCKS)):
            continue
        parts = split_commands(code) if language == "sh" else [code]
        examples += [
            (language, part) for part in parts if not part.startswith(tuple(SKIPPED_COMMANDS))
        ]
    return examples


def find_pages(*languages):
    return [page for page in PAGES if any(item[0] in languages for item in find_examples(page))]


@pytest.fixture(scope="module")
def base_shell(tmp_path_factory):
    return create_shell(tmp_path_factory.mktemp("shell"), tmp_path_factory.mktemp("config"))


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """The files that the pages assume: glassnet's tables and sales.xlsx."""
    root = tmp_path_factory.mktemp("workspace")
    shutil.copytree(ROOT / "data" / "raw", root / "glassnet" / "data" / "raw")
    rng = np.random.default_rng(0)
    area = rng.integers(40, 200, 60)
    sales = {
        "Area": area,
        "Sold": pd.date_range("2020-01-01", periods=60, freq="7D"),
        "Price": 1000 * area + rng.integers(0, 20_000, 60),
    }
    pd.DataFrame(sales).to_excel(root / "sales.xlsx", index=False)
    return root


@pytest.fixture(scope="module")
def finished_project(tmp_path_factory, base_shell):
    project = tmp_path_factory.mktemp("project")
    shell = base_shell.with_root(project)
    shell.glassnet("init", project)
    shutil.copytree(ROOT / "data" / "raw", project / "data" / "raw")
    (project / "params.yaml").write_text(PARAMS)
    shell.glassnet("run")
    shell.commit()
    return project


@pytest.fixture(scope="module")
def minimal_project(tmp_path_factory, base_shell, workspace):
    """One tiny study, for pages that rerun every stage and name no study."""
    shell = base_shell.with_root(tmp_path_factory.mktemp("minimal"))
    table = shlex.quote(str(workspace / "sales.xlsx"))
    shell.glassnet("init", ".")
    run_shell_example(shell, f"glassnet add {table} --target Price")
    shell.glassnet("run")
    shell.commit()
    return shell.root


def wait_until_queue_is_done(shell, timeout=600):
    deadline = time.monotonic() + timeout
    while re.search("Queued|Running", status := shell.dvc("queue", "status")):
        assert time.monotonic() < deadline, status
        time.sleep(2)
    assert "Success" in status, status
    assert "Failed" not in status, status


def run_shell_example(shell, line):
    """Run one documented command, and return the shell, which `cd` replaces."""
    command = shlex.split(line, comments=True)
    match command:
        case ["cd", name]:
            return shell.with_root(shell.root / name)
        case ["glassnet", "add", *_]:
            command += [f"--set={setting}" for setting in TINY_SETTINGS]
    shell.run(*command)
    if command[:3] == ["dvc", "queue", "start"]:
        wait_until_queue_is_done(shell)
    return shell


def test_every_block_is_run_validated_or_skipped():
    examples = [(page, *example) for page in PAGES for example in find_examples(page)]
    assert {language for _, language, _ in examples} == {"python", "sh", "yaml"}
    unknown_commands = [
        (page, code)
        for page, language, code in examples
        if language == "sh" and not code.startswith(PROGRAMS)
    ]
    assert unknown_commands == [], "add these to SKIPPED_BLOCKS or SKIPPED_COMMANDS with a reason"


def test_every_skip_entry_matches_a_block():
    blocks = [code for page in PAGES for _, code in read_blocks(page)]
    lines = [line.strip() for code in blocks for line in split_commands(code)]
    for prefix in SKIPPED_BLOCKS | SKIPPED_COMMANDS:
        assert any(line.startswith(prefix) for line in lines), prefix


@pytest.mark.parametrize("page", find_pages("yaml"))
def test_settings_examples_match_the_schema(page, tmp_path):
    yaml = YAML(typ="safe", pure=True)
    for language, code in find_examples(page):
        if language == "yaml":
            example, params = yaml.load(code), yaml.load(PARAMS)
            # An example is either a whole params.yaml or some sections of one study.
            (params if "studies" in example else params["studies"]["houses"]).update(example)
            (tmp_path / "params.yaml").write_text(json.dumps(params))
            assert list(load_params(tmp_path / "params.yaml").studies) == list(params["studies"])


@pytest.mark.slow
@pytest.mark.parametrize("page", find_pages("python", "sh"))
def test_examples_run(page, workspace, base_shell, tmp_path, request):
    examples = find_examples(page)
    if any(code.startswith("glassnet init") for _, code in examples):
        directory = shutil.copytree(workspace, tmp_path / "workspace")
        python_directory = directory / "glassnet"
    else:
        fixture_name = "minimal_project" if page == "ci.md" else "finished_project"
        project = request.getfixturevalue(fixture_name)
        directory = python_directory = shutil.copytree(project, tmp_path / "project")
    shell = base_shell.with_root(directory)
    for language, group in groupby(examples, key=lambda example: example[0]):
        sources = [code for _, code in group]
        if language == "python":  # consecutive blocks share a namespace
            is_guide = PAGES[page].parent.name == "guides"  # a guide stays in its own project
            python_shell = shell if is_guide else shell.with_root(python_directory)
            python_shell.run(shell.python, "-c", "\n".join(sources))
        elif language == "sh":
            for line in sources:
                shell = run_shell_example(shell, line)
