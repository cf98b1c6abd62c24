"""Finding installed fonts for characters that matplotlib's own font lacks."""

from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from glassnet.utils.progress import log

MAIN_FONT = "DejaVu Sans"  # ships with matplotlib, so Latin text looks the same everywhere


def find_font_families(text: str) -> list[str]:
    """Return MAIN_FONT, then the fallback families needed for the characters in `text`."""
    if text.isascii():
        return [MAIN_FONT]
    main_font = _load_font(MAIN_FONT)
    missing = {c for c in set(text) if c.isprintable() and not main_font.get_char_index(ord(c))}
    families = [MAIN_FONT]
    for family in _list_installed_families() if missing else ():
        if covered := missing & _read_characters(family):
            families.append(family)
            missing -= covered
            if not missing:
                break
    if missing:
        _warn_once(
            "Warning: no installed font has all the characters in your names, so figures show "
            "boxes for some. Install one (Noto has every script) and delete matplotlib's "
            "fontlist file, or rename columns under data.labels."
        )
    return families


@cache
def _list_installed_families() -> list[str]:
    """Sans-serif first, and in an order that does not depend on the file system."""
    names = {
        font.name
        for font in font_manager.fontManager.ttflist
        # Last Resort maps every character, and draws each as a box.
        if font.style == "normal" and not font.name.replace(" ", "").startswith((".", "LastResort"))
    }
    return sorted(names, key=lambda name: ("Sans" not in name, "Mono" in name, name))


@cache
def _read_characters(family: str) -> frozenset[str]:
    try:
        font = _load_font(family)
    except OSError, RuntimeError:  # one damaged font among hundreds must not stop a report
        return frozenset()
    return frozenset(map(chr, font.get_charmap())) if font.scalable else frozenset()


def _load_font(family: str) -> FT2Font:
    properties = font_manager.FontProperties(family=[family])
    return font_manager.get_font(font_manager.findfont(properties))


@cache
def _warn_once(message: str) -> None:
    log.warning(message)
