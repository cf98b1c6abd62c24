"""Detecting a file's format from its magic bytes, regardless of its extension."""

import gzip
import zlib
from io import BytesIO

from glassnet.io.context import ReadContext
from glassnet.io.limits import check_file_size, check_unpacked_size
from glassnet.io.raw_table import RawTable
from glassnet.utils.errors import GlassnetError


def read_raw_table(context: ReadContext) -> RawTable:
    try:
        check_file_size(context, context.path.stat().st_size)
        data = context.path.read_bytes()
    except OSError as error:
        raise GlassnetError(
            f"{context.path} cannot be read ({error.strerror}). Check the path, and close the file "
            "if another program has it open. If DVC tracks it, run `dvc pull`."
        ) from None
    if data.startswith(b"\x1f\x8b"):
        data = _decompress_gzip(context, data)
    if not data:
        raise context.build_error("the file is empty. Export the table again.")

    # Each format's library is imported only for a file of that format.
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from glassnet.io.workbooks import read_workbook

        return read_workbook(context, data)
    if data.startswith(b"PAR1\x15") or (data.startswith(b"PAR1") and data.endswith(b"PAR1")):
        from glassnet.io.parquet import read_parquet

        return read_parquet(context, data)
    from glassnet.io.delimited import read_delimited

    return read_delimited(context, data)


def _decompress_gzip(context: ReadContext, compressed: bytes) -> bytes:
    decompressed = BytesIO()
    try:
        with gzip.open(BytesIO(compressed)) as stream:
            while decompressed.write(stream.read(1 << 22)):
                check_unpacked_size(context, len(compressed), decompressed.tell())
    except (OSError, EOFError, zlib.error) as error:
        raise context.build_error(
            f"the gzip file is damaged ({error}). Copy or compress it again."
        ) from None
    return decompressed.getvalue()
