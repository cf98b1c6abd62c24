"""The tuning constants of Levenberg–Marquardt."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LMConfig:
    max_steps: int = 200
    min_steps: int = 8
    # Relative decreases of the objective that count as convergence.
    tolerance: float = 1e-4
    exact_tolerance: float = 1e-15  # for a linear model with a given decay
    lbfgs_tolerance: float = 1e-5

    initial_damping: float = 0.03  # per row
    min_damping: float = 1e-12  # per row
    damping_decrease: float = 3.0
    damping_increase: float = 4.0
    max_damping_retries: int = 25

    # The Gauss–Newton matrix is estimated on a sample of rows.
    sampled_rows_per_weight: int = 3
    min_sampled_rows: int = 1000
    # Without hidden layers the matrix is cheap, and an exact one converges in a step or two.
    linear_sampled_rows: int = 50_000

    # Early steps take no L-BFGS iterations, so that early stopping can pick a weakly fitted step.
    warmup_steps: int = 4
    max_lbfgs_iterations: int = 20

    validation_fraction: float = 0.15
    max_validation_rows: int = 1500
    stall_steps: int = 4  # early stopping: this many steps without a gain of `min_gain`
    min_gain: float = 0.01
    # Averaging members cancels much of a slight overfit, so a later checkpoint is kept if its
    # validation loss is within this fraction of the best. The fraction vanishes on noisy tables.
    checkpoint_tolerance: float = 0.6

    # Steps on a small table are cheap. A good fit there gets twice the `stall_steps`, and a poor
    # one a restart whose first steps skip the evidence rule, which can shrink a network to zero
    # before it finds a pattern with no linear component, such as XOR.
    small_table_rows: int = 2000
    poor_relative_loss: float = 0.2
    restart_unregularized_steps: int = 8
    restart_settling_steps: int = 4


LM = LMConfig()
