"""`load_study`: a finished study's data, models and results, for notebooks."""

import warnings
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from glassnet.config.location import find_project, find_study
from glassnet.config.params import StudySettings, load_params
from glassnet.config.paths import STAGES, StudyPaths
from glassnet.data.validation import validate_frame
from glassnet.models.model import Model
from glassnet.preprocessing.dataset import Dataset
from glassnet.report.sections.storage import SECTION_FILE, read_figure_specs, read_section
from glassnet.report.sections.tables import read_csv
from glassnet.studies.predict.results import build_prediction_table
from glassnet.studies.staleness import find_changes
from glassnet.studies.train.result import SelectionResult
from glassnet.utils.errors import GlassnetError, quote_names, suggest_name
from glassnet.utils.files import read_json

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def load_study(name: str, project: str | Path | None = None) -> Study:
    """Load the results of a study's last run. No stage is run.

    Parameters
    ----------
    name : str
        The study's key in params.yaml.
    project : str or Path, optional
        The project's root. By default, the working directory or its nearest parent that is one.

    Returns
    -------
    Study

    Warns
    -----
    UserWarning
        If the settings, the table or the model changed since that run.
    """
    root = find_project() if project is None else Path(project).resolve()
    params = load_params(root / "params.yaml")
    study = Study(StudyPaths(name, root), find_study(params.studies, name))
    if changes := find_changes(root, params, name):
        warnings.warn(
            f'The results of "{name}" are stale: {"; ".join(changes)}. Run `glassnet run {name}`.',
            stacklevel=2,
        )
    return study


class Study:
    """A study's data, models and results, as `load_study` returns them.

    `data`, `train` and `test` are indexed by line number in the source file.

    Attributes
    ----------
    target : str
        The target column.
    inputs : list of str
        The feature columns.
    labels : dict of str to str
        Display names by column.
    settings : StudySettings
        The study's part of params.yaml.
    models : dict of str to Model
        All trained models, by network name.
    best : str
        The name of the network that cross-validation selected.
    results : dict of str to dict
        The metrics of each finished stage.
    """

    def __init__(self, paths: StudyPaths, settings: StudySettings) -> None:
        self.name, self.paths, self.settings = paths.study, paths, settings
        self._dataset, selection = (
            Dataset.load(paths.prepared),
            SelectionResult.load(paths.networks),
        )
        self.target: str = self._dataset.target.column
        self.inputs: list[str] = list(self._dataset.schema.feature_names)
        self.labels: dict[str, str] = read_json(paths.labels)
        self.models: dict[str, Model] = selection.models
        self.best: str = selection.best
        self._section_directories = _find_section_directories(paths)
        self._sections = {
            stage: read_section(directory) for stage, directory in self._section_directories.items()
        }
        self.results: dict[str, dict[str, Any]] = {
            stage: read_json(paths.reports / f"{stage}.json") for stage in self._sections
        }

    def __repr__(self) -> str:
        return f"<Study {self.name}: {self.target} on {len(self.data):,} rows; best is {self.best}>"

    @cached_property
    def data(self) -> pd.DataFrame:
        """All columns, typed, of the training and test rows."""
        return self._dataset.frame.set_axis(
            pd.Index(self._dataset.line_numbers, name="source_line")
        )

    @property
    def train(self) -> pd.DataFrame:
        return self.data.iloc[self._dataset.train_indices]

    @property
    def test(self) -> pd.DataFrame:
        """Empty under `split: none`."""
        return self.data.iloc[self._dataset.test_indices]

    @property
    def model(self) -> Model:
        """The best network, with all its members."""
        return self.models[self.best]

    @property
    def findings(self) -> list[str]:
        return [sentence for section in self._sections.values() for sentence in section["findings"]]

    @property
    def warnings(self) -> list[str]:
        return [sentence for section in self._sections.values() for sentence in section["warnings"]]

    @property
    def tables(self) -> list[str]:
        """The names that `table` takes, such as "evaluate/scores"."""
        return self._list_block_names("table", "figure")

    @property
    def figures(self) -> list[str]:
        """The names that `figure` takes."""
        return self._list_block_names("figure")

    def predict(
        self, rows: Any, network: str | None = None, coverage: float | None = None
    ) -> pd.DataFrame:
        """Predict the target.

        Parameters
        ----------
        rows : pandas, polars or Arrow frame
            Columns are matched by name.
        network : str, optional
            A key of `models`; by default `best`.
        coverage : float, optional
            The prediction interval's coverage; by default `evaluate.coverage`.

        Returns
        -------
        DataFrame
            `predicted`, with `lower` and `upper` or one probability per class.
        """
        model = self.models[_resolve_name("network", network or self.best, list(self.models))]
        coverage = self.settings.evaluate.coverage if coverage is None else coverage
        rows = validate_frame(rows, model.columns)
        return build_prediction_table(model, rows, rows.index.to_numpy(), coverage).set_axis(
            rows.index
        )

    def encode(self, rows: Any, network: str | None = None) -> pd.DataFrame:
        """Encode rows as the features that the first layer reads.

        Parameters
        ----------
        rows : pandas, polars or Arrow frame
            Columns are matched by name.
        network : str, optional
            A key of `models`; by default `best`.

        Returns
        -------
        DataFrame
        """
        encoding = self.models[
            _resolve_name("network", network or self.best, list(self.models))
        ].encoding
        rows = validate_frame(rows, encoding.preprocessor.columns)
        return pd.DataFrame(encoding.encode(rows), rows.index, encoding.names)

    def table(self, name: str) -> pd.DataFrame:
        """Read one of the report's tables, or the data of one of its figures.

        Parameters
        ----------
        name : str
            One of `tables`. The stage prefix is optional where the rest is unique.

        Returns
        -------
        DataFrame
        """
        stage, block_name = _resolve_name("table", name, self.tables).split("/", 1)
        kinds = self._sections[stage]["column_kinds"][block_name]
        return read_csv(self._section_directories[stage] / f"{block_name}.csv", kinds)

    def figure(self, name: str, **options: Any) -> Figure:
        """Draw one of the report's figures.

        Parameters
        ----------
        name : str
            One of `figures`. The stage prefix is optional where the rest is unique.
        **options
            Override the stored arguments of its function in `glassnet.figures`.

        Returns
        -------
        Figure
        """
        from glassnet.report.plots.figure_specs import draw_from_spec

        stage, block_name = _resolve_name("figure", name, self.figures).split("/", 1)
        spec = read_figure_specs(self._section_directories[stage])[block_name]
        spec["options"] |= options
        return draw_from_spec(stage, spec)

    def _list_block_names(self, *kinds: str) -> list[str]:
        return [
            f"{stage}/{block['name']}"
            for stage, section in self._sections.items()
            for block in section["blocks"]
            if block["kind"] in kinds
        ]


def _find_section_directories(paths: StudyPaths) -> dict[str, Path]:
    """Return the directory of each finished stage. Sections of format 1 exist only in reports/."""
    directories = {}
    for stage in STAGES:
        # DVC deletes the metrics file before it reruns a stage, but not the copy in reports/.
        if (paths.reports / f"{stage}.json").exists():
            candidates = (paths.sections / stage, paths.reports / stage)
            if stored := [path for path in candidates if (path / SECTION_FILE).exists()]:
                directories[stage] = stored[0]
    return directories


def _resolve_name(noun: str, name: str, names: list[str]) -> str:
    """Return the full name. The stage prefix is optional unless `name` is then ambiguous."""
    matches = [candidate for candidate in names if name in (candidate, candidate.partition("/")[2])]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise GlassnetError(
            f'Several stages have a {noun} "{name}". Choose from {quote_names(matches)}.'
        )
    remedy = (
        f"Choose from {quote_names(names, 60)}." if names else "Run `glassnet run` to build it."
    )
    raise GlassnetError(f'There is no {noun} "{name}".{suggest_name(name, names)} {remedy}')
