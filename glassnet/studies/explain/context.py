"""What a study's explanations cover: the network, the players, the rows and the class."""

from dataclasses import dataclass, replace

import numpy as np

from glassnet.config.explain import ExplainSettings
from glassnet.data.columns import format_category
from glassnet.explain.dependence_evaluator import get_replacement_cost
from glassnet.explain.frame_inputs import build_model_input
from glassnet.explain.shapley.game import ENSEMBLE, ExplainerInput, assign_players
from glassnet.models.model import Model
from glassnet.preprocessing.calendar import Cycle
from glassnet.preprocessing.dataset import Dataset
from glassnet.studies.explain.sampling import sample_background_rows
from glassnet.utils.arrays import FloatArray, IntArray, TargetArray
from glassnet.utils.errors import GlassnetError, find_column, quote_names
from glassnet.utils.seeds import create_rng

MAX_BACKGROUND_ROWS, BACKGROUND_VALUES = 20_000, 10_000_000
MAX_SCORED_ROWS, MIN_SAMPLED_ROWS = 2000, 50
# A costly network gets fewer rows: by multiplications for the background, and by approximate
# nanoseconds for permutation importance.
BACKGROUND_PRODUCTS, PERMUTATION_BUDGET, MIN_AFFORDABLE_ROWS = 1e10, 2e9, 300


@dataclass(frozen=True)
class ExplanationContext:
    """A foreground index is an index into `row_indices`, and so into the foreground rows."""

    dataset: Dataset
    model: Model
    explainer_input: ExplainerInput
    groups: dict[str, list[str]]
    player_names: list[str]
    column_players: IntArray  # for each of the model's columns
    background_indices: IntArray  # training rows
    # Shuffled test rows, then training rows if the test set is small, then the selected rows.
    row_indices: IntArray
    scored_count: int  # how many of them, all test rows, get permutation importance
    sampled_count: int  # how many come before the selected rows
    selected_indices: IntArray  # foreground indices of the rows that get their own figure
    worst_indices: IntArray  # the subset selected for their prediction error
    class_indices: IntArray  # the explained output of each foreground row; 0 for regression
    profile_class: int

    @classmethod
    def build(
        cls, dataset: Dataset, model: Model, settings: ExplainSettings, seed: int
    ) -> ExplanationContext:
        used_columns = set(model.columns)
        names = [name for name in dataset.schema.feature_names if name in used_columns]
        groups = _resolve_groups(settings.groups, dataset.schema.feature_names, used_columns)
        player_names, column_players = assign_players(names, groups)
        fixed_class = _find_class_index(model, settings.of_class)

        pool = dataset.test_indices if len(dataset.test_indices) else dataset.train_indices
        if dataset.loss_weight is not None and dataset.loss_weight[pool].any():
            pool = pool[dataset.loss_weight[pool] > 0]
        worst = pool[:0]
        if settings.worst:
            exposure = None if dataset.exposure is None else dataset.exposure[pool]
            row_errors = model.target.loss.compute_row_errors(
                dataset.y[pool], model.predict(dataset.get_features(pool), exposure)
            )
            worst = pool[np.argsort(-row_errors, kind="stable")[: settings.worst]]
        max_scored = max(MAX_SCORED_ROWS, 0 if settings.sample == "auto" else settings.sample)
        scored = create_rng(seed, "rows").permutation(pool)[:max_scored].tolist()
        if isinstance(settings.rows, int):
            requested = [row for row in scored if row not in worst][: settings.rows]
        else:
            requested = dataset.find_rows(settings.rows, "explain.rows").tolist()
        selected = list(dict.fromkeys([*requested, *worst.tolist()]))
        sampled = scored
        if len(dataset.test_indices) and len(scored) < MIN_SAMPLED_ROWS:
            extra = create_rng(seed, "extra").permutation(dataset.train_indices)[
                : MIN_SAMPLED_ROWS - len(scored)
            ]
            sampled = scored + extra.tolist()
        foreground_indices = {
            row: index for index, row in enumerate(dict.fromkeys([*sampled, *selected]))
        }
        row_indices = np.array(list(foreground_indices))

        max_background = min(MAX_BACKGROUND_ROWS, BACKGROUND_VALUES // len(model.encoding.names))
        max_background = count_affordable_rows(
            model, BACKGROUND_PRODUCTS, MIN_AFFORDABLE_ROWS, max_background
        )
        background = sample_background_rows(dataset, max(max_background, settings.background), seed)
        explainer_input = build_model_input(
            model,
            dataset.get_features(background),
            dataset.get_features(row_indices),
            names,
            include_members=True,
        )
        class_indices, profile_class = np.full(len(row_indices), fixed_class or 0), fixed_class or 0
        if fixed_class is None:
            class_indices = explainer_input.foreground.predictions[:, ENSEMBLE].argmax(axis=0)
            profile_class = int(np.bincount(dataset.y[dataset.train_indices]).argmax())
        row_cost = len(player_names) * get_replacement_cost(explainer_input.predictor)
        max_permuted = max(int(PERMUTATION_BUDGET / row_cost), MIN_AFFORDABLE_ROWS)
        return cls(
            dataset=dataset,
            model=model,
            explainer_input=explainer_input,
            groups=groups,
            player_names=player_names,
            column_players=column_players[explainer_input.column_indices],
            background_indices=background,
            row_indices=row_indices,
            scored_count=min(len(scored), max_permuted),
            sampled_count=len(sampled),
            selected_indices=np.array([foreground_indices[row] for row in selected], dtype=int),
            worst_indices=np.array([foreground_indices[row] for row in worst.tolist()], dtype=int),
            class_indices=class_indices,
            profile_class=profile_class,
        )

    def select_rows(self, foreground_indices: IntArray) -> ExplainerInput:
        return replace(
            self.explainer_input,
            foreground=self.explainer_input.foreground.take(foreground_indices),
        )

    def get_targets(self, row_indices: IntArray) -> tuple[TargetArray, FloatArray | None]:
        """Return the target per unit of exposure, as it is predicted, and the rows' weights."""
        y, weights = self.dataset.y_per_exposure, self.dataset.loss_weight
        return y[row_indices], None if weights is None else weights[row_indices]

    def get_cycle_features(self, column: str) -> dict[Cycle, IntArray]:
        """Return the encoded features of each calendar cycle of `column`."""
        encoding = self.model.encoding
        spans = encoding.get_segment_spans()[len(encoding.numeric_transforms) :]
        return {
            cycle.cycle: np.arange(span.start, span.stop)
            for cycle, span in zip(encoding.cycles, spans, strict=True)
            if cycle.column == column
        }

    @property
    def is_image(self) -> bool:
        """Whether the players are the pixels of an image."""
        schema = self.dataset.schema
        return schema.image_shape is not None and self.player_names == schema.feature_names


def count_affordable_rows(model: Model, products: float, min_count: int, max_count: int) -> int:
    """Return how many rows `model` predicts with `products` multiplications, within the limits."""
    weight_count = len(model.members) * model.members[0].weight_count
    return min(max(int(products / weight_count), min_count), max_count)


def _resolve_groups(
    raw_groups: dict[str, list[str]], feature_names: list[str], used_columns: set[str]
) -> dict[str, list[str]]:
    """Restrict each group to the columns that this network reads."""
    groups = {
        group: [find_column(name, feature_names, f"explain.groups.{group}") for name in names]
        for group, names in raw_groups.items()
    }
    groups = {
        group: [name for name in names if name in used_columns] for group, names in groups.items()
    }
    return {group: names for group, names in groups.items() if names}


def _find_class_index(model: Model, name: object) -> int | None:
    """Return None if each row is explained for its own predicted class."""
    classes = model.target.classes
    if name is None:
        return model.target.positive if classes else 0
    if not classes:
        raise GlassnetError("explain.of_class is set, but the target is a number. Remove it.")
    for normalize in (str, str.casefold):
        if (requested := normalize(format_category(name))) in (
            class_names := [normalize(label) for label in classes]
        ):
            return class_names.index(requested)
    raise GlassnetError(
        f'explain.of_class: there is no class "{format_category(name)}". '
        f"Choose from {quote_names(classes)}."
    )
