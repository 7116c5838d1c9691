"""Signs of life, for a parent process that is waiting on this one."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SECONDS_BETWEEN_BEATS = 0.05


class _Heartbeat:
    """Does nothing until a child process connects it to its parent."""

    def __init__(self) -> None:
        self._send: Callable[[str], None] = lambda event: None
        self._due = math.inf

    def connect(self, send: Callable[[str], None]) -> None:
        self._send, self._due = send, 0.0

    def beat(self) -> None:
        """Report progress. Most calls only read the clock."""
        if (now := time.monotonic()) > self._due:
            self._due = now + SECONDS_BETWEEN_BEATS
            self._send("alive")

    @contextmanager
    def compiling(self) -> Iterator[None]:
        """Time spent in this block compiles our code, and must not count against the user's."""
        self._send("compiling")
        try:
            yield
        finally:
            self._send("compiled")


HEARTBEAT = _Heartbeat()
