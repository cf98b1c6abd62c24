"""Seeded random tables, written in the forms that people use, and read back."""

import csv
import gzip
import io
from contextlib import suppress
from itertools import zip_longest

import numpy as np
import pandas as pd
import pytest

from glassnet import GlassnetError

WORDS = ["Århus", "New York", "a, b", "x; y", 'the "old" one', "None", "Søndergade 12", "é|è"]
DATE_FORMATS = ["%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%b-%Y", "%B %d, %Y"]


def generate_table(rng):
    row_count = int(rng.integers(5, 60))
    days = pd.Timestamp("2019-01-29") + pd.to_timedelta(rng.integers(0, 2000, row_count), unit="D")
    frame = pd.DataFrame(
        {
            "Størrelse": rng.normal(0, 10 ** rng.uniform(0, 5), row_count).round(2),
            "unit price": rng.integers(1, 10 ** rng.integers(2, 8), row_count),
            "share": rng.integers(1, 999, row_count) / 1000,
            "place": rng.choice(WORDS, row_count),
            "zone": rng.choice(["0800", "2100", "9990"], row_count),
            "sold": days.as_unit("us"),
        }
    )
    # The first row determines the date order, and that the zones are codes.
    frame.loc[0, ["sold", "zone"]] = [pd.Timestamp("2019-01-29"), "0800"]
    for name in ("Størrelse", "place", "sold"):
        frame.loc[rng.integers(1, row_count), name] = None
    return frame[rng.permutation(frame.columns)]


def format_with_variations(frame, rng):
    """Rows of text, with a title, empty rows and an empty column here and there."""

    def choose(*choices):
        return choices[rng.integers(len(choices))]

    separators = choose(
        {",": ""}, {}, {",": "", ".": ","}, {",": ".", ".": ","}, {",": "\xa0", ".": ","}
    )
    currency_format, dates, missing_marker = (
        choose("{}", "${}", "{} kr.", "€ {}"),
        choose(*DATE_FORMATS),
        choose("", "#N/A"),
    )
    fraction_format, pad = choose("{:.3f}", "{:.1%}"), choose("{}", " {} ")

    def format_number(text):
        return text.translate(str.maketrans(separators))

    formatters = {
        "Størrelse": lambda x: format_number(f"{x:,.2f}"),
        "unit price": lambda x: currency_format.format(format_number(f"{x:,}")),
        "share": lambda x: format_number(fraction_format.format(x)),
        "sold": lambda x: x.strftime(dates),
    }
    cells = [
        [
            pad.format(missing_marker if pd.isna(x) else formatters.get(name, str)(x))
            for x in frame[name]
        ]
        for name in frame
    ]
    rows = [list(frame), *map(list, zip(*cells, strict=True))]
    if choose(True, False):
        rows.insert(rng.integers(2, len(rows)), choose([], [""] * frame.shape[1]))
    rows = choose([], [["Sales report"]], [["Sales, 2024"], []]) + rows
    before, after = choose([], [], [""]), choose([], [""])
    return [before + row + after for row in rows]


def as_csv(rows, rng):
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=rng.choice(list(",;\t|")),
        lineterminator=rng.choice(["\n", "\r\n"]),
        quoting=int(rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    ).writerows(rows)
    data = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return gzip.compress(data) if rng.random() < 0.2 else data


def assert_frames_equal(actual, expected):
    texts = dict.fromkeys(["place", "zone"], "str")
    pd.testing.assert_frame_equal(actual.astype(texts), expected.astype(texts), check_exact=True)


@pytest.mark.parametrize("seed", range(100))
def test_a_random_csv_reads_back_exactly(read_content, seed):
    rng = np.random.default_rng(seed)
    frame = generate_table(rng)
    assert_frames_equal(read_content(as_csv(format_with_variations(frame, rng), rng)), frame)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("engine", ["openpyxl", "odf"])
def test_a_random_workbook_reads_back_exactly(read_content, engine, seed):
    rng, buffer = np.random.default_rng(seed), io.BytesIO()
    frame = generate_table(rng)
    if seed % 2:
        text_frame = pd.DataFrame(zip_longest(*format_with_variations(frame, rng))).T
        text_frame.to_excel(buffer, engine=engine, index=False, header=False)
    else:
        frame.to_excel(buffer, engine=engine, index=False, startrow=seed, startcol=seed // 2)
    assert_frames_equal(read_content(buffer.getvalue()), frame)


@pytest.mark.parametrize("seed", range(4))
def test_a_random_parquet_file_reads_back_exactly(read_content, seed):
    frame = generate_table(np.random.default_rng(seed))
    assert_frames_equal(read_content(frame.to_parquet()), frame)


@pytest.mark.parametrize("seed", range(100))
def test_a_damaged_file_gives_a_table_or_a_message_and_no_crash(read_content, seed):
    rng = np.random.default_rng(seed)
    data = bytearray(as_csv(format_with_variations(generate_table(rng), rng), rng))
    for index in rng.integers(0, len(data), rng.integers(1, 12)):
        data[index] = rng.choice(list(b'",;\n\r\t\x00\x81\xff-.e9 '))
    with suppress(GlassnetError):
        assert len(read_content(bytes(data[: rng.integers(len(data) // 2, len(data) + 1)])))
