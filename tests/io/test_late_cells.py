"""Fast paths infer from a column's first cells. An odd cell among those forces the general path,
so the same cell placed after them must give the same result."""

import numpy as np
import pandas as pd
import pytest

from glassnet import read_table
from glassnet.utils.errors import GlassnetError

ROW_COUNT = 1200
COLUMNS = {
    "integers": lambda rng: rng.integers(-50, 5000, ROW_COUNT).astype(str),
    "decimals": lambda rng: rng.normal(0, 100, ROW_COUNT).round(2).astype(str),
    "dates": lambda rng: rng.integers(15_000, 20_000, ROW_COUNT).astype("M8[D]").astype(str),
}
ODD_CELLS = ["", " 7 ", "+7", "007", "-07", "0x1F", "1e3", "2.5", "NA", "nan", "inf", "n/a", "7 kg"]


def read_with_cell(path, cells, odd_cell, index):
    rows = [f"{row},{cell}" for row, cell in enumerate(cells)]
    rows.insert(index, f"{ROW_COUNT},{odd_cell}")
    path.write_text("\n".join(["row,value", *rows]))
    try:
        return read_table(path).sort_values("row", ignore_index=True)
    except GlassnetError as error:
        return str(error).replace(f"line {index + 2}", "the line")


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("odd_cell", ODD_CELLS)
def test_position_of_an_odd_cell_does_not_matter(tmp_path, kind, odd_cell):
    rng = np.random.default_rng(ODD_CELLS.index(odd_cell))
    cells, path = COLUMNS[kind](rng), tmp_path / "table.csv"
    early = read_with_cell(path, cells, odd_cell, int(rng.integers(30, 90)))
    late = read_with_cell(path, cells, odd_cell, int(rng.integers(1050, 1150)))
    assert type(late) is type(early)
    if isinstance(early, str):
        assert late == early
    else:
        pd.testing.assert_frame_equal(late, early, check_exact=True)
