"""One script per DVC stage: read settings, call the library, write files.

Python runs this file before each of them.
"""

import atexit
import gc
import os
import sys
from types import TracebackType

# A stage is short-lived, and most of its objects are modules that live to the end. Garbage
# collection during imports and on exit would take a third of its start-up time.
gc.set_threshold(100_000)
atexit.register(gc.freeze)
# By default OpenBLAS's idle threads spin for 2**26 cycles, on the cores that our tasks need.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")


def _report_missing_module(
    error_type: type[BaseException], error: BaseException, traceback: TracebackType | None
) -> None:
    """DVC starts whichever `python` comes first on PATH, which may be another environment's."""
    if isinstance(error, ModuleNotFoundError):
        print(
            f"{sys.executable} has no module {error.name}. Activate the environment that glassnet "
            "is installed in, or use `glassnet run`, which needs no activation.",
            file=sys.stderr,
        )
    else:
        sys.__excepthook__(error_type, error, traceback)


sys.excepthook = _report_missing_module

# Imported after the hook is set, which reports a missing glassnet.
from glassnet.project.environment import override_environment  # noqa: E402

override_environment()
