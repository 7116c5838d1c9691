"""Where chunks of runs are made: on this machine's cores, or on a Dask cluster."""

import logging
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Any, TypeVar

from hrem_core.errors import InputError
from hrem_core.support.arguments import whole_number
from hrem_core.support.cores import usable_cores
from simulations.algorithms.registry import missing_extra
from simulations.running import tasks
from simulations.storage.provenance import fingerprint

T = TypeVar("T")

MAX_JOBS = 1024
CONNECTING_SECONDS = 10
FIRST_WORKER_SECONDS = 60


@dataclass(frozen=True)
class Pool:
    """An executor, the number of tasks that it runs at once, and how to send it large inputs."""

    executor: Executor
    slots: int
    session: str
    share: Callable[[Any], Any] = lambda value: value

    def submit(self, task: Callable[..., T], *arguments: Any) -> Future[T]:
        return self.executor.submit(_checked, fingerprint(), task, self.session, *arguments)


def job_count(jobs: int | None) -> int:
    """The number of local workers; by default, one for each core that we may use."""
    if jobs is not None:
        return whole_number("jobs", jobs, 1, MAX_JOBS)
    return usable_cores()


def open_pool(
    jobs: int | None, scheduler: str | None, notify: Callable[[str], None]
) -> AbstractContextManager[Pool]:
    """The cluster at this address, or else local processes."""
    session = uuid.uuid4().hex
    return (
        _local(job_count(jobs), session, notify)
        if scheduler is None
        else _cluster(scheduler, session)
    )


def _checked(expected: str, task: Callable[..., T], *arguments: Any) -> T:
    if fingerprint() != expected:
        raise InputError(f"a Dask worker has {fingerprint()}, but this machine has {expected}")
    return task(*arguments)


@contextmanager
def _local(jobs: int, session: str, notify: Callable[[str], None]) -> Iterator[Pool]:
    tasks.begin_session(
        session, cache(lambda: notify("Compiling what this study needs. This is done once."))
    )
    with ThreadPoolExecutor(jobs) as executor:
        try:
            yield Pool(executor, jobs, session)
        finally:
            tasks.end_session(session)


@contextmanager
def _cluster(address: str, session: str) -> Iterator[Pool]:
    if not find_spec("distributed"):
        raise InputError(missing_extra("--scheduler", "dask"))
    from distributed import Client, KilledWorker
    from distributed.comm.addressing import get_address_host_port

    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        get_address_host_port(address)  # a client with a malformed address is slow to die
        client = Client(address, timeout=CONNECTING_SECONDS, set_as_default=False)
    except (OSError, ValueError, NotImplementedError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address!r}: {error}") from None

    def share(value: Any) -> Any:
        # A task's result, unlike scattered data, is made again when its worker dies.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return client.submit(lambda: value, pure=False)

    with client:
        try:
            client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
            slots = sum(client.nthreads().values())
            yield Pool(client.get_executor(pure=False), slots, session, share)
        except (CancelledError, KilledWorker, TimeoutError, ImportError, RuntimeError) as error:
            raise InputError(
                f"the cluster at {address} cannot go on ({type(error).__name__}: {error}); "
                "it needs live workers, and hrem installed on them and on the scheduler"
            ) from None
        finally:
            with suppress(Exception):
                client.run(tasks.end_session, session, on_error="ignore")
