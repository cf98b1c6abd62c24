"""A real Dask scheduler and workers, each a process of its own, on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import dask
import joblib
import numpy as np
import pytest
from distributed import Client
from threadpoolctl import threadpool_info, threadpool_limits

from glassnet import NetworkRegressor, shapley
from glassnet.utils.errors import GlassnetError
from glassnet.utils.fingerprint import LIBRARY
from glassnet.utils.parallel import SCHEDULER_VARIABLE, run_tasks, use_jobs

pytestmark = pytest.mark.slow
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
SHORT_TIMEOUT = {"distributed.comm.timeouts.connect": "2s"}


@contextmanager
def start_dask(directory, *arguments):
    """Python looks in the working directory first, so that decides which glassnet is imported."""
    command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
    with subprocess.Popen(command, cwd=directory, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def start_cluster(directory, worker_count, library=LIBRARY):
    file = directory / "scheduler.json"
    with ExitStack() as stack:
        scheduler = stack.enter_context(
            start_dask(directory, "scheduler", "--port", "0", "--scheduler-file", str(file))
        )
        while not (file.exists() and file.read_text().rstrip().endswith("}")):
            assert scheduler.poll() is None, "the scheduler did not start"
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        worker = ["worker", address, "--nthreads", "1", "--no-nanny"]
        for _ in range(worker_count):
            stack.enter_context(start_dask(library.parent, *worker))
        if worker_count:
            with Client(address, set_as_default=False) as client:
                client.wait_for_workers(worker_count, timeout=120)
        yield address


@pytest.fixture(scope="module")
def two_workers(tmp_path_factory):
    with start_cluster(tmp_path_factory.mktemp("cluster"), 2) as address:
        yield address


def count_tasks(address):
    with Client(address, set_as_default=False) as client:
        return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)


def test_a_cluster_gives_the_same_fits_and_shapley_values(two_workers, sales):
    X, price = sales(80).drop(columns="price"), sales(80)["price"]
    model = NetworkRegressor(hidden=(3,), members=4, max_steps=10, random_state=0)
    steps = [
        lambda: model.fit(X, price).predict(X),
        lambda: shapley(model, X[:40], X[:20]).values,
    ]
    local_results = [step() for step in steps]
    with Client(two_workers), joblib.parallel_config(backend="dask"), use_jobs(None):
        for step, expected in zip(steps, local_results, strict=True):
            previous_count = count_tasks(two_workers)
            np.testing.assert_array_equal(step(), expected)
            assert count_tasks(two_workers) > previous_count


def test_n_jobs_limits_concurrent_tasks_on_a_cluster(two_workers, tmp_path):
    def acquire_lock():
        (tmp_path / "lock").mkdir()  # raises if another task is running
        time.sleep(0.1)
        (tmp_path / "lock").rmdir()
        return os.getpid()

    with Client(two_workers), joblib.parallel_config(backend="dask"), use_jobs(1):
        assert os.getpid() not in run_tasks([acquire_lock] * 4, "locks")


def test_a_worker_keeps_its_blas_limit_and_its_nested_tasks(two_workers):
    def set_blas_limit():
        import numpy  # noqa: F401 (loads BLAS)

        threadpool_limits(2, "blas")

    def run_nested_tasks():
        with use_jobs(None):
            return set(run_tasks([os.getpid] * 4, "ids", use_processes=True)) == {os.getpid()}

    with Client(two_workers) as client, joblib.parallel_config(backend="dask"), use_jobs(None):
        client.run(set_blas_limit)
        expected = client.run(threadpool_info)
        run_tasks([os.getpid] * 4, "ids")
        assert all(joblib.Parallel(-1)(joblib.delayed(run_nested_tasks)() for _ in range(2)))
        assert client.run(threadpool_info) == expected


def test_bad_input_on_a_worker_is_still_a_clear_error(two_workers, monkeypatch):
    def raise_error():
        raise GlassnetError("Too few rows.")

    monkeypatch.setenv(SCHEDULER_VARIABLE, two_workers)
    with pytest.raises(GlassnetError, match="Too few rows"):
        run_tasks([raise_error] * 2, "fits")


def test_a_worker_killed_mid_run_changes_no_result(sales, tmp_path, monkeypatch):
    table, marker, parent_pid = sales(60), tmp_path / "killed", os.getpid()

    def fit_model(seed):
        model = NetworkRegressor(hidden=(2,), members=1, max_steps=5, random_state=seed)
        predicted = model.fit(table.drop(columns="price"), table["price"]).predict(table)
        if seed == 3 and os.getpid() != parent_pid and not Path(marker).exists():
            Path(marker).write_text(str(os.getpid()))
            os.kill(os.getpid(), 9)
        return predicted

    tasks = [partial(fit_model, seed) for seed in range(6)]
    local_results = run_tasks(tasks, "fits")
    with start_cluster(tmp_path, 2) as address:
        monkeypatch.setenv(SCHEDULER_VARIABLE, address)
        np.testing.assert_array_equal(run_tasks(tasks, "fits"), local_results)
        with Client(address, set_as_default=False) as client:
            survivors = list(client.run(os.getpid).values())
    assert len(survivors) == 1
    assert int(marker.read_text()) not in survivors


def test_a_worker_with_other_code_is_refused(tmp_path, monkeypatch):
    modified_library = shutil.copytree(LIBRARY, tmp_path / "elsewhere" / "glassnet")
    with (modified_library / "losses.py").open("a") as file:
        file.write("# changed\n")
    with start_cluster(tmp_path, 1, modified_library) as address:
        monkeypatch.setenv(SCHEDULER_VARIABLE, address)
        with pytest.raises(GlassnetError, match=r"worker at .* has glassnet \w+ instead of \w+"):
            run_tasks([os.getpid] * 2, "fits")


def test_a_scheduler_with_no_workers_gets_a_clear_error(tmp_path, monkeypatch):
    with start_cluster(tmp_path, 0) as address, dask.config.set(SHORT_TIMEOUT):
        monkeypatch.setenv(SCHEDULER_VARIABLE, address)
        with pytest.raises(GlassnetError, match=r"has no workers\. Start one"):
            run_tasks([os.getpid] * 2, "fits")


def test_an_unreachable_scheduler_gets_a_clear_error(monkeypatch):
    with socket.socket() as closed, dask.config.set(SHORT_TIMEOUT):
        closed.bind(("127.0.0.1", 0))  # reserved, but not listening
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv(SCHEDULER_VARIABLE, address)
        with pytest.raises(GlassnetError, match=f"No Dask scheduler answers at {address}.*unset"):
            run_tasks([os.getpid] * 2, "fits")
