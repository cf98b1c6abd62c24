"""From a file of new rows to the same rows with predictions beside them."""

from pathlib import Path

import pandas as pd

from glassnet.config.reading import ReadSettings
from glassnet.explain.scales import Scale
from glassnet.io.csv_writer import write_rows
from glassnet.io.new_rows import NewRows, read_new_rows
from glassnet.preprocessing.column_encoders import CategoryEncoder
from glassnet.studies.predict.flags import flag_out_of_distribution, format_flags
from glassnet.studies.predict.results import build_prediction_table, collect_notes, read_exposure
from glassnet.studies.predict.study import TrainedStudy
from glassnet.utils.errors import GlassnetError
from glassnet.utils.formatting import format_count
from glassnet.utils.outputs import atomic_file, check_output

MAX_FLAGS_REPORTED = 8
NOT_CSV = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".gz"}


def read_study_rows(
    study: TrainedStudy,
    path: Path,
    settings: ReadSettings | None = None,
) -> NewRows:
    """A file's rows, with the model's columns read as they were in training."""
    encoders = study.model.encoding.preprocessor.encoders
    kinds = {encoder.column: encoder.kind for encoder in encoders}
    if exposure_column := study.model.target.exposure_column:
        kinds.setdefault(exposure_column, "number")
    categories = {e.column: e.categories for e in encoders if isinstance(e, CategoryEncoder)}
    return read_new_rows(path, kinds, categories, study.file_format, settings or ReadSettings())


def predict_file(
    study: TrainedStudy,
    path: Path,
    output: Path,
    settings: ReadSettings | None = None,
    coverage: float | None = None,
    explain: bool = False,
    force: bool = False,
    reason_count: int = 0,
    scale: Scale = "response",
) -> list[str]:
    """Write `output`, and return what the user should know about it, as sentences."""
    if output.exists() and path.exists() and output.samefile(path):
        raise GlassnetError(f"{output} is the file of new rows itself. Choose another name.")
    if output.suffix.lower() in NOT_CSV:
        raise GlassnetError(f"Predictions are written as CSV. Name it {output.stem}.csv.")
    if scale != "response" and not (explain or reason_count):
        raise GlassnetError("--scale applies only to Shapley values. Add --explain or --reasons.")
    check_output(output, force)

    rows, model = read_study_rows(study, path, settings), study.model
    coverage = study.coverage if coverage is None else coverage
    row_flags, row_count = (
        flag_out_of_distribution(model.encoding.preprocessor, rows.features),
        len(rows.features),
    )
    added = build_prediction_table(model, rows.features, rows.raw_table.line_numbers, coverage)
    added["flags"] = format_flags(row_flags, row_count)
    messages = list(rows.notes)
    if explain or reason_count:
        from glassnet.studies.predict.explained import explain_rows

        exposure = read_exposure(model, rows.features, rows.raw_table.line_numbers)
        explanations, tables = explain_rows(study, rows.features, scale, exposure), [added]
        if explanations.class_names:
            added["explained_class"] = explanations.class_names
        if reason_count:
            tables.append(
                explanations.build_reason_table(rows.features, reason_count, rows.decimal)
            )
        if explain:
            tables.append(explanations.build_shapley_table())
        added = pd.concat(tables, axis=1)
        messages.append(explanations.method)
    renamed = _resolve_name_collisions(list(added.columns), rows.raw_table.names)
    messages += [
        f'The file has a column "{old}", so the added one is "{new}".'
        for old, new in renamed.items()
    ]
    with atomic_file(output) as temporary_path, temporary_path.open("wb") as file:
        write_rows(file, rows, added.rename(columns=renamed))

    for flag, is_flagged in list(row_flags.items())[:MAX_FLAGS_REPORTED]:
        line_numbers = rows.raw_table.line_numbers[is_flagged]
        location = f"{format_count(len(line_numbers), 'row')}, from line {line_numbers[0]}"
        messages.append(f"Flagged: {flag} ({location}).")
    if len(row_flags) > MAX_FLAGS_REPORTED:
        messages.append(f"The flags name {len(row_flags) - MAX_FLAGS_REPORTED} more causes.")
    messages += collect_notes(model, coverage)
    details = "class probabilities" if model.target.classes else f"{coverage * 100:g}% intervals"
    return [
        *messages,
        f'Wrote {format_count(row_count, "row")} to {output}: "{model.target.column}" as '
        f'predicted by the network "{study.network}", with {details}.',
    ]


def _resolve_name_collisions(added_names: list[str], existing_names: list[str]) -> dict[str, str]:
    """Return new names for the added columns whose names the user's file already has."""
    taken, renamed = {*added_names, *existing_names}, {}
    for name in (name for name in added_names if name in existing_names):
        numbered = (f"{name}_{number}" for number in range(2, len(taken) + 2))
        renamed[name] = next(new for new in numbered if new not in taken)
        taken.add(renamed[name])
    return renamed
