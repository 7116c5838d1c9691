"""What an executor's threads do, here or on a cluster: hand runs to worker processes."""

import math
import time
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from hrem_core.errors import InputError
from simulations.storage.examined import FitDetails
from simulations.storage.records import Chunk, Request
from simulations.study.cell import Cell
from simulations.study.user_code import LOADING_TIMEOUT, UserCode
from verification.isolation.child import Child, Children, Died, Hung, Killed

# How long a chunk should take: long beside its overhead, and little to lose in a crash.
CHUNK_SECONDS = 0.25

_SESSIONS: dict[str, Children] = {}


def begin_session(session: str, on_compile: Callable[[], object]) -> None:
    _SESSIONS[session] = Children(on_compile)


def end_session(session: str) -> None:
    """End the worker processes of a study."""
    _children(session).close()


def run_chunk(session: str, cell: Cell, runs: range) -> Chunk:
    """Make these runs, or at least the first of them."""
    if not cell.guarded:
        return _attempt(_children(session), cell, runs)
    # One at a time, so that a crash has one suspect and costs no other run.
    deadline = time.monotonic() + 4 * CHUNK_SECONDS
    parts = []
    for run in runs:
        parts.append(_attempt(_children(session), cell, range(run, run + 1)))
        if time.monotonic() > deadline:
            break
    return Chunk.join(parts)


def examine_ends(session: str, cell: Cell, request: Request | range) -> FitDetails:
    """What the model of a cell makes of its problem's end points."""
    is_theirs = isinstance(cell.model, UserCode)
    timeout = cell.timeout if is_theirs else math.inf
    try:
        with _children(session).borrowed(cell.user_code) as child:
            _prepare(child, cell, timeout)
            return child.call(_in_worker, "examine_ends", request, timeout=timeout)
    except Died as death:
        raise InputError(
            f"while the end points of {cell.title} were examined, the process {death}. The runs "
            "are stored, and the same command resumes"
        ) from None


def _prepare(child: Child, cell: Cell, timeout: float) -> None:
    if child.prepared != cell.key:
        child.call(_in_worker, "prepare", cell, timeout=max(timeout, LOADING_TIMEOUT))
        child.prepared = cell.key


def _in_worker(function: str, *arguments: Any) -> Any:
    """By name, so that only the worker imports the compiler."""
    return resolve_name(f"simulations.running.runs:{function}")(*arguments)


def _children(session: str) -> Children:
    if session not in _SESSIONS:
        # On a cluster, a client that was killed has left its processes idle.
        for other in list(_SESSIONS.values()):
            other.close_idle()
    return _SESSIONS.setdefault(session, Children())


def _attempt(children: Children, cell: Cell, runs: range, last: bool = False) -> Chunk:
    began, timeout = None, cell.timeout if cell.guarded else math.inf
    try:
        with children.borrowed(cell.user_code) as child:
            _prepare(child, cell, timeout)
            began = time.monotonic()
            return child.call(_in_worker, "make_runs", runs, cell.target, timeout=timeout)
    except Died as death:
        if began is not None and cell.guarded and (last or not isinstance(death, Killed)):
            stop, cause = "crash", f"it {death}"[:400]
            if isinstance(death, Hung):
                stop, cause = "timeout", f"hung: no pass within the timeout of {cell.timeout:g} s"
            return Chunk.lost(runs[0], cell.budget, time.monotonic() - began, stop, cause)
        if last:
            raise InputError(
                f"a worker process failed twice on {cell.title}: it {death}. "
                "The finished runs are stored, and the same command resumes"
            ) from None
    return _attempt(children, cell, runs, last=True)
