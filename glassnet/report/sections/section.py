"""One stage's part of the report: sentences, tables and figure specs, in reading order.

pandas is imported lazily, so that a disabled stage exits quickly. Nothing here imports plotting
code: only the report stage renders, so an edit to a figure function reruns no fit.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from glassnet.report.sections.storage import FigureSpec, write_section
from glassnet.utils.files import atomic_directory, write_json, write_text

if TYPE_CHECKING:
    import pandas as pd

METRIC_DIGITS = 5
STORED_FIELDS = ("title", "is_off", "result", "findings", "warnings", "facts", "blocks")
# The tables of DVC's plots, by stage. dvc.yaml declares them, so a disabled stage writes them too.
PLOT_COLUMNS = {
    "evaluate": {
        "leaderboard": ["model", "cv_error"],
        "learning_curve": ["step", "loss"],
        "predictions": ["actual", "predicted"],
    },
    "explain": {"importance": ["input", "importance"]},
}


@dataclass
class Section:
    stage: str
    title: str
    labels: dict[str, str]
    result: str = ""  # the stage's last log message
    findings: list[str] = field(default_factory=list)  # sentences for the page's summary
    warnings: list[str] = field(default_factory=list)  # logged, and shown in the summary
    metrics: dict[str, Any] = field(default_factory=dict)  # for DVC; the keys are public
    facts: dict[str, Any] = field(default_factory=dict)  # JSON values for the report stage
    plots: dict[str, pd.DataFrame] = field(default_factory=dict)
    is_off: bool = False
    blocks: list[dict[str, Any]] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    figure_specs: dict[str, FigureSpec] = field(default_factory=dict)

    def get_label(self, column: str) -> str:
        """Return the column's label from `data.labels`, or its name."""
        return self.labels.get(column, column)

    def disable(self) -> Section:
        self.is_off, self.result, self.metrics = True, "off", {"off": True}
        return self

    def add_heading(self, text: str, folded: bool = False) -> None:
        """If `folded`, the page collapses all blocks up to the next heading."""
        self.blocks.append({"kind": "heading", "text": text, "folded": folded})

    def add_text(self, text: str) -> None:
        """Add a paragraph of plain text; it is never parsed as markup."""
        self.blocks.append({"kind": "text", "text": text})

    def add_table(
        self,
        name: str,
        table: pd.DataFrame,
        caption: str,
        shown: int = 20,
        folded: bool = False,
        digits: int = 4,
    ) -> None:
        """Add `name.csv`, with its first `shown` rows on the page; with 0, only a link."""
        from glassnet.report.sections.tables import format_cells

        self.tables[name] = table
        block = {"kind": "table", "name": name, "caption": caption, "folded": folded}
        self.blocks.append(block | format_cells(table, shown, digits))

    def add_figure(
        self,
        name: str,
        function_name: str,
        table: pd.DataFrame,
        caption: str,
        **options: Any,
    ) -> None:
        """Add `name.csv`, and a spec from which the report stage renders `name.png`.

        `function_name` is one of this stage's functions in `glassnet.figures`. `options` are its
        keyword arguments, and must be JSON values.
        """
        self.tables[name] = table
        columns = table.astype(object).where(table.notna(), None).to_dict("list")
        self.figure_specs[name] = FigureSpec(draw=function_name, table=columns, options=options)
        self.blocks.append({"kind": "figure", "name": name, "caption": caption})

    @contextmanager
    def prepend_blocks(self) -> Iterator[None]:
        """Insert the blocks that are added in this context before the existing ones."""
        existing_blocks, self.blocks = self.blocks, []
        yield
        self.blocks += existing_blocks

    def write(self, sections_directory: Path) -> None:
        """Replace `sections_directory/<stage>` with the CSV files and the JSON documents."""
        with atomic_directory(sections_directory / self.stage) as directory:
            if self.tables:
                from glassnet.report.sections.tables import write_csv

                for name, table in self.tables.items():
                    write_csv(directory / f"{name}.csv", table)
            fields = {key: getattr(self, key) for key in STORED_FIELDS}
            # CSV has no dtypes, and load_study must not parse the category "0800" as a number.
            fields["column_kinds"] = {
                name: "".join(dtype.kind for dtype in table.dtypes)
                for name, table in self.tables.items()
            }
            write_section(directory, fields, self.figure_specs)

    def write_metrics(self, reports_directory: Path) -> None:
        """Write what `dvc metrics` and `dvc plots` read: `<stage>.json` and `plots/*.csv`."""
        for name, columns in PLOT_COLUMNS.get(self.stage, {}).items():
            path = reports_directory / "plots" / f"{name}.csv"
            if name in self.plots:
                from glassnet.report.sections.tables import write_csv

                # `dvc plots show` inlines these values in a script, which "</script>" would end.
                table = self.plots[name][columns].replace("<", "‹", regex=True)
                write_csv(path, table, METRIC_DIGITS)
            else:
                write_text(path, ",".join(columns) + "\n")
        write_json(reports_directory / f"{self.stage}.json", _round_metrics(self.metrics))


def _round_metrics(value: Any) -> Any:
    """Digits beyond METRIC_DIGITS differ between processors, and would appear in every diff."""
    if isinstance(value, dict):
        return {key: _round_metrics(child) for key, child in value.items()}
    return float(f"{value:.{METRIC_DIGITS}g}") if isinstance(value, float) else value
