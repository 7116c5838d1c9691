"""What an executor's threads do, here or on a cluster: hand runs to worker processes."""

import time
from collections.abc import Callable
from typing import TypeVar

from hrem_core.errors import InputError
from simulations import runs as in_worker
from simulations.cell import Cell
from simulations.processes import Died, Workers
from simulations.records import Chunk

T = TypeVar("T")

# How long a chunk should take: long beside its overhead, and little to lose in a crash.
CHUNK_SECONDS = 0.25

_SESSIONS: dict[str, Workers] = {}


def run_chunk(session: str, cell: Cell, runs: range) -> Chunk:
    """Make these runs, or at least the first of them."""
    if not cell.guarded:
        return _attempt(_workers(session), cell, runs)
    # One at a time, so that a crash has one suspect and costs no other run.
    deadline = time.monotonic() + 4 * CHUNK_SECONDS
    parts = []
    for run in runs:
        parts.append(_attempt(_workers(session), cell, range(run, run + 1)))
        if time.monotonic() > deadline:
            break
    return Chunk.join(parts)


def call(session: str, function: Callable[[], T]) -> T:
    """Call a function of ours in a worker process."""
    try:
        with _workers(session).borrowed() as worker:
            return worker.call(function)
    except Died as death:
        raise InputError(f"a worker process died ({death})") from None


def end_session(session: str) -> None:
    """End the worker processes of a study."""
    _workers(session).close()


def _workers(session: str) -> Workers:
    if session not in _SESSIONS:
        # On a cluster, a client that was killed has left its processes idle.
        for other in list(_SESSIONS.values()):
            other.close_idle()
    return _SESSIONS.setdefault(session, Workers())


def _attempt(workers: Workers, cell: Cell, runs: range, last: bool = False) -> Chunk:
    began = None
    try:
        with workers.borrowed(cell.user_code) as worker:
            if worker.cell != cell.key:
                worker.call(in_worker.prepare, cell)
                worker.cell = cell.key
            began = time.monotonic()
            return worker.call(in_worker.make_runs, runs)
    except Died as death:
        if began is not None and cell.guarded and (last or not death.killed):
            stop, cause = "crash", f"the process ended: {death}"
            if death.hung:
                stop, cause = "timeout", f"hung: no pass within the timeout of {cell.timeout:g} s"
            return Chunk.lost(runs[0], cell.budget, time.monotonic() - began, stop, cause)
        if last:
            raise InputError(
                f"a worker process died twice on {cell.title} ({death}); "
                "the finished runs are stored, and the same command resumes"
            ) from None
    return _attempt(workers, cell, runs, last=True)
