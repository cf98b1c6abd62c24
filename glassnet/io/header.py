"""Finding the header row among titles, export metadata and column group labels."""

import re
from collections.abc import Sequence
from itertools import pairwise

from glassnet.io.context import ReadContext, quote_cell
from glassnet.io.text import is_missing_number, normalize_text

HEAD_ROWS = 120
# The layout of a wide table is inferred from its first columns.
HEAD_COLUMNS = 200
Rows = Sequence[Sequence[str]]

# Approximates a number or a date, to distinguish data from names. Not used for parsing.
_VALUE = re.compile(
    r"[-+−(]?(?:[^\w\s]|kr\.? ?|[A-Z]{3} )? ?-?\d[\d\s.,'’٫٬/:+eETZ-]*"
    r"(?:[^\W\d]{0,4}[23.]?|\W{1,2})"
    r"|(?:\d\d?\.?[ -])?[^\W\d]{3,9}\.?[ -](?:\d\d?,? )?\d{4}"
)


def is_value(cell: str) -> bool:
    return len(cell) < 50 and _VALUE.fullmatch(cell.strip()) is not None


def is_word(cell: str) -> bool:
    return not is_missing_number(cell) and not is_value(cell)


def find_value_columns(rows: Rows) -> list[int]:
    """Return the indices of the columns that mostly hold numbers or dates."""
    width = min(HEAD_COLUMNS, max(map(len, rows), default=0))
    columns = ([row[index] for row in rows[-20:] if index < len(row)] for index in range(width))
    return [
        index
        for index, cells in enumerate(columns)
        if sum(map(is_value, cells)) > sum(map(is_word, cells))
    ]


def find_header(context: ReadContext, rows: Rows, line_numbers: Sequence[int]) -> int:
    """Return the index of the header in `rows`, or -1 if `header_line` is 0."""
    if (configured := context.settings.header_line) == 0:
        return -1
    nonempty_indices = [
        {index for index, cell in enumerate(row[:HEAD_COLUMNS]) if cell.strip()} for row in rows
    ]
    if configured:
        if configured not in line_numbers or not nonempty_indices[line_numbers.index(configured)]:
            raise context.build_error(
                f"{context.format_setting('header_line')} is {configured}, but that line is empty."
            )
        return line_numbers.index(configured)
    if not any(nonempty_indices):
        raise context.build_error("the file is empty. Export the table again.")

    widths = sorted(len(cells) for cells in nonempty_indices if cells)
    width = widths[len(widths) * 3 // 4]
    wide_indices = [index for index, cells in enumerate(nonempty_indices) if 2 * len(cells) > width]
    value_columns = find_value_columns(
        [rows[index] for index in wide_indices[max(1, len(wide_indices) // 2) :]]
    )

    def get_value_column_cells(index: int) -> list[str]:
        return [
            rows[index][column] for column in value_columns if column in nonempty_indices[index]
        ]

    def get_present_cells(index: int) -> list[str]:
        return [cell for cell in get_value_column_cells(index) if not is_missing_number(cell)]

    def score_candidate(candidate: int) -> tuple[bool, bool, int, bool, bool]:
        names = [cell.strip().casefold() for cell in rows[candidate]]
        has_expected_column = any(name.casefold() in names for name in context.expected_columns)
        # R leaves the first name empty. Group labels repeat or are empty.
        distinct_count, is_comment = (
            len({name for name in names[1:] if name}),
            bool(re.match(r"# (?!of )", names[0])),
        )
        # A title line below a candidate shows that the candidate is still in the preamble.
        is_preamble = any(
            nonempty_indices[index] and index not in wide_indices
            for index in range(candidate, candidates[-1])
        )
        return (
            has_expected_column,
            not is_comment,
            distinct_count,
            not is_preamble,
            candidate > 0 and not nonempty_indices[candidate - 1],
        )

    candidates: list[int] = []
    after_data = False
    for index in wide_indices:
        cells = get_value_column_cells(index)
        if cells and 2 * sum(map(is_word, cells)) > len(cells):
            # Export metadata can resemble data, but is then followed by an empty row.
            if candidates or not after_data or not nonempty_indices[index - 1]:
                candidates.append(index)
        elif candidates:
            break
        else:
            after_data = True
    header_index = max(candidates, key=score_candidate) if candidates else wide_indices[0]
    # 10m and 20m above bare numbers are names, though they look like values.
    has_letters = [
        re.search(r"[^\W\deE]", "".join(get_present_cells(index))) for index in wide_indices[:10]
    ]
    is_only_row_with_letters = len(wide_indices) > 1 and has_letters[0] and not any(has_letters[1:])
    if (
        not candidates
        and not is_only_row_with_letters
        and _is_data_row(get_present_cells(header_index), len(value_columns))
    ):
        raise context.build_error(
            "this line should name the columns, but it holds values such as "
            f"{quote_cell(get_present_cells(header_index)[0])}. Add a line of names, or set "
            f"{context.format_setting('header_line')} to their line, or to 0 if there are none.",
            line_numbers[header_index],
        )
    if preamble_indices := [index for index in range(header_index) if nonempty_indices[index]]:
        title = quote_cell(" ".join(" ".join(rows[preamble_indices[0]]).split()))
        context.notes.append(
            f"The column names are on line {line_numbers[header_index]}. What stands above them "
            f"({title}) is "
            f"left out. To change that, set {context.format_setting('header_line')}."
        )
    return header_index


def _is_data_row(cells: list[str], value_column_count: int) -> bool:
    """Whether `cells` are data. Ascending numbers (years, wavelengths, pixels) can be names."""
    if not cells or not all(map(is_value, cells)):
        return False
    if all(re.fullmatch(r"(19|20)\d\d(-\d\d){0,2}", cell.strip()) for cell in cells):
        return False
    try:
        differences = {round(float(b) - float(a), 6) for a, b in pairwise(cells)}
    except ValueError:
        return True
    return not (
        len(cells) == value_column_count
        and (differences == {1} or (value_column_count > 5 and min(differences) > 0))
    )


def normalize_column_names(context: ReadContext, header: Sequence[str]) -> list[str]:
    """Return normalized, unique names. An unnamed column is named after its index."""
    names = [normalize_text(cell) for cell in header]
    index_by_name: dict[str, int] = {}
    for index, name in enumerate(names):
        if name and index_by_name.setdefault(name, index) != index:
            raise context.build_error(
                f"columns {index_by_name[name] + 1} and {index + 1} are both named "
                f"{quote_cell(name)}. "
                "Rename or remove one."
            )
    for index, name in enumerate(names):
        if not name or (index == 0 and name in ("Unnamed: 0", "__index_level_0__")):
            is_index = index == 0 and context.settings.header_line != 0
            names[index] = "rownames" if is_index else f"column_{index + 1}"
            while names[index] in index_by_name:
                names[index] += "_"
    return names
