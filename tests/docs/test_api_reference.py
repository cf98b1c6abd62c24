"""docs/api.md is generated from the docstrings."""

from pathlib import Path
from runpy import run_path

DOCS = Path(__file__).parents[2] / "docs"


def test_the_api_reference_is_current():
    expected = run_path(str(DOCS / "generate_api.py"))["render_reference"]()
    assert "`predict_interval(X, coverage=0.9, exposure=None)`" in expected
    assert (DOCS / "api.md").read_text(encoding="utf-8") == expected, "run `make api`"
