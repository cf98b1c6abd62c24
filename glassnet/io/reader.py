"""Reading a file into typed columns: numbers, categories and dates."""

from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from glassnet.config.data import DataSettings
from glassnet.config.reading import ReadSettings
from glassnet.io.context import ReadContext
from glassnet.io.file_format import FileFormat
from glassnet.io.formats import read_raw_table
from glassnet.io.non_data_rows import describe_excluded_lines, remove_non_data_rows
from glassnet.io.sentinels import describe_sentinels
from glassnet.io.table_inference import as_frame, get_decimal_separators, parse_columns
from glassnet.io.text import normalize_text
from glassnet.io.total_rows import find_total_rows
from glassnet.io.type_inference import ColumnOptions
from glassnet.utils.arrays import IntArray
from glassnet.utils.errors import find_column
from glassnet.utils.serialization import serialize_record


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame  # numbers, string categories and dates; indexed from 0
    line_numbers: IntArray  # each row's line in the file, from 1
    excluded_lines: list[tuple[int, str]]  # lines that hold no row of data, each with its reason
    notes: list[str]  # the reader's inferences, as sentences
    file_format: dict[str, Any]  # a serialized `FileFormat`
    warnings: list[str] = field(default_factory=list)  # suspected data errors; also in `notes`


def load_table(path: Path, settings: ReadSettings) -> Table:
    expected_columns = [settings.target] if isinstance(settings, DataSettings) else []
    context = ReadContext(path, settings, expected_columns)
    missing = settings.missing
    missing_markers = set(chain(*missing.values()) if isinstance(missing, dict) else missing)
    raw_table, excluded_lines = remove_non_data_rows(
        context, read_raw_table(context), missing_markers
    )
    column_options = _build_column_options(raw_table.names, settings)
    parsed = parse_columns(context, raw_table, column_options)
    if total_indices := find_total_rows([column.values for column in parsed.values()]):
        excluded_lines += [
            (int(raw_table.line_numbers[row_index]), "it holds the sums of rows above it")
            for row_index in total_indices
        ]
        raw_table = raw_table.drop_rows(
            np.isin(np.arange(len(raw_table.line_numbers)), total_indices)
        )
        parsed = parse_columns(context, raw_table, column_options)

    decimal_separators, line_numbers = get_decimal_separators(parsed), raw_table.line_numbers
    column_formats = {name: column.column_format for name, column in parsed.items()}
    file_format = FileFormat(
        column_formats, raw_table.separator, settings.encoding, decimal_separators
    )
    notes = context.notes + describe_excluded_lines(sorted(excluded_lines))
    if "," in decimal_separators:
        notes.append("Numbers are read with decimal commas: 1.234,5 is 1234.5.")
    notes += [note for column in parsed.values() for note in column.notes]
    warnings = describe_sentinels(
        {
            name: column.values
            for name, column in parsed.items()
            if column.column_format.kind == "number" and not column_options[name].is_unused
        }
    )
    del raw_table  # a wide table's text is as large as its numbers
    frame = as_frame({name: column.values for name, column in parsed.items()})
    return Table(
        frame,
        line_numbers,
        sorted(excluded_lines),
        notes + warnings,
        serialize_record(file_format),
        warnings,
    )


def read_table(path: str | Path, **settings: Any) -> pd.DataFrame:
    """Read a table file into columns of numbers, categories and dates.

    Parameters
    ----------
    path : str or Path
        A delimited text (optionally gzipped), Excel, ODS or Parquet file. The format is
        detected from the content.
    **settings
        The reading keys of a study's `data` section: `types`, `missing`, `not_missing`,
        `match_case`, `decimal`, `date_order`, `header_line`, `separator`, `sheet`, `encoding`.

    Returns
    -------
    pandas.DataFrame
        The typed columns. `attrs["notes"]` lists what was inferred or excluded.

    Raises
    ------
    GlassnetError
        If a setting is invalid, or the file is unreadable, ambiguous or beyond a size limit.
    """
    from glassnet.config.params import validate

    table = load_table(Path(path), validate(ReadSettings, settings, "read_table"))
    table.frame.attrs["notes"] = table.notes
    return table.frame


def _build_column_options(names: list[str], settings: ReadSettings) -> dict[str, ColumnOptions]:
    def resolve_names(requested: Any, key: str) -> list[str]:
        return [find_column(normalize_text(name), names, f"data.{key}") for name in requested]

    kinds = dict(zip(resolve_names(settings.types, "types"), settings.types.values(), strict=True))
    if isinstance(markers := settings.missing, dict):
        missing = dict(zip(resolve_names(markers, "missing"), markers.values(), strict=True))
    else:
        missing = dict.fromkeys(names, markers)
    case_sensitive, unused = resolve_names(settings.match_case, "match_case"), []
    if isinstance(settings, DataSettings):
        case_sensitive += resolve_names(settings.id, "id")
        unused = resolve_names(settings.id, "id") + resolve_names(settings.drop, "drop")
    return {
        name: ColumnOptions(
            kinds.get(name), missing.get(name, []), name in case_sensitive, name in unused
        )
        for name in names
    }
