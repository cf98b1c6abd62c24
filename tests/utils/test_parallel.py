import logging
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count

import joblib
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from glassnet.utils import progress
from glassnet.utils.errors import GlassnetError
from glassnet.utils.parallel import (
    SCHEDULER_VARIABLE,
    get_core_count,
    run_on_threads,
    run_tasks,
    use_jobs,
)

TIMEOUT = 60


def get_blas_thread_counts():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def get_worker_id():
    return os.getpid(), threading.get_ident()


@pytest.fixture
def two_blas_threads():
    with threadpool_limits(2, "blas"):
        if get_blas_thread_counts() != {2}:
            pytest.skip("the BLAS thread count cannot be set")
        yield


@pytest.mark.parametrize("task_count", [0, 1, 9])
def test_results_are_in_task_order(task_count):
    tasks = [partial(pow, number, 2) for number in range(task_count)]
    expected = [number * number for number in range(task_count)]
    assert run_tasks(tasks, "squares") == run_on_threads(tasks) == expected


def test_processes_and_threads_give_identical_results():
    matrices = np.random.default_rng(0).normal(size=(3, 200, 200))
    tasks = [partial(np.linalg.inv, matrix) for matrix in matrices]
    assert np.array_equal(
        run_tasks(tasks, "inverses", use_processes=True), run_tasks(tasks, "inverses")
    )


@pytest.mark.parametrize("task_count", [1, 3])
def test_task_has_one_blas_thread_and_the_limit_is_restored(task_count, two_blas_threads):
    assert run_tasks([get_blas_thread_counts] * task_count, "threads") == [{1}] * task_count
    assert get_blas_thread_counts() == {2}


def test_blas_limit_lasts_until_the_last_concurrent_caller_exits(two_blas_threads):
    first_entered, second_entered = threading.Event(), threading.Event()

    def run_first_task():
        first_entered.set()
        assert second_entered.wait(TIMEOUT)

    def run_second_task():
        second_entered.set()
        first_call.result(TIMEOUT)
        return get_blas_thread_counts()

    with ThreadPoolExecutor(1) as pool:
        first_call = pool.submit(run_tasks, [run_first_task], "first")
        assert first_entered.wait(TIMEOUT)
        assert run_tasks([run_second_task], "second") == [{1}]
    assert get_blas_thread_counts() == {2}


def test_nested_tasks_run_on_the_thread_of_the_outer_task():
    def run_outer_task():
        return set(run_tasks([threading.get_ident] * 3, "inner")) == {threading.get_ident()}

    assert run_tasks([run_outer_task] * 2, "outer") == [True, True]


@pytest.mark.parametrize("n_jobs", [1, -get_core_count(), -1000])
def test_one_job_runs_on_the_calling_thread(n_jobs):
    tasks, expected = [get_worker_id] * 4, [get_worker_id()] * 4
    with use_jobs(n_jobs):
        assert run_tasks(tasks, "ids", use_processes=True) == expected
        assert run_on_threads(tasks) == expected


@pytest.mark.parametrize("n_jobs", [None, -1, 1000])
def test_default_n_jobs_uses_every_core(n_jobs):
    barrier = threading.Barrier(get_core_count(), timeout=TIMEOUT)
    with use_jobs(1), use_jobs(n_jobs):
        assert sorted(run_on_threads([barrier.wait] * barrier.parties)) == [*range(barrier.parties)]


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2", True])
def test_invalid_n_jobs_is_rejected(n_jobs):
    with pytest.raises(GlassnetError, match="n_jobs must be a non-zero integer"), use_jobs(n_jobs):
        pass


def test_use_jobs_ignores_the_scheduler_variable(monkeypatch):
    monkeypatch.setenv(SCHEDULER_VARIABLE, "unknown-scheme://")
    with use_jobs(None):
        assert run_tasks([os.getpid] * 2, "ids") == [os.getpid()] * 2


def test_joblib_worker_starts_no_processes_and_keeps_its_blas_limit(two_blas_threads):
    def run_in_worker():
        with use_jobs(None):
            return run_tasks([os.getpid] * 2, "ids", use_processes=True)

    results = joblib.Parallel(2, "threading")(joblib.delayed(run_in_worker)() for _ in range(4))
    assert results == [[os.getpid()] * 2] * 4
    assert get_blas_thread_counts() == {2}


def test_task_error_reaches_the_caller_unchanged():
    def raise_error():
        raise GlassnetError("Too few rows.")

    with pytest.raises(GlassnetError, match="Too few rows"):
        run_tasks([os.getpid, raise_error, os.getpid], "fits")


def test_progress_is_logged_as_lines_without_a_terminal(monkeypatch, caplog):
    monkeypatch.setattr(progress, "monotonic", count(step=60).__next__)
    monkeypatch.setattr(progress.log, "handlers", [])
    monkeypatch.setattr(progress.log, "propagate", True)
    with caplog.at_level(logging.INFO, "glassnet"):
        run_tasks([os.getpid] * 2, "Fitting")
    assert caplog.messages == ["Fitting: 1 of 2", "Fitting: 2 of 2"]
