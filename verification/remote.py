"""A program in any language as a candidate: the harness's side of the JSON-lines protocol."""

import json
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from itertools import chain
from math import isfinite
from typing import IO, Any

import psutil

from hrem_core.contract import FUNCTIONS, Array, Problem
from hrem_core.errors import InputError
from verification.check import Violation

PROTOCOL = 1
MAX_LINE = 1_000_000  # bytes
_KINDS = ("return", "yield", "objective", "em_step", "error")


def read_message(stream: IO[bytes]) -> tuple[str, Any]:
    """The kind and content of the program's next line. EOFError at the end of its output."""
    line = stream.readline(MAX_LINE + 1)
    if not line:
        raise EOFError
    if len(line) > MAX_LINE:
        raise Violation(f"the program wrote a line over the limit of {MAX_LINE:,} bytes")
    try:
        [(kind, content)] = json.loads(line).items()
        if kind in _KINDS:
            return kind, content if kind == "error" else _numbers(content)
    except (ValueError, AttributeError, RecursionError):
        pass
    raise Violation(
        f"the program wrote {line[:80].decode(errors='replace').strip()!r}, which is not a message "
        "(logs belong on standard error)",
        f"a line of JSON with one of the keys {', '.join(_KINDS)}",
    )


def _numbers(content: Any) -> Any:
    """Read the spelled-out numbers, and null in a list: it is how JavaScript writes NaN."""
    if isinstance(content, list) and not set(map(type, content)) <= {float, int}:
        return [float("nan") if item is None else _numbers(item) for item in content]
    return float(content) if content in ("nan", "inf", "-inf") else content


class Remote:
    """Has the contract's functions that the program offers, as attributes."""

    def __init__(self, command: str) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._busy = False  # in the middle of a call
        try:
            self._words = command if os.name == "nt" else shlex.split(command)
            if not self._words:
                raise ValueError("the command is empty")
            offered = self._start()
        except (OSError, ValueError, Violation) as error:
            raise InputError(f"cannot start {command!r}: {error}") from None
        calls = [self._evaluate, self._evaluate, self._search, self._search]
        for name, call in zip(FUNCTIONS, calls, strict=True):
            if isinstance(offered, list) and name in offered:
                setattr(self, name, partial(call, name))

    def _evaluate(self, name: str, w: Array, problem: Problem) -> Any:
        return next(self._call({}, call=name, w=w, problem=vars(problem)))[1]

    def _search(self, name: str, *arguments: Any) -> Any:
        *functions, w0, lower, upper, options = arguments
        supplied = dict(zip(("objective", "em_step"), functions, strict=False))
        box = {"w0": w0, "lower": lower, "upper": upper}
        messages = self._call(supplied, call=name, **box, options=asdict(options))
        kind, first = next(messages)
        if kind == "return":
            return first
        return chain([first], (point for kind, point in messages if kind == "yield"))

    def _call(
        self, supplied: dict[str, Callable[[Any], Any]], **request: Any
    ) -> Iterator[tuple[str, Any]]:
        """The program's yields and its return; its own calls are answered on the way."""
        if self._busy:  # the last call was cut short, and the protocol has no way to cancel one
            self._start()
        self._busy = True
        self._send(request)
        while self._busy:
            kind, content = self._receive()
            if kind in supplied:
                value = supplied[kind](content)
                finite = kind == "em_step" or isfinite(value)
                self._send({"value": value if finite else str(value)})
            elif kind == "return" or (kind == "yield" and supplied):
                self._busy = kind == "yield"
                yield kind, content
            elif kind == "error":
                raise Violation(f"{request['call']} reported an error: {content!s:.500}")
            else:
                raise Violation(f"the program sent {kind!r} during {request['call']}")

    def _start(self) -> Any:
        if self._process:
            with suppress(psutil.Error):
                for descendant in psutil.Process(self._process.pid).children(recursive=True):
                    descendant.kill()
            with suppress(OSError), self._process:
                self._process.kill()
        self._process = subprocess.Popen(self._words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._busy = False
        return next(self._call({}, call="functions", protocol=PROTOCOL))[1]

    def _send(self, message: dict[str, Any]) -> None:
        assert self._process and self._process.stdin
        with suppress(OSError):  # the next read tells how it ended
            self._process.stdin.write(_encode(message).encode() + b"\n")
            self._process.stdin.flush()

    def _receive(self) -> tuple[str, Any]:
        assert self._process and self._process.stdout
        try:
            return read_message(self._process.stdout)
        except EOFError:
            # End as a Python candidate would: the parent reports it, with the last output.
            status = self._process.wait()
            if status < 0:
                print(
                    f"signal {-status} ({signal.strsignal(-status)})", file=sys.stderr, flush=True
                )
            os._exit(status if status >= 0 else 128 - status)


_encode = json.JSONEncoder(default=lambda array: array.tolist()).encode
