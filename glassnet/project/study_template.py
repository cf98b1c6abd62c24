"""The text of a new study: the settings that people most often change, each with a comment."""

import re
from datetime import date
from typing import Any

from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from glassnet.project.names import RESERVED_NAME
from glassnet.project.yaml_files import parse_round_trip
from glassnet.utils.errors import GlassnetError

# Written out because `dvc exp run -S` changes only keys that exist. Indented as in params.yaml,
# since comments keep their column.
STUDY_TEMPLATE = """\
    data:
      path: table.csv
      target: column
      id: []
      drop: []
      types: {}                   # as in {Postcode: category}; or number, date
      keep: {}                    # rows to use, as in {Area: [0, 400], Region: [North]}
      labels: {}                  # for figures, as in {Area: Living area (m2)}
    prepare:
      test_size: 0.25
      split: random               # random, none, {time: C}, {group: C} or {column: C}
      log_target: false           # true predicts medians, whose sums fall short of totals
    train:
      loss: squared_error         # poisson, gamma or tweedie predict means that add up to totals
      effort: medium              # low, medium or high: time against accuracy, for hidden: auto
      trainer: auto               # auto, lm, rprop or adam
      activation: tanh            # tanh, logistic or relu
      members: auto               # how many fits are averaged
      decay: auto                 # auto, or a weight penalty
      networks:                   # hidden lists the units per layer, as in [5, 10]
        linear: {hidden: []}
        additive: {additive: true, interactions: auto}
        auto: {hidden: auto}
    evaluate:
      coverage: 0.9               # of the prediction intervals
    explain:                      # false turns explain, bayes or reduce off
      approaches: [marginal]      # empirical, gaussian and copula respect correlated inputs
    bayes: false                  # {} compares naive Bayes with the networks
    reduce: false                 # or {methods: [pca, autoencoder, rbm], dimensions: [2, 4]}
"""


def parse_settings(pairs: list[str]) -> dict[str, Any]:
    """`prepare.split={time: Sold}` and the like, with values read as in params.yaml."""
    settings = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        try:
            if not equals or not key.strip():
                raise YAMLError
            # A single punctuation mark, as in data.separator=, is invalid YAML but unambiguous.
            is_punctuation = len(value) == 1 and not value.isalnum()
            settings[key.strip()] = value if is_punctuation else parse_round_trip(value)
        except YAMLError:
            raise GlassnetError(
                f"--set {pair} should be KEY=VALUE with the value written as in params.yaml, "
                "such as --set prepare.test_size=0.2."
            ) from None
    return settings


def build_study_document(settings: dict[str, Any]) -> Any:
    """The study as a YAML document, with values given by dotted key."""
    study = parse_round_trip(STUDY_TEMPLATE)
    for dotted_key, value in settings.items():
        # The rest of a data.types or data.labels key is a column name, and may contain dots.
        *parents, key = dotted_key.split(".", 2 if dotted_key.startswith("data.") else -1)
        section = study
        for parent in parents:
            if not isinstance(section.get(parent), dict):
                section[parent] = _convert_to_flow_style({})
            section = section[parent]
        section[_convert_to_flow_style(key)] = _convert_to_flow_style(value)
    return study


def _convert_to_flow_style(value: Any) -> Any:
    if isinstance(value, date):
        value = value.isoformat()  # DVC cannot read a params.yaml that holds a bare date
    if isinstance(value, str):
        # Quoted where YAML parsers disagree, as they do on `no` and on `[Smoker?]`.
        is_plain = re.fullmatch(r"[^\W\d][\w./ -]*", value) and not RESERVED_NAME.fullmatch(value)
        return value if is_plain else DoubleQuotedScalarString(value)
    if isinstance(value, list):
        flow: Any = CommentedSeq(map(_convert_to_flow_style, value))
    elif isinstance(value, dict):
        flow = CommentedMap(
            {_convert_to_flow_style(str(k)): _convert_to_flow_style(v) for k, v in value.items()}
        )
    else:
        return value
    flow.fa.set_flow_style()
    return flow
