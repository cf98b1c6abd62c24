"""Keras on its JAX backend, imported lazily because the import takes seconds."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

# Keras imports much of the scientific stack, which two threads must not do at once.
_IMPORT_LOCK = threading.Lock()
# Keras's floatx is global to the process.
_PRECISION_LOCK = threading.RLock()


def import_keras() -> Any:
    """The `keras` module: on JAX, unless the user has chosen another backend."""
    with _IMPORT_LOCK:
        os.environ.setdefault("KERAS_BACKEND", "jax")
        import keras
    return keras


def preload_jax() -> None:
    """Call before starting threads of which one imports JAX. SciPy looks it up in `sys.modules`,
    and fails on another thread while that import is unfinished."""
    import_module("jax")


def run_on_jax[Result](task: Callable[[], Result]) -> Result:
    """Run a picklable task that needs Keras on JAX. A process has one Keras backend, so if the
    user has chosen another, the task gets a process of its own."""
    with _IMPORT_LOCK:
        keras = sys.modules.get("keras")
        backend = keras.backend.backend() if keras else os.environ.get("KERAS_BACKEND", "jax")
    if backend == "jax":
        return task()
    from joblib.externals.loky import ProcessPoolExecutor

    environment = {"KERAS_BACKEND": "jax", "OPENBLAS_NUM_THREADS": "1"}
    with ProcessPoolExecutor(1, env=environment) as pool:
        result: Result = pool.submit(task).result()
    return result


@contextmanager
def use_float32() -> Iterator[None]:
    """Override the user's `floatx` and dtype policy, and restore both on exit."""
    config = import_keras().config
    with _PRECISION_LOCK:
        floatx, policy = config.floatx(), config.dtype_policy()
        config.set_floatx("float32")
        config.set_dtype_policy("float32")
        try:
            yield
        finally:
            config.set_floatx(floatx)
            config.set_dtype_policy(policy)
