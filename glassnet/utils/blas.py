"""A reference-counted limit of one BLAS thread.

The BLAS thread count is global to the process. If overlapping callers each saved and restored it,
the first to exit would lift the other's limit, and the last would restore 1.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from threadpoolctl import OpenBLASController, ThreadpoolController

_lock = threading.Lock()
_caller_count = 0
# Library path -> its controller and its thread count before the first caller entered.
_original_limits: dict[str, tuple[Any, int]] = {}


@contextmanager
def use_one_blas_thread() -> Iterator[None]:
    """Limit every loaded BLAS library to one thread until the last concurrent caller exits."""
    global _caller_count
    with _lock:
        for library in _find_blas_libraries(len(sys.modules)):
            if library.filepath not in _original_limits:
                _original_limits[library.filepath] = library, library.num_threads
                _set_thread_count(library, 1)
        _caller_count += 1
    try:
        yield
    finally:
        with _lock:
            _caller_count -= 1
            if _caller_count == 0:
                for library, thread_count in _original_limits.values():
                    _set_thread_count(library, thread_count)
                _original_limits.clear()


def _set_thread_count(library: Any, thread_count: int) -> None:
    # threadpoolctl ignores every thread but the first to set OpenBLAS's limit. Here `_lock`
    # serializes the callers, and the last to exit may be on another thread than the first.
    OpenBLASController.clear_controlling_thread(force=True)
    library.set_num_threads(thread_count)
    OpenBLASController.clear_controlling_thread()


@lru_cache(maxsize=1)
def _find_blas_libraries(module_count: int) -> Any:
    """Cached by `module_count`: the scan takes milliseconds, and only an import adds a library."""
    return ThreadpoolController().select(user_api="blas").lib_controllers
