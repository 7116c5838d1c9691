"""Ends a worker whose users' code makes no progress, even if that code holds the interpreter."""

import faulthandler
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

# How `faulthandler` begins its last words.
MARK = "Timeout ("


class _Watchdog:
    def __init__(self) -> None:
        self.log = 2
        self._limit = 0.0
        self._due = math.inf

    @contextmanager
    def watching(self, seconds: float) -> Iterator[None]:
        """In this block, exit after `seconds` without a beat."""
        self._limit, self._due = seconds, -math.inf
        self.beat()
        try:
            yield
        finally:
            self._due = math.inf
            faulthandler.cancel_dump_traceback_later()

    def beat(self) -> None:
        """Report progress. The timer is dear to set, so it is set with a tenth to spare."""
        if (now := time.monotonic()) > self._due:
            self._due = now + self._limit / 10
            faulthandler.dump_traceback_later(1.1 * self._limit, exit=True, file=self.log)


WATCHDOG = _Watchdog()
