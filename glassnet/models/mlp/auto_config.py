"""What `auto` means: the layer sizes, the solver and the member count that suit a table.

Costs are counted, never timed, so the same table gives the same model on every machine.
"""

from itertools import pairwise

from glassnet.models.mlp.solvers.lm_config import LM
from glassnet.models.mlp.training_data import Trainer

# Levenberg–Marquardt's cost grows with the cube of the weight count, and Adam's linearly.
MAX_LM_WEIGHTS = 2000
MAX_LM_CLASSES = 12
FIRST_LAYER_WEIGHTS = 700
LARGE_TABLE_ROWS = 50_000
ENSEMBLE_SECONDS, MIN_MEMBERS, MAX_MEMBERS = 6.0, 2, 12


def choose_hidden(row_count: int, feature_count: int, output_count: int) -> tuple[int, ...]:
    max_width = 6 if row_count < 100 else 10 if row_count < LARGE_TABLE_ROWS else 16
    first = max(min(max_width, FIRST_LAYER_WEIGHTS // feature_count), 6, output_count)
    narrow = (first, max(max_width + 2, output_count))
    return narrow if choose_trainer([feature_count, *narrow, output_count]) == "lm" else (128, 64)


def choose_trainer(sizes: list[int]) -> Trainer:
    is_small = count_weights(sizes) <= MAX_LM_WEIGHTS
    return "lm" if is_small and (sizes[-1] <= MAX_LM_CLASSES or len(sizes) == 2) else "adam"


def choose_members(row_count: int, sizes: list[int], trainer: Trainer, is_fold: bool) -> int:
    """Return an even count, which keeps two or more cores busy. A fold's model is only scored, and
    gets a third: enough for its errors to be nearly those of the whole ensemble."""
    affordable = min(ENSEMBLE_SECONDS / estimate_seconds(row_count, sizes, trainer), MAX_MEMBERS)
    return max(2 * round(affordable / (6 if is_fold else 2)), MIN_MEMBERS)


def estimate_seconds(row_count: int, sizes: list[int], trainer: Trainer) -> float:
    """Return the rough cost of one member on one core."""
    weights = count_weights(sizes)
    gradient_seconds = 5e-5 + row_count * (weights / 5e9 + sum(sizes[1:]) / 2e8)
    if trainer == "rprop":
        return 2000 * gradient_seconds
    if trainer == "adam":
        return 1 + 50 * gradient_seconds
    sample_size = max(LM.sampled_rows_per_weight * weights, LM.min_sampled_rows)
    sample_size = min(row_count * sizes[-1], sample_size)
    return 15 * ((sample_size + weights) * weights**2 / 4.5e10 + 10 * gradient_seconds)


def count_weights(sizes: list[int]) -> int:
    return sum((inputs + 1) * units for inputs, units in pairwise(sizes))
