"""From an installed package to predictions, outside this checkout."""

import json
import os
import shutil
import sys
import sysconfig
import venv
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest

pytestmark = pytest.mark.slow
OFFLINE = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation"]


def install_package(source, directory, origin):
    """A new environment that shares this one's packages, except glassnet. It is not activated,
    and git has no identity."""
    venv.create(directory / "my env", symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": directory / "my env"})
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    environment = {
        key: value
        for key, value in source.environment.items()
        if not key.startswith(("GIT_AUTHOR", "GIT_COMMITTER", "EMAIL", "VIRTUAL_ENV"))
    }
    scripts_directory = str(Path(sys.executable).parent)
    environment["PATH"] = os.pathsep.join(
        p for p in os.get_exec_path(environment) if p != scripts_directory
    )
    python = shutil.which("python", path=paths["scripts"])
    shell = replace(source, root=directory, environment=environment, python=python)
    shell.run(python, "-m", "pip", "install", *OFFLINE, "--ignore-installed", origin)
    return shell, Path(paths["purelib"], "glassnet")


def activate_environment(shell):
    path = os.pathsep.join([str(Path(shell.python).parent), shell.environment["PATH"]])
    return replace(shell, environment=shell.environment | {"PATH": path})


def start_project(shell, table, target, cache=None):
    glassnet = shutil.which("glassnet", path=Path(shell.python).parent)
    table.to_excel(shell.root / "Salg år 2024.xlsx", index=False)
    assert "dvc cache dir --local" in shell.run(glassnet, "init", "blåbær grød")
    project = shell.with_root(shell.root / "blåbær grød")
    if cache:
        project.dvc("cache", "dir", "--local", cache)
    assert project.run("git", "status", "--porcelain") == ""
    project.run(glassnet, "add", "../Salg år 2024.xlsx", "--target", target, "--name", "sales")
    return project


def predict_table(project, table):
    table.to_csv(project.root / "new rows.csv", index=False)
    project.glassnet("predict", "sales", "new rows.csv", "-o", "out.csv")
    return pd.read_csv(project.root / "out.csv")["predicted"]


def check_export_and_monitor(project, table, predicted):
    """`table` is the file that `predict_table` wrote, and `predicted` its result."""
    project.glassnet("export", "sales", "-o", "model.onnx")
    session = onnxruntime.InferenceSession(project.root / "model.onnx")
    inputs = {each.name: table[each.name].to_numpy() for each in session.get_inputs()}
    (exported,) = session.run(["predicted"], inputs)
    assert list(exported) == pytest.approx(list(predicted))
    project.glassnet("monitor", "sales", "new rows.csv", "-o", "monitoring")
    assert json.loads(project.read("monitoring/metrics.json"))["rows"]["new"] == len(table)


def test_from_a_wheel_to_predicted_numbers_and_through_an_upgrade(source, sales, tmp_path):
    source.run(source.python, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", tmp_path, ".")
    shell, library = install_package(source, tmp_path, next(tmp_path.glob("*.whl")))
    table = sales(150)[["area", "town", "price"]]
    project = start_project(shell, table[:120], "Price")
    assert project.glassnet("--version") == source.glassnet("--version")
    assert len(activate_environment(project).repro()) == 8
    assert (project.root / "reports/sales/index.html").exists()
    predicted = predict_table(project, table[120:].drop(columns="price"))
    assert np.abs(predicted - table["price"][120:].values).mean() < table["price"].std() / 4
    check_export_and_monitor(project, table[120:], predicted)

    with (library / "losses.py").open("a") as file:
        file.write("# a newer version\n")
    assert "glassnet upgrade" in project.glassnet("run", fails=True)
    stage = project.run(project.python, "-m", "stages.train", "sales", fails=True)
    assert "glassnet upgrade" in stage
    assert "Renewed glassnet.lock" in project.glassnet("upgrade")
    assert project.dvc("status").count("glassnet.lock") == 8


def test_from_a_git_url_to_predicted_classes(source, sales, tmp_path):
    shell, _ = install_package(source, tmp_path, f"git+{source.root.as_uri()}")
    table = sales(150)[["area", "price", "town"]]
    project = start_project(shell, table[:120], "town", cache=tmp_path / "cache")
    assert "index.html" in project.glassnet("run", "sales").splitlines()[-1]
    assert "sales/index.html" in project.read("reports/index.html")
    predicted = predict_table(project, table[120:].drop(columns="town"))
    assert (predicted == table["town"][120:].values).mean() > 0.7
    check_export_and_monitor(project, table[120:], predicted)

    # Nothing has been committed since init, and an experiment's copy must still find the table.
    activated_shell = activate_environment(project)
    activated_shell.run("git", "config", "user.name", "Test")
    activated_shell.run("git", "config", "user.email", "test@example.com")
    output = activated_shell.dvc(
        "exp", "run", "--temp", "-S", "studies.sales.evaluate.coverage=0.8"
    )
    assert "Running stage 'evaluate@sales'" in output
    assert "Running stage 'train@sales'" not in output
