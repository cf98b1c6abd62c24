"""Expanding the YAML aliases of params.yaml, which `dvc exp run -S` cannot handle."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, SequenceNode
from ruamel.yaml.tokens import AliasToken, AnchorToken

from glassnet.config.params import load_params
from glassnet.project.tools import TEMPORARY_DIRECTORY
from glassnet.project.yaml_files import parse_plain
from glassnet.utils.errors import GlassnetError
from glassnet.utils.files import replace_atomically


def expand_params_aliases(root: Path) -> list[str]:
    """Rewrite params.yaml if it has aliases. Returns a message for each change."""
    path = root / "params.yaml"
    content = path.read_bytes()
    if b"*" not in content:
        return []
    load_params(path)
    text = content.decode("utf-8")
    if (expanded := expand_aliases(text)) == text:
        return []
    with replace_atomically(path, root / TEMPORARY_DIRECTORY) as temporary_path:
        temporary_path.write_bytes(expanded.encode())
    return ["Replaced each YAML alias in params.yaml with its value, as `dvc exp run -S` requires."]


def expand_aliases(text: str) -> str:
    """Only the alias and anchor tokens are edited, so comments and layout are preserved."""
    tokens = [t for t in _create_loader().scan(text) if isinstance(t, AliasToken | AnchorToken)]
    if not any(isinstance(token, AliasToken) for token in tokens):
        return text
    nodes = sorted(_walk_nodes(_create_loader().compose(text)), key=lambda n: n.start_mark.index)
    expanded = text
    for token in reversed(tokens):
        start, end, replacement = token.start_mark.index, token.end_mark.index, ""
        if isinstance(token, AliasToken):
            # An anchor name can be reused; an alias refers to the latest definition before it.
            *_, node = (n for n in nodes if n.anchor == token.value and n.start_mark.index < start)
            replacement = _format_flow(_create_loader().constructor.construct_document(node))
        elif text[end : end + 1] == " ":
            end += 1
        elif text[start - 1 : start] == " ":
            start -= 1
        expanded = expanded[:start] + replacement + expanded[end:]
    if parse_plain(expanded) != parse_plain(text):
        raise GlassnetError("params.yaml: replace each YAML alias (*name) with its value.")
    return expanded


def _create_loader() -> YAML:
    return YAML(typ="safe", pure=True)


def _walk_nodes(node: Any) -> Iterator[Any]:
    yield node
    if isinstance(node, MappingNode):
        for key, value in node.value:
            yield key
            yield from _walk_nodes(value)
    elif isinstance(node, SequenceNode):
        for item in node.value:
            yield from _walk_nodes(item)


def _format_flow(value: Any) -> str:
    """JSON is flow-style YAML, except that its keys must be strings."""
    if isinstance(value, dict):
        pairs = (f"{_format_key(key)}: {_format_flow(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_format_flow, value))}]"
    return json.dumps(value, ensure_ascii=False)


def _format_key(key: Any) -> str:
    is_plain = isinstance(key, str) and key.isidentifier() and parse_plain(key) == key
    return str(key) if is_plain else _format_flow(key)
