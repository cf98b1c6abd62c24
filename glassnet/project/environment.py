"""Environment variables that glassnet's own processes must not inherit."""

import os

OVERRIDES = {
    "MPLBACKEND": "agg",  # Jupyter exports a backend that may not be installed here
    "KERAS_BACKEND": "jax",
    "KERAS_NNX_ENABLED": "false",
    "KERAS_X64_MODE": "off",
    "JAX_ENABLE_X64": "false",
}


def override_environment() -> None:
    """Call before matplotlib or Keras is imported, and never in a user's own Python process."""
    os.environ.update(OVERRIDES)
