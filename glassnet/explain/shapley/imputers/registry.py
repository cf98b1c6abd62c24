"""The Shapley approaches by name.

To add one, write its `Imputer`, list it in APPROACHES and in `config.explain.ApproachName`, and
describe it in docs/explanations.md.
"""

from dataclasses import dataclass
from pkgutil import resolve_name

import numpy as np

from glassnet.explain.shapley.game import ExplainerInput, Game, Groups
from glassnet.explain.shapley.imputers.base import Imputer, ImputerOptions
from glassnet.utils.errors import GlassnetError, quote_names

MAX_PLAYERS = 4096
MIN_DRAWS = 8


@dataclass(frozen=True)
class Approach:
    # "module:function" in this package, taking a Game and ImputerOptions. It is imported on first
    # use, because SciPy is slow to import.
    factory: str
    is_conditional: bool = True  # the imputed values depend on the known ones
    draws_samples: bool = False  # from a continuous distribution, so it needs complete numeric data


APPROACHES = {
    "marginal": Approach("marginal:MarginalImputer.from_game", is_conditional=False),
    "empirical": Approach("empirical:EmpiricalImputer.from_game"),
    "gaussian": Approach("normal:NormalImputer.fit_gaussian", draws_samples=True),
    "copula": Approach("normal:NormalImputer.fit_copula", draws_samples=True),
}


def create_imputer(
    explainer_input: ExplainerInput, name: str, groups: Groups | None, options: ImputerOptions
) -> Imputer:
    approach = APPROACHES[name]
    game = Game.from_input(explainer_input, groups, approach.is_conditional)
    if game.player_count > MAX_PLAYERS:
        raise GlassnetError(
            f"There are {game.player_count:,} inputs to explain, and the limit is {MAX_PLAYERS:,}. "
            "Join related columns under groups, or turn explanations off."
        )
    if approach.draws_samples:
        if options.samples is not None and options.samples < MIN_DRAWS:
            raise GlassnetError(
                f"samples is {options.samples}, but {name} needs at least {MIN_DRAWS}."
            )
        _require_complete_numeric(explainer_input, name)
    imputer: Imputer = resolve_name(f"{__package__}.{approach.factory}")(game, options)
    return imputer


def _require_complete_numeric(explainer_input: ExplainerInput, name: str) -> None:
    batches = (explainer_input.foreground, explainer_input.background)
    has_missing = np.any([~np.isfinite(batch.values).all(axis=1) for batch in batches], axis=0)
    problems = {"categories": explainer_input.is_category, "missing values": has_missing}
    for description, mask in problems.items():
        if mask.any():
            indices = explainer_input.column_indices[mask]
            columns = quote_names(explainer_input.names[index] for index in indices)
            alternatives = [key for key, other in APPROACHES.items() if not other.draws_samples]
            raise GlassnetError(
                f"The {name} approach samples continuous values, so it cannot handle the "
                f"{description} in {columns}. Use {' or '.join(alternatives)}."
            )
