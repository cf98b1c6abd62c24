"""Names that are safe in a shell, in YAML and in a path on any system."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from itertools import chain, count

from glassnet.config.base import WINDOWS_DEVICE_NAME
from glassnet.utils.errors import GlassnetError

MAX_NAME_LENGTH = 64
# Windows device names, and words that YAML 1.1 or 1.2 parses as a non-string.
RESERVED_NAME = re.compile(rf"(?i){WINDOWS_DEVICE_NAME}|true|false|yes|no|on|off|null|nan|inf")
_TRANSLITERATIONS = str.maketrans(
    {"æ": "ae", "ø": "o", "œ": "oe", "ł": "l", "đ": "d", "ð": "d", "þ": "th"}
)


def is_safe_name(name: str) -> bool:
    is_valid = re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", name) and len(name) <= MAX_NAME_LENGTH
    return bool(is_valid) and not RESERVED_NAME.fullmatch(name)


def make_safe_name(text: str, fallback: str) -> str:
    """ "Boligpriser på Ærø" becomes boligpriser_pa_aero; "2024" becomes <fallback>_2024."""
    decomposed = unicodedata.normalize("NFKD", text.casefold().translate(_TRANSLITERATIONS))
    unaccented = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    name = "_".join(re.findall(r"[a-z0-9]+", unaccented))[: MAX_NAME_LENGTH - 16]
    return (name if is_safe_name(name) else f"{fallback}_{name}").strip("_")


def check_study_name(name: str) -> None:
    if not is_safe_name(name):
        raise GlassnetError(
            f"{name!r} cannot name a study, because the name goes into paths and commands. Use up "
            f"to {MAX_NAME_LENGTH} letters A-Z, digits, _ and -, starting with a letter and "
            f"not a reserved word, as in --name {make_safe_name(name, 'study')}."
        )


def is_name_taken(name: str, used_names: Collection[str]) -> bool:
    """Paths are case-insensitive on Windows and macOS."""
    return name.lower() in map(str.lower, used_names)


def iter_numbered_names(name: str) -> Iterable[str]:
    return chain([name], (f"{name}_{number}" for number in count(2)))
