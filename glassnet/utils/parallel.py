"""Running independent tasks on threads, processes or a Dask cluster.

Each task gets one BLAS thread, so results do not depend on the number of workers.
"""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import ContextVar
from functools import partial
from numbers import Integral
from typing import Any

from glassnet.utils.blas import use_one_blas_thread
from glassnet.utils.errors import GlassnetError
from glassnet.utils.keras_backend import preload_jax
from glassnet.utils.progress import track_progress

type Tasks[Result] = Sequence[Callable[[], Result]]

# In the environment, not in params.yaml: where a fit runs must not invalidate a stage.
SCHEDULER_VARIABLE = "DASK_SCHEDULER_ADDRESS"
_thread_state = threading.local()
# None outside `use_jobs`, as in stages and commands.
_n_jobs: ContextVar[int | None] = ContextVar("n_jobs", default=None)


@contextmanager
def use_jobs(n_jobs: int | None) -> Iterator[None]:
    """Run the calling thread's tasks on at most `n_jobs` workers.

    None and -1 mean every core, and -2 all but one, as in joblib. `SCHEDULER_VARIABLE` is ignored:
    tasks go to a cluster only inside `joblib.parallel_config(backend="dask")`.
    """
    if n_jobs is None:
        n_jobs = -1
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise GlassnetError(
            f"n_jobs must be a non-zero integer or None, got {n_jobs!r}. "
            "Use 1 for one worker, or -1 for every core."
        )
    token = _n_jobs.set(int(n_jobs))
    try:
        yield
    finally:
        _n_jobs.reset(token)


def run_tasks[Result](
    tasks: Tasks[Result], description: str, use_processes: bool = False
) -> list[Result]:
    """Run picklable tasks and return their results in order.

    Threads suit work on large arrays. Set `use_processes` when the work is many small NumPy calls,
    which contend for the GIL, and is long enough to amortize process start-up.
    """
    if _is_in_task():
        return [task() for task in tasks]
    results = _submit_tasks(tasks, use_processes)
    with closing(results):
        return list(track_progress(results, description, len(tasks)))


def run_on_threads[Result](tasks: Tasks[Result]) -> list[Result]:
    """For work that must stay in this process: it fills shared arrays, or is too short to send."""
    return [task() for task in tasks] if _is_in_task() else list(_submit_to_threads(tasks))


def get_core_count() -> int:
    return os.process_cpu_count() or 1


def _get_worker_count() -> int:
    n_jobs, core_count = _n_jobs.get() or -1, get_core_count()
    return min(n_jobs, core_count) if n_jobs > 0 else max(core_count + 1 + n_jobs, 1)


def _submit_tasks[Result](tasks: Tasks[Result], use_processes: bool) -> Generator[Result]:
    n_jobs = _n_jobs.get()
    if tasks and (scheduler := _find_scheduler()):
        from glassnet.utils.cluster import run_on_cluster

        max_running = n_jobs if n_jobs and n_jobs > 0 else None
        remote_tasks = [partial(_run_remote_task, task) for task in tasks]
        return run_on_cluster(remote_tasks, scheduler, max_running)
    if use_processes and min(len(tasks), _get_worker_count()) > 1 and not _is_in_worker():
        return _submit_to_processes(tasks)
    return _submit_to_threads(tasks)


def _find_scheduler() -> Any:
    """A scheduler address, the Dask client of the active joblib backend, or None."""
    if _n_jobs.get() is None:
        return os.environ.get(SCHEDULER_VARIABLE)
    return None if _is_in_worker() else getattr(_get_joblib_backend(), "client", None)


def _get_joblib_backend() -> Any:
    """None if joblib was never imported, which saves importing it."""
    joblib = sys.modules.get("joblib")
    return joblib.parallel.get_active_backend()[0] if joblib else None


def _is_in_worker() -> bool:
    """Whether the caller is itself a joblib or Dask task, which must not start another pool."""
    if distributed := sys.modules.get("distributed"):
        try:
            distributed.get_worker()
        except ValueError:
            pass
        else:
            return True
    nesting_level = getattr(_get_joblib_backend(), "nesting_level", 0)
    return bool(nesting_level) or multiprocessing.current_process().daemon


def _submit_to_threads[Result](tasks: Tasks[Result]) -> Generator[Result]:
    worker_count = min(len(tasks), _get_worker_count())
    with use_one_blas_thread():
        if worker_count <= 1:
            yield from map(_run_task, tasks)
            return
        with ThreadPoolExecutor(worker_count) as pool:
            yield from pool.map(_run_task, tasks)


def _submit_to_processes[Result](tasks: Tasks[Result]) -> Generator[Result]:
    from joblib import Parallel, delayed, parallel_config

    with parallel_config("loky", inner_max_num_threads=1):
        parallel = Parallel(_get_worker_count(), return_as="generator")
        yield from parallel(delayed(_run_task)(task) for task in tasks)


def _run_remote_task[Result](task: Callable[[], Result]) -> Result:
    preload_jax()  # always: another thread of the worker may run another caller's task
    with use_one_blas_thread():
        return _run_task(task)


def _run_task[Result](task: Callable[[], Result]) -> Result:
    """Every worker is busy, so nested tasks run sequentially on this thread."""
    _thread_state.is_in_task = True
    try:
        return task()
    finally:
        _thread_state.is_in_task = False


def _is_in_task() -> bool:
    return getattr(_thread_state, "is_in_task", False)
