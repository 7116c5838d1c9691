"""The parent's hold on one child process: its messages, its time, its output and its end."""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from hrem_core.cache import cache_folder

_START = "import sys; sys.path[:] = sys.argv[1:]; from verification.worker import main; main()"
_POLL_SECONDS = 0.1


class Died(Exception):
    """The child crashed or had to be stopped. The message completes "it ..."."""


class Hung(Died):
    """The child ran out of time."""


class Child:
    """A running `verification.worker`."""

    def __init__(self) -> None:
        paths = [*filter(None, sys.path), str(Path(__file__).parents[1])]
        one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
        storage = {"HYPOTHESIS_STORAGE_DIRECTORY": str(cache_folder() / "hypothesis")}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, *paths],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=one_thread | dict(os.environ) | storage,
            start_new_session=True,
        )
        self._root = psutil.Process(self._process.pid)
        self._messages: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._printed, self._last_output = 0, b""
        self._readers = [
            threading.Thread(target=read, daemon=True) for read in (self._read, self._drain)
        ]
        for reader in self._readers:
            reader.start()

    def send(self, **request: Any) -> None:
        """Make a request. If the child is dead, `receive` says how."""
        assert self._process.stdin
        self._printed = 0
        with suppress(OSError, ValueError):
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            self._process.stdin.flush()

    def receive(self, timeout: float, output_limit: float) -> dict[str, Any]:
        """The next message. Time spent waiting for a free core is not held against the child."""
        spent, wall, cpu = 0.0, time.monotonic(), None
        while spent < timeout:
            if self._printed > output_limit:
                raise Died(f"flooded its output with more than {output_limit / 1e6:g} MB")
            with suppress(queue.Empty):
                if line := self._messages.get(timeout=_POLL_SECONDS):
                    return dict(json.loads(line))
            if self._process.poll() is not None and self._messages.empty():
                raise Died(self._cause_of_death())
            (now_cpu, runnable), now = self._usage(), time.monotonic()
            spent += max(0.0, now_cpu - cpu) if runnable and cpu is not None else now - wall
            wall, cpu = now, now_cpu
        raise Hung(f"hung: timed out with no answer in {timeout:g} s")

    def close(self) -> None:
        """End the child and everything that it started."""
        family = self._family()
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        for process in family:  # also those that left the group
            with suppress(psutil.Error):
                process.kill()
        self._process.wait()
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()

    def _family(self) -> list[psutil.Process]:
        try:
            return [self._root, *self._root.children(recursive=True)]
        except psutil.Error:
            return []

    def _usage(self) -> tuple[float, bool]:
        """CPU seconds of the child and its descendants, and whether any wants a core."""
        cpu, runnable = 0.0, False
        for process in self._family():
            with suppress(psutil.Error):
                cpu += sum(process.cpu_times()[:4])
                runnable |= process.status() == psutil.STATUS_RUNNING
        return cpu, runnable

    def _cause_of_death(self) -> str:
        code = self._process.returncode
        if code >= 0:
            cause = f"ended its process with exit status {code}"
        else:
            cause = f"crashed with signal {-code} ({signal.strsignal(-code)})"
        self._readers[1].join(1.0)
        output = " ".join(self._last_output.decode(errors="replace").split())
        return f"{cause}; its last output: {output}" if output else cause

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as stream:
            for line in stream:
                if line.endswith(b"\n"):
                    self._messages.put(line)
        self._messages.put(b"")

    def _drain(self) -> None:
        assert self._process.stderr
        with self._process.stderr as stream:
            while chunk := os.read(stream.fileno(), 1 << 16):
                self._printed += len(chunk)
                self._last_output = (self._last_output + chunk)[-800:]
