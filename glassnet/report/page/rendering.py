"""Rendering the templates. Every value is escaped, so users' text stays text."""

import re
from base64 import b64encode
from hashlib import sha256
from html import escape
from pathlib import Path
from unicodedata import east_asian_width

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

TEMPLATES = Path(__file__).parent / "templates"


def render_template(template: str, scripts: tuple[str, ...] = (), **values: object) -> str:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=template.endswith(".html"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["markdown"] = escape_markdown
    environment.filters["width"] = _measure_width
    style, script = _read_asset("page.css"), "".join(map(_read_asset, scripts))
    # The content security policy blocks network requests and any script with another hash.
    policy = (
        f"default-src 'none'; img-src data:; style-src '{_hash_source(style)}'; "
        f"script-src '{_hash_source(script)}'"
    )
    return environment.get_template(template).render(
        style=Markup(style), script=Markup(script), policy=policy, **values
    )


def escape_markdown(text: object) -> str:
    """Return one line in which nothing is parsed as Markdown, HTML, a formula or a link."""
    line = re.sub(r"[\\`*_\[\]|~$#]|:(?=//)|(?<=www)\.", r"\\\g<0>", " ".join(str(text).split()))
    return escape(line, quote=False)


def _measure_width(text: str) -> int:
    """Return the width in characters; East Asian wide characters count twice."""
    return len(text) + sum(east_asian_width(letter) in "WF" for letter in text)


def _read_asset(name: str) -> str:
    return (TEMPLATES / name).read_text(encoding="utf-8")


def _hash_source(source: str) -> str:
    return "sha256-" + b64encode(sha256(source.encode()).digest()).decode()
