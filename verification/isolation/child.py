"""A child process, seen from its parent: calls, time limits, its output, and its end.

Pebble and loky do not serve here. Both leave their workers running after a SIGTERM, and neither
restarts a time limit when the work shows progress.
"""

import math
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import psutil

from hrem_core.errors import InputError
from hrem_core.support.cache import cache_folder

T = TypeVar("T")

_MAIN = "import sys; sys.path[:] = sys.argv[2:]; "
_MAIN += "from verification.isolation.serve import serve; serve()"
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
_ENVIRONMENT = _ONE_THREAD | {"VECLIB_MAXIMUM_THREADS": "1", "PYTHONHASHSEED": "0"}
_POLL_SECONDS = 0.1


class Died(Exception):
    """The child crashed or had to be stopped. The message completes "it ..."."""


class Hung(Died):
    """The child ran out of time."""


class Killed(Died):
    """The system or a person ended the child, perhaps for no fault of the code that it ran."""


class Child:
    """It leads its own process group, so Ctrl-C reaches only the parent."""

    def __init__(self, on_compile: Callable[[], object] = lambda: None) -> None:
        self.prepared: Hashable = None  # for its borrower: what the child has loaded
        self._on_compile = on_compile
        # Nothing is written to this pipe. It closes when this process ends, however that happens.
        lifeline, self._lifeline = os.pipe()
        paths = [*filter(None, sys.path), str(Path(__file__).parents[2])]
        storage = {"HYPOTHESIS_STORAGE_DIRECTORY": str(cache_folder() / "hypothesis")}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _MAIN, str(lifeline), *paths],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT | storage,
            start_new_session=True,
            pass_fds=[lifeline] if os.name == "posix" else [],
        )
        os.close(lifeline)
        self._root = psutil.Process(self._process.pid)
        self._messages: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._printed, self._last_output = 0, b""
        self._drainer = threading.Thread(target=self._drain, daemon=True)
        self._drainer.start()
        threading.Thread(target=self._read, daemon=True).start()

    def call(
        self,
        function: Callable[..., T],
        *arguments: Any,
        timeout: float = math.inf,
        output_limit: float = math.inf,
        on_note: Callable[[Any], object] = lambda note: None,
    ) -> T:
        """Call a function in the child. Each note or heartbeat from it restarts the timeout."""
        assert self._process.stdin
        self._printed, untimed = 0, 1  # our own imports come first
        with suppress(OSError, ValueError):  # if the child is dead, `_receive` says how
            pickle.dump(pickle.dumps((function, arguments)), self._process.stdin)
            self._process.stdin.flush()
        while True:
            event, content = self._receive(math.inf if untimed else timeout, output_limit)
            untimed += {"compiling": 1, "compiled": -1, "begun": -1}.get(event, 0)
            if event == "compiling":
                self._on_compile()
            elif event == "note":
                on_note(content)
            elif event == "refused":
                raise InputError(content)
            elif event == "returned":
                return content

    def kill(self) -> None:
        """End the child and everything that it started."""
        family = self._family()
        if sys.platform != "win32" and family:
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        for process in family:  # also those that left the group
            with suppress(psutil.Error):
                process.kill()

    def close(self) -> None:
        self.kill()
        if sys.platform != "win32" and self._process.returncode is not None:
            with suppress(OSError):  # it has died, and may have left children in its group
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        os.close(self._lifeline)
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()

    def _receive(self, timeout: float, output_limit: float) -> tuple[str, Any]:
        spent, wall, cpu = 0.0, time.monotonic(), None
        while spent < timeout:
            if self._printed > output_limit:
                raise Died(f"flooded its output with more than {output_limit / 1e6:g} MB")
            with suppress(queue.Empty):
                if message := self._messages.get(timeout=_POLL_SECONDS):
                    return pickle.loads(message)
            if self._process.poll() is not None and self._messages.empty():
                raise self._death()
            if timeout < math.inf:
                # A child that shares its core is charged CPU time, and one that sleeps wall time.
                # Its status cannot tell them apart: on macOS and Windows it is always "running".
                now, now_cpu = time.monotonic(), self._cpu_seconds()
                worked = 0.0 if cpu is None else now_cpu - cpu
                spent += max(worked, (now - wall) / 5) if worked > 0 else now - wall
                wall, cpu = now, now_cpu
        raise Hung(f"hung: timed out with no answer in {timeout:g} s")

    def _family(self) -> list[psutil.Process]:
        try:
            return [self._root, *self._root.children(recursive=True)]
        except psutil.Error:
            return []

    def _cpu_seconds(self) -> float:
        seconds = 0.0
        for process in self._family():
            with suppress(psutil.Error):
                seconds += sum(process.cpu_times()[:4])
        return seconds

    def _death(self) -> Died:
        code = self._process.returncode
        cause = f"ended its process with exit status {code}"
        if code < 0:
            cause = f"crashed with signal {-code} ({signal.strsignal(-code)})"
        self._drainer.join(1.0)
        if output := " ".join(self._last_output.decode(errors="replace").split()):
            cause += f"; its last output: {output}"
        return Killed(cause) if code in (-9, -signal.SIGTERM) else Died(cause)

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as stream, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self._messages.put(pickle.load(stream))
        self._messages.put(b"")

    def _drain(self) -> None:
        assert self._process.stderr
        with self._process.stderr as stream:
            while chunk := os.read(stream.fileno(), 1 << 16):
                self._printed += len(chunk)
                self._last_output = (self._last_output + chunk)[-800:]


class Children:
    """Child processes that threads borrow. Different users' code never shares a process."""

    def __init__(self, on_compile: Callable[[], object] = lambda: None) -> None:
        self.is_closed, self._on_compile = False, on_compile
        self._lock = threading.Lock()
        self._idle: list[tuple[Hashable, Child]] = []
        self._busy: set[Child] = set()

    @contextmanager
    def borrowed(self, code: Hashable = ()) -> Iterator[Child]:
        """A process that has run no users' code but this. An exception discards it."""
        with self._lock:
            if self.is_closed:
                raise InputError("the run was stopped")
            self._idle.sort(key=lambda idle: idle[0] == code)
            if self._idle and self._idle[-1][0] == code:
                child = self._idle.pop()[1]
            else:
                if self._idle:
                    self._idle.pop()[1].close()
                child = Child(self._on_compile)
            self._busy.add(child)
        is_healthy = False
        try:
            yield child
            is_healthy = True
        except Died:
            if self.is_closed:  # we killed it
                raise InputError("the run was stopped") from None
            raise
        finally:
            with self._lock:
                self._busy.remove(child)
                if is_healthy and not self.is_closed:
                    self._idle.append((code, child))
                else:
                    child.close()

    def close_idle(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop()[1].close()

    def close(self) -> None:
        """End them all, busy or not."""
        with self._lock:
            self.is_closed = True
            for child in self._busy:
                child.kill()
        self.close_idle()
