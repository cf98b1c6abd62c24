"""DVC's experiment commands on a tiny study."""

import json

import pytest
from dvc.utils.hydra import apply_overrides

from glassnet.config.params import load_params
from glassnet.project.upgrade import upgrade_project

pytestmark = pytest.mark.slow


def list_experiments(shell):
    """Each finished experiment's params and metrics, as `dvc exp show` has them."""
    commits = json.loads(shell.dvc("exp", "show", "--json"))
    runs = [
        experiment["revs"][0]
        for commit in commits
        for experiment in commit.get("experiments") or []
    ]
    return [run["data"] for run in runs]


def get_metrics(run, stage):
    return run["metrics"][f"reports/tiny/{stage}.json"]["data"]


def test_a_queued_grid_gives_two_metrics_from_its_own_copy_of_the_library(checkout):
    # The edit is queued and then undone, so only the experiments' copies hold it.
    module, value = "glassnet/utils/files.py", "json.dumps(value"
    is_metrics_file = "path.match('reports/tiny/train.json')"
    checkout.edit(module, value, f"{value} | {{'edited': 1}} if {is_metrics_file} else value")
    grid = "studies.tiny.train.networks.net.hidden=[],[3]"
    checkout.dvc("exp", "run", "--queue", "evaluate", "-S", grid)
    checkout.run("git", "checkout", module)
    checkout.dvc("exp", "run", "--run-all", "--jobs", "2")

    runs = list_experiments(checkout)
    studies = [run["params"]["params.yaml"]["data"]["studies"] for run in runs]
    assert sorted(s["tiny"]["train"]["networks"]["net"]["hidden"] for s in studies) == [[], [3]]
    assert len({get_metrics(run, "evaluate")["test"]["rmse"] for run in runs}) == 2
    assert len({get_metrics(run, "train")["cv"]["rmse"] for run in runs}) == 2
    assert [get_metrics(run, "train")["edited"] for run in runs] == [1, 1]
    assert "edited" not in checkout.read_json("reports/tiny/train.json")


def test_an_experiment_shows_in_the_diffs_of_params_metrics_and_plots(checkout):
    checkout.dvc("exp", "run", "-S", "studies.tiny.train.networks.net.hidden=[]")
    params = json.loads(checkout.dvc("params", "diff", "--json"))["params.yaml"]
    assert list(params) == ["studies.tiny.train.networks.net.hidden"]
    metrics = json.loads(checkout.dvc("metrics", "diff", "--json"))
    assert metrics["reports/tiny/train.json"]["cv.rmse"]["diff"]

    plots = json.loads(checkout.dvc("plots", "diff", "--json"))
    assert "errors" not in plots
    for name in ("leaderboard", "learning_curve", "predictions"):
        [plot] = plots["data"][f"reports/tiny/plots/{name}.csv"]
        assert plot["content"]["title"]["text"].startswith("tiny: ")
        assert {point["rev"] for point in plot["content"]["data"]["values"]} == {
            "HEAD",
            "workspace",
        }
    checkout.dvc("plots", "show")
    assert "tiny: actual against predicted" in checkout.read("dvc_plots/index.html")


def test_the_comparison_omits_metrics_inherited_from_the_parent(checkout):
    overrides = {
        "retrained": ("train", "studies.tiny.train.networks.net.hidden=[]"),
        "evaluated": ("evaluate", "studies.tiny.evaluate.coverage=0.5"),
    }
    for name, (stage, override) in overrides.items():
        checkout.dvc("exp", "run", "--temp", "--name", name, stage, "-S", override)
    header, *lines = map(str.split, checkout.glassnet("experiments").splitlines()[1:5])
    rows = {line[0]: dict(zip(header, line, strict=True)) for line in lines}

    parent = checkout.read_json("reports/tiny/evaluate.json")["test"]
    assert float(rows["HEAD"]["test.rmse"]) == parent["rmse"]
    assert rows["retrained"]["test.rmse"] == "-"
    assert rows["retrained"]["train.networks.net.hidden"] == "[]"
    assert rows["retrained"]["cv.rmse"] != rows["HEAD"]["cv.rmse"] == rows["evaluated"]["cv.rmse"]
    assert float(rows["evaluated"]["test.coverage"]) < parent["coverage"]
    errors = [float(row["cv.rmse"]) for row in rows.values()]
    assert errors == sorted(errors)


def test_an_override_through_an_alias_is_refused_until_run_expands_it(checkout):
    network = "{hidden: [2], members: 1, max_steps: 20}"
    checkout.edit("params.yaml", f"net: {network}", f"net: &shared {network}, other: *shared")
    override = "studies.tiny.train.networks.other.hidden=[]"
    assert "*shared" in checkout.dvc("exp", "run", "--temp", "train", "-S", override, fails=True)
    assert "Replaced each YAML alias" in checkout.glassnet("run")
    assert "shared" not in checkout.read("params.yaml")


ALIASED_PARAMS = """\
seed: 1  # first comment
studies:
  a: &study
    data: {path: t.csv, target: "no", labels: &labels {"2024": "Året, *net*", x y: "a: b"}}
    prepare: {test_size: &share 0.25}
    train: &train
      decay: 1e-05  # second comment
      networks: {n: &network {hidden: [2]}, m: *network}
    evaluate: {}
    explain: false
    bayes: false
    reduce: false
  b:
    <<: *study
    prepare: {test_size: *share}
  c:
    <<: [*study]
    data: {path: t.csv, target: y, labels: *labels}
    train: *train  # third comment
"""


@pytest.mark.parametrize("study", ["a", "b", "c"])
def test_after_an_upgrade_an_override_changes_one_section(project, study):
    path = project / "params.yaml"
    path.write_text(ALIASED_PARAMS, encoding="utf-8")
    expected = load_params(path).model_dump()
    upgrade_project(project)
    assert load_params(path).model_dump() == expected
    assert path.read_text(encoding="utf-8").count(" comment") == 3

    apply_overrides(path, [f"studies.{study}.train.networks.n.hidden=[7]"])
    expected["studies"][study]["train"]["networks"]["n"]["hidden"] = [7]
    assert load_params(path).model_dump() == expected
