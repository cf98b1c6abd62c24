"""Hyperparameters of the three components. No one setting suits both clean and noisy targets."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    learning_rate: float
    dropout: float  # of hidden units
    input_dropout: float  # of direct features and embedded values
    scale_penalty: float  # L1 on the column scales, relative to a unit Adam update
    embedding_rate: float  # the embedding's learning rate over `learning_rate`
    embedding_deviation: float  # at the start; 0 starts from each number's plain value
    # Multiplies the fitted mixture weight. Out-of-fold outputs come from single members, so they
    # understate a component whose members differ much, and gain most from being averaged.
    averaging_gain: float
    step_fraction: float = 1.0  # of the workload's step count
    kernel_decay: float = 0.02


def build_recipes(batch_fraction: float) -> dict[str, Recipe]:
    """`batch_fraction` is the batch size over the row count.

    An Adam update is about the gradient's z-score in one batch, so a penalty proportional to
    √batch_fraction is a constant threshold on a column's z-score in the whole table.
    """
    penalty_unit = math.sqrt(batch_fraction)
    return {
        "flexible": Recipe(
            learning_rate=0.15,
            dropout=0.01,
            input_dropout=0,
            scale_penalty=0,
            embedding_rate=1,
            embedding_deviation=2,
            averaging_gain=2.5,
            kernel_decay=0.05,
        ),
        "balanced": Recipe(
            learning_rate=0.25,
            dropout=0.1,
            input_dropout=0.04,
            scale_penalty=0.2 * penalty_unit,
            embedding_rate=0.5,
            embedding_deviation=0,
            averaging_gain=1.6,
        ),
        "regularized": Recipe(
            learning_rate=0.18,
            dropout=0.15,
            input_dropout=0.35,
            scale_penalty=0.35 * penalty_unit,
            embedding_rate=0.2,
            embedding_deviation=0,
            averaging_gain=1.25,
            step_fraction=0.7,
        ),
    }
