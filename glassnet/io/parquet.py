"""Reading Parquet into a `RawTable` of numbers, dates and text."""

import json
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from glassnet.io.context import ReadContext
from glassnet.io.limits import check_file_size, check_shape
from glassnet.io.raw_table import InvalidCells, RawTable, as_text, match_pattern
from glassnet.io.text import normalize_text

TICKS_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_VARIABLE_LENGTH_TYPES = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def read_parquet(context: ReadContext, data: bytes) -> RawTable:
    try:
        metadata = pq.read_metadata(pa.BufferReader(data))
        check_shape(context, metadata.num_rows, metadata.num_columns)
        row_groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
        check_file_size(context, sum(group.total_byte_size for group in row_groups))
        # Text is read as dictionaries first: one long text, repeated, must not fill the memory.
        schema, delta_encoded = metadata.schema.to_arrow_schema(), _find_delta_encoded(row_groups)
        text_names = [field.name for field in schema if field.type in _VARIABLE_LENGTH_TYPES]
        table = pq.ParquetFile(
            pa.BufferReader(data),
            read_dictionary=[name for name in text_names if name not in delta_encoded],
            coerce_int96_timestamp_unit="us",  # nanoseconds overflow after the year 2262
        ).read()
        check_file_size(context, sum(map(_compute_text_size, table.columns)))
        pairs = list(zip(schema, table.columns, strict=True))
        pairs.sort(key=lambda pair: pair[0].name not in ("", "__index_level_0__"))
        columns = [_convert_column(context, field, column) for field, column in pairs]
        originals = [_format_original(*pair) for pair in pairs] if context.has_new_rows else None
    except (pa.ArrowException, OSError) as error:
        raise context.build_error(
            f"the file cannot be read as Parquet ({str(error)[:200]}). Export it again."
        ) from None
    names = ["" if field.name == "__index_level_0__" else field.name for field, _ in pairs]
    line_numbers = np.arange(len(table)) + 1
    nested = InvalidCells(line_numbers, "its cells hold lists or records. Flatten the column.")
    return RawTable(
        names,
        columns,
        line_numbers,
        invalid_cells={
            normalize_text(field.name): nested for field in schema if pa.types.is_nested(field.type)
        },
        originals=originals
        and [a if a is not None else b for a, b in zip(originals, columns, strict=True)],
    )


def _find_delta_encoded(row_groups: list[pq.RowGroupMetaData]) -> set[str]:
    """The columns that Arrow cannot read as dictionaries."""
    chunks = (group.column(index) for group in row_groups for index in range(group.num_columns))
    return {chunk.path_in_schema for chunk in chunks if "DELTA" in "".join(chunk.encodings)}


def _compute_text_size(column: pa.ChunkedArray) -> int:
    is_dictionary = pa.types.is_dictionary(column.type)
    if not is_dictionary or column.type.value_type not in _VARIABLE_LENGTH_TYPES:
        return 0
    sizes = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in column.chunks)
    return sum(pc.sum(size).as_py() or 0 for size in sizes)


def _convert_column(
    context: ReadContext, field: pa.Field, column: pa.ChunkedArray
) -> pa.ChunkedArray:
    if (periods := _decode_periods(field, column)) is not None:
        return pa.chunked_array([pa.array(periods.to_timestamp()).cast(pa.timestamp("us"))])
    data_type = field.type
    if isinstance(data_type, pa.BaseExtensionType) and not isinstance(data_type, pa.UuidType):
        data_type = data_type.storage_type
        column = pa.chunked_array([chunk.storage for chunk in column.chunks], data_type)
    if pa.types.is_dictionary(data_type) and pa.types.is_string(data_type.value_type):
        return column
    if pa.types.is_floating(data_type):
        return column.cast(pa.float64())
    if pa.types.is_signed_integer(data_type):
        return column.cast(pa.int64())
    if pa.types.is_decimal(data_type):
        text = column.cast(pa.string())
        # Whole numbers stay text, because ids of over 15 digits collide as floats.
        if match_pattern(text.drop_null(), r"-?\d+(?:\.0+)?").all():
            return pc.replace_substring_regex(text, r"\.0+$", "")
        return text.cast(pa.float64())
    if pa.types.is_duration(data_type):
        context.notes.append(f'"{field.name}": durations are read as seconds.')
        ticks = column.cast(pa.int64()).cast(pa.float64(), safe=False)
        return pc.divide(ticks, TICKS_PER_SECOND[data_type.unit])
    if pa.types.is_timestamp(data_type) or pa.types.is_date(data_type):
        return column.cast(pa.timestamp("us"), safe=False)
    if isinstance(data_type, pa.UuidType) or pa.types.is_nested(data_type):
        return _format_values(column)
    try:
        text = column.cast(pa.string())
    except pa.ArrowInvalid:  # binary that is not UTF-8
        return _format_values(column)
    return pc.utf8_upper(text) if pa.types.is_boolean(data_type) else text


def _format_values(column: pa.ChunkedArray) -> pa.ChunkedArray:
    def format_value(value: object) -> str | None:
        if isinstance(value, bytes):
            return f"0x{value.hex()}"
        if isinstance(value, UUID):
            return str(value)
        return None if value is None else json.dumps(value, default=str, ensure_ascii=False)

    return pa.chunked_array([list(map(format_value, column.to_pylist()))], pa.string())


def _decode_periods(field: pa.Field, column: pa.ChunkedArray) -> pd.PeriodIndex | None:
    """pandas stores periods as ordinals, and registers their extension type only on first use."""
    metadata = field.metadata or {}
    if getattr(field.type, "extension_name", None) == "pandas.period":
        frequency = field.type.freq
    elif metadata.get(b"ARROW:extension:name") == b"pandas.period":
        frequency = json.loads(metadata[b"ARROW:extension:metadata"])["freq"]
    else:
        return None
    ordinals = column.cast(pa.int64()).fill_null(pd.NaT.value).to_numpy()
    return pd.PeriodIndex.from_ordinals(ordinals, freq=frequency)


def _format_original(field: pa.Field, column: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """The stored values as text, or None for a type that is converted without loss."""
    data_type = field.type
    if (periods := _decode_periods(field, column)) is not None:
        return pa.chunked_array([pa.array(periods.astype("str"), pa.string(), from_pandas=True)])
    if pa.types.is_timestamp(data_type):
        return pc.replace_substring_regex(as_text(column), r"\.0+([-+Z])", r"\1")
    if pa.types.is_decimal(data_type) or pa.types.is_float32(data_type):
        return column.cast(pa.string())
    return None
