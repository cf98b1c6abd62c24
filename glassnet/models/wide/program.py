"""A run of updates of all members, compiled as one JAX program.

Batches and hyperparameters are arguments, so the program depends on the architecture alone.
"""

import threading
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from glassnet.models.mlp.solvers.adam_step import COMPILER_OPTIONS, import_keras_on_jax
from glassnet.models.wide.architecture import Architecture, Weights
from glassnet.utils.arrays import FloatArray
from glassnet.utils.keras_backend import use_float32

MAX_RUN_LENGTH = 8
# The moving average of the weights spans about the last 1/AVERAGING_POWER of the steps so far.
AVERAGING_POWER = 8
# With many small products, unfused ones run a tenth faster, and the program compiles sooner.
OPTIONS = COMPILER_OPTIONS | {
    "xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT",
    "xla_backend_optimization_level": 1,
}
_COMPILE_LOCK = threading.Lock()


class Batches(NamedTuple):
    """Each array starts with the axes [MAX_RUN_LENGTH][batch size], unless noted."""

    features: FloatArray
    targets: FloatArray
    base_outputs: FloatArray  # [MAX_RUN_LENGTH][outputs]
    member_weights: FloatArray  # [MAX_RUN_LENGTH][members][batch size]: 0 on validation rows
    random_bytes: list[Any]  # for dropout: per layer, [MAX_RUN_LENGTH][inputs][batch size]
    learning_rates: FloatArray  # [MAX_RUN_LENGTH]


class State(NamedTuple):
    weights: Weights
    averaged_weights: Weights
    optimizer_variables: list[Any]


@dataclass(frozen=True)
class Program:
    """`run(state, batches, step_count, layout, hyperparameters) -> state, summed batch loss`"""

    run: Any
    optimizer_variables: list[Any]  # their initial values


def get_program(architecture: Architecture) -> Program:
    with _COMPILE_LOCK:
        return _build_program(architecture)


@lru_cache(maxsize=32)
@use_float32()
def _build_program(architecture: Architecture) -> Program:
    keras = import_keras_on_jax()
    import jax
    import jax.numpy as jnp

    from glassnet.models.wide.keras_model import EnsembleLayer
    from glassnet.models.wide.keras_optimizer import EnsembleOptimizer

    optimizer = EnsembleOptimizer({f"kernel_{index}" for index in range(len(architecture.hidden))})
    # Keras's variables only name the arrays that are passed in; filling them would compile a
    # small program for each shape.
    with keras.StatelessScope(initialize_variables=False):
        layer = EnsembleLayer(architecture)
        optimizer.build(layer.trainable_variables)
    names = list(architecture.weight_shapes)

    def apply_update(state: State, batch: Batches, layout: Any, hyperparameters: Any) -> Any:
        masks = []
        for index, noise in enumerate(batch.random_bytes):
            cutoff = jnp.round(256 * hyperparameters["dropout" if index else "input_dropout"])
            masks.append((noise >= cutoff) * (256 / (256 - cutoff)))

        def compute_loss(weights: Any) -> Any:
            outputs = layer.stateless_call(weights, [], batch.features, layout, masks)[0]
            outputs += batch.base_outputs
            terms = architecture.loss.build_jax_terms(jax, outputs, batch.targets)
            return (batch.member_weights[:, :, None] * terms).sum() / architecture.batch_size

        weights = [state.weights[name] for name in names]
        loss, gradients = jax.value_and_grad(compute_loss)(weights)
        overrides = hyperparameters | {"learning_rate": batch.learning_rates}
        pairs = list(zip(optimizer.variables, state.optimizer_variables, strict=True))
        step = next(value for variable, value in pairs if variable.name == "iteration")
        variables = [overrides.get(variable.name, value) for variable, value in pairs]
        weights, variables = optimizer.stateless_apply(variables, gradients, weights)
        updated = dict(zip(names, weights, strict=True))
        fraction = (AVERAGING_POWER + 1) / (step.astype("float32") + AVERAGING_POWER + 1)
        averaged = jax.tree.map(
            lambda a, w: a + fraction * (w - a), state.averaged_weights, updated
        )
        return State(updated, averaged, variables), loss

    def run_updates(state: State, batches: Batches, step_count: Any, *arguments: Any) -> Any:
        def run_step(index: Any, carry: Any) -> Any:
            batch = jax.tree.map(lambda array: array[index], batches)
            state, batch_loss = apply_update(carry[0], batch, *arguments)
            return state, carry[1] + batch_loss

        return jax.lax.fori_loop(0, step_count, run_step, (state, jnp.float32(0)))

    initial_variables = [np.zeros(v.shape, v.dtype) for v in optimizer.variables]
    return Program(jax.jit(run_updates, compiler_options=OPTIONS), initial_variables)
