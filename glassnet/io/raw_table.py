"""A file's header and cells, before type inference."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from glassnet.utils.arrays import BoolArray, IntArray


@dataclass(frozen=True)
class InvalidCells:
    """Cells of one column that have no usable value: an error only if the column is used."""

    line_numbers: IntArray
    message: str


@dataclass(frozen=True)
class RawTable:
    names: list[str]
    columns: list[pa.ChunkedArray]  # text, unless the file stores types; an empty cell is null
    line_numbers: IntArray
    separator: str | None = None  # None for a workbook or Parquet
    is_plain_utf8: bool = False
    # R quotes all text except NA, so an unquoted NA is a missing value.
    na_is_missing: bool = False
    invalid_cells: dict[str, InvalidCells] = field(default_factory=dict)  # by column name
    # The columns for output, if conversion lost a time zone, precision or period.
    originals: list[pa.ChunkedArray] | None = None

    def get_row(self, index: int) -> list[str]:
        return [as_text(column.slice(index, 1))[0].as_py() or "" for column in self.columns]

    def drop_rows(self, is_dropped: BoolArray) -> RawTable:
        if not is_dropped.any():
            return self
        is_kept = pa.array(~is_dropped)
        columns = [column.filter(is_kept) for column in self.columns]
        originals = self.originals and [column.filter(is_kept) for column in self.originals]
        return replace(
            self, columns=columns, line_numbers=self.line_numbers[~is_dropped], originals=originals
        )

    def select_columns(self, indices: list[int]) -> RawTable:
        return replace(
            self,
            names=[self.names[index] for index in indices],
            columns=[self.columns[index] for index in indices],
            originals=self.originals and [self.originals[index] for index in indices],
        )


def is_text(column: pa.ChunkedArray) -> bool:
    return bool(column.type == pa.string())


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Format stored numbers and dates: integers without an exponent, dates without 00:00:00."""
    if pa.types.is_floating(column.type):
        is_integer = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**53))
        integers = pc.if_else(is_integer, column, 0.0).cast(pa.int64())
        return pc.if_else(is_integer, integers.cast(pa.string()), column.cast(pa.string()))
    if pa.types.is_timestamp(column.type):
        return pc.replace_substring_regex(column.cast(pa.string()), r"( 00:00:00)?\.0+$", "")
    return column.cast(pa.string())


def get_first_bytes(texts: pa.Array) -> tuple[IntArray, IntArray]:
    """Return each text's first byte (arbitrary if empty) and length. Faster than a regex."""
    _, offsets, data = texts.buffers()
    if not len(texts) or not data:
        return np.zeros(len(texts), np.uint8), np.zeros(len(texts), np.int32)
    starts = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    return np.frombuffer(data, np.uint8).take(starts[:-1], mode="clip"), starts[1:] - starts[:-1]


def to_bool_array(mask: pa.Array | pa.ChunkedArray, if_null: bool = False) -> BoolArray:
    return np.array(mask.fill_null(if_null), dtype=bool)


def match_pattern(texts: pa.Array | pa.ChunkedArray, pattern: str) -> BoolArray:
    """Return a mask of the texts that match `pattern` in full."""
    return to_bool_array(pc.match_substring_regex(texts, f"^(?:{pattern})$"))
