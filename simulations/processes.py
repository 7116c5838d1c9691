"""Worker processes, seen from their parent.

A library's process pool cannot tell which run killed a worker, and cannot start inside a Dask
worker. So each thread of an executor borrows one of these processes, and waits for it.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from hrem_core.errors import InputError
from simulations.watchdog import MARK

T = TypeVar("T")

_MAIN = "import sys; sys.path.append(sys.argv.pop()); from simulations.worker import serve; serve()"
_LIBRARIES = ("OMP", "OPENBLAS", "MKL", "NUMBA")
_ENVIRONMENT = {f"{library}_NUM_THREADS": "1" for library in _LIBRARIES} | {
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
}


class Died(Exception):
    """The process ended before it answered."""

    def __init__(self, status: int, last_words: str) -> None:
        self.hung = MARK in last_words
        # By the system or a person, perhaps for no fault of the code that it ran.
        self.killed = status in (-9, -signal.SIGTERM)
        cause = f"exit status {status}" if status >= 0 else signal.strsignal(-status)
        super().__init__(": ".join([str(cause), *last_words.strip().splitlines()[-1:]]))


class Worker:
    """One process. It leads its own process group, so Ctrl-C reaches only its parent."""

    def __init__(self, user_code: tuple[str, ...] = ()) -> None:
        self.user_code = user_code
        self.cell = ""
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _MAIN, str(Path(__file__).parent.parent)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT,
            start_new_session=True,
        )

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """Call a function there."""
        process = self._process
        assert process.stdin and process.stdout and process.stderr
        try:
            # Wrapped twice, so that the listening thread imports nothing.
            pickle.dump(pickle.dumps((function, arguments)), process.stdin)
            process.stdin.flush()
            reply = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.kill()
            raise Died(process.wait(), process.stderr.read().decode(errors="replace")) from None
        if isinstance(reply, InputError):
            raise reply
        return reply

    def kill(self) -> None:
        """End the process, and any that it started."""
        with suppress(OSError):
            if sys.platform == "win32":
                self._process.kill()
            elif self._process.returncode is None:
                os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> None:
        """Kill it, wait for it and close its pipes."""
        self.kill()
        with suppress(OSError), self._process:
            pass


class Workers:
    """The worker processes of one study on one machine."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._closed = False

    @contextmanager
    def borrowed(self, user_code: tuple[str, ...] = ()) -> Iterator[Worker]:
        """A process that has run no users' code but this. An exception discards it."""
        with self._lock:
            if self._closed:
                raise InputError("the study was stopped")
            self._idle.sort(key=lambda worker: worker.user_code == user_code)
            if self._idle and self._idle[-1].user_code != user_code:
                self._idle.pop().close()
                worker = Worker(user_code)
            else:
                worker = self._idle.pop() if self._idle else Worker(user_code)
            self._busy.add(worker)
        healthy = False
        try:
            yield worker
            healthy = True
        finally:
            with self._lock:
                self._busy.remove(worker)
                if healthy and not self._closed:
                    self._idle.append(worker)
                else:
                    worker.close()

    def close_idle(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def close(self) -> None:
        """End them all. Threads that wait for one get `Died`."""
        with self._lock:
            self._closed = True
            for worker in self._busy:
                worker.kill()
        self.close_idle()
