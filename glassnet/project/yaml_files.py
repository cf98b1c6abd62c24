"""Editing YAML without losing its comments."""

from io import StringIO
from typing import Any

from ruamel.yaml import YAML


def parse_round_trip(text: str) -> Any:
    return _create_round_trip_yaml().load(text)


def parse_plain(text: str) -> Any:
    """Parse into plain dicts, lists and numbers."""
    return YAML(typ="safe", pure=True).load(text)


def dump_yaml(document: Any) -> str:
    stream = StringIO()
    _create_round_trip_yaml().dump(document, stream)
    return stream.getvalue()


def _create_round_trip_yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml
