"""Reading new rows with the formats of a model's training file."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from glassnet.config.reading import ColumnType, DecimalSeparator, ReadSettings
from glassnet.io.context import ReadContext
from glassnet.io.file_format import ColumnFormat, FileFormat
from glassnet.io.formats import read_raw_table
from glassnet.io.non_data_rows import describe_excluded_lines, remove_non_data_rows
from glassnet.io.raw_table import RawTable
from glassnet.io.table_inference import (
    as_frame,
    detect_decimal_separators,
    get_decimal_separators,
    parse_columns,
)
from glassnet.io.type_inference import ColumnOptions
from glassnet.utils.errors import GlassnetError, quote_names, suggest_name


@dataclass(frozen=True)
class NewRows:
    features: pd.DataFrame  # typed, with the training column names and categories
    raw_table: RawTable  # every column, unparsed
    separator: str
    decimal: DecimalSeparator
    notes: list[str]
    context: ReadContext
    training_format: FileFormat
    file_decimals: set[DecimalSeparator]  # those that some cell determines


def read_new_rows(
    path: Path,
    kinds: dict[str, ColumnType],
    categories: dict[str, list[str]],
    file_format: dict[str, Any],
    settings: ReadSettings,
) -> NewRows:
    """Read the columns in `kinds`. `file_format` is the training file's `Table.file_format`."""
    try:
        training_format = TypeAdapter(FileFormat).validate_python(file_format)
    except ValidationError:
        raise GlassnetError("The stored model is damaged. Run `glassnet run` again.") from None
    context = ReadContext(
        path, settings, list(kinds), training_format.encoding or "cp1252", has_new_rows=True
    )
    missing_markers = set(_get_missing_markers(settings)).union(
        *(column_format.missing for column_format in training_format.columns.values())
    )
    raw_table, excluded_lines = remove_non_data_rows(
        context, read_raw_table(context), missing_markers
    )
    names = _match_columns(context, list(kinds), raw_table.names)
    _check_all_matched(context, list(kinds), names, raw_table.names)
    column_options = _build_column_options(names, kinds, categories, training_format, settings)
    other_columns = [
        c
        for name, c in zip(raw_table.names, raw_table.columns, strict=True)
        if name not in column_options
    ]
    other_separators = detect_decimal_separators(other_columns)
    parsed = parse_columns(context, raw_table, column_options, training_format, other_separators)

    separator = raw_table.separator or settings.separator or ","
    decimal_separators = get_decimal_separators(parsed) or sorted(other_separators)
    if not decimal_separators and separator == training_format.separator:
        decimal_separators = training_format.decimals
    decimal: DecimalSeparator = (
        "," if decimal_separators == [","] or (not decimal_separators and separator == ";") else "."
    )
    notes = context.notes + describe_excluded_lines(excluded_lines)
    return NewRows(
        features=as_frame({name: parsed[names[name]].values for name in kinds}),
        raw_table=raw_table,
        separator=separator,
        decimal=settings.decimal or (decimal if raw_table.separator else "."),
        notes=notes + [note for column in parsed.values() for note in column.notes],
        context=context,
        training_format=training_format,
        file_decimals=other_separators.union(*(c.detected_separators for c in parsed.values())),
    )


def read_optional_columns(
    rows: NewRows, kinds: dict[str, ColumnType], categories: dict[str, list[str]]
) -> tuple[pd.DataFrame, list[str]]:
    """Parse those columns in `kinds` that the file has. Return them, and the reader's notes."""
    context, training_format = replace(rows.context, notes=[]), rows.training_format
    unused_names = [name for name in rows.raw_table.names if name not in rows.features]
    names = _match_columns(context, list(kinds), unused_names)
    options = _build_column_options(names, kinds, categories, training_format, context.settings)
    parsed = parse_columns(context, rows.raw_table, options, training_format, rows.file_decimals)
    notes = context.notes + [note for column in parsed.values() for note in column.notes]
    return as_frame({name: parsed[names[name]].values for name in names}), notes


def _get_missing_markers(settings: ReadSettings) -> list[str]:
    return settings.missing if isinstance(settings.missing, list) else []


def _build_column_options(
    names: dict[str, str],
    kinds: dict[str, ColumnType],
    categories: dict[str, list[str]],
    training_format: FileFormat,
    settings: ReadSettings,
) -> dict[str, ColumnOptions]:
    """Return the options by name in the file. `names` maps training names to those."""
    column_options = {}
    for name in filter(names.__contains__, kinds):
        column_format = training_format.columns.get(name, ColumnFormat(kinds[name]))
        column_options[names[name]] = ColumnOptions(
            kinds[name],
            column_format.missing + _get_missing_markers(settings),
            column_format.match_case,
            training_format=column_format,
            categories=categories.get(name),
        )
    return column_options


def _normalize_name(name: str) -> str:
    return re.sub(r"[\s_]", "", name.casefold())


def _match_columns(
    context: ReadContext, expected_columns: list[str], names: list[str]
) -> dict[str, str]:
    """Map each expected column to its name in `names`, ignoring case, spaces and underscores."""
    exact_matches = set(expected_columns) & set(names)
    unmatched: dict[str, list[str]] = {}
    for name in names:
        if name not in exact_matches:
            unmatched.setdefault(_normalize_name(name), []).append(name)
    matches = {name: name for name in exact_matches}
    for name in expected_columns:
        if name not in exact_matches and len(unmatched.get(_normalize_name(name), [])) == 1:
            (matches[name],) = unmatched.pop(_normalize_name(name))
            context.notes.append(f'The column "{matches[name]}" is taken for "{name}".')
    return matches


def _check_all_matched(
    context: ReadContext, expected_columns: list[str], matches: dict[str, str], names: list[str]
) -> None:
    if missing_names := [name for name in expected_columns if name not in matches]:
        matched = set(matches.values())
        hint = suggest_name(missing_names[0], [name for name in names if name not in matched])
        raise context.build_error(
            f"the model needs {quote_names(missing_names)}, but the file has only "
            f"{quote_names(names)}.{hint} "
            "Add or rename the missing columns; cells may be empty."
        )
