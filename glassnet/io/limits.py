"""Size limits of a table. Each is checked before the memory is allocated."""

from glassnet.io.context import ReadContext

MAX_BYTES = 2_000_000_000  # compressed or uncompressed
MAX_COLUMNS = 20_000
MAX_CELLS = 250_000_000
MAX_SHEET_CELLS = 50_000_000
# Real tables compress by a factor of 3 to 50, and decompression bombs by 1,000.
MAX_COMPRESSION_RATIO = 300
MIN_UNPACKED_LIMIT = 100_000_000


def check_file_size(context: ReadContext, size: int) -> None:
    if size > MAX_BYTES:
        raise context.build_error(
            f"the file holds {size / 1e6:,.0f} MB; the limit is {MAX_BYTES / 1e6:,.0f} MB. "
            "Use a sample of its rows."
        )


def check_unpacked_size(context: ReadContext, compressed_size: int, unpacked_size: int) -> None:
    limit = min(MAX_BYTES, max(MIN_UNPACKED_LIMIT, MAX_COMPRESSION_RATIO * compressed_size))
    if unpacked_size > limit:
        raise context.build_error(
            f"the file unpacks to more than {limit / 1e6:,.0f} MB, the limit for a compressed file "
            "of its size. If it is a real table, save it as plain CSV or use a sample of its rows."
        )


def check_shape(
    context: ReadContext, row_count: int, column_count: int, max_cells: int = MAX_CELLS
) -> None:
    if column_count > MAX_COLUMNS:
        raise context.build_error(
            f"the table has {column_count:,} columns; the limit is {MAX_COLUMNS:,}. Remove some, "
            "or "
            f"set {context.format_setting('separator')} if the file has fewer."
        )
    if row_count * column_count > max_cells:
        raise context.build_error(
            f"the table spans {row_count:,} rows and {column_count:,} columns; the limit is "
            f"{max_cells:,} "
            "cells. Use a sample of its rows, or delete stray cells far from the table."
        )
