"""Train one recipe's members, and stop all just after the lowest pooled validation loss."""

from collections.abc import Iterator
from itertools import islice, pairwise
from time import monotonic

import numpy as np

from glassnet.models.mlp.dense import Layers
from glassnet.models.mlp.training_data import StopReason, TrainingHistory
from glassnet.models.wide.architecture import Architecture, fold_weights, initialize_weights
from glassnet.models.wide.effort import Workload
from glassnet.models.wide.layout import Layout
from glassnet.models.wide.merging import scale_outputs
from glassnet.models.wide.mixing import fit_output_scale
from glassnet.models.wide.problem import Problem
from glassnet.models.wide.program import MAX_RUN_LENGTH, Batches, State, get_program
from glassnet.utils.arrays import FloatArray, IntArray
from glassnet.utils.errors import GlassnetError
from glassnet.utils.progress import LOG_INTERVAL_SECONDS, log
from glassnet.utils.seeds import create_rng

WARMUP_STEPS = 20
FIRST_CHECKPOINT = 10
CHECKPOINT_RATIO = 1.27
MAX_NON_IMPROVING_CHECKPOINTS = 3
# An average of members gains from slightly more training than is best for each alone.
EXTRA_CHECKPOINTS = 2
# A fit that ends more checkpoints after its lowest validation loss has overfitted.
MAX_CONVERGED_LAG = 1
MIN_RELATIVE_IMPROVEMENT = 5e-4
MIN_STEPS = 100
MAX_VALIDATION_ROWS = 20_000
# A study's folds differ by a few features. Padded to a multiple of this, they compile only once.
FEATURE_COUNT_MULTIPLE = 64


def train_members(
    problem: Problem, layout: Layout, workload: Workload, recipe_name: str, seed: int
) -> tuple[list[Layers], TrainingHistory]:
    """Member m is validated on fold m mod `problem.fold_count`, and trained on all other rows."""
    recipe, rng = workload.recipes[recipe_name], create_rng(seed, recipe_name)
    architecture = workload.architecture
    step_count = round(recipe.step_fraction * workload.step_count)
    program = get_program(architecture)
    weights = initialize_weights(architecture, recipe, rng)
    state = State(weights, weights, program.optimizer_variables)
    layout_arrays = {
        "direct_features": layout.direct_features,
        "block_features": layout.block_features,
        "input_columns": layout.input_columns,
        "embedding_gains": layout.embedding_gains,
    }
    hyperparameters = {
        name: np.float32(getattr(recipe, name))
        for name in ("dropout", "input_dropout", "kernel_decay", "scale_penalty", "embedding_rate")
    }
    validated = np.flatnonzero(problem.folds >= 0)
    validated = np.sort(rng.permutation(validated)[:MAX_VALIDATION_ROWS])
    batch_indices = _iter_batch_indices(np.arange(problem.row_count), architecture.batch_size, rng)
    steps = np.arange(step_count + MAX_RUN_LENGTH)
    rates = recipe.learning_rate * np.minimum((steps + 1) / WARMUP_STEPS, 1 - steps / step_count)

    checkpoints = _list_checkpoints(step_count)
    training_losses, validation_losses = [], []
    selected: list[Layers] = []
    selected_step, last_logged = 0, monotonic()
    for index, (start, end) in enumerate(pairwise([0, *checkpoints])):
        summed_loss, summed_weight, run_loss = 0.0, 0.0, 0.0
        for step in range(start, end, MAX_RUN_LENGTH):
            length = min(MAX_RUN_LENGTH, end - step)
            indices = np.resize(
                list(islice(batch_indices, length)), (MAX_RUN_LENGTH, architecture.batch_size)
            )
            batches = _build_batches(problem, architecture, indices, rates[step:], rng)
            # Waits for the previous run, so that batches are built one run ahead and no further.
            summed_loss += float(run_loss)
            state, run_loss = program.run(state, batches, length, layout_arrays, hyperparameters)
            summed_weight += float(batches.member_weights[:length].mean(axis=2).sum())
            if monotonic() - last_logged > LOG_INTERVAL_SECONDS:
                log.info("Wide networks, %s: step %d of at most %d", recipe_name, step, step_count)
                last_logged = monotonic()
        averaged = {name: np.asarray(array) for name, array in state.averaged_weights.items()}
        members = fold_weights(architecture, layout, averaged)
        outputs = problem.predict_out_of_fold(members, validated)
        if not np.isfinite(outputs).all():
            break
        # The loss is taken after temperature scaling: overconfidence alone is no reason to stop.
        scale = fit_output_scale(problem, outputs, validated)
        validation_losses.append(problem.compute_loss(scale * outputs, validated))
        training_losses.append((summed_loss + float(run_loss)) / summed_weight)
        since_best = index - np.argmin(validation_losses)
        if since_best <= EXTRA_CHECKPOINTS:
            selected, selected_step = [scale_outputs(member, scale) for member in members], end
        earlier = validation_losses[:-MAX_NON_IMPROVING_CHECKPOINTS]
        required = (1 - MIN_RELATIVE_IMPROVEMENT) * min(earlier, default=np.inf)
        if has_stalled := min(validation_losses) >= required and end >= MIN_STEPS:
            break
    if not selected:
        raise GlassnetError(
            "The wide networks' loss overflowed. Look for extreme values in the target and the "
            "sample weights, or give `hidden` a list of layer sizes."
        )
    is_converged = not has_stalled and since_best <= MAX_CONVERGED_LAG
    stop_reason: StopReason = "converged" if is_converged else "held_out"
    curve = list(zip(checkpoints, training_losses, strict=False))
    return selected, TrainingHistory("wide", stop_reason, selected_step, curve, recipe.kernel_decay)


def _list_checkpoints(step_count: int) -> list[int]:
    count = 1 + int(np.log(step_count / FIRST_CHECKPOINT) / np.log(CHECKPOINT_RATIO))
    return [round(step) for step in np.geomspace(FIRST_CHECKPOINT, step_count, count)]


def _iter_batch_indices(
    indices: IntArray, batch_size: int, rng: np.random.Generator
) -> Iterator[IntArray]:
    """Yield full batches without end, from successive permutations of `indices`."""
    pending = indices[:0]
    while True:
        while len(pending) < batch_size:
            pending = np.concatenate([pending, rng.permutation(indices)])
        yield pending[:batch_size]
        pending = pending[batch_size:]


def _build_batches(
    problem: Problem,
    architecture: Architecture,
    indices: IntArray,
    learning_rates: FloatArray,
    rng: np.random.Generator,
) -> Batches:
    member_folds = np.arange(architecture.member_count)[:, None] % problem.fold_count
    features = problem.read_features(indices.ravel())
    features = np.pad(features, [(0, 0), (0, -features.shape[1] % FEATURE_COUNT_MULTIPLE)])
    return Batches(
        features=features.reshape(*indices.shape, -1),
        targets=problem.targets[indices],
        base_outputs=np.tile(problem.base_outputs, (MAX_RUN_LENGTH, 1)).astype(np.float32),
        member_weights=problem.weights[indices][:, None]
        * (problem.folds[indices][:, None] != member_folds),
        random_bytes=[
            np.frombuffer(rng.bytes(indices.size * units), np.uint8).reshape(
                MAX_RUN_LENGTH, units, -1
            )
            for units in architecture.layer_sizes[:-1]
        ],
        learning_rates=learning_rates[:MAX_RUN_LENGTH].astype(np.float32),
    )
