"""The tasks of one question on a Dask client. None is left behind, however the question ends."""

import logging
import signal
import time
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from typing import Any
from weakref import WeakSet

from distributed import Client, KilledWorker, LocalCluster

from gainset import __version__
from gainset.model.errors import InputError
from gainset.model.progress import Budget

Future = Any
_SECONDS_TO_CONNECT, _SECONDS_FOR_A_WORKER = 5, 120
_LOOKS, _SECONDS_BETWEEN_LOOKS = 25, 0.004


@contextmanager
def _local_cluster(workers: int) -> Iterator[LocalCluster]:
    any_port = "127.0.0.1:0"  # Dask serves a few status pages even with no dashboard.
    # Workers inherit this, and so leave Ctrl-C to us.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        cluster = LocalCluster(
            host="127.0.0.1",
            security=True,  # Temporary credentials, or any user of the machine could run code.
            n_workers=workers,
            threads_per_worker=1,
            scheduler_kwargs={"dashboard": False, "dashboard_address": any_port},
            worker_dashboard_address=any_port,
            silence_logs=logging.CRITICAL,
        )
    finally:
        signal.signal(signal.SIGINT, handler)
    with cluster:
        yield cluster


@contextmanager
def connected(address: str, workers: int | None = None) -> Iterator[Client]:
    """To a scheduler, or for "local" to a new cluster that listens on loopback only."""
    with ExitStack() as stack:
        place: str | LocalCluster = address
        if address == "local":
            place = stack.enter_context(_local_cluster(Budget(workers).threads))
        try:
            client = Client(place, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError):
            raise InputError(
                f"No Dask scheduler answers at {address}. Start one with `dask scheduler` and give "
                "the address that it prints, or use --scheduler local."
            ) from None
        yield stack.enter_context(client)


class Session:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._served_at, self._has_warned = time.monotonic(), False
        self._futures: WeakSet[Future] = WeakSet()  # Dask forgets a result with its last future.

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        for future in list(self._futures):
            future.release()
        if isinstance(error, KilledWorker):
            raise InputError(
                "Workers died on one task again and again. Give them more memory."
            ) from None
        if isinstance(error, CancelledError | OSError) or (
            error and self._client.status != "running"
        ):
            raise InputError(
                f"The cluster was lost ({error}). Check its scheduler, and run again."
            ) from None
        if isinstance(error, ImportError):
            raise InputError(
                f"A worker says: {error}. Install this gainset on every worker."
            ) from None

    def workers(self) -> list[dict[str, Any]]:
        return list(self._client.scheduler_info(n_workers=-1)["workers"].values())

    def threads(self) -> int:
        return max(sum(int(worker["nthreads"]) for worker in self.workers()), 1)

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Future:
        name = getattr(task, "__name__", type(task).__name__)  # For Dask's dashboard.
        key = f"{name}-{uuid.uuid4().hex}"
        with warnings.catch_warnings():
            # Large values go through the scheduler on purpose, so that they outlive any worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            future = self._client.submit(_as_version, __version__, task, *arguments, key=key)
        self._futures.add(future)
        return future

    def send(self, value: Any) -> Future:
        """Once, for many tasks."""
        return self.submit(_Constant(value))

    def finished(self, futures: Iterable[Future]) -> list[Future]:
        """Those that are done, after a short wait for the first."""
        for _ in range(_LOOKS):  # Dask's own `wait` would need a default client.
            if done := [future for future in futures if future.done()]:
                break
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        if done or self.workers():
            self._served_at = time.monotonic()
        elif (waited := time.monotonic() - self._served_at) > _SECONDS_FOR_A_WORKER:
            raise InputError("The Dask scheduler has no workers. Start some with `dask worker`.")
        elif waited > _SECONDS_TO_CONNECT and not self._has_warned:
            self._has_warned = True  # Some clusters start workers only when there is work.
            logging.getLogger("gainset").warning(
                "The Dask scheduler has no workers. Waiting for one."
            )
        return done

    def results(self, futures: list[Future], task: str) -> Iterator[Any]:
        """In order, with progress."""
        budget = Budget(task=task)
        for done, future in enumerate(futures):
            budget.report(done / len(futures))
            while not self.finished([future]):
                budget.report(done / len(futures))
            yield future.result()


def _as_version(wanted: str, task: Callable[..., Any], *arguments: Any) -> Any:
    """Every task checks, as workers may join at any time."""
    if wanted != __version__:
        raise InputError(f"A worker has gainset {__version__}. Install {wanted} on every worker.")
    return task(*arguments)


class _Constant:
    """Keeps Dask from searching a value for futures, and from rebuilding it."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __call__(self) -> Any:
        return self.value
