"""The paths of a study's files. They are relative, because queued experiments run in a copy."""

from dataclasses import dataclass
from pathlib import Path

STAGES = ("prepare", "train", "evaluate", "explain", "bayes", "reduce")
# One directory for all studies, for the index stage to depend on. No study name starts with _.
HEADLINES = Path("reports", "_headlines")


@dataclass(frozen=True)
class StudyPaths:
    study: str
    root: Path = Path()

    @property
    def prepared(self) -> Path:
        return self.root / "data" / "prepared" / self.study / "table"

    @property
    def labels(self) -> Path:
        """Separate from the table, so that a new label redraws figures but refits no network."""
        return self.prepared.with_name("labels.json")

    @property
    def reduced(self) -> Path:
        return self.prepared.with_name("reduced")

    @property
    def sections(self) -> Path:
        """One directory per computing stage: the tables and figure specs that `report` renders."""
        return self.prepared.with_name("sections")

    @property
    def networks(self) -> Path:
        return self.root / "models" / self.study / "networks"

    @property
    def reducers(self) -> Path:
        return self.networks.with_name("reducers")

    @property
    def reports(self) -> Path:
        return self.root / "reports" / self.study

    @property
    def page(self) -> Path:
        return self.reports / "index.html"

    @property
    def headline(self) -> Path:
        return self.root / HEADLINES / f"{self.study}.json"
