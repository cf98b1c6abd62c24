"""Write docs/api.md from the docstrings of glassnet's public names. Run it with `make api`."""

import inspect
import re
from annotationlib import Format
from collections.abc import Iterator
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import Any

import glassnet

OUTPUT_PATH = Path(__file__).with_name("api.md")
INTRODUCTION = (
    "# API reference\n\nGenerated from the docstrings by `make api`. "
    "[python.md](python.md) is the introduction."
)


def render_reference() -> str:
    names = sorted(set(dir(glassnet)) - {"figures"}, key=str.casefold)
    entries = {name: getattr(glassnet, name) for name in names}
    figures = glassnet.figures
    entries |= {f"figures.{name}": getattr(figures, name) for name in sorted(figures.__all__)}
    parts = [INTRODUCTION, " · ".join(f"[{name}](#{name.lower()})" for name in names)]
    for name, value in entries.items():
        parts += [f"## {name}", *_render_entry(name, value)]
        for member_name, member in _list_members(value):
            parts += [f"### {name}.{member_name}", *_render_entry(member_name, member)]
    return "\n\n".join(parts) + "\n"


def _list_members(value: Any) -> Iterator[tuple[str, Any]]:
    """A class's documented public methods and properties, except those of other libraries."""
    bases = reversed(value.__mro__) if inspect.isclass(value) else []
    members = {
        name: member
        for base in bases
        if base.__module__.startswith("glassnet.")
        for name, member in vars(base).items()
    }
    for name, member in members.items():
        is_code = inspect.isfunction(member) or isinstance(member, property | cached_property)
        if is_code and not name.startswith("_") and member.__doc__:
            yield name, member


def _render_entry(name: str, value: Any) -> Iterator[str]:
    if callable(value) and not (inspect.isclass(value) and issubclass(value, Exception)):
        yield f"`{name}{_format_signature(value)}`"
    summary, *sections = re.split(r"(?m)^(\w[\w ]*)\n-{3,}$", inspect.getdoc(value) or "")
    if summary.strip():
        yield summary.strip()
    for title, body in batched(sections, 2, strict=True):
        is_list = title in ("Parameters", "Attributes", "Returns", "Raises")
        yield f"**{title}**"
        yield "\n".join(_render_items(body)) if is_list else body.strip()


def _format_signature(value: Any) -> str:
    signature = inspect.signature(value, annotation_format=Format.STRING)
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(parameters))


def _render_items(body: str) -> Iterator[str]:
    """A numpydoc item is a line `name : type`, followed by its indented description."""
    for item in re.split(r"\n(?=\S)", body.strip()):
        header, _, description = item.partition("\n")
        name, separator, type_text = header.partition(" : ")
        label = f"`{name}` ({type_text})" if separator else header
        yield f"- {label}: {' '.join(description.split())}".removesuffix(": ")


if __name__ == "__main__":
    OUTPUT_PATH.write_text(render_reference(), encoding="utf-8", newline="\n")
