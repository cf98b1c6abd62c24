import json

import pytest

from glassnet import GlassnetError
from glassnet.config.params import load_params

SECTIONS = ["prepare", "train", "evaluate", "explain", "bayes", "reduce"]


@pytest.fixture
def load_study(tmp_path):
    def load(**overrides):
        sections = {"data": "{path: t.csv, target: y}"} | dict.fromkeys(SECTIONS, "{}") | overrides
        lines = "".join(f"    {key}: {text}\n" for key, text in sections.items() if text)
        (tmp_path / "params.yaml").write_text(f"seed: 1\nstudies:\n  s:\n{lines}", "utf-8")
        return load_params(tmp_path / "params.yaml").studies["s"]

    return load


@pytest.mark.parametrize(
    ("overrides", "expected_parts"),
    [
        ({"prepare": "{testsize: 0.2}"}, ["studies.s.prepare.testsize", 'mean "test_size"']),
        ({"prepare": "{test_size: 33}"}, ["studies.s.prepare.test_size is 33", "less than 1"]),
        ({"prepare": "{split: time}"}, ["studies.s.prepare.split", "'random' or 'none'"]),
        ({"prepare": "{split: {time: a, group: b}}"}, ["prepare.split", "exactly one of"]),
        ({"prepare": "{log_target: yes}"}, ["studies.s.prepare.log_target is 'yes'", "boolean"]),
        ({"train": "{trainer: sgd}"}, ["studies.s.train.trainer", "'lm', 'rprop' or 'adam'"]),
        ({"train": "{networks: {a: {hidden: [5, 0]}}}"}, ["train.networks.a.hidden.1 is 0"]),
        ({"train": "{networks: {a: {hiden: [5]}}}"}, ["networks.a.hiden", 'mean "hidden"']),
        ({"train": "{networks: {../a: {}}}"}, ["studies.s.train.networks", "letters A-Z"]),
        ({"train": "{decay: .nan}"}, ["studies.s.train.decay is nan"]),
        ({"explain": "{aproaches: []}"}, ["studies.s.explain.aproaches is not a setting"]),
        ({"data": "{path: t.csv}"}, ["studies.s.data.target is missing"]),
        ({"data": "{keep: {d: [2020-01-31, null]}}"}, ["data.keep.d.0", 'Write "2020-01-31"']),
        ({"data": "{labels: {2024: Year, Area: Size}}"}, ["data.labels.2024", 'Write "2024"']),
        ({"train": "{networks: {1: {}, a: {}}}"}, ["train.networks.1", 'Write "1"']),
        ({"train": "{networks: {Auto: {}, auto: {}}}"}, ["s.train.networks", '"Auto" and "auto"']),
        ({"train": "{networks: {NUL: {}}}"}, ["studies.s.train.networks", '"NUL"', "Windows"]),
        ({"bayes": None}, ["studies.s.bayes is missing", "{} means all defaults"]),
        ({"train": "{trainer: ["}, ["not valid YAML", "line"]),
    ],
)
def test_an_invalid_setting_gives_one_line_with_its_key_path(load_study, overrides, expected_parts):
    with pytest.raises(GlassnetError) as error:
        load_study(**overrides)
    assert "\n" not in str(error.value)
    assert [part for part in expected_parts if part not in str(error.value)] == []


def test_values_mean_what_they_mean_to_dvc(load_study):
    settings = load_study(
        data="{path: t.csv, target: 2024, keep: {lift: [no, on], code: [0700]}}",
        train="{decay: 1e-05}",
    )
    assert settings.data.keep == {"lift": ["no", "on"], "code": [700]}
    assert (settings.data.target, settings.train.decay) == ("2024", 1e-5)


def test_a_network_overrides_the_studys_settings(load_study):
    train = load_study(
        train="{trainer: rprop, members: 3, networks: {a: {}, b: {trainer: lm}}}"
    ).train
    assert [(n.trainer, n.members) for n in train.resolve_networks().values()] == [
        ("rprop", 3),
        ("lm", 3),
    ]


@pytest.mark.parametrize(
    ("names", "message"),
    [(["con"], '"con", which Windows'), (["Sales", "sales"], '"Sales" and "sales"')],
)
def test_study_names_must_be_portable_paths(tmp_path, names, message):
    sections = {"data": {"path": "t.csv", "target": "y"}} | dict.fromkeys(SECTIONS, True)
    params = {"seed": 1, "studies": dict.fromkeys(names, sections)}
    (tmp_path / "params.yaml").write_text(json.dumps(params))
    with pytest.raises(GlassnetError, match=f"studies has the names? {message}"):
        load_params(tmp_path / "params.yaml")
