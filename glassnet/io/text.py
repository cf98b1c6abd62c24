"""Text normalization, and the patterns of missing-value markers."""

import re
import unicodedata

# In any column: what databases and libraries write, and a spreadsheet's error cells.
MISSING_PATTERN = (
    r"(?i:|n/a|null|<na>)|NaN|nan|NaT|\\N|Err:\d{3}|#{3,}"
    r"|#(?:N/A|NA|I/T|NV|N/B|N/D|SAKNAS|PUUTTUU|Н/Д|GETTING_DATA|[^\s#!?]{2,12}[!?])"
)
MISSING_FIRST_BYTES = b"nN<E#\\"
# Among numbers and dates only. Elsewhere these can be categories: a region NA, a garage None.
MISSING_NUMBER_PATTERN = (
    MISSING_PATTERN
    + r"|(?i:na|n\.a\.?|[-+]?nan|none|nil|missing)|[-–—?.…]{1,3}|\*+|:(?: [a-z]{1,2})?"
)

_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u2060\ufeff]"
)
_SIGNS = str.maketrans("−‒–－＋．，％／：’（）٫٬", "----+.,%/:'().'")


def normalize_text(text: str) -> str:
    """Remove invisible characters, compose accents (NFC) and collapse whitespace."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def normalize_digits(text: str) -> str:
    return re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), text.translate(_SIGNS))


def is_missing_number(text: str) -> bool:
    return re.fullmatch(MISSING_NUMBER_PATTERN, text.strip()) is not None
