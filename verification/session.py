"""Child processes that have one implementation loaded, and the verdicts that they give."""

import queue
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from hrem_core.errors import InputError
from verification.child import Child, Died, Hung
from verification.results import CheckInfo, Result

OUTPUT_LIMIT = 50e6  # bytes printed during one check, at the default profile
LOAD_SECONDS = 10.0  # importing may take this long even under a shorter timeout


@dataclass(frozen=True)
class Target:
    """What is judged: a Python reference, or the command of `--exec`."""

    reference: str
    is_command: bool = False

    def absolute(self) -> "Target":
        """The same target from any working folder."""
        is_whole = Path(self.reference).is_file()
        source = self.reference if is_whole else self.reference.rpartition(":")[0]
        if self.is_command or not Path(source).is_file():
            return self
        return Target(str(Path(source).resolve()) + self.reference.removeprefix(source))


class Session:
    """Runs checks, from any number of threads. A child that dies is replaced."""

    def __init__(self, target: Target, timeout: float) -> None:
        if not timeout > 0:
            raise InputError(f"the timeout must be a positive number of seconds, not {timeout}")
        self._target, self._timeout = target, timeout
        self._idle: queue.SimpleQueue[Child] = queue.SimpleQueue()
        self._children: set[Child] = set()
        self._lock, self._closed = threading.Lock(), False
        self._hung: set[str] = set()
        self.functions: list[str] = []

    def __enter__(self) -> Self:
        try:
            self._idle.put(self._start())
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End every child, busy or not."""
        with self._lock:
            self._closed = True
            while self._children:
                self._children.pop().close()

    def run(self, info: CheckInfo, **request: Any) -> Result:
        """The verdict of one check; `request` is for `Hunt.search` or `Hunt.replay`."""
        try:
            child = self._idle.get_nowait()
        except queue.Empty:
            child = self._start()
        # A function that has hung is already at fault: its other checks need not wait as long.
        timeout = self._timeout
        if info.needs in self._hung:
            timeout = min(timeout, max(1.0, timeout / 10))
        output_limit = OUTPUT_LIMIT * max(1.0, request.get("effort", 1.0))
        began, fields = time.monotonic(), dict[str, Any]()
        child.send(id=info.id, needs=info.needs, **request)
        try:
            while True:
                message = child.receive(timeout, output_limit)
                event = _event(message)
                fields = fields if event == "alive" else message
                if event == "verdict":
                    break
            self._idle.put(child)
        except Died as death:
            self._end(child)
            if self._closed:  # we killed it
                raise InputError("the run was stopped") from None
            if isinstance(death, Hung):
                self._hung.add(info.needs)
            if not fields:
                raise InputError(f"{self._target.reference} {death}, before any case") from None
            fields |= {"status": "failed", "message": f"{info.needs} {death}"}
            fields |= {"expected": "a result", "actual": f"it {death}"}
        seconds = time.monotonic() - began
        return Result(info.id, info.level, info.statement, seconds=seconds, **fields)

    def _start(self) -> Child:
        with self._lock:
            if self._closed:
                raise InputError("the run was stopped")
            child = Child()
            self._children.add(child)
        try:
            child.receive(float("inf"), OUTPUT_LIMIT)  # our own imports
            child.send(**vars(self._target))
            loaded = child.receive(max(self._timeout, LOAD_SECONDS), OUTPUT_LIMIT)
            if _event(loaded) == "compiling":
                loaded = child.receive(float("inf"), OUTPUT_LIMIT)
        except Died as death:
            raise InputError(f"cannot load {self._target.reference}: it {death}") from None
        self.functions = loaded["functions"]
        return child

    def _end(self, child: Child) -> None:
        with self._lock:
            if child in self._children:
                self._children.remove(child)
                child.close()


def _event(message: dict[str, Any]) -> str:
    event = str(message.pop("event"))
    if event == "refused":
        raise InputError(message["message"])
    return event
