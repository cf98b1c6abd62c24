"""Detecting digits that are not quantities: postcodes, house numbers and serial dates."""

import re

import numpy as np
import pyarrow as pa

from glassnet.io.raw_table import match_pattern
from glassnet.utils.arrays import FloatArray

_POSTCODE = re.compile(
    r"(^| )(zip|zip ?code|post ?code|postal( ?code)?|post ?(nr|nummer|kode)|plz|postleitzahl|fips"
    r"|code postal|c[oó]digo postal|cep)$"
)
_CODE = re.compile(r"(?<!of )(code|kode)$")
_IDENTIFIER = re.compile(
    r"(nr|nummer|number|num[eé]ro|\bno|\bid)$|^(house|hus|haus|door|flat|apt)$"
)
_DATE = re.compile(r"date|dato|datum|fecha|\b(day|dag|sold|born)\b")


def _normalize_name(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def has_identifier_name(name: str) -> bool:
    return bool(_IDENTIFIER.search(_normalize_name(name)) or _CODE.search(_normalize_name(name)))


def is_range_column(texts: pa.Array) -> bool:
    """Whether all texts are ranges: age bands (50-, not negative) or seasons (2010-11)."""
    if len(texts) > 1 and match_pattern(texts, r"\d{4}[-/]\d\d").all():
        return all((int(text[:4]) + 1) % 100 == int(text[5:]) for text in texts.to_pylist())
    return len(texts) > 1 and bool(match_pattern(texts, r"\d+-").all())


def detect_code_column(name: str, integers: FloatArray) -> str | None:
    """Return the reason why an integer column is categorical, or None."""
    minimum, maximum = integers.min(), integers.max()
    if max(-minimum, maximum) >= 2**53:
        return "its numbers are too long to be quantities"
    same_length = len(str(int(minimum))) == len(str(int(maximum)))
    if _POSTCODE.search(_normalize_name(name)) or (
        _CODE.search(_normalize_name(name)) and same_length
    ):
        return "its name says that its numbers are codes"
    return None


def suggest_column_type(name: str, integers: FloatArray) -> str | None:
    """Return a hint if an integer column may hold dates or codes, or None."""
    minimum, maximum = int(integers.min()), int(integers.max())
    is_date_range = (
        10_000 <= minimum <= maximum < 70_000 or 19_000_101 <= minimum <= maximum < 21_000_101
    )
    if is_date_range and _DATE.search(_normalize_name(name)):
        return f"If values such as {minimum} are dates, give it the type date"
    is_year_range = 1800 <= minimum <= maximum < 2100
    if 1000 <= minimum < maximum < 100_000 and len(str(minimum)) == len(str(maximum)):
        sample = integers[:10_000]
        if not is_year_range and len(np.unique(sample)) <= 0.7 * len(sample):
            return f"If values such as {minimum} are codes, give it the type category"
    return None
