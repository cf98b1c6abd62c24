"""What DVC reruns after an edit, and what is left afterwards."""

import subprocess
import time

import psutil
import pytest

pytestmark = pytest.mark.slow


def test_a_second_repro_runs_nothing_and_leaves_git_clean(built):
    assert built.repro() == set()
    assert built.run("git", "status", "--porcelain") == ""


def test_editing_a_section_reruns_its_stage_and_turning_it_off_leaves_no_figure(checkout):
    page = checkout.read("reports/tiny/index.html")
    checkout.edit("params.yaml", "explain: false", "explain: {approaches: [marginal]}")
    assert checkout.repro() == {"explain@tiny", "report@tiny", "index"}
    assert list(checkout.root.glob("reports/tiny/explain/*.png"))
    assert checkout.read("reports/tiny/index.html").count("<img") > page.count("<img")

    checkout.edit("params.yaml", "explain: {approaches: [marginal]}", "explain: false")
    checkout.repro("--no-run-cache")
    assert not list(checkout.root.glob("reports/tiny/explain/*.png"))
    assert checkout.read("reports/tiny/index.html") == page


def test_editing_library_code_reruns_the_stages_that_import_it(checkout):
    module = "glassnet/studies/bayes.py"
    checkout.write(module, checkout.read(module) + "# Edited.\n")
    checkout.write("glassnet/cli/__init__.py", '"""No stage imports this."""\n')
    assert checkout.repro() - {"report@tiny"} == {"bayes@tiny"}


def test_editing_plotting_code_reruns_only_report_and_index(checkout):
    figure = checkout.root / "reports/tiny/evaluate/leaderboard.png"
    original = figure.read_bytes()
    checkout.edit("glassnet/report/plots/style.py", "#0072B2", "#003355")
    assert checkout.repro() == {"report@tiny", "index"}
    assert figure.read_bytes() != original


def test_editing_a_solver_reruns_train_but_not_prepare(checkout):
    solver = "glassnet/models/mlp/solvers/lm.py"
    checkout.write(solver, checkout.read(solver) + "# Edited.\n")
    stages = checkout.repro()
    assert "train@tiny" in stages
    assert not stages & {"prepare@tiny", "bayes@tiny"}


def test_a_removed_study_leaves_the_index_and_the_summary(checkout):
    assert "tiny/index.html" in checkout.read("reports/index.html")
    assert "tiny" in checkout.read("reports/README.md")
    checkout.write("params.yaml", "seed: 1\nstudies: {}\n")
    assert checkout.repro() == {"index"}
    assert "tiny" not in checkout.read("reports/index.html") + checkout.read("reports/README.md")


def test_after_push_clone_and_pull_nothing_reruns(checkout, tmp_path):
    checkout.dvc("remote", "add", "--default", "store", tmp_path / "remote")
    checkout.commit()
    checkout.dvc("push")
    clone = checkout.clone(tmp_path / "clone")
    clone.dvc("pull")
    assert clone.repro() == set()
    assert clone.read("reports/tiny/index.html") == checkout.read("reports/tiny/index.html")


def test_a_stage_killed_while_it_writes_leaves_nothing_taken_for_a_result(checkout, tmp_path):
    # Stall the stage once it has written its first file, so that the kill comes half-way.
    save = "    np.savez("
    stall = "    if Path('stall').exists():\n        Path('stalled').touch()\n        input()\n"
    checkout.edit("glassnet/utils/serialization.py", save, stall + save)
    checkout.write("stall", "")
    command = [checkout.python, "-m", "dvc", "repro", "--quiet", "--single-item", "train@tiny"]
    options = {"cwd": checkout.root, "env": checkout.environment, "stdin": subprocess.PIPE}
    with subprocess.Popen(command, **options) as dvc:
        while not (checkout.root / "stalled").exists():
            assert dvc.poll() is None
            time.sleep(0.05)
        for process in [psutil.Process(dvc.pid), *psutil.Process(dvc.pid).children(recursive=True)]:
            process.kill()
    assert list(checkout.root.glob("models/tiny/.*partial/*.json"))

    predict = ["predict", "tiny", "data/raw/tiny.csv", "-o", tmp_path / "out.csv"]
    assert "glassnet run" in checkout.glassnet(*predict, fails=True)
    assert not (tmp_path / "out.csv").exists()

    (checkout.root / "stall").unlink()
    assert checkout.repro("--single-item", "train@tiny") == {"train@tiny"}
    assert checkout.run("git", "diff", "reports") == ""
    assert not list(checkout.root.glob("models/tiny/.*partial"))
    checkout.glassnet(*predict)
