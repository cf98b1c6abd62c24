"""A dictionary-encoded text column, so that each distinct text is examined only once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glassnet.io.context import ReadContext, quote_cell
from glassnet.io.raw_table import as_text
from glassnet.io.text import normalize_digits, normalize_text
from glassnet.utils.arrays import BoolArray, IntArray
from glassnet.utils.errors import GlassnetError
from glassnet.utils.spreadsheet import can_contain

MIN_FREE_TEXT_ROWS = 100_000
SAMPLE_SIZE = 5_000


@dataclass(frozen=True)
class EncodedTextColumn:
    context: ReadContext
    name: str
    texts: pa.Array  # normalized, so two can be equal
    codes: IntArray  # each row's index into `texts`
    line_numbers: IntArray
    is_free_text: bool  # long and nearly unique, like ids or comments

    @classmethod
    def from_column(
        cls, context: ReadContext, name: str, column: pa.ChunkedArray, line_numbers: IntArray
    ) -> EncodedTextColumn:
        texts = as_text(column)
        if is_free_text := len(texts) > MIN_FREE_TEXT_ROWS and _is_nearly_unique(texts):
            texts, codes = texts.combine_chunks(), np.arange(len(texts))
        else:
            encoded = texts.dictionary_encode(null_encoding="encode").combine_chunks()
            texts, codes = encoded.dictionary, encoded.indices.to_numpy()
        texts = texts.fill_null("") if texts.null_count else texts
        if not _is_visible_ascii(texts):
            texts = _map_matching(pc.utf8_trim_whitespace(texts), "[^ -~]|  ", normalize_text)
        if can_contain(texts, "="):
            # Exports write ="0800" to keep a spreadsheet from dropping the zero.
            texts = pc.replace_substring_regex(texts, '^="([^"]*)"$', r"\1")
        return cls(context, name, texts, codes, line_numbers, is_free_text)

    @cached_property
    def counts(self) -> IntArray:
        return np.bincount(self.codes, minlength=len(self.texts))

    @cached_property
    def ascii_texts(self) -> pa.Array:
        """The texts with digits and signs of any script as ASCII."""
        return _map_matching(self.texts, r"[^\PN0-9]|[−‒–－＋．，％／：’（）٫٬]", normalize_digits)

    def count_rows(self, mask: BoolArray) -> int:
        return int(self.counts[mask].sum())

    def format_example(self, mask: BoolArray) -> str:
        return quote_cell(self.texts[int(mask.argmax())].as_py())

    def build_error(self, mask: BoolArray, message: str) -> GlassnetError:
        """Return an error about the first cell whose text is selected by `mask`."""
        row_index = int(mask[self.codes].argmax())
        cell = quote_cell(self.texts[int(self.codes[row_index])].as_py())
        return self.context.build_error(
            f"{cell} {message}", int(self.line_numbers[row_index]), self.name
        )


def sample_texts(texts: pa.Array) -> pa.Array:
    if len(texts) <= SAMPLE_SIZE:
        return texts
    return texts.take(np.random.default_rng(0).choice(len(texts), SAMPLE_SIZE, replace=False))


def _is_nearly_unique(texts: pa.Array) -> bool:
    # The first rows are tested first, because sampling from all chunks copies them.
    def is_distinct(sample: pa.Array) -> bool:
        return bool(pc.count_distinct(sample).as_py() > 0.995 * SAMPLE_SIZE)

    return is_distinct(texts.slice(0, SAMPLE_SIZE)) and is_distinct(sample_texts(texts))


def _is_visible_ascii(texts: pa.Array) -> bool:
    """Whether all bytes are visible ASCII. One pass over the buffer is faster than a regex."""
    byte_values = np.frombuffer(texts.buffers()[2] or b"!", np.uint8)
    return bool(ord(" ") < byte_values.min() <= byte_values.max() <= ord("~"))


def _map_matching(texts: pa.Array, pattern: str, function: Callable[[str], str]) -> pa.Array:
    is_selected = pc.match_substring_regex(texts, pattern)
    replacements = [function(text) for text in texts.filter(is_selected).to_pylist()]
    return (
        pc.replace_with_mask(texts, is_selected, pa.array(replacements, pa.string()))
        if replacements
        else texts
    )


def extract_groups(texts: pa.Array, pattern: str) -> dict[str, pa.Array]:
    """Return the named groups of `texts`, all of which must match `pattern` in full."""
    groups = pc.extract_regex(texts, f"^(?:{pattern})$")
    return {group.name: groups.field(group.name) for group in groups.type}
