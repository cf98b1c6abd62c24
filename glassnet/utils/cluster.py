"""Sending tasks to a Dask cluster, through joblib's Dask backend."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from contextlib import nullcontext
from typing import Any

from glassnet.utils.errors import GlassnetError
from glassnet.utils.fingerprint import describe_differences, get_installed_versions

UNSET_ADDRESS_REMEDY = "or unset DASK_SCHEDULER_ADDRESS to run on this machine."
CHANGE_BACKEND_REMEDY = 'or remove parallel_config(backend="dask") to run on this machine.'
CONNECT_TIMEOUT = "10s"  # unless Dask's distributed.comm.timeouts.connect is shorter


def run_on_cluster[Result](
    tasks: Sequence[Callable[[], Result]], scheduler: Any, max_running: int | None = None
) -> Generator[Result]:
    """Run at most `max_running` tasks at a time, and yield their results in order.

    `scheduler` is an address, or the caller's `distributed.Client`, which is left open.
    """
    is_address = isinstance(scheduler, str)
    remedy = UNSET_ADDRESS_REMEDY if is_address else CHANGE_BACKEND_REMEDY
    try:
        import dask
        from distributed import KilledWorker
    except ImportError:
        raise GlassnetError(
            f"A cluster needs Dask. Run `pip install distributed`, {remedy}"
        ) from None
    from joblib import Parallel, delayed, parallel_config

    configured_timeout = dask.config.get("distributed.comm.timeouts.connect")
    timeout = min(map(dask.utils.parse_timedelta, (CONNECT_TIMEOUT, configured_timeout)))
    connection = _connect_client(scheduler, timeout) if is_address else nullcontext(scheduler)

    # Each task contains its data. Data scattered beforehand would be lost with a worker,
    # whereas the scheduler can resubmit a self-contained task to another one.
    large_graphs = {"distributed.admin.large-graph-warning-threshold": "1TB"}
    with connection as client, dask.config.set(large_graphs):
        address = client.scheduler.address
        _check_workers(client, timeout, remedy)
        try:
            with parallel_config("dask", client=client):
                parallel = Parallel(
                    -1, return_as="generator", batch_size=1, pre_dispatch=max_running or "all"
                )
                yield from parallel(delayed(task)() for task in tasks)
        except (KilledWorker, CancelledError) as error:
            raise GlassnetError(
                f"The Dask cluster at {address} aborted a task ({error}). Check its log and "
                f"its workers' memory, {remedy}"
            ) from None


def _connect_client(address: str, timeout: float) -> Any:
    from distributed import Client

    try:
        return Client(address, timeout=timeout, set_as_default=False)
    except (OSError, ValueError) as error:
        raise GlassnetError(
            f"No Dask scheduler answers at {address} ({error}). Start it, correct the address, "
            f"{UNSET_ADDRESS_REMEDY}"
        ) from None


def _check_workers(client: Any, timeout: float, remedy: str) -> None:
    """Workers import their installed glassnet; another version would silently change results."""
    address = client.scheduler.address
    try:
        client.wait_for_workers(1, timeout=timeout)
    except TimeoutError:
        raise GlassnetError(
            f"The Dask scheduler at {address} has no workers. Start one with "
            f"`dask worker {address}`, {remedy}"
        ) from None

    def get_worker_versions() -> dict[str, str]:  # pickled by value, so it runs without glassnet
        try:
            from glassnet.utils import fingerprint
        except ImportError:
            return {}
        return fingerprint.get_installed_versions()

    expected = get_installed_versions()
    for worker, actual in client.run(get_worker_versions, on_error="ignore").items():
        if actual != expected:
            differences = describe_differences(expected, actual) if actual else "no glassnet"
            raise GlassnetError(
                f"The Dask worker at {worker} has {differences}. Install the same code and "
                f"versions there and restart it, {remedy}"
            )
