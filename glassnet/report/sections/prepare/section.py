"""The Data section: what was read and excluded, the split, and the feature encoding."""

import pandas as pd

from glassnet.config.prepare import PrepareSettings, SplitBy
from glassnet.preprocessing.column_encoders import CategoryEncoder, Encoder
from glassnet.preprocessing.dataset import Dataset, Schema
from glassnet.preprocessing.target import Target
from glassnet.report.sections.prepare.warnings import add_data_warnings
from glassnet.report.sections.section import Section
from glassnet.studies.data_summary import DataSummary, NumericSummary
from glassnet.studies.prepare import PreparationResult
from glassnet.utils.formatting import format_count, format_number, join_names

SCALING_DESCRIPTIONS = {
    "robust": "Numbers are standardized, and networks with hidden layers see them with extreme "
    "values compressed.",
    "standard": "Numbers are standardized to mean 0 and standard deviation 1.",
    "range": "Numbers are scaled so that the training rows span 0 to 1; nothing is clipped.",
    "shared": "All numbers share one scale, on which the training rows span 0 to 1.",
}


def build_data_section(
    section: Section, result: PreparationResult, settings: PrepareSettings
) -> None:
    _add_overview(section, result, settings)
    _add_features(section, result)
    section.warnings += result.reader_warnings
    add_data_warnings(section, result.dataset, result.diagnostics, result.exclusions.columns)


def _add_overview(section: Section, result: PreparationResult, settings: PrepareSettings) -> None:
    dataset, notes = result.dataset, result.reader_notes
    schema, excluded = dataset.schema, result.exclusions.rows
    section.metrics = {
        "rows": {"train": len(dataset.train_indices), "test": len(dataset.test_indices)}
    }
    section.result = (
        f"{format_count(len(dataset.train_indices), 'training row')}, "
        f"{format_count(len(dataset.test_indices), 'test row')}, "
        f"{format_count(len(schema.feature_names), 'input')}, {format_count(len(excluded), 'row')} "
        "left out"
    )
    section.add_text(
        f"{_describe_target(section, dataset.target, result.summary)} "
        f"{_describe_split(dataset, settings)}"
    )
    if sentences := describe_grouping(schema):
        is_marked = isinstance(settings.split, SplitBy)
        sentences += ["This applies to the folds; the test rows are as marked."] * is_marked
        if schema.grouping and (schema.grouping.columns or not schema.grouping.is_sparse):
            section.findings.append(" ".join(sentences))
        section.add_text(" ".join(sentences))
    if notes:
        section.add_text(" ".join(notes))
    if len(excluded):
        reasons = result.summary.exclusion_counts
        counts = join_names([f"{reason} ({count:,})" for reason, count in reasons.items()])
        explanation = counts if len(reasons) > 1 else next(iter(reasons))
        section.add_text(f"Left out: {format_count(len(excluded), 'row')}, because {explanation}.")
    section.add_table(
        "excluded_rows", excluded, "Rows left out, each with its reason.", folded=True
    )


def _add_features(section: Section, result: PreparationResult) -> None:
    dataset, exclusions = result.dataset, result.exclusions
    schema = dataset.schema
    section.add_heading("Inputs")
    section.add_text(
        f"{SCALING_DESCRIPTIONS[schema.preprocessor.scaling]} Every constant comes from the "
        "training rows alone."
    )
    encoders = {encoder.column: encoder for encoder in schema.preprocessor.encoders}
    missing = result.summary.missing_counts
    feature_rows = [
        (
            section.get_label(name),
            encoders[name].kind,
            missing[name],
            _describe_encoding(encoders[name]),
        )
        for name in schema.feature_names
    ]
    table = pd.DataFrame(feature_rows, columns=["column", "type", "missing cells", "encoded as"])
    caption = "The inputs, and how each becomes numbers."
    section.add_table("inputs", table, caption, shown=30, folded=len(table) > 12)
    unused = [pair for pair in exclusions.columns.items() if pair[0] != dataset.target.column]
    table = pd.DataFrame(unused, columns=["column", "why it is not an input"])
    section.add_table("other_columns", table, "Columns that are not inputs.", folded=True)
    assignments = dataset.get_row_identifiers(dataset.frame.index.to_numpy())
    assignments["side"] = pd.Categorical.from_codes(dataset.is_test.astype(int), ["train", "test"])
    section.add_table("split", assignments, "Every row's side of the split.", shown=0)


def describe_grouping(schema: Schema) -> list[str]:
    """Sentences on the groups that were inferred, if any."""
    if schema.grouping is None:
        return []
    sentences = [
        f'"{name}" is a repeated identifier: it is not an input, and rows that share a value stay '
        "on one side of every split. To use it as an input, give it a type under data.types."
        for name in schema.grouping.columns
    ]
    if count := schema.grouping.duplicate_count:
        sentences.append(
            f"The table has {format_count(count, 'duplicate row')}, equal to an earlier row in "
            "every "
            "input and the target. Equal rows stay on one side of every split."
        )
    return sentences


def _describe_target(section: Section, target: Target, summary: DataSummary) -> str:
    name = section.get_label(target.column)
    if isinstance(distribution := summary.target_distribution, NumericSummary):
        fitted = " Networks are fitted to its logarithm, so they predict medians." * target.log
        return (
            f"The target is {name}, a number from {format_number(distribution.minimum)} to "
            f"{format_number(distribution.maximum)} in the "
            f"training rows, with mean {format_number(distribution.mean)}.{fitted}"
        )
    counts = list(distribution.values())
    if len(counts) > 2 and len(set(counts)) == 1:
        class_size = format_count(counts[0], "training row")
        return f"The target is {name}, in {len(counts)} classes of {class_size} each."
    sizes = [f'"{category}" ({count:,})' for category, count in distribution.items()]
    return f"The target is {name}; its classes in the training rows are {join_names(sizes, 12)}."


def _describe_split(dataset: Dataset, settings: PrepareSettings) -> str:
    if settings.split == "none":
        return (
            f"All {len(dataset.frame):,} rows are used for fitting, and scores come from nested "
            "cross-validation."
        )
    split_by = settings.split if isinstance(settings.split, SplitBy) else SplitBy.model_construct()
    if split_by.column:
        method = f"as the column {split_by.column} says"
    elif split_by.time:
        method = f"the latest by {split_by.time}"
    elif split_by.group:
        method = f"in whole groups of {split_by.group}"
    elif dataset.schema.grouping:
        method = "drawn at random in whole groups"
    elif dataset.schema.id_columns:
        method = f"drawn at random, each {join_names(dataset.schema.id_columns)} on one side only"
    else:
        method = "drawn at random"
    test_count = len(dataset.test_indices)
    return f"Of {len(dataset.frame):,} rows, {test_count:,} are kept for testing, {method}."


def _describe_encoding(encoder: Encoder) -> str:
    if isinstance(encoder, CategoryEncoder):
        one_hot_names = join_names(encoder.one_hot_categories, 3)
        text = f"{format_count(len(encoder.categories), 'level')}: 0/1 for {one_hot_names}"
        return text + "; missing is a level of its own" * encoder.has_missing_indicator
    value = "decimal year" if encoder.kind == "date" else "value"
    sign = "+" if encoder.offset < 0 else "−"
    offset, scale = format_number(abs(encoder.offset), 6), format_number(encoder.scale, 6)
    text = f"({value} {sign} {offset}) / {scale}"
    return (
        text
        + f"; missing cells become {format_number(encoder.fill_value)} and are flagged"
        * encoder.has_missing_indicator
    )
