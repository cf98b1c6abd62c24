"""A run of Adam updates on Keras layers, compiled as one JAX program.

The program sees only batches, and takes its learning rate and penalties as arguments. So it
depends on the architecture alone, and every member, fold and table of that shape shares it.
"""

import threading
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from glassnet.losses import Loss
from glassnet.utils.errors import GlassnetError
from glassnet.utils.keras_backend import import_keras, use_float32

MAX_UPDATES_PER_CALL = 16
COMPILER_OPTIONS = {
    # Reductions stay in XLA's own loops. Its kernel library would split them by the core count,
    # and the weights would then differ between a machine with one core and a machine with two.
    "xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_DOT",
    "xla_cpu_prefer_vector_width": 512,
}
_COMPILE_LOCK = threading.Lock()


@dataclass(frozen=True)
class Architecture:
    sizes: tuple[int, ...]  # the feature count, then the units of each layer
    activations: tuple[str, ...]  # of each layer
    loss: Loss
    batch_size: int
    is_weighted: bool = False  # y has one more column, the sample weight

    @property
    def weight_count(self) -> int:
        return int(np.dot(self.sizes[:-1], self.sizes[1:]))


class Penalties(NamedTuple):
    """All per row. A tuple, so that JAX takes it as an argument."""

    decay: Any  # [layers]: each layer's kernel costs ½ decay ‖w‖²
    group_lasso: Any = 0.0  # the weights of one feature cost this times their norm
    adversarial_epsilon: Any = 0.0  # each row first moves this far along its loss gradient

    def as_arrays(self) -> Penalties:
        return Penalties(*(np.asarray(value, np.float32) for value in self))


@dataclass(frozen=True)
class CompiledStep:
    """`run(weights, optimizer_state, x, y, count, learning_rate, penalties)` makes one update for
    each of the first `count` batches in x and y, [MAX_UPDATES_PER_CALL][batch][...].

    `weights` are kernel, bias, kernel, ... It returns the weights, the optimizer state and the sum
    of the batches' mean losses.
    """

    run: Any
    initial_optimizer_state: list[Any]


def get_compiled_step(architecture: Architecture) -> CompiledStep:
    with _COMPILE_LOCK:
        return _compile_step(architecture)


def build_keras_model(architecture: Architecture, **options: Any) -> Any:
    keras = import_keras()
    layers = [
        keras.layers.Dense(units, {"logistic": "sigmoid"}.get(name, name), **options)
        for units, name in zip(architecture.sizes[1:], architecture.activations, strict=True)
    ]
    return keras.Sequential([keras.Input(architecture.sizes[:1]), *layers])


def import_keras_on_jax() -> Any:
    keras = import_keras()
    if keras.backend.backend() != "jax":
        raise GlassnetError(
            f"Keras is using {keras.backend.backend()}, and glassnet trains on JAX. "
            "Set the environment variable KERAS_BACKEND to jax before Python starts."
        )
    return keras


def compile_lowered(lowered: Any) -> Any:
    """Compile a lowered JAX function so that its results do not depend on the core count."""
    import jax

    try:
        return lowered.compile(COMPILER_OPTIONS)
    except jax.errors.JaxRuntimeError:  # a JAX other than the pinned one may lack the options
        return lowered.compile()


@lru_cache(maxsize=32)
@use_float32()
def _compile_step(architecture: Architecture) -> CompiledStep:
    keras = import_keras_on_jax()
    import jax
    import jax.numpy as jnp

    optimizer = keras.optimizers.Adam(beta_2=0.99)
    # Keras's variables only name the arrays that are passed in; initializing them would compile a
    # small program for each shape.
    with keras.StatelessScope(initialize_variables=False):
        model = build_keras_model(architecture, dtype="float32", kernel_initializer="zeros")
        optimizer.build(model.trainable_variables)
    rate_index = [variable.name for variable in optimizer.variables].index("learning_rate")

    def compute_batch_loss(weights: Any, x: Any, y: Any) -> Any:
        outputs = model.stateless_call(weights, [], x)[0]
        if not architecture.is_weighted:
            return architecture.loss.build_jax_terms(jax, outputs, y).sum() / len(x)
        terms = architecture.loss.build_jax_terms(jax, outputs, y[:, :-1])
        return (terms * y[:, -1:]).sum() / len(x)

    def add_perturbation(weights: Any, x: Any, y: Any, epsilon: Any) -> Any:
        gradients = jax.grad(compute_batch_loss, 1)(weights, x, y)
        return x + epsilon * gradients / (jnp.linalg.norm(gradients, axis=1, keepdims=True) + 1e-18)

    def run_updates(
        weights: Any, state: Any, x: Any, y: Any, count: Any, learning_rate: Any, penalties: Any
    ) -> Any:
        decay, group_lasso, epsilon = penalties

        def apply_update(index: Any, carry: Any) -> Any:
            weights, state, total = carry
            batch_x, batch_y = x[index], y[index]
            if architecture.loss.is_classification:
                operands = weights, batch_x, batch_y, epsilon
                batch_x = jax.lax.cond(epsilon > 0, add_perturbation, lambda *a: a[1], *operands)
            loss, gradients = jax.value_and_grad(compute_batch_loss)(weights, batch_x, batch_y)
            for layer, kernel in enumerate(weights[::2]):
                gradients[2 * layer] += (decay[layer] + (shrinkage if layer == 0 else 0)) * kernel
            return *optimizer.stateless_apply(state, gradients, weights), total + loss

        # A feature's norm changes little within a call, so it is computed once.
        shrinkage = group_lasso / jnp.sqrt(jnp.square(weights[0]).sum(axis=1, keepdims=True) + 1e-6)
        state = [*state[:rate_index], learning_rate, *state[rate_index + 1 :]]
        return jax.lax.fori_loop(0, count, apply_update, (weights, state, jnp.float32(0)))

    def create_zeros(variables: Any) -> list[Any]:
        return [np.zeros(variable.shape, variable.dtype) for variable in variables]

    state, weights = create_zeros(optimizer.variables), create_zeros(model.trainable_variables)
    x, y = (
        np.empty((MAX_UPDATES_PER_CALL, architecture.batch_size, width), np.float32)
        for width in (architecture.sizes[0], architecture.sizes[-1] + architecture.is_weighted)
    )
    penalties = Penalties([0] * len(architecture.activations)).as_arrays()
    example = (weights, state, x, y, np.int32(0), np.float32(0), penalties)
    return CompiledStep(compile_lowered(jax.jit(run_updates).lower(*example)), state)
